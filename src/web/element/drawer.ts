// <berth-drawer>: a shell at the bottom of the page, one for each scope. Only End and its owner end one.

import { BerthError, type Client, connect, Owner, type TerminalInfo } from '../../client/browser/index.ts';
import { fitGrid } from '../../protocol/grid.ts';
import { printable } from '../../protocol/text.ts';
import { adopt } from '../painter/sheets.ts';
import { chordOf, matches } from '../view/chords.ts';
import { type Context, toVariables } from './context.ts';
import css from './element.css?text';
import { emit, keepKeysIn, make, reflect, upgrade } from './parts.ts';
import { BerthTerminal, explain, TYPE } from './terminal.ts';
import { welcome } from './welcome.ts';

const ATTRIBUTES = ['url', 'scope', 'open', 'label', 'cwd', 'shortcut', 'welcome', 'painter'];
const FADE_MS = 120;
/** In pixels, and on the large side: a prompt survives growing better than shrinking. */
const CELL = { width: 10, height: 20 };

export class BerthDrawer extends HTMLElement {
  static readonly observedAttributes = [...ATTRIBUTES, 'token'];
  declare url: string | undefined;
  /** Whose shell it is, such as an account and a channel. */
  declare scope: string | undefined;
  declare open: boolean;
  declare label: string | undefined;
  /** Default: the token's workspace. */
  declare cwd: string | undefined;
  /** Default `Mod+KeyJ`. Empty for none. */
  declare shortcut: string | undefined;
  /** The wordmark's text. */
  declare welcome: string | undefined;
  declare painter: string | undefined;
  #token: string | undefined;
  #context: Context = {};
  #owner = new Owner();
  readonly #terminal = new BerthTerminal();
  readonly #title = make('span', { className: 'title' });
  readonly #problem = make('div', { className: 'notice', role: 'alert', hidden: true });
  /** It has the keyboard while a shell is on its way. Half a line could run as something else. */
  readonly #held = make('textarea', { className: 'held', ariaLabel: 'Terminal input', tabIndex: -1 });
  readonly #body = make('div', { className: 'body' }, this.#held, this.#problem);
  readonly #end = this.#button('End', () => this.end());
  readonly #panel = make(
    'section',
    { className: 'drawer', hidden: true },
    make(
      'header',
      { className: 'header' },
      this.#title,
      this.#button('Restart', () => this.restart()),
      this.#end,
      this.#button('Hide', async () => this.toggle(false)),
    ),
    this.#body,
  );
  #listening: AbortController | undefined;
  /** What is shown, or on its way. */
  #shell:
    | { target: string; place: string; hasFailed?: boolean; opening: Promise<TerminalInfo | undefined> }
    | undefined;
  #isByPointer = false;
  #returnTo: Element | null = null;
  #endWelcome = (): void => {};

  constructor() {
    super();
    const root = this.attachShadow({ mode: 'open' });
    root.append(this.#panel);
    adopt(root, css);
    // The painter would keep the key from reaching the window.
    this.#body.addEventListener('keydown', (event) => this.#press(event), true);
    keepKeysIn(this.#held);
    this.#terminal.addEventListener('berth-status', () => {
      this.#end.disabled = this.#terminal.info?.state !== 'running';
      if (this.#held.value) this.#terminal[TYPE](this.#held.value.replaceAll('\n', '\r'));
      this.#held.value = '';
      if (this.#held.matches(':focus')) this.#terminal.focus();
    });
  }

  get token(): string | undefined {
    return this.#token ?? this.getAttribute('token') ?? undefined;
  }

  set token(token: string | undefined) {
    this.#token = token;
    this.attributeChangedCallback();
  }

  /** For the next shell that starts or restarts. One that runs is told nothing. */
  get context(): Context {
    return this.#context;
  }

  set context(context: Context) {
    this.#context = context ?? {};
    this.attributeChangedCallback();
  }

  /** Its `dispose` ends every shell that this has shown. Several drawers can share one. */
  get owner(): Owner {
    return this.#owner;
  }

  set owner(owner: Owner) {
    this.#owner = owner;
    // What it showed may have ended with the owner before.
    this.#shell = this.#shell && { ...this.#shell, target: '', place: '' };
    this.attributeChangedCallback();
  }

  get info(): TerminalInfo | undefined {
    return this.#terminal.info;
  }

  toggle(open = !this.open): void {
    this.open = open;
  }

  async end(): Promise<void> {
    const client = this.#client();
    const shell = await this.#shell?.opening;
    if (shell) await client.kill(this.#terminal.terminal ?? shell.id);
  }

  /** With the current `context`. */
  async restart(): Promise<void> {
    const [client, context, shown] = [this.#client(), toVariables(this.context), this.#shell];
    const shell = await shown?.opening;
    const isThere =
      shell &&
      (await this.owner
        .restart(client, this.#terminal.terminal ?? shell.id, { context })
        .catch((error) => (error.code === 'terminal_not_found' ? undefined : Promise.reject(error))));
    if (shown !== this.#shell) return;
    if (isThere) this.#greet();
    else {
      this.#shell = undefined;
      this.#update();
    }
    this.#terminal.focus();
  }

  diagnostics(): Promise<string> {
    return this.#terminal.diagnostics();
  }

  connectedCallback(): void {
    upgrade(this, [...ATTRIBUTES, 'token', 'context', 'owner']);
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const note = ({ type }: Event): void => {
      this.#isByPointer = type === 'pointerdown';
    };
    for (const type of ['pointerdown', 'keydown']) addEventListener(type, note, { signal, capture: true });
    addEventListener('keydown', (event) => this.#press(event), { signal });
    this.attributeChangedCallback();
  }

  disconnectedCallback(): void {
    this.#listening?.abort();
    this.attributeChangedCallback();
  }

  /** A scope and its context are set one after the other, and must be taken together. */
  attributeChangedCallback(): void {
    queueMicrotask(() => this.#update());
  }

  #client(): Client {
    return connect({ url: this.url, token: () => this.token ?? '' });
  }

  #button(label: string, run: () => Promise<void>): HTMLButtonElement {
    return make(
      'button',
      { className: 'button', type: 'button', onclick: () => run().catch((error) => this.#fail(error)) },
      label,
    );
  }

  #press(event: KeyboardEvent): void {
    const chord = chordOf(event);
    if (!chord || event.defaultPrevented || !matches(this.shortcut ?? 'Mod+KeyJ', chord)) return;
    const isClaimed = !emit(this, 'berth-key', event) || event.defaultPrevented;
    event.preventDefault();
    event.stopPropagation();
    if (!isClaimed && !event.repeat) this.toggle();
  }

  #update(): void {
    const { url, token, scope, painter } = this;
    const isOpen = this.open && this.isConnected;
    this.#panel.ariaLabel = this.#title.textContent = printable(this.label ?? 'Terminal');
    this.#terminal.painter = painter;
    if (isOpen === this.#panel.hidden) this.#reveal(isOpen);
    // A hidden drawer keeps its shell in view, and starts none.
    const place = JSON.stringify([url, scope]);
    const isWanted = isOpen || (this.isConnected && place === this.#shell?.place && !this.#shell.hasFailed);
    const target = isWanted && url && token ? JSON.stringify([place, token]) : undefined;
    if (target === this.#shell?.target && !this.#shell?.hasFailed) return;
    // No key may reach the last scope's shell while the next one is on its way.
    if (this.#panel.matches(':focus-within')) this.#held.focus();
    if (place !== this.#shell?.place) this.#held.value = '';
    Object.assign(this.#terminal, { terminal: undefined }).remove();
    this.#endWelcome();
    this.#problem.hidden = true;
    this.#shell = target ? { target, place, opening: this.#start(target) } : undefined;
  }

  #reveal(isOpen: boolean): void {
    const hadFocus = this.#panel.matches(':focus-within');
    this.#panel.hidden = !isOpen;
    if (isOpen) {
      this.#returnTo = document.activeElement;
      (this.info ? this.#terminal : this.#held).focus();
      if (this.#isByPointer && !matchMedia('(prefers-reduced-motion: reduce)').matches)
        this.#panel.animate({ opacity: [0, 1] }, FADE_MS);
    } else if (hadFocus) (this.#returnTo as HTMLElement | null)?.focus();
    emit(this, 'berth-toggle', isOpen);
  }

  async #start(target: string): Promise<TerminalInfo | undefined> {
    const { url, token, scope, cwd } = this;
    try {
      const grid = fitGrid({
        cols: Math.floor(this.#body.clientWidth / CELL.width),
        rows: Math.floor(this.#body.clientHeight / CELL.height),
      });
      const shell = await (async () => {
        if (!scope) throw new BerthError('invalid_request', 'The drawer needs a scope, which says whose shell it is.');
        return this.owner.open(this.#client(), {
          key: `drawer ${scope}`,
          cwd,
          grid,
          context: toVariables(this.context),
        });
      })();
      if (this.#shell?.target !== target) return shell;
      this.#body.prepend(Object.assign(this.#terminal, { url, token, terminal: shell.id }));
      if (!shell.reused) this.#greet();
      return shell;
    } catch (error) {
      if (this.#shell?.target !== target) return undefined;
      this.#shell.hasFailed = true;
      this.#held.value = '';
      this.#fail(error);
      return undefined;
    }
  }

  #greet(): void {
    this.#endWelcome();
    this.#problem.hidden = true;
    if (this.welcome) this.#endWelcome = welcome(this.#body, this.welcome);
  }

  #fail(thrown: unknown): void {
    const error = explain(thrown);
    Object.assign(this.#problem, { hidden: false, textContent: error.message });
    if (error.code !== 'cancelled') emit(this, 'berth-error', error);
  }
}

reflect(BerthDrawer.prototype, ATTRIBUTES, ['open']);
