// One terminal shown in the outer one, for as long as the session stays on it.

import type { Attachment, AttachOptions } from '../../client/attachment.ts';
import type { Client } from '../../client/client.ts';
import { plural, printable } from '../../common/text.ts';
import type { BerthError } from '../../protocol/errors.ts';
import { loginOf } from '../../protocol/login.ts';
import { hostOf, LOCAL_HOST } from '../../protocol/names.ts';
import { Banner } from './banner.ts';
import { type OuterTerminal, windowSize } from './outer.ts';
import { probeWindow } from './window-probe.ts';

/** A daemon that restarts is back within this time, so a shorter outage gets no notice. */
const QUIET_OUTAGE_MS = 2000;
const NOTICE_MS = 3000;

function explainRefusal({ code, message }: BerthError, prefix: string): string {
  if (code === 'journal_unavailable') return `input is blocked: the journal cannot be written. ${prefix} o overrides`;
  if (code !== 'not_controller') return printable(message);
  return `${prefix} t takes control: ${printable(message.replace(/\. Take it with.*/s, ''))}`;
}

export class AttachedView {
  readonly attachment: Attachment;
  private readonly host: string | undefined;
  private banner: Banner | undefined;
  private outageTimer: NodeJS.Timeout | undefined;
  private isConnected = true;
  private flashed: { text: string; timer: NodeJS.Timeout } | undefined;
  /** Whether a notice is among the rows that were last drawn. */
  private hasNotice = false;
  private noticeGone: (() => void) | undefined;
  private droppedBytes = 0;
  /** While nothing is drawn: what the outer terminal has. A cover that is lifting awaits a snapshot. */
  private cover: { position: Attachment['position']; isLifting: boolean } | undefined;
  /** Whether the outer screen is this terminal's, since a snapshot has been drawn. */
  private ownsScreen: boolean;
  private isClosed = false;
  private missedResize = false;
  private resizing = new AbortController();

  constructor(
    client: Client,
    private readonly outer: OuterTerminal,
    id: string,
    prefix: string,
    options: Pick<AttachOptions, 'watch' | 'resume' | 'theme'>,
  ) {
    this.host = hostOf(id) === LOCAL_HOST ? undefined : hostOf(id);
    this.cover = { position: options.resume, isLifting: true };
    this.ownsScreen = options.resume?.ownsScreen ?? false;
    const { SSH_AUTH_SOCK: agent, ...login } = loginOf(process.env);
    this.attachment = client.attach(id, {
      ...options,
      surface: 'outer',
      window: windowSize(),
      maySize: true,
      looking: outer.focus.isFocused,
      agentSocket: agent?.startsWith('/') ? agent : undefined,
      login: this.host ? undefined : login,
      inside: process.env.BERTH_TERMINAL?.slice(0, 64),
      onSnapshot: (snapshot) => {
        if (this.isCovered) return;
        this.cover = undefined;
        this.ownsScreen = true;
        outer.resetModes();
        const drawing = outer.draw(snapshot, true);
        if (!this.flashed) this.banner?.afterSnapshot(snapshot);
        // An older host paints no notice.
        else if (snapshot.hasNotice === undefined) outer.notice(this.flashed.text);
        this.hasNotice = Boolean(snapshot.hasNotice);
        if (!this.hasNotice) this.noticeGone?.();
        return drawing;
      },
      onOutput: (output) =>
        this.cover ?? (this.banner && !this.flashed ? this.banner.around(output) : outer.draw(output)),
      onConnection: (isConnected) => this.connectionChanged(isConnected),
      onInputRefused: (error) => this.flash(explainRefusal(error, prefix)),
      onInputDropped: (bytes) => {
        this.droppedBytes += bytes;
        this.notice(
          this.host
            ? `${this.host} is out of reach, so what you type is dropped. See: berth host`
            : 'the daemon is down, so what you type is dropped. Start it with: berth daemon start',
        );
      },
    });
    const reportLooking = (): void => this.reportLooking();
    outer.focus.on('changed', reportLooking);
    void this.attachment.closed.then(() => {
      this.isConnected = false;
      this.isClosed = true;
      this.resizing.abort();
      outer.focus.off('changed', reportLooking);
      clearTimeout(this.outageTimer);
      clearTimeout(this.flashed?.timer);
    });
  }

