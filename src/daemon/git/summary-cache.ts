// The repository, branch and number of changed files for each directory that a list shows.
// git is asked only when someone looks or something has happened, so an idle daemon runs none.

import { EventEmitter } from 'node:events';
import type { GitSummary } from '../../protocol/schemas.ts';
import { CachedAnswer, PATIENCE_MS } from './cached-answer.ts';
import { type Checkout, checkoutOf } from './checkouts.ts';
import type { Git } from './git.ts';
import { statusOf } from './status.ts';

/** Each process that the daemon starts stops it for some milliseconds, so polling asks about one directory a second at most. */
const POLLED_AGE_MS_EACH = 1000;
const MIN_POLLED_AGE_MS = 2000;
/** A directory seldom changes its repository. */
const MIN_CHECKOUT_AGE_MS = 2000;
/** A list of more directories than this waits for none, and asks about only this many new ones. */
const MAX_AWAITED = 64;
const UNUSED_MS = 60 * 60_000;

type Counted = Pick<GitSummary, 'branch' | 'changed'>;

export class SummaryCache extends EventEmitter<{ answer: [] }> {
  private readonly byDirectory = new Map<string, CachedAnswer<Checkout | undefined>>();
  private readonly byRoot = new Map<string, CachedAnswer<Counted>>();

  constructor(private readonly git: Git) {
    super();
  }

  checkoutAt(directory: string): Checkout | undefined {
    return this.byDirectory.get(directory)?.value;
  }

  /** What is known now. */
  summaryAt(directory: string): GitSummary | null {
    const checkout = this.checkoutAt(directory);
    if (!checkout) return null;
    const { branch, changed = null } = this.byRoot.get(checkout.root)?.value ?? { branch: checkout.branch };
    return { repository: checkout.repository, branch, changed };
  }

  /** Waits a moment at most, for directories that are new to it, and with `isFresh` for all. */
  async update(directories: ReadonlySet<string>, isFresh: boolean): Promise<void> {
    const isFew = directories.size <= MAX_AWAITED;
    const isAwaited = isFresh && isFew;
    const polledMs = Math.max(MIN_POLLED_AGE_MS, POLLED_AGE_MS_EACH * directories.size);
    const roots = new Map<string, Promise<void> | undefined>();
    const updateRoot = (root: string | undefined): Promise<void> | undefined => {
      if (root === undefined) return undefined;
      if (!roots.has(root)) roots.set(root, this.counted(root).update(isAwaited ? 0 : polledMs, isAwaited));
      return roots.get(root);
    };
    let unknown = 0;
    const updates = Array.from(directories, async (directory) => {
      if (!this.byDirectory.has(directory) && ++unknown > MAX_AWAITED) return;
      const located = this.located(directory);
      await located.update(isAwaited ? MIN_CHECKOUT_AGE_MS : 5 * polledMs, isAwaited);
      await updateRoot(located.value?.root);
    });
    if (!isFew) return;
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([Promise.all(updates), new Promise((resolve) => (timer = setTimeout(resolve, PATIENCE_MS)))]);
    clearTimeout(timer);
  }

  /** Something may have changed in a directory. It does nothing if nobody has asked about that. */
  touch(directory: string): void {
    const located = this.byDirectory.get(directory);
    if (located?.value) this.byRoot.get(located.value.root)?.askSoon();
    else located?.askSoon();
  }

  /** For a checkout that berth has made or removed. */
  forget(root: string): void {
    this.byRoot.delete(root);
    for (const [directory, { value }] of this.byDirectory)
      if (directory === root || value?.root === root) this.byDirectory.delete(directory);
  }

  private located(directory: string): CachedAnswer<Checkout | undefined> {
    return this.entry(this.byDirectory, directory, () => checkoutOf(this.git, directory));
  }

  private counted(root: string): CachedAnswer<Counted> {
    return this.entry(this.byRoot, root, async () => {
      const { branch, paths } = await statusOf(this.git, root);
      return { branch, changed: paths.length };
    });
  }

  private entry<Value>(
    entries: Map<string, CachedAnswer<Value>>,
    key: string,
    ask: () => Promise<Value>,
  ): CachedAnswer<Value> {
    const known = entries.get(key);
    if (known) return known;
    const oldest = performance.now() - UNUSED_MS;
    for (const [other, { usedAt }] of entries) if (usedAt < oldest) entries.delete(other);
    const entry = new CachedAnswer(ask, () => this.emit('answer'));
    entries.set(key, entry);
    return entry;
  }
}
