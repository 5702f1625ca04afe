// What a search thread runs. It answers each job in turn.

import { parentPort, workerData } from 'node:worker_threads';
import { Compressible } from '../../../common/compressible.ts';
import { withTimeLimit } from '../../base/pattern.ts';
import { zlib } from '../../launch/compression.ts';
import { type Query, searchLines } from './line-search.ts';
import type { SearchAnswer, SearchJob } from './thread.ts';

/** For each terminal. The largest history takes a tenth of this. */
const PATTERN_LIMIT_MS = 5000;

const query: Query = workerData;

parentPort?.on('message', ({ text, blocks, count }: SearchJob) => {
  const opened = blocks.map(({ content: { bytes, isCompressed }, ...block }) => ({
    ...block,
    content: new Compressible(bytes, isCompressed ? zlib : undefined),
  }));
  const search = (): SearchAnswer => searchLines({ ...text, blocks: opened }, query, count);
  parentPort?.postMessage(query.isPlain ? search() : (withTimeLimit(search, PATTERN_LIMIT_MS) ?? 'too slow'));
});
