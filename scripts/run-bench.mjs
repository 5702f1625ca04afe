// Node 20 cannot run TypeScript, so the benchmark is built first.

import { build } from 'esbuild';

const outdir = 'node_modules/.cache/berth';
const name = process.argv[2] === 'painters' ? 'painters' : 'main';
await build({
  entryPoints: [`bench/${name}.ts`],
  outExtension: { '.js': '.mjs' },
  loader: { '.css': 'empty' },
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  // The painters themselves load only in a page.
  splitting: true,
  outdir,
});
await import(`../${outdir}/${name}.mjs`);
