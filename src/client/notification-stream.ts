// A window's connection for notifications, which outlives the daemon's restarts.

import { fromWindow, type ToWindow, toWindow } from '../protocol/notifications.ts';
import { backOff, type Socket, type Transport } from './transport.ts';

export interface NotificationListener {
  onWaiting(waiting: ToWindow['waiting']): void;
  onNotification(notification: ToWindow['notification']): void;
}

/** Use is reported no more often than this, so that typing costs next to nothing. */
const REPORT_MS = 1000;

export class NotificationStream {
  private socket: Socket | undefined;
  private isOpen = false;
  private isClosed = false;
  private usedAt: number | undefined;
  private report: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly path: string,
    private readonly listener: NotificationListener,
  ) {
    void this.run();
  }

  /** Of a person's windows, the one that was used last gets the notifications. */
  used(): void {
    const at = performance.now();
    this.usedAt = at;
    // Opening reports it. A pause that began before that would hold back the first key.
    if (this.report || !this.isOpen) return;
    this.sendUse();
    this.report = setTimeout(() => {
      this.report = undefined;
      if (this.usedAt !== at) this.sendUse();
    }, REPORT_MS);
  }

  close(): void {
    this.isClosed = true;
    this.isOpen = false;
    clearTimeout(this.report);
    this.socket?.close();
  }

  private async run(): Promise<void> {
    for (let attempt = 0; !this.isClosed; await backOff(attempt++)) {
      await this.connect().catch(() => {});
      if (this.isOpen) attempt = 0;
      this.isOpen = false;
    }
  }

  /** Resolves when the connection has closed. */
  private connect(): Promise<unknown> {
    return new Promise((close, fail) => {
      const open = (): void => {
        this.isOpen = !this.isClosed;
        this.sendUse();
      };
      this.transport.openSocket(this.path, { open, close, message: (frame) => this.receive(frame) }).then((socket) => {
        this.socket = socket;
        if (this.isClosed) socket.close();
      }, fail);
    });
  }

  private receive(bytes: Uint8Array): void {
    const frame = this.isClosed ? undefined : toWindow.decode(bytes);
    if (frame?.kind === 'waiting') this.listener.onWaiting(frame.header);
    else if (frame?.kind === 'notification') this.listener.onNotification(frame.header);
  }

  private sendUse(): void {
    if (this.isOpen && this.usedAt !== undefined)
      this.socket?.send(fromWindow.encode('used', { agoMs: performance.now() - this.usedAt }));
  }
}
