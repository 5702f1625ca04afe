// <berth-terminal>: shows one terminal that is there. Taking it out of the page ends nothing.

import { BerthError, connect, type TerminalInfo } from '../../client/browser/index.ts';
import { DEFAULT_PAINTER, loadPainter } from '../painter/catalogue.ts';
import { adopt } from '../painter/sheets.ts';
import { chordOf } from '../view/chords.ts';
import { copyText } from '../view/clipboard.ts';
import { diagnostics } from '../view/diagnostics.ts';
import type { ViewSettings } from '../view/terminal-view.ts';
import css from './element.css?text';
import { emit, keepKeysIn, make, reflect, upgrade } from './parts.ts';
import { type Notice, Session } from './session.ts';
import { ThemeProbe } from './theme.ts';

const NOTICE_MS = 8000;
const RETRY_MS = 3000;
const ATTRIBUTES = ['url', 'terminal', 'watch', 'painter'];

/** For the drawer, which holds what is typed while a shell is on its way. */
export const TYPE = Symbol('type');

export function explain(error: unknown): BerthError {
  const known = BerthError.from(error);
  if (known.code === 'unauthorized') return new BerthError(known.code, 'The token has expired or was revoked.');
  const advice = `berth cannot be reached. Check that its web port is open at this URL, and that web.origins lists ${location.origin}.`;
  return known.code === 'daemon_unreachable' ? new BerthError(known.code, advice) : known;
}

export class BerthTerminal extends HTMLElement {
  static readonly observedAttributes = [...ATTRIBUTES, 'token', 'screen-reader'];
  /** Of the daemon's web port. */
  declare url: string | undefined;
  /** Its id or name. */
  declare terminal: string | undefined;
  declare watch: boolean;
  declare painter: string | undefined;
  #token: string | undefined;
  readonly #box = make('div', { className: 'stage' });
  readonly #standing = make('div', { className: 'notice', role: 'status', hidden: true });
  readonly #passing = make('div', { className: 'notice passing', role: 'status', hidden: true });
  readonly #theme = new ThemeProbe(() => this.#schedule());
  #session: Session | undefined;
  /** What the session was made for. */
  #target: string | undefined;
  #work: Promise<void> = Promise.resolve();
  #isScheduled = false;
  #wantsFocus = false;
  readonly #toldExits = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    super();
    const root = this.attachShadow({ mode: 'open' });
    root.append(this.#theme.element, this.#box, this.#standing, this.#passing);
    adopt(root, css);
    this.#box.addEventListener('keydown', (event) => this.#offer(event), true);
    keepKeysIn(this.#box);
  }

  /** As a property it stays out of the page's markup. */
  get token(): string | undefined {
    return this.#token ?? this.getAttribute('token') ?? undefined;
  }

  set token(token: string | undefined) {
    this.#token = token;
    this.#schedule();
  }

  /** As it was last heard of. */
  get info(): TerminalInfo | undefined {
    return this.#session?.info;
  }

  override focus(): void {
    this.#wantsFocus = !this.#session || this.#target !== this.#wanted();
    if (!this.#wantsFocus) this.#session?.view.painter.focus();
  }

  [TYPE](text: string): void {
    this.#session?.view.type(text);
  }

  /** By layer, with no screen content. */
  async diagnostics(): Promise<string> {
    const session = this.#session;
    return session?.info ? diagnostics(session.client, session.info.id, session.view) : 'No terminal is shown.';
  }

  connectedCallback(): void {
    upgrade(this, [...ATTRIBUTES, 'token']);
    this.#schedule();
  }

  disconnectedCallback(): void {
    this.#schedule();
  }

  attributeChangedCallback(): void {
    this.#schedule();
  }

  /** Whatever changes together, or moves it within the page, costs one update. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    this.#work = this.#work.then(() => {
      this.#isScheduled = false;
      return this.#update().catch((error) => this.#fail(error));
    });
  }

  async #settings(): Promise<ViewSettings> {
    const painter = await loadPainter(this.painter ?? DEFAULT_PAINTER);
    const theme = this.#theme.read();
    await document.fonts.load(`16px ${theme.fontFamily}`).catch(() => {});
    if (painter.problem) this.#pass({ text: painter.problem });
    return {
      ...theme,
      painter,
      minimumContrast: 1,
      screenReader: this.hasAttribute('screen-reader'),
      stockWheel: false,
      noVirtualKeyboard: false,
    };
  }

  #wanted(): string | undefined {
    const { url, token, terminal, watch } = this;
    return this.isConnected && url && token && terminal ? JSON.stringify([url, token, terminal, watch]) : undefined;
  }

  async #update(): Promise<void> {
    const { url, token, terminal = '', watch } = this;
    const target = this.#wanted();
    if (target !== this.#target) {
      this.#wantsFocus ||= this.#box.matches(':focus-within');
      this.#session?.end();
      this.#session = this.#target = undefined;
      for (const place of [this.#standing, this.#passing]) this.#show(place, undefined);
    }
    if (!target) return;
    const settings = await this.#settings();
    if (this.#session) return this.#session.view.configure(settings);
    const client = connect({ url, token, allProfiles: true });
    const [info, { scope }] = await Promise.all([client.get(terminal), client.whoami()]);
    if (target !== this.#wanted()) return;
    this.#target = target;
    this.#session = new Session(client, info.id, watch || scope === 'observe', settings, {
      ...{ element: this, box: this.#box },
      standing: (notice) => this.#show(this.#standing, notice),
      passing: (notice) => this.#pass(notice),
      exited: (launch, exit) =>
        this.#toldExits.has(launch) || (this.#toldExits.add(launch) && emit(this, 'berth-exit', exit)),
      moved: (to) => this.setAttribute('terminal', to),
    });
    this.#session.begin(info);
    if (this.#wantsFocus) this.focus();
  }

  /** The host sees a key first: by its own listener for the capture phase, or by `berth-key`. */
  #offer(event: KeyboardEvent): void {
    const isClaimed = event.defaultPrevented || !emit(this, 'berth-key', event) || event.defaultPrevented;
    const selection = !isClaimed && chordOf(event) === 'Ctrl+Shift+KeyC' && this.#session?.view.painter.selection;
    if (selection) copyText(selection).catch(() => {});
    else if (!isClaimed) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #fail(thrown: unknown): void {
    const error = explain(thrown);
    this.#show(this.#standing, { text: error.message });
    emit(this, 'berth-error', error);
    if (error.code === 'daemon_unreachable' && this.isConnected) setTimeout(() => this.#schedule(), RETRY_MS);
  }

  #pass(notice: Notice): void {
    this.#show(this.#passing, notice);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#show(this.#passing, undefined), NOTICE_MS);
  }

  #show(place: HTMLElement, notice: Notice | undefined): void {
    const [label, run] = notice?.action ?? [];
    const act = async (): Promise<void> => {
      place.hidden = true;
      this.focus();
      await (async () => run?.())().catch((error) => this.#pass({ text: explain(error).message }));
    };
    place.hidden = !notice;
    place.replaceChildren(
      make('span', {}, notice?.text ?? ''),
      ...(label ? [make('button', { className: 'button', type: 'button', onclick: act }, label)] : []),
    );
  }
}

reflect(BerthTerminal.prototype, ATTRIBUTES, ['watch']);
