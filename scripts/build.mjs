// Builds dist/: the command, the SDK with its types, the daemon, the keeper, the MCP server, the web app and the elements.
// Most libraries are bundled, which halves the time that a process takes to start. Their licences go into licences.txt.

import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { buildPrograms } from './build-node.mjs';
import { buildElement, buildWeb, writeLicences } from './build-web.mjs';

const sdk = { bundle: true, packages: 'external', format: 'esm', outdir: 'dist' };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  buildPrograms().then((metafiles) => writeLicences('dist', ...metafiles)),
  build({ ...sdk, platform: 'node', target: 'node20', entryPoints: { client: 'src/client/index.ts' } }),
  build({
    ...sdk,
    platform: 'browser',
    target: 'es2023',
    entryPoints: { 'client.browser': 'src/client/browser/index.ts' },
  }),
  buildWeb('dist/web'),
  buildElement('dist/element'),
]);
cpSync('src/daemon/commands/hooks', 'dist/hooks', { recursive: true });
chmodSync('dist/berth.cjs', 0o755);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
