// Joins the probes that are asked for together, as by a list, into one call to the keeper.

import type { TtyFacts } from '../../protocol/keeper.ts';

type Answers = (TtyFacts | null)[];

export class ProbeBatch {
  private next: { keys: string[]; answers: Promise<Answers> } | undefined;

  constructor(private readonly ask: (keys: string[]) => Promise<Answers>) {}

  /** The call is always sent after this, so its answer is never stale. Undefined if it fails. */
  async probe(key: string): Promise<TtyFacts | undefined> {
    this.next ??= { keys: [], answers: Promise.resolve().then(() => this.send()) };
    const index = this.next.keys.push(key) - 1;
    return (await this.next.answers)[index] ?? undefined;
  }

  private send(): Promise<Answers> {
    const keys = this.next?.keys ?? [];
    this.next = undefined;
    return this.ask(keys).catch(() => []);
  }
}
