// Builds dist/: the command, the SDK with its types, the daemon, the keeper, the MCP server, the web app and the elements.
// Most libraries are bundled, which halves the time that a process takes to start. Their licences go into licences.txt.

import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildElement, buildWeb, writeLicences } from './build-web.mjs';

const common = {
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  outdir: 'dist',
};

const commonJs = {
  ...common,
  packages: 'bundle',
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  metafile: true,
  define: { 'import.meta.dirname': '__dirname' },
};

const NATIVE = ['koffi', '@photostructure/sqlite'];
/** Fastify requires these only for JSON Schema and `inject`, which the daemon does not use. */
const UNUSED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request'];

/** One character beyond ASCII doubles a script's size in memory, and esbuild leaves those in regular expressions. */
function escapeToAscii(file) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

/** A bundle for `loadBundle`. It is CommonJS, and has no import(), because Node 20 has a code cache only for plain scripts. */
async function buildCached(name, source) {
  const result = await build({
    ...commonJs,
    entryPoints: { [name]: source },
    external: [...NATIVE, ...UNUSED],
    // Its main file is a UMD module, which cannot be bundled.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    supported: { 'dynamic-import': false },
    define: { ...commonJs.define, 'import.meta.url': '__fileUrl' },
    banner: { js: "'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;" },
  });
  escapeToAscii(`dist/${name}.cjs`);
  return result;
}

rmSync('dist', { recursive: true, force: true });
const withLibraries = Promise.all([
  // Start-up time is felt. One CommonJS file loads in half the time of the same code as modules, and a verb's part of it
  // still runs only for that verb. Libraries that few verbs need stay outside.
  build({
    ...commonJs,
    entryPoints: { berth: 'src/cli/main.ts' },
    external: [...NATIVE, '@xterm/headless', 'smol-toml', 'uqr'],
    minifyWhitespace: true,
    minifySyntax: true,
  }),
  buildCached('daemon-main', 'src/daemon/main.ts'),
  buildCached('mcp', 'src/mcp/server.ts'),
  buildCached('setup', 'src/cli/setup/bundle.ts'),
]);
await Promise.all([
  withLibraries.then((results) => writeLicences('dist', ...results.map(({ metafile }) => metafile))),
  build({ ...common, entryPoints: { client: 'src/client/index.ts' } }),
  build({ ...common, entryPoints: { daemon: 'src/daemon/entry.ts' } }),
  // One file, read once: a keeper outlives the installation that it was started from.
  build({ ...common, entryPoints: { keeper: 'src/keeper/main.ts', piped: 'src/daemon/operations/exec/piped.ts' } }),
  build({
    ...common,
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
