// Does the same to several terminals, whether or not it works for each.

import { printable } from '../common/text.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Invocation } from './invocation.ts';

interface Action<Answer> {
  run(terminal: string): Promise<Answer>;
  describe?(answer: Answer): string;
}

/**
 * One terminal is reported by itself, and several as a list in the order given, with `{ terminal, error }` for a failure.
 * The caller's own terminal goes last, since ending that ends this process.
 */
export async function forEachTerminal<Answer>(
  invocation: Invocation,
  references: string[],
  { run, describe }: Action<Answer>,
): Promise<void> {
  const { client, isJson } = invocation;
  if (references.length === 1) {
    const answer = await run(references[0] as string);
    return invocation.report(answer, describe?.(answer));
  }
  // All names are looked up first. Once a terminal has ended, its name may lead to another's.
  const found = await Promise.all(references.map((reference) => client.get(reference).catch(BerthError.from)));
  const ids = found.map((one) => (one instanceof BerthError ? one : one.id));
  const outcomes = new Map<string | BerthError, Answer | BerthError>();
  const reportOf = (index: number): unknown => {
    const outcome = outcomes.get(ids[index] as string | BerthError);
    return outcome instanceof BerthError ? { terminal: references[index], error: outcome } : outcome;
  };
  const own = process.env.BERTH_TERMINAL;
  for (const id of [...new Set(ids)].sort((one, other) => Number(one === own) - Number(other === own))) {
    const outcome = id instanceof BerthError ? id : await run(id).catch(BerthError.from);
    outcomes.set(id, outcome);
    if (outcome instanceof BerthError) {
      invocation.exitCode = 1;
      const lines = `berth: ${references[ids.indexOf(id)]}: ${outcome.message}`.split('\n');
      if (!isJson) process.stderr.write(`${lines.map(printable).join('\n')}\n`);
    } else if (describe && !isJson) process.stdout.write(`${describe(outcome)}\n`);
  }
  invocation.report(references.map((_, index) => reportOf(index)));
}
