// Checks that imports go down the layers only, and that no files import each other in a circle. Type imports count.
// It also checks that what depends on the OS stays in platform/.
// Usage: check-imports.mjs [SOURCE_FOLDER]

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** The files of `platform/` that load no native code. */
const LIGHT_PLATFORM = [
  'platform/system.ts',
  'platform/resources.ts',
  'platform/service.ts',
  'platform/services.ts',
  'platform/code-cache.ts',
  'platform/v8-flags.ts',
  'platform/direct-io.ts',
  'platform/frame-socket.ts',
];

/** Every layer may also import `common/`. */
const MAY_IMPORT = {
  common: [],
  protocol: [],
  screen: ['protocol'],
  platform: ['protocol'],
  agents: ['protocol', 'screen/widths.ts'],
  keeper: ['protocol', 'platform'],
  daemon: ['protocol', 'screen', 'platform', 'agents'],
  client: ['protocol', ...LIGHT_PLATFORM],
  mcp: ['protocol', 'client', 'screen'],
  // Of the SDK, only what it exports.
  web: ['protocol', 'screen', 'client/browser/index.ts'],
  // On Unix, `attach` loads the native call for a cell's size only once its terminal has said that it shows images.
  cli: ['protocol', 'client', 'screen', 'agents', 'mcp', ...LIGHT_PLATFORM, 'platform/own-tty.ts'],
};

/** Within these layers, a folder or a file may import only those that come before it. */
const ORDER = {
  daemon: [
    'events.ts',
    'base',
    'git',
    'shell-analysis',
    'keepers',
    'launch',
    'terminals',
    'access',
    'web',
    'commands',
    'recordings',
    'status',
    'viewers',
    'logins',
    'ports',
    'secrets',
    'approvals',
    'agents',
    'restore',
    'projects',
    'uploads',
    'images',
    'operations',
    'hosts',
    'notifications',
    'api',
    'checkpoint-schema.ts',
    'daemon.ts',
    'main.ts',
    'entry.ts',
  ],
  web: [
    'assets.d.ts',
    'painter',
    'view',
    'element',
    'state',
    'focus',
    'components',
    'requests',
    'operations',
    'dialogs',
    'actions',
    'pane',
    'pages',
    'app',
    'styles',
    'main.tsx',
    'worker.ts',
  ],
};

/** Static, dynamic, type-only and side-effect imports, and re-exports. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*['"`](\.[^'"`]*)['"`]/g;

const OS_DEPENDENT = /process\.platform|\/proc\/|\/bin\/sh\b/;

/** Gives each source file with the files that it imports. */
function readImports(root) {
  const files = readdirSync(root, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  const importsOf = (file) =>
    Array.from(readFileSync(join(root, file), 'utf8').matchAll(SPECIFIER), ([, specifier]) =>
      relative(root, join(root, dirname(file), specifier)),
    );
  return new Map(files.map((file) => [file, importsOf(file)]));
}

function* layerProblems(file, targets) {
  const [layer, part] = file.split('/');
  const order = ORDER[layer];
  if (!MAY_IMPORT[layer]) yield `${file}: ${layer} is not a known layer`;
  if (order && !order.includes(part)) yield `${file}: ${part} has no place in the order of ${layer}`;
  for (const target of targets.filter((one) => one !== '../package.json' && !one.startsWith('common/'))) {
    const [otherLayer, otherPart] = target.split('/');
    if (otherLayer !== layer) {
      const isForOneSystem = otherLayer === 'platform' && !otherPart.endsWith('.ts');
      if (isForOneSystem || !MAY_IMPORT[layer]?.some((one) => one === otherLayer || one === target))
        yield `${file}: ${layer} may not import ${target}`;
    } else if (order && order.indexOf(otherPart) > order.indexOf(part)) {
      yield `${file}: ${layer}/${part} may not import ${target}`;
    }
  }
}

function* platformProblems(root, file) {
  const [found] = OS_DEPENDENT.exec(readFileSync(join(root, file), 'utf8')) ?? [];
  if (found && !file.startsWith('platform/')) yield `${file}: ${found} belongs in platform/`;
}

function* cycles(imports) {
  const finished = new Set();
  function* visit(file, path) {
    if (path.includes(file)) yield `a cycle: ${[...path.slice(path.indexOf(file)), file].join(' -> ')}`;
    else if (!finished.has(file)) {
      for (const target of new Set(imports.get(file))) yield* visit(target, [...path, file]);
      finished.add(file);
    }
  }
  for (const file of imports.keys()) yield* visit(file, []);
}

const root = process.argv[2] ?? 'src';
const imports = readImports(root);
const count = [...imports.values()].flat().length;
const problems = [...imports].flatMap(([file, targets]) => [
  ...layerProblems(file, targets),
  ...platformProblems(root, file),
]);
problems.push(...cycles(imports));
if (count === 0) problems.push(`no imports were found in ${root}, so nothing was checked`);
console.log(problems.join('\n') || `Checked ${count} imports in ${imports.size} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
