// Imports go down the layers only. Usage: check-imports.mjs [SOURCE_FOLDER]

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const MAY_IMPORT = {
  protocol: [],
  screen: ['protocol'],
  platform: ['protocol'],
  keeper: ['protocol', 'platform'],
  daemon: ['protocol', 'screen', 'platform'],
  client: ['protocol'],
  mcp: ['protocol', 'client', 'screen'],
  // Of the SDK, only what it exports.
  web: ['protocol', 'screen', 'client/browser/index.ts'],
  cli: ['protocol', 'client', 'screen', 'mcp'],
};

/** Static, dynamic, type-only and side-effect imports, and re-exports. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*['"`](\.[^'"`]*)['"`]/g;

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const problems = [];
let imports = 0;

for (const file of files) {
  const [layer] = file.split('/');
  if (!MAY_IMPORT[layer]) problems.push(`${file}: ${layer} is not a known layer`);
  for (const [, specifier] of readFileSync(join(root, file), 'utf8').matchAll(SPECIFIER)) {
    const target = relative(root, join(root, dirname(file), specifier));
    const [other] = target.split('/');
    imports++;
    if (
      other !== layer &&
      target !== '../package.json' &&
      !MAY_IMPORT[layer]?.some((one) => one === other || one === target)
    ) {
      problems.push(`${file}: ${layer} may not import ${target}`);
    }
  }
}

if (imports === 0) problems.push(`no imports were found in ${root}, so nothing was checked`);
console.log(problems.join('\n') || `Checked ${imports} imports in ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
