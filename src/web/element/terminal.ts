// <berth-terminal>: shows an existing terminal. Removing the element does not end the terminal.

import { connect, type TerminalInfo } from '../../client/browser/index.ts';
import { DEFAULT_PAINTER, loadPainter } from '../painter/registry.ts';
import { adoptStyleSheet } from '../painter/style-sheets.ts';
import { copyText } from '../view/clipboard.ts';
import { diagnostics } from '../view/diagnostics.ts';
import { keyComboOf } from '../view/key-bindings.ts';
import type { ViewSettings } from '../view/terminal-view.ts';
import { ReplayedKeyEvent, TypeAheadBuffer, type TypedInput } from '../view/type-ahead.ts';
import { createPart, reflectAttributes, stopKeyPropagation, upgradeProperties } from './dom.ts';
import css from './element.css?text';
import { explainError, isOutage, noticeOf, RETRY_MS } from './errors.ts';
import { emit, UNCLAIMED_KEY } from './events.ts';
import { type Notice, type NoticeAction, NoticeBox } from './notice.ts';
import { type SessionOptions, TerminalSession } from './session.ts';
import { CssThemeProbe } from './theme.ts';

const NOTICE_MS = 8000;
const ATTRIBUTES = ['url', 'terminal', 'watch', 'painter'];

/** The key of a private method, by which the drawer sends the keys that it buffered. */
export const TYPE = Symbol('type');

