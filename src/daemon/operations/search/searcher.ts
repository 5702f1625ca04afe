// `search` on this host.

import { setTimeout as sleep } from 'node:timers/promises';
import { shellLineOf, shellWord } from '../../../common/text.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { SearchHit, SearchRequest } from '../../../protocol/search.ts';
import type { CommandSpan } from '../../../screen/command-spans.ts';
import type { Call } from '../../base/principal.ts';
import type { Scheduler } from '../../base/scheduler.ts';
import { Semaphore } from '../../base/semaphore.ts';
import { rowKey } from '../../commands/command-observer.ts';
import type { JournalStore } from '../../commands/journal-store.ts';
import { launchKey } from '../../keepers/label.ts';
import type { TerminalRecord } from '../../terminals/records.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { shareLimit } from './hits.ts';
import { queryFor } from './line-search.ts';
import { SearchThread } from './thread.ts';

export const SEARCH_TIMEOUT_MS = 20_000;
const SEARCHES_AT_ONCE = 2;
/** Starting a thread takes as long as searching this many full terminals. */
const TERMINALS_FOR_SECOND_THREAD = 16;
/** The second thread pauses for this long after a key, so that an echo has a free core. */
const TYPING_MS = 300;
const POLL_MS = 25;
const MAX_COMMAND_LENGTH = 500;

export class Searcher {
  private readonly searches = new Semaphore<object>(SEARCHES_AT_ONCE);

  constructor(
    private readonly scheduler: Scheduler,
    private readonly journal: Pick<JournalStore, 'commandOf'>,
  ) {}

  /** The terminals that were active last come first, and each one's hits are in the order of its lines. */
  async search(terminals: Terminal[], request: SearchRequest, limit: number, call: Call): Promise<SearchHit[]> {
    const query = queryFor(request);
    const searched = terminals.filter(({ launch, isRunning }) => launch || isRunning);
    searched.sort((a, b) => b.activeAt - a.activeAt);
    if (searched.length === 0) return [];

    const found = new Map<Terminal, SearchHit[] | undefined>();
    await this.searches.acquire(found);
    const threads = Array.from(
      { length: searched.length < TERMINALS_FOR_SECOND_THREAD ? 1 : 2 },
      () => new SearchThread(query),
    );
    const queue = call.cancelled.aborted ? [] : [...searched];
    function stop(): void {
      queue.length = 0;
      for (const thread of threads) thread.stop();
    }
    /** How many terminals had all the hits that they were asked for. No later one can get a larger share than these. */
    let filled = 0;
    const work = async (thread: SearchThread): Promise<void> => {
      for (let terminal = queue.shift(); terminal; terminal = queue.shift()) {
        const share = Math.ceil(limit / Math.max(1, filled));
        const hits = await this.hitsIn(terminal, thread, share);
        found.set(terminal, hits);
        if (hits?.length === share) filled++;
        while (thread !== threads[0] && queue.length > 0 && this.scheduler.sinceKeyMs < TYPING_MS) await sleep(POLL_MS);
      }
    };
    const timer = setTimeout(stop, SEARCH_TIMEOUT_MS);
    call.cancelled.addEventListener('abort', stop);
    try {
      // While a thread searches one terminal, its next one is fetched.
      await Promise.all([...threads, ...threads].map(work));
    } finally {
      clearTimeout(timer);
      stop();
      this.searches.release(found);
    }

    const missing = searched.filter((terminal) => !found.get(terminal)).map(({ record }) => record.name);
    if (missing.length > 0)
      call.warn(`This leaves out terminals that could not be read in time: ${missing.join(', ')}`);
    return shareLimit(
      searched.flatMap((terminal) => found.get(terminal) ?? []),
      limit,
    );
  }

  /** Undefined if the terminal could not be searched. */
  private async hitsIn(terminal: Terminal, thread: SearchThread, count: number): Promise<SearchHit[] | undefined> {
    await this.scheduler.turn(this);
    const { launch, record } = terminal;
    const { id, name, epoch } = record;
    const key = launchKey(record);
    const packed = await launch?.packedText().catch((error) => {
      if (!(error instanceof BerthError)) throw error;
    });
    if (!packed) return terminal.isRunning ? undefined : [];
    const lines = await thread.search(packed, count);
    const spans = new Set(lines?.map(({ span }) => span));
    const commands = new Map(Array.from(spans, (span) => [span, this.commandOf(record, key, span)]));
    return lines?.map(({ line, offset, span, text, match }) => ({
      terminal: id,
      name,
      line: line - packed.firstLine + 1,
      text,
      command: commands.get(span)?.slice(0, MAX_COMMAND_LENGTH) || null,
      match,
      anchor: { epoch, line, offset },
    }));
  }

  private commandOf(record: TerminalRecord, key: string, span: CommandSpan | undefined): string | undefined {
    if (span) return span.command === undefined ? undefined : this.journal.commandOf(rowKey(key, span.command));
    // Before its first command, a terminal that is not a shell shows the output of its own program.
    const { exec, shell, command } = record;
    return exec?.line ?? (shell ? undefined : (shellLineOf(command) ?? command.map(shellWord).join(' ')));
  }
}
