// Tells the attached user what needs them: by a notification, a count in the title, and a notice on the screen.

import type { Client } from '../../client/client.ts';
import type { NotificationStream } from '../../client/notification-stream.ts';
import { fullName } from '../../protocol/names.ts';
import type { ToWindow } from '../../protocol/notifications.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { BELL, notificationSequence, tmuxPane } from './notification-methods.ts';
import type { OuterTerminal } from './outer.ts';
import { followRequests, isDialogIn, summaryOf } from './requests.ts';
import type { AttachedView } from './view.ts';

const NOTICE_MS = 10_000;

interface Session {
  current(): TerminalInfo;
  view(): AttachedView | undefined;
  requestEnded(id: string): void;
}

export class Alerts {
  /** The latest notice of a request. */
  notice: { request: string; text: string } | undefined;
  private readonly isNested = process.env.TERM_PROGRAM === 'berth';
  private stream: NotificationStream | undefined;
  private listening = new AbortController();
  private waiting: ToWindow['waiting']['terminals'] = [];

  constructor(
    private readonly outer: OuterTerminal,
    private readonly prefix: string,
    private readonly session: Session,
  ) {
    outer.focus.on('changed', () => this.showCount()).on('used', () => this.used());
  }

  /** A failure here does not end the session. */
  start(client: Client): void {
    this.listening = new AbortController();
    this.stream = client.notifications({
      onWaiting: ({ terminals }) => {
        this.waiting = terminals;
        this.showCount();
      },
      onNotification: (notification) => void this.notify(notification, this.listening.signal),
    });
    this.used();
    this.showRequestNotices(client, this.listening.signal).catch(() => {});
  }

  stop(): void {
    this.listening.abort();
    this.stream?.close();
    this.waiting = [];
    this.showCount();
  }

  showCount(): void {
    const count = this.waiting.filter((terminal) => !this.isLookingAt(terminal)).length;
    this.outer.setCount(count, fullName(this.session.current()));
  }

  private isLookingAt(terminal: string | null): boolean {
    return terminal === this.session.current().id && this.outer.focus.isFocused;
  }

  /** Inside one of berth's own terminals, the window around it is the one to notify. */
  private used(): void {
    if (!this.isNested) this.stream?.used();
  }

  private async notify(notification: ToWindow['notification'], signal: AbortSignal): Promise<void> {
    const { title, body, terminal, isRequest, isRepeat } = notification;
    if (this.isLookingAt(terminal) || (isRepeat && terminal === this.session.current().id)) return;
    const sequence = notificationSequence(notification, process.env, await tmuxPane(process.env));
    if (signal.aborted) return;
    void this.outer.write(sequence);
    // A bell does not say what it is for. A request has its notice in any case.
    if (sequence === BELL && !isRequest && terminal !== this.session.current().id)
      this.session.view()?.flash(`${this.prefix} a goes there: ${title}${body && `: ${body}`}`, NOTICE_MS);
  }

  private async showRequestNotices(client: Client, signal: AbortSignal): Promise<void> {
    for await (const request of followRequests(client, this.session.current().id, signal)) {
      if (typeof request === 'string') this.requestEnded(request);
      else if (!isDialogIn(request, this.session.current().id)) {
        this.notice = { request: request.id, text: `${this.prefix} r answers: ${summaryOf(request)}` };
        this.session.view()?.flash(this.notice.text, NOTICE_MS);
      }
    }
  }

  private requestEnded(id: string): void {
    if (id === this.notice?.request) this.session.view()?.withdraw(this.notice.text);
    this.session.requestEnded(id);
  }
}
