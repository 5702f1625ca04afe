// Waits on several terminals at once. Each wait is a request of its own, so they may be on different hosts.

import { BerthError, codeOf } from '../protocol/errors.ts';
import type { TerminalInfo, Waited, WaitRequest } from '../protocol/schemas.ts';
import type { CallOptions } from './requester.ts';

const MAX_TERMINALS = 64;

export interface WaitedOn extends Waited {
  terminal: string;
  name: string;
}

interface Waiter {
  get(terminal: string): Promise<TerminalInfo>;
  wait(terminal: string, request: WaitRequest, options: CallOptions): Promise<Waited>;
}

/** `settle` decides when the waits are over. Those that are still open then are cancelled. */
export async function waitOnSeveral<Result>(
  client: Waiter,
  references: string[],
  request: WaitRequest,
  { signal }: CallOptions,
  settle: (waits: Promise<WaitedOn>[]) => Promise<Result>,
): Promise<Result> {
  if (references.length === 0 || references.length > MAX_TERMINALS)
    throw new BerthError('invalid_request', `Give 1 to ${MAX_TERMINALS} terminals to wait on.`);
  // A name that is wrong is an error at once, even if another terminal would end the wait.
  const terminals = await Promise.all(references.map((reference) => client.get(reference)));
  const ending = new AbortController();
  const options = { signal: signal ? AbortSignal.any([signal, ending.signal]) : ending.signal };
  try {
    return await settle(
      terminals.map(async ({ id, name }) => ({ terminal: id, name, ...(await client.wait(id, request, options)) })),
    );
  } finally {
    ending.abort();
  }
}

/** One terminal that ends without meeting the condition does not end the wait for the others. */
export function firstMet(waits: Promise<WaitedOn>[]): Promise<WaitedOn> {
  return Promise.any(waits).catch(({ errors }: AggregateError) => {
    const isTimeout = errors.some((error) => codeOf(error) === 'timeout');
    if (!isTimeout || errors.length === 1) throw errors[0];
    throw new BerthError(
      'timeout',
      `Timed out waiting on ${errors.length} terminals. Wait again, or give a longer timeout.`,
    );
  });
}
