// Follows the checkout and the setup of a new worktree, for a caller who wants to show them.

import { BerthError } from '../protocol/errors.ts';
import type { Waited, WaitRequest } from '../protocol/schemas.ts';
import type { CallOptions } from './requester.ts';

export interface OpenOptions extends CallOptions {
  /**
   * Called when a slow checkout or the setup of `worktree` runs in a terminal. With this, the call waits for those
   * without a limit, and `timeoutMs` starts anew after each.
   */
  onPreparing?(step: { terminal: string; message: string }): void;
}

interface Waiter {
  wait(terminal: string, request: WaitRequest, options?: CallOptions): Promise<Waited>;
}

/** `send` must use the same request id each time. */
export async function untilPrepared<Answer>(
  client: Waiter,
  { onPreparing, signal }: OpenOptions,
  send: (fields: { waitForSetup?: boolean }) => Promise<Answer>,
): Promise<Answer> {
  if (!onPreparing) return send({});
  for (;;) {
    try {
      return await send({ waitForSetup: false });
    } catch (error) {
      const { code, terminal, message } = BerthError.from(error);
      if (code !== 'worktree_preparing' || !terminal) throw error;
      onPreparing({ terminal, message });
      await client.wait(terminal, { exit: true, timeoutMs: 0 }, { signal });
    }
  }
}
