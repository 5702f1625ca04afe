// The calls that a keeper has yet to answer. They are kept whole, so that its successor can be sent them again.

import type { KeeperCalls } from '../../protocol/keeper.ts';

export interface PendingCall {
  id: number;
  kind: keyof KeeperCalls;
  header: { key?: string };
  body: Uint8Array | undefined;
  /** It goes on waiting while the keeper is unreachable. */
  keepsWaiting: boolean;
  /** It is part of greeting one keeper, and means nothing to the next. */
  isGreeting: boolean;
  timesResent: number;
  resolve(answer: { value: unknown; body: Uint8Array }): void;
  reject(error: Error): void;
}

export class PendingCalls {
  lastId = 0;
  private readonly byId = new Map<number, PendingCall>();

  /** Oldest first. */
  get all(): PendingCall[] {
    return [...this.byId.values()];
  }

  add(call: PendingCall): void {
    this.byId.set(call.id, call);
  }

  take(id: number): PendingCall | undefined {
    const call = this.byId.get(id);
    this.byId.delete(id);
    return call;
  }

  fail(error: () => Error, isAffected: (call: PendingCall) => boolean = () => true): void {
    for (const { id } of this.all.filter(isAffected)) this.take(id)?.reject(error());
  }
}
