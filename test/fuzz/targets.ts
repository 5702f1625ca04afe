// Feeds hostile input to one parser, in a process of its own: `TARGET SEED RUNS`. It prints its peak memory.

import fc from 'fast-check';
import { frames } from './frames.ts';
import { headers } from './headers.ts';
import { judge } from './judge.ts';
import { scanner } from './scanner.ts';

const TARGETS = { scanner, frames, headers, judge };

const [target, seed, numRuns] = process.argv.slice(2);
fc.assert(TARGETS[target], { seed: Number(seed), numRuns: Number(numRuns), endOnFailure: true });
console.log(Math.round(process.resourceUsage().maxRSS / 1024));
