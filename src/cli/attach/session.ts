// One run of `berth attach`, from taking over the outer terminal to restoring it. It may show many terminals in turn.

import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadStream } from 'node:tty';
import type { Attachment, Closed } from '../../client/attachment.ts';
import type { Client } from '../../client/client.ts';
import { MiB } from '../../common/bytes.ts';
import { printable } from '../../common/text.ts';
import { readsTo } from '../../platform/direct-io.ts';
import { compileEagerly } from '../../platform/v8-flags.ts';
import { describeExit } from '../../protocol/attention.ts';
import { messageOf } from '../../protocol/errors.ts';
import { fullName, hostOf, LOCAL_HOST, referenceTo } from '../../protocol/names.ts';
import type { Exit, TerminalInfo } from '../../protocol/schemas.ts';
import { attachCommand, type Invocation } from '../invocation.ts';
import { Alerts } from './alerts.ts';
import { classicKeys, firstKey, withoutKeyEvents } from './key-presses.ts';
import { Keyboard } from './keyboard.ts';
import { MenuScreen } from './menu-screen.ts';
import type { Menu, MenuResult } from './menus.ts';
import { OuterTerminal, windowSize } from './outer.ts';
import { PREFIX_KEYS } from './prefix-keys.ts';
import { switchMark } from './switch-mark.ts';
import { AttachedView } from './view.ts';

/** A signal that the system lacks is never emitted. */
const ENDING_SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR2', 'SIGALRM', 'SIGBREAK'] as const;
/** How long a detach or a switch waits for typed input to be delivered. */
const DELIVERY_MS = 1000;
const MAX_HELD_INPUT_BYTES = 64 * MiB;

type EndReason = Closed | { reason: 'signalled'; signal: NodeJS.Signals };

function signalCode(signal: string | null): number {
  return 128 + (constants.signals[signal as NodeJS.Signals] ?? 0);
}

function exitCodeOf({ cause, code, signal }: Exit): number {
  return cause === 'signaled' ? signalCode(signal) : (code ?? 1);
}

export class AttachSession {
  private readonly stdin = new ReadStream(0, { onread: readsTo((bytes) => this.keyboard.feed(bytes)) } as object);
  private readonly outer = new OuterTerminal(this.stdin);
  private readonly keyboard: Keyboard;
  private readonly alerts: Alerts;
  private client!: Client;
  private current!: TerminalInfo;
  private last: TerminalInfo | undefined;
  private view: AttachedView | undefined;
  private menu: MenuScreen | undefined;
  /** Settles when the pager has given the tty back. */
  private paging: Promise<void> | undefined;
  /** Counts what has replaced a terminal's modes: menus, pagers and switches. */
  private scene = 0;
  /** Input from before this scene was meant for a pager. */
  private sceneAfterPager = 0;
  /** The terminal to go back to, while the last screen of one that had already ended is shown. */
  private returnTo: TerminalInfo | undefined;
  /** How much of each terminal's history the outer scrollback has. */
  private readonly positions = new Map<string, Attachment['position']>();
  /** Keys take effect in the order they were pressed, even when one of them has to ask the daemon. */
  private queue: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private end: (ending: EndReason) => void = () => {};
  private readonly ending = new AbortController();
  private hasLeftScreen = false;
  private hasDroppedInput = false;

  constructor(
    private readonly invocation: Invocation,
    private readonly prefix: string,
    private readonly watch: boolean,
  ) {
    this.outer.allowQueries((theme) => this.view?.attachment.setTheme(theme));
    this.keyboard = new Keyboard(prefix, this.outer.queries, this.outer.focus, {
      input: (bytes) => this.input(bytes),
      prefixed: (isOn) => this.prefixed(isOn),
      command: (key) => this.enqueue(() => this.menu ?? this.command(key)),
      isMenuOpen: () => this.menu !== undefined,
    });
    this.alerts = new Alerts(this.outer, prefix, {
      current: () => this.current,
      view: () => this.view,
      requestEnded: (id) => this.enqueue(() => this.requestEnded(id)),
    });
  }

