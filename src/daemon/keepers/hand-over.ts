// Passes a dead keeper's launches, and the calls that it had not answered, to its successor.

import { BerthError, isOutOfDescriptors } from '../../protocol/errors.ts';
import { ARCHIVE_KEY, type HeldTerminal } from '../../protocol/keeper.ts';
import { DuplicateSet } from './duplicates.ts';
import type { PendingCall, PendingCalls } from './pending-calls.ts';

/** The terminals are lost once this many successors in a row have died as they started. */
const MAX_ATTEMPTS = 20;
/**
 * A call that has been out with this many dying keepers may be what kills them. Input is never given up: once a later
 * number had been written, the earlier one would count as a duplicate.
 */
const MAX_RESENDS = 20;

/** Starts a keeper that adopts these launches. */
export type StartSuccessor = (launches: number[][], attempt: number) => Promise<void>;

export class HandOver {
  readonly duplicates = new DuplicateSet();
  /** How many successors have been started since a keeper last took a connection. */
  attempts = 0;

  constructor(
    private readonly start: StartSuccessor,
    private readonly pending: PendingCalls,
  ) {}

  get isPossible(): boolean {
    return this.attempts < MAX_ATTEMPTS;
  }

  /** Without descriptors nothing can be started, so that does not count as an attempt. */
  async startSuccessor(): Promise<void> {
    if (!this.duplicates.receive()) return;
    await this.start(this.duplicates.launches, this.attempts++).catch((error) => {
      if (isOutOfDescriptors(error)) this.attempts--;
    });
  }

  /** Call this with the successor's launches. It returns those that no unanswered call is starting or releasing. */
  finish(terminals: HeldTerminal[], resend: (call: PendingCall) => void): HeldTerminal[] {
    const { pending, duplicates } = this;
    const held = new Set(terminals.map(({ key }) => key));
    pending.fail(
      () =>
        new BerthError('launch_failed', 'The keeper died as it started the program, which may have run for a moment.'),
      ({ kind, header: { key = '' } }) => kind === 'spawn' && !held.has(key) && duplicates.knows(key),
    );
    pending.fail(
      () => new BerthError('keeper_unreachable', 'Each keeper that was asked to do this has died.'),
      (call) => !call.keepsWaiting && ++call.timesResent > MAX_RESENDS,
    );
    duplicates.keepOnly(new Set([ARCHIVE_KEY, ...held]));
    for (const call of pending.all) {
      resend(call);
      if (call.kind === 'spawn' || call.kind === 'release') held.delete(call.header.key ?? '');
    }
    return terminals.filter(({ key }) => held.has(key));
  }
}
