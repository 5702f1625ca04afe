// Keeps the daemon supplied with duplicates of each launch's descriptors, from which it can start the next keeper.

import type { Socket } from 'node:net';
import { toBytes } from '../common/bytes.ts';
import { descriptorOf } from '../platform/direct-io.ts';
import { platform } from '../platform/index.ts';
import type { Duplicates } from '../protocol/keeper.ts';
import { DUPLICATES_BYTES } from '../protocol/keeper.ts';

const RETRY_MS = 5;

export class Sharing {
  private channel: { socket: Socket; notify(isComplete: boolean): void } | undefined;
  /** The launches that the daemon has yet to be told about. */
  private readonly unsent = new Map<string, Duplicates['state']>();
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly descriptorsOf: (key: string) => number[]) {}

  /** `notify` tells the daemon to read the socket, which it cannot watch. */
  open(socket: Socket, keys: Iterable<string>, notify: (isComplete: boolean) => void): void {
    this.close();
    this.channel = { socket, notify };
    for (const key of keys) this.unsent.set(key, 'held');
    this.send();
  }

  close(): void {
    this.channel?.socket.destroy();
    this.channel = undefined;
    this.unsent.clear();
  }

  /** Unless the socket is full, the daemon is sure to get this even if the keeper dies straight afterwards. */
  changed(key: string, state: Duplicates['state']): void {
    if (!this.channel) return;
    this.unsent.set(key, state);
    this.send();
  }

  private send(): void {
    clearTimeout(this.retry);
    if (!this.channel || this.channel.socket.destroyed) return;
    const socket = descriptorOf(this.channel.socket);
    const before = this.unsent.size;
    for (const [key, state] of this.unsent) {
      const message = toBytes(JSON.stringify({ key, state } satisfies Duplicates).padEnd(DUPLICATES_BYTES));
      if (!platform.descriptorPassing?.send(socket, message, state === 'held' ? this.descriptorsOf(key) : [])) break;
      this.unsent.delete(key);
    }
    const left = this.unsent.size;
    if (left === 0 || left < before) this.channel.notify(left === 0);
    if (left > 0) this.retry = setTimeout(() => this.send(), RETRY_MS);
  }
}
