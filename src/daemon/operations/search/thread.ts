// A thread that searches terminals' text, so that neither that work nor its garbage holds up a keystroke.

import { Worker } from 'node:worker_threads';
import type { Compressible } from '../../../common/compressible.ts';
import type { PackedText, ScreenText } from '../../../screen/packed-text.ts';
import type { Block } from '../../../screen/xterm/history/block.ts';
import { patternTooSlow } from '../../base/pattern.ts';
import type { MatchedLine, Query } from './line-search.ts';

export interface SearchJob {
  text: ScreenText;
  blocks: (Omit<Block, 'content'> & { content: Compressible['stored'] })[];
  count: number;
}

export type SearchAnswer = MatchedLine[] | 'too slow';

export class SearchThread {
  private readonly worker: Worker;
  private readonly waiting: ((answer: SearchAnswer) => void)[] = [];
  private readonly ended: Promise<undefined>;

  constructor(query: Query) {
    const worker = new Worker(`${import.meta.dirname}/search.cjs`, { workerData: query, execArgv: [] });
    this.worker = worker.on('message', (answer) => this.waiting.shift()?.(answer));
    this.ended = new Promise((resolve, reject) => worker.on('error', reject).on('exit', () => resolve(undefined)));
    // The next search reports it.
    this.ended.catch(() => {});
  }

  /** Resolves to undefined if the thread is stopped first. */
  async search({ blocks, ...text }: PackedText, count: number): Promise<MatchedLine[] | undefined> {
    const job: SearchJob = {
      text,
      blocks: blocks.map((block) => ({ ...block, content: block.content.stored })),
      count,
    };
    this.worker.postMessage(job);
    const answer = await Promise.race([new Promise<SearchAnswer>((resolve) => this.waiting.push(resolve)), this.ended]);
    if (answer === 'too slow') throw patternTooSlow();
    return answer;
  }

  stop(): void {
    void this.worker.terminate();
  }
}
