// No input makes a parser err, hang or swell. The cap on time is on processor time, so a busy machine does not reach it.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { fuzzing } from '../support/streams.ts';

const MAX_MEGABYTES = 400;
const outfile = 'node_modules/.cache/berth/fuzz.mjs';

await build({
  entryPoints: ['test/fuzz/targets.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  outfile,
});

test.for([
  ['scanner', 600],
  ['frames', 2000],
  ['headers', 2000],
  ['judge', 1000],
])('%s: right on hostile input, and within the caps', { timeout: 3_600_000 }, async ([target, runs]) => {
  const { seed, numRuns } = fuzzing(runs);
  const capped = [
    '-c',
    `ulimit -t ${Math.ceil(30 + numRuns / 20)}; exec "$@"`,
    'sh',
    process.execPath,
    '--max-old-space-size=256',
  ];
  const { stdout } = await promisify(execFile)('sh', [...capped, outfile, target, `${seed}`, `${numRuns}`]);
  expect(Number.parseInt(stdout, 10)).toBeLessThan(MAX_MEGABYTES);
});