  /** How much of the terminal the outer one has, in the form that a new view resumes from. */
  get position(): Attachment['position'] {
    const position = this.cover ? this.cover.position : this.attachment.position;
    return position && { epoch: position.epoch, top: position.top, ownsScreen: this.ownsScreen };
  }

  /** Whether `uncover` can draw what was missed. If not, a new view has to. */
  get canUncover(): boolean {
    return this.ownsScreen && !this.isClosed && this.position?.epoch === this.attachment.position?.epoch;
  }

  private get isCovered(): boolean {
    return this.cover?.isLifting === false;
  }

  /** Call this before the first snapshot. The first line is a title. */
  showBanner(lines: string[]): void {
    this.banner = new Banner(this.outer, lines, (from) => {
      this.attachment.repaint(from);
      if (from !== undefined) this.cover = { position: this.position, isLifting: true };
    });
  }

  type(bytes: Uint8Array): void {
    this.banner?.typed();
    void this.attachment.write(bytes);
  }

  /** Draws nothing until `uncover`. The view stays attached, or it would lose control of the terminal's size. */
  coverUp(): void {
    this.resizing.abort();
    this.cover = { position: this.position, isLifting: false };
    this.reportLooking();
  }

  uncover(): void {
    const { position } = this;
    this.cover = { position, isLifting: true };
    // The two go in one frame, or a snapshot could come between them and lack the lines that were missed.
    this.attachment.repaint(position?.top, this.missedResize ? windowSize() : undefined);
    this.missedResize = false;
    this.reportLooking();
  }

  /** The snapshot after a resize allows for the lines that the outer terminal has moved, so it must not be dropped. */
  async resize(): Promise<void> {
    this.missedResize = true;
    this.resizing.abort();
    if (this.isCovered) return;
    this.resizing = new AbortController();
    const { signal } = this.resizing;
    const cursor = await probeWindow(this.outer, signal);
    if (signal.aborted) return;
    this.missedResize = false;
    this.attachment.resize(windowSize(), this.cover ? undefined : cursor);
  }

  /** Shows a line for a moment. The daemon paints it, since only that knows what the program's output does to a row. */
  flash(text: string, ms = NOTICE_MS): void {
    if (text !== this.flashed?.text) this.attachment.setNotice(text);
    clearTimeout(this.flashed?.timer);
    this.flashed = { text, timer: setTimeout(() => this.withdraw(text), ms).unref() };
    if (!this.isConnected && !this.cover) this.outer.notice(text);
  }

  /** Takes the line away, if it is still shown. */
  withdraw(text: string): void {
    if (text !== this.flashed?.text) return;
    clearTimeout(this.flashed.timer);
    this.flashed = undefined;
    this.attachment.setNotice(undefined);
  }

  /** Resolves once the program's own rows are back, so that no notice stays behind in the scrollback. */
  async clearNotice(): Promise<void> {
    if (this.flashed) this.withdraw(this.flashed.text);
    if (!this.hasNotice || !this.isConnected) return;
    if (this.isCovered) this.uncover();
    await new Promise<void>((resolve) => {
      this.noticeGone = resolve;
    });
  }

  private reportLooking(): void {
    this.attachment.setLooking(this.outer.focus.isFocused && !this.isCovered);
  }

  /** Shows a line until the daemon is back. */
  private notice(text: string): void {
    if (this.isCovered) return;
    this.outer.notice(text);
    this.attachment.repaint();
  }

  private connectionChanged(isConnected: boolean): void {
    this.isConnected = isConnected;
    clearTimeout(this.outageTimer);
    if (!isConnected)
      this.outageTimer = setTimeout(
        () => this.notice(`waiting for ${this.host ?? 'the daemon'}. The terminal goes on running`),
        QUIET_OUTAGE_MS,
      );
    else if (this.droppedBytes > 0)
      this.flash(
        `dropped ${plural(this.droppedBytes, 'byte')} of input while ${this.host ? `${this.host} was out of reach` : 'the daemon was down'}`,
      );
    this.droppedBytes = 0;
  }
}
