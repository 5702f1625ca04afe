// Keeps the `git` of terminals current, and publishes when it is no longer what was last described.

import type { BerthEvent, GitSummary } from '../../protocol/schemas.ts';
import type { EventLog } from '../base/event-log.ts';
import type { SummaryCache } from '../git/summary-cache.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** Answers that come together make one pass over the terminals. */
const GATHER_MS = 50;

function endsWork({ type, data }: BerthEvent): boolean {
  return type === 'command.finished' || (type === 'status.changed' && data.before === 'working');
}

function isSame(one: GitSummary | null, other: GitSummary | null): boolean {
  return one?.repository === other?.repository && one?.branch === other?.branch && one?.changed === other?.changed;
}

export class GitSummaries {
  private readonly described = new WeakMap<Terminal, { directory: string; summary: GitSummary | null }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly cache: SummaryCache,
    private readonly registry: Registry,
    private readonly events: EventLog,
  ) {
    events.on('event', (event) => {
      const terminal = endsWork(event) ? registry.byId(event.terminal ?? '') : undefined;
      const last = terminal && this.described.get(terminal);
      if (last) cache.touch(last.directory);
    });
    cache.on('answer', () => {
      this.timer ??= setTimeout(() => this.publishChanges(), GATHER_MS).unref();
    });
  }

  /** What is known now, for a terminal that is in `directory`. */
  of(terminal: Terminal, directory: string): GitSummary | null {
    const summary = this.cache.summaryAt(directory);
    this.described.set(terminal, { directory, summary });
    return summary;
  }

  private publishChanges(): void {
    this.timer = undefined;
    const published = new Set<string>();
    for (const terminal of this.registry.all()) {
      const last = this.described.get(terminal);
      if (!last) continue;
      this.noteRepository(terminal, last.directory);
      const git = this.of(terminal, last.directory);
      if (isSame(git, last.summary)) continue;
      const { workspace, profile } = terminal.record;
      const key = JSON.stringify([workspace, profile, git]);
      if (!published.has(key)) this.events.publish('git.changed', { terminal: null, workspace, profile }, { git });
      published.add(key);
    }
  }

  /** A terminal of an earlier release does not know that its workspace is a worktree. */
  private noteRepository(terminal: Terminal, directory: string): void {
    const { root, repository } = this.cache.checkoutAt(directory) ?? {};
    const { workspace, worktreeOf } = terminal.record;
    if (root === workspace && repository !== root && !worktreeOf) terminal.update({ worktreeOf: repository });
  }
}