  /** Returns the exit code. With `welcome`, a banner says where the user is, followed by those lines. */
  async run(terminal: TerminalInfo, welcome?: string[]): Promise<number> {
    // A switch of profile elsewhere must not hide this terminal from the one who is looking at it.
    const { client, options } = this.invocation;
    this.client = options.allProfiles ? client : client.inProfile(terminal.profile);
    const ending = await new Promise<EndReason>((resolve) => {
      this.end = resolve;
      compileEagerly();
      this.listen();
      this.outer.take();
      this.stdin.resume();
      this.current = terminal;
      this.show();
      if (welcome) this.view?.showBanner([this.bannerTitle(), ...welcome]);
      this.alerts.start(this.client);
      this.followMoves(this.ending.signal).catch(() => {});
    });
    this.ending.abort();
    // A signal may also come while the outer terminal's replies are awaited.
    const signalled = new Promise<void>((resolve) => {
      this.end = ({ reason }) => reason === 'signalled' && resolve();
      this.end(ending);
    });
    if (this.paging) await Promise.race([this.paging.catch(() => {}), sleep(DELIVERY_MS)]);
    this.alerts.stop();
    await this.hide();
    await Promise.race([this.outer.quiet(), signalled.then(() => sleep(DELIVERY_MS, undefined, { ref: false }))]);
    await this.outer.restore();
    this.stdin.pause();
    return this.conclude(ending);
  }

  private get isEnding(): boolean {
    return this.ending.signal.aborted;
  }

  private bannerTitle(): string {
    const prefix = this.prefix.replace(/^C-/, 'Ctrl-');
    return printable(` berth holds this shell, ${fullName(this.current)}. ${prefix} then d detaches, and it runs on. `);
  }

  private listen(): void {
    const { stdout } = process;
    const hangUp = (): void => {
      this.outer.queries.hungUp();
      this.end({ reason: 'signalled', signal: 'SIGHUP' });
    };
    // A question that was asked before may have read more than its answer.
    if (process.stdin.readableLength > 0) this.keyboard.feed(process.stdin.read());
    this.stdin.on('end', hangUp).on('error', hangUp);
    stdout.removeAllListeners('error').on('error', hangUp);
    process.on('SIGHUP', hangUp);
    stdout.on('resize', () => {
      this.outer.resized();
      void this.menu?.paint();
      void this.view?.resize();
    });
    // Ctrl-C is a signal while the pager starts and ends.
    const isForPager = (signal: string): boolean => signal === 'SIGINT' && this.paging !== undefined;
    for (const signal of ENDING_SIGNALS)
      process.on(signal, () => isForPager(signal) || this.end({ reason: 'signalled', signal }));
    process.on('SIGTSTP', () => this.enqueue(() => this.suspend()));
  }

  private async conclude(ending: EndReason): Promise<number> {
    if (ending.reason === 'failed') throw ending.error;
    // The outer terminal may be gone or stuck, so nothing more is written or waited for.
    if (ending.reason === 'signalled') process.exit(signalCode(ending.signal));
    // The terminal may have been renamed meanwhile. Without a daemon, the message uses its id.
    const { transport } = this.invocation;
    const latest =
      ending.reason === 'detached' && (await transport.isListening()) && this.client.list().catch(() => []);
    const all = (await Promise.race([latest, sleep(DELIVERY_MS, undefined, { ref: false })])) || [];
    const exitMessage =
      ending.reason === 'exited'
        ? `${fullName(this.current)} ${describeExit(ending.exit)}`
        : `detached; return with: ${attachCommand(referenceTo(this.current.id, all))}`;
    if (this.hasDroppedInput) void this.outer.write('[some input had not been read yet, and was dropped]\n');
    await Promise.race([this.outer.write(`[${printable(exitMessage)}]\n`), sleep(DELIVERY_MS)]);
    this.invocation.warnUnless();
    process.exit(ending.reason === 'exited' ? exitCodeOf(ending.exit) : 0);
  }

