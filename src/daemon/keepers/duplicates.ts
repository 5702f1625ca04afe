// The daemon's duplicates of one keeper's descriptors: each launch's store and PTY. While it holds them, the keeper's
// death hangs nobody up. It never reads or writes them, and only passes them on to the next keeper.

import { closeSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { toText } from '../../common/bytes.ts';
import { descriptorOf } from '../../platform/direct-io.ts';
import { platform } from '../../platform/index.ts';
import { ownResources } from '../../platform/resources.ts';
import { isOutOfDescriptors } from '../../protocol/errors.ts';
import { DUPLICATES_BYTES, type Duplicates, toKeeper } from '../../protocol/keeper.ts';

/** This many descriptors are left for requests and viewers, even if some launches then have no duplicates. */
const RESERVED_DESCRIPTORS = 64;

export class DuplicateSet {
  /** The keeper has sent those of all its launches. */
  isComplete = false;
  private readonly byKey = new Map<string, number[]>();
  private readonly highestDescriptor =
    (ownResources().limits.nofile?.soft ?? Number.POSITIVE_INFINITY) - RESERVED_DESCRIPTORS;
  private socket: Socket | undefined;

  /** The descriptors of each launch that has any. */
  get launches(): number[][] {
    return [...this.byKey.values()].filter((descriptors) => descriptors.length > 0);
  }

  holds(key: string): boolean {
    return Boolean(this.byKey.get(key)?.length);
  }

  /** Whether the keeper has at least begun to start this launch. */
  knows(key: string): boolean {
    return this.byKey.has(key);
  }

  /** Asks the keeper at this socket for all of them. Each replaces the one that is held. */
  request(path: string): void {
    this.socket?.destroy();
    this.isComplete = false;
    // Paused, since a read by Node would drop the descriptors.
    this.socket = connect(path).pause();
    this.socket.on('error', () => {}).write(toKeeper.encode('share', {}));
  }

  /** Takes what waits in the socket, even from a keeper that has died. Returns false if there is no room for it. */
  receive(isComplete = false): boolean {
    this.isComplete ||= isComplete;
    const socket = this.socket ? descriptorOf(this.socket) : -1;
    try {
      for (;;) {
        const received = socket < 0 ? undefined : platform.descriptorPassing?.receive(socket, DUPLICATES_BYTES);
        if (!received) return true;
        this.replace(JSON.parse(toText(received.message)), received.descriptors);
      }
    } catch (error) {
      if (isOutOfDescriptors(error)) return false;
      throw error;
    }
  }

  keepOnly(keys: Set<string>): void {
    for (const key of this.byKey.keys()) if (!keys.has(key)) this.drop(key);
  }

  close(): void {
    this.socket?.destroy();
    this.socket = undefined;
    this.keepOnly(new Set());
  }

  private replace({ key, state }: Duplicates, descriptors: number[]): void {
    this.drop(key);
    if (state !== 'released') this.byKey.set(key, descriptors);
    // A new descriptor gets the lowest free number, so a high one shows that few are left.
    if (Math.max(...descriptors) > this.highestDescriptor) for (const fd of descriptors.splice(0)) closeSync(fd);
  }

  private drop(key: string): void {
    for (const fd of this.byKey.get(key) ?? []) closeSync(fd);
    this.byKey.delete(key);
  }
}
