// Restores many terminals, a few at a time.

import { BerthError } from '../protocol/errors.ts';
import type { Restored, RestoreRequest } from '../protocol/restore.ts';
import type { TerminalInfo } from '../protocol/schemas.ts';

/** Each start takes a core for a moment, and the daemon has others to serve meanwhile. */
const AT_ONCE = 4;

export interface RestoreOptions {
  /** Is called as each terminal is done. */
  onProgress?(result: Restored, done: number, total: number): void;
  /** No further terminal is started once this fires. */
  signal?: AbortSignal;
}

type Target = Pick<TerminalInfo, 'id' | 'name' | 'workspace' | 'profile' | 'cwd'>;

/** A host that cannot be reached fails only its own terminals. */
function failureOf({ id: terminal, name, workspace, profile, cwd }: Target, thrown: unknown): Restored {
  const { code, message } = BerthError.from(thrown);
  if (code === 'forbidden' || code === 'unauthorized' || code === 'invalid_request') throw thrown;
  const plan = { action: 'program', command: '', typed: null, agent: null } as const;
  return { terminal, name, workspace, profile, outcome: 'failed', cwd, ...plan, notes: [], error: { code, message } };
}

/** The results are in the order of `terminals`. */
export async function restoreSeveral(
  client: { restore(terminal: string, request: RestoreRequest): Promise<Restored> },
  terminals: Target[],
  request: RestoreRequest,
  { onProgress, signal }: RestoreOptions,
): Promise<Restored[]> {
  const results: Restored[] = [];
  const queue = terminals.entries();
  let done = 0;
  async function work(): Promise<void> {
    for (const [index, terminal] of queue) {
      signal?.throwIfAborted();
      const result = await client.restore(terminal.id, request).catch((error) => failureOf(terminal, error));
      results[index] = result;
      onProgress?.(result, ++done, terminals.length);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}