  private enqueue(action: () => unknown): void {
    this.queued++;
    this.queue = this.queue
      .then(() => this.isEnding || action())
      .catch((error) => this.view?.flash(printable(messageOf(error))))
      .finally(() => this.queued--);
  }

  private prefixed(isOn: boolean): void {
    if (this.menu || this.isEnding || this.paging) return;
    if (isOn) this.outer.keyPositions.start();
    else this.outer.keyPositions.stop();
  }

  private input(bytes: Uint8Array): void {
    const hasPositions = this.outer.keyPositions.isInForce;
    if (this.queued === 0 && !this.menu && !this.returnTo && !this.isEnding && !hasPositions) return this.send(bytes);
    const input = Buffer.from(bytes).toString('latin1');
    const { scene } = this;
    this.enqueue(() => this.type(input, scene, hasPositions));
  }

  /** `scene` is the one in which the input arrived. */
  private async type(input: string, scene: number, hasPositions: boolean): Promise<void> {
    if (scene < this.sceneAfterPager) return;
    let bytes = input;
    if (this.menu) {
      const closing = await this.menu.type(input);
      if (!closing) return;
      await this.follow(closing.choice);
      bytes = closing.rest;
    }
    if (this.returnTo && firstKey(bytes)[0]) return this.switchTo(this.returnTo);
    if (scene !== this.scene) bytes = classicKeys(bytes);
    else if (hasPositions) bytes = withoutKeyEvents(bytes);
    if (bytes) this.send(Buffer.from(bytes, 'latin1'));
  }

  private send(bytes: Uint8Array): void {
    if (this.watch || !this.view) return;
    const { attachment } = this.view;
    this.view.type(bytes);
    // A paste waits for the program. Standard input is read up to a limit, so that the prefix still works behind it.
    if (attachment.unacknowledgedBytes <= MAX_HELD_INPUT_BYTES) return;
    this.stdin.pause();
    void attachment.delivered().then(() => this.view?.attachment === attachment && this.stdin.resume());
  }

  private async command(key: string): Promise<void> {
    if (key === 'd') return this.end({ reason: 'detached' });
    if (key === 'h') return this.showHistory();
    const { client, invocation, prefix, watch, current, last } = this;
    const noticed = this.alerts.notice?.request;
    const result = await PREFIX_KEYS[key]?.({ client, invocation, prefix, watch, current, last, noticed });
    if (result && typeof result === 'object' && 'paint' in result) this.openMenu(result);
    else await this.follow(result);
  }

  private async follow(choice: MenuResult): Promise<void> {
    if (choice && typeof choice === 'object' && choice.id !== this.current.id) return this.switchTo(choice);
    if (this.menu) {
      this.closeMenu();
      await this.uncover();
    }
    if (typeof choice === 'string') this.view?.flash(printable(choice));
  }

  private async followMoves(signal: AbortSignal): Promise<void> {
    for await (const { type, terminal } of this.client.events({ signal }))
      if (type === 'terminal.moved' && terminal === this.current.id) this.afterMenu(() => this.followMove());
  }

  /** Closing a menu unasked would send the keys that were meant for it to a program. */
  private afterMenu(action: () => unknown): void {
    this.enqueue(() => (this.menu ? this.menu.onClose(() => this.afterMenu(action)) : action()));
  }

  /** Follows a host switch, and returns whether it did. A terminal that had moved before it was shown is not followed. */
  private async followMove(): Promise<boolean> {
    const { id, movedTo: known } = this.current;
    const { movedTo } = await this.client.get(id);
    if (!movedTo || movedTo === known) return false;
    await this.switchTo(await this.client.get(movedTo));
    this.view?.flash(printable(`switched to ${fullName(this.current)}`));
    return true;
  }

  /** A host switch may end the old terminal before the event about the switch arrives. */
  private async closed(view: AttachedView, closed: Closed): Promise<void> {
    const mayHaveMoved = closed.reason === 'exited' && (await this.invocation.transport.isListening());
    const hasMoved = this.view !== view || (mayHaveMoved && (await this.followMove().catch(() => false)));
    if (hasMoved) return;
    if (this.current.state === 'running' || !this.returnTo) return this.end(closed);
    const how = closed.reason === 'exited' ? describeExit(closed.exit) : 'was lost';
    this.outer.leaveScreen();
    this.hasLeftScreen = true;
    void this.outer.write(`[${printable(fullName(this.current))} ${how}. Press any key to go back]\r\n`);
  }

