// Node 20 cannot run TypeScript, so the benchmark is built first.

import { build } from 'esbuild';

const outfile = 'node_modules/.cache/berth/bench.mjs';
await build({
  entryPoints: [process.argv[2] === 'painters' ? 'bench/painters.ts' : 'bench/main.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  outfile,
});
await import(`../${outfile}`);
