// How the programs that Node runs are bundled, so that they start fast and hold little memory.

import { readFileSync, writeFileSync } from 'node:fs';
import { normalize } from 'node:path';
import { build } from 'esbuild';

const NATIVE = ['koffi', '@photostructure/sqlite'];
/** Few verbs need these, and they are installed with berth. */
const INSTALLED_FOR_VERBS = ['@xterm/headless', 'koffi', 'smol-toml', 'uqr'];

/** Large libraries that most processes never import. Each is a file in `dist/lib`. */
const SEPARATE = [
  '@fastify/swagger',
  '@nats-io/transport-node',
  '@peculiar/x509',
  'fuzzysort',
  'reflect-metadata',
  'web-push',
  'ws',
];

/** What a library requires only for features that berth does not use, such as JSON Schema and `inject`. */
const UNUSED = {
  fastify: ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request'],
  '@fastify/rate-limit': ['ip-address'],
  '@fastify/websocket': ['duplexify'],
  'web-push': ['https-proxy-agent'],
};

/** Node's modules that a library requires at its start, and seldom or never calls. */
const SELDOM_USED = {
  commander: ['node:child_process'],
  fastify: ['node:dns', 'node:http2', 'node:https'],
  ws: ['https', 'tls'],
};

/** A plugin that gives each library in `table` the code of `replacement`, in place of the modules that are listed for it. */
function replacing(name, table, replacement) {
  return {
    name,
    setup({ onResolve, onLoad }) {
      for (const [library, modules] of Object.entries(table))
        onResolve({ filter: new RegExp(`^(${modules.join('|')})$`) }, ({ path, importer }) =>
          importer.includes(normalize(`/node_modules/${library}/`)) ? { path, namespace: name } : undefined,
        );
      onLoad({ filter: /./, namespace: name }, ({ path }) => ({ contents: replacement(JSON.stringify(path)) }));
    },
  };
}

const fileOf = (library) => `lib/${library.replace(/^@/, '').replace('/', '-')}`;

function separating(libraries) {
  return {
    name: 'separate',
    setup: ({ onResolve }) =>
      onResolve({ filter: new RegExp(`^(${libraries.join('|')})$`) }, ({ path }) => ({
        path: `./${fileOf(path)}.cjs`,
        external: true,
      })),
  };
}

/** One character beyond ASCII doubles a script's size in memory, and esbuild leaves those in regular expressions. */
function escapeToAscii(file) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

/**
 * Everything is CommonJS with no import(). Node 20 has a code cache only for plain scripts, and to import one of its own
 * modules it loads all that the module could ever give. White space goes, since V8 keeps the source in memory. Names stay,
 * for stack traces.
 */
async function bundle(entryPoints, { plugins = [], ...options }) {
  const { metafile } = await build({
    entryPoints,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: {
      'import.meta.dirname': '__dirname',
      'import.meta.filename': '__filename',
      'import.meta.url': '__fileUrl',
    },
    banner: { js: "'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;" },
    external: NATIVE,
    // Its main file is a UMD module, which cannot be bundled.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    plugins: [
      replacing('unused', UNUSED, () => 'module.exports = {};'),
      replacing(
        'deferred',
        SELDOM_USED,
        (id) => `module.exports = new Proxy({}, { get: (_, key) => require(${id})[key] });`,
      ),
      ...plugins,
    ],
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    metafile: true,
    ...options,
  });
  for (const file of Object.keys(metafile.outputs)) escapeToAscii(file);
  return metafile;
}

/** Lets CommonJS code run under a name that Node takes for a module's. Running daemons and keepers know these names. */
const AS_MODULE = {
  outExtension: {},
  packages: 'external',
  banner: {
    js: `import { createRequire } from 'node:module';
const { dirname: __dirname, filename: __filename, url: __fileUrl } = import.meta, require = createRequire(__fileUrl);`,
  },
};

/** The command needs no `import.meta.url`. It uses `performance` only as a clock, and Node's takes a millisecond to load. */
const FOR_COMMAND = {
  minifySyntax: true,
  banner: { js: "'use strict'; const performance = { now: () => process.uptime() * 1000 };" },
};

/** Returns esbuild's metafiles. */
export function buildPrograms() {
  return Promise.all([
    bundle({ berth: 'src/cli/entry.ts' }, FOR_COMMAND),
    bundle(
      { 'berth-main': 'src/cli/main.ts' },
      { ...FOR_COMMAND, external: INSTALLED_FOR_VERBS, plugins: [separating(SEPARATE)] },
    ),
    bundle({ mcp: 'src/mcp/server.ts', setup: 'src/cli/setup/bundle.ts' }, { plugins: [separating(SEPARATE)] }),
    // Every daemon needs ws, so there it has the code cache. Minifying inlines the constants of its hot loops.
    bundle(
      { 'daemon-main': 'src/daemon/main.ts' },
      { plugins: [separating(SEPARATE.filter((name) => name !== 'ws'))], minifySyntax: true },
    ),
    bundle({ search: 'src/daemon/operations/search/thread-main.ts' }, { minifySyntax: true }),
    bundle(Object.fromEntries(SEPARATE.map((library) => [fileOf(library), library])), {}),
    // The keeper is one file, read once: it outlives the installation that it was started from.
    bundle(
      { daemon: 'src/daemon/entry.ts', keeper: 'src/keeper/main.ts', piped: 'src/daemon/operations/exec/piped.ts' },
      AS_MODULE,
    ),
  ]);
}
