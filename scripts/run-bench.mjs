// Node 20 cannot run TypeScript, so the benchmark is built first.

import { build } from 'esbuild';

const outfile = 'node_modules/.cache/berth/bench.mjs';
await build({
  entryPoints: ['bench/main.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  outfile,
});
await import(`../${outfile}`);