export class BerthTerminal extends HTMLElement {
  static readonly observedAttributes = [...ATTRIBUTES, 'token', 'screen-reader'];
  /** The URL of the daemon's web port. */
  declare url: string | undefined;
  /** The terminal's id or name. */
  declare terminal: string | undefined;
  declare watch: boolean;
  declare painter: string | undefined;
  #token: string | undefined;
  readonly #typeAhead = new TypeAheadBuffer();
  readonly #box = createPart('div', { className: 'stage' }, this.#typeAhead.element);
  readonly #status = new NoticeBox({ role: 'status' });
  readonly #toast = new NoticeBox({ className: 'notice passing', role: 'status' }, (action) => this.#runAction(action));
  readonly #theme = new CssThemeProbe(() => this.#schedule());
  #session: TerminalSession | undefined;
  /** Identifies the terminal that is shown or connecting. */
  #target: string | undefined;
  /** Identifies the actor, scope and terminal that the session's token resolved to. */
  #viewer: string | undefined;
  #work: Promise<void> = Promise.resolve();
  #isScheduled = false;
  #wantsFocus = false;
  readonly #emittedExits = new Set<string>();
  #toastTimer: ReturnType<typeof setTimeout> | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    super();
    const root = this.attachShadow({ mode: 'open' });
    root.append(
      this.#theme.element,
      createPart('div', { className: 'frame' }, this.#box, this.#status.element),
      this.#toast.element,
    );
    adoptStyleSheet(root, css);
    this.#box.addEventListener('keydown', (event) => this.#offerKey(event), true);
    stopKeyPropagation(this.#box);
    // A painter takes the focus only for a click on its rows.
    this.#box.addEventListener('click', () => this.#box.matches(':focus-within') || this.focus());
  }

  /** Set the token as a property to keep it out of the page's markup. */
  get token(): string | undefined {
    return this.#token ?? this.getAttribute('token') ?? undefined;
  }

  set token(token: string | undefined) {
    this.#token = token;
    this.#changed();
  }

  /** The terminal's last known state. */
  get info(): TerminalInfo | undefined {
    return this.#session?.info;
  }

  override focus(): void {
    this.#retarget();
    (this.#session?.view.painter ?? this.#typeAhead.element).focus();
    this.#wantsFocus = !this.#session && !this.#typeAhead.hasFocus;
  }

  [TYPE](inputs: TypedInput[]): void {
    this.#session?.view.typeAhead(inputs);
  }

  /** Returns a report on each layer. It holds no screen content. */
  async diagnostics(): Promise<string> {
    const session = this.#session;
    return session?.info ? diagnostics(session.client, session.info.id, session.view) : 'No terminal is shown.';
  }

  connectedCallback(): void {
    upgradeProperties(this, [...ATTRIBUTES, 'token']);
    this.#changed();
  }

  disconnectedCallback(): void {
    this.#changed();
  }

  attributeChangedCallback(): void {
    this.#changed();
  }

  /** Keys must stop reaching the previous terminal now, not after an update that waits for the network. */
  #changed(): void {
    queueMicrotask(() => {
      this.#retarget();
      if (this.#target) this.#typeAhead.accept();
    });
    this.#schedule();
  }

  /** Batches changes, so that several attributes or a move within the page cause one update. */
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
    if (painter.problem) this.#showToast({ text: painter.problem });
    return {
      ...theme,
      painter,
      minimumContrast: 1,
      screenReader: this.hasAttribute('screen-reader'),
      stockWheel: false,
      noVirtualKeyboard: false,
    };
  }

  #retarget(): void {
    const { url, token, terminal, watch } = this;
    const target = this.isConnected && url && token && terminal ? JSON.stringify([url, terminal, watch]) : undefined;
    if (target === this.#target) return;
    this.#target = target;
    this.#endSession();
    this.#typeAhead.refuse();
  }

  async #update(): Promise<void> {
    this.#retarget();
    clearTimeout(this.#retry);
    const { url, token, terminal = '', watch } = this;
    const target = this.#target;
    if (!target || !token) return;
    const settings = await this.#settings();
    this.#session?.view.configure(settings);
    if (token === this.#session?.token) return;
    const isWanted = (): boolean => target === this.#target && token === this.token;
    const client = connect({ url, token, allProfiles: true });
    try {
      const [info, { actor, scope }] = await Promise.all([client.get(terminal), client.whoami()]);
      if (!isWanted()) return;
      const options = { url, token, terminal: info.id, watch: watch || scope === 'observe' };
      const viewer = JSON.stringify([info.id, actor, scope]);
      if (this.#session && viewer === this.#viewer && this.#session.view.state.closed?.reason !== 'failed')
        return this.#session.renew(token, info);
      this.#viewer = viewer;
      this.#beginSession(options, info, settings);
    } catch (error) {
      if (isWanted()) throw error;
    }
  }

  #beginSession(options: SessionOptions, info: TerminalInfo, settings: ViewSettings): void {
    this.#endSession();
    const session = new TerminalSession(options, settings, {
      ...{ element: this, box: this.#box },
      setStatus: (notice) => this.#status.show(notice),
      showToast: (notice) => this.#showToast(notice),
      exited: (launch, exit) =>
        this.#emittedExits.has(launch) || (this.#emittedExits.add(launch) && emit(this, 'berth-exit', exit)),
      moved: (to) => this.setAttribute('terminal', to),
    });
    this.#session = session;
    session.begin(info);
    session.view.typeAhead(this.#typeAhead.take());
    if (this.#wantsFocus || this.#typeAhead.hasFocus) this.focus();
    if (this.#session) this.#typeAhead.element.remove();
  }

  #endSession(): void {
    this.#status.show(undefined);
    if (!this.#session) return;
    this.#toast.show(undefined);
    this.#box.append(this.#typeAhead.element);
    if (this.#box.matches(':focus-within')) this.#typeAhead.element.focus();
    this.#session.end();
    this.#session = undefined;
  }

  /** The host sees a key first: by its own listener for the capture phase, or by `berth-key`. Then a drawer does. */
  #offerKey(event: KeyboardEvent): void {
    if (event instanceof ReplayedKeyEvent) return;
    if (!event.defaultPrevented && !emit(this, 'berth-key', event)) event.preventDefault();
    if (!event.defaultPrevented) dispatchEvent(new CustomEvent(UNCLAIMED_KEY, { detail: event }));
    const isClaimed = event.defaultPrevented;
    const selection = !isClaimed && keyComboOf(event) === 'Ctrl+Shift+KeyC' && this.#session?.view.painter.selection;
    if (selection) copyText(selection).catch(() => {});
    else if (!isClaimed) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** The terminal stays visible during an outage, but not after its token is refused. */
  #fail(thrown: unknown): void {
    const error = explainError(thrown);
    if (isOutage(error)) this.#retry = setTimeout(() => this.#schedule(), RETRY_MS);
    else this.#endSession();
    this.#status.show(noticeOf(error, this.#typeAhead.refuse()));
    emit(this, 'berth-error', error);
  }

  #showToast(notice: Notice | undefined): void {
    this.#toast.show(notice);
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => this.#toast.show(undefined), NOTICE_MS);
  }

  async #runAction({ run }: NoticeAction): Promise<void> {
    this.focus();
    try {
      await run();
    } catch (error) {
      this.#showToast({ text: explainError(error).message });
    }
  }
}

reflectAttributes(BerthTerminal.prototype, ATTRIBUTES, ['watch']);