  private openMenu(menu: Menu): void {
    this.scene++;
    this.view?.coverUp();
    this.menu = new MenuScreen(this.outer, menu);
  }

  private closeMenu(): void {
    if (!this.menu) return;
    this.scene++;
    this.keyboard.menuClosed();
    this.menu.close();
    this.menu = undefined;
  }

  /** Draws the terminal again, after a menu or the pager. */
  private async uncover(): Promise<void> {
    if (this.view?.canUncover) return this.view.uncover();
    // The last screen of a terminal that had ended is still there.
    if (this.hasLeftScreen) return;
    await this.hide();
    this.show(true);
  }

  private async showHistory(): Promise<void> {
    const { pageHistory } = await import('./history.ts');
    this.view?.coverUp();
    this.alerts.stop();
    await this.outer.quiet();
    if (this.isEnding) return;
    this.stdin.pause();
    this.sceneAfterPager = ++this.scene;
    this.paging = this.outer.lend(() => pageHistory(this.client, this.current.id, this.ending.signal));
    const failure = await this.paging.catch(messageOf);
    this.keyboard.menuClosed();
    this.stdin.resume();
    // A signal is reported a turn later than it arrives.
    await sleep(1);
    this.paging = undefined;
    if (this.isEnding) return;
    await this.uncover();
    this.alerts.start(this.client);
    if (failure) this.view?.flash(printable(failure));
  }

  private requestEnded(id: string): void {
    this.menu?.menu.requestEnded?.(id);
    void this.menu?.paint();
  }

  private async switchTo(terminal: TerminalInfo): Promise<void> {
    await this.hide();
    this.scene++;
    this.outer.leaveScreen();
    const isReturn = this.positions.get(terminal.id)?.epoch === terminal.epoch;
    void this.outer.write(
      switchMark({ from: fullName(this.current), to: fullName(terminal), isReturn }, windowSize().cols),
    );
    if (!this.returnTo) this.last = this.current;
    this.returnTo = terminal.state === 'running' ? undefined : this.last;
    this.current = terminal;
    this.alerts.showCount();
    this.show();
  }

  private async suspend(): Promise<void> {
    this.alerts.stop();
    await this.hide();
    await this.outer.quiet();
    await this.outer.restore();
    process.kill(process.pid, 'SIGSTOP');
    this.outer.take();
    this.show();
    this.alerts.start(this.client);
  }

  /** `inPlace` draws over what the last view of the same terminal has left on the screen. */
  private show(inPlace = false): void {
    if (this.isEnding) return;
    this.hasLeftScreen = false;
    const { id, cwd } = this.current;
    this.outer.properties.expect(hostOf(id) === LOCAL_HOST && !process.env.BERTH_URL ? cwd : undefined);
    const position = this.positions.get(id);
    const resume = position && { ...position, ownsScreen: inPlace && position.ownsScreen };
    const view = new AttachedView(this.client, this.outer, id, this.prefix, {
      watch: this.watch,
      resume,
      theme: this.outer.theme,
    });
    this.view = view;
    void view.attachment.closed.then(
      (closed) => closed.reason === 'detached' || this.afterMenu(() => this.closed(view, closed)),
    );
  }

  /** Stops showing the terminal or the menu. */
  private async hide(): Promise<void> {
    const { view } = this;
    this.view = undefined;
    this.closeMenu();
    if (!view) return;
    const deadline = sleep(DELIVERY_MS, true, { ref: false });
    await Promise.race([view.clearNotice(), deadline]);
    const isLate = await Promise.race([view.attachment.delivered(), deadline]);
    this.hasDroppedInput ||= isLate === true;
    this.stdin.resume();
    view.attachment.close();
    this.positions.set(this.current.id, view.position);
  }
}
