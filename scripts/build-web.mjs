// Builds the web app and the elements, each into one flat folder. All addresses are relative, so any sub-path works.

import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { FOR_PAGES } from './for-pages.mjs';

/** Minifying drops the notices of bundled packages, and their licences require them. */
export function writeLicences(outdir, ...metafiles) {
  const paths = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...packages].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join(
      '\n\n',
    );
  });
  writeFileSync(`${outdir}/licences.txt`, notices.join(`\n\n${'-'.repeat(80)}\n\n`));
}

export async function buildWeb(outdir) {
  const common = { ...FOR_PAGES, outdir };
  const { metafile } = await build({
    ...common,
    entryPoints: { app: 'src/web/main.tsx' },
    entryNames: '[name]-[hash]',
  });
  const outputOf = (source) =>
    Object.keys(metafile.outputs).find((path) => metafile.outputs[path].entryPoint === source);
  const script = outputOf('src/web/main.tsx');
  const { cssBundle } = metafile.outputs[script];
  cpSync('src/web/static', outdir, { recursive: true });
  const page = readFileSync('src/web/static/index.html', 'utf8');
  writeFileSync(
    `${outdir}/index.html`,
    page.replace('app.js', basename(script)).replace('app.css', basename(cssBundle)),
  );
  writeLicences(outdir, metafile);

  const needed = (path) => [
    path,
    ...metafile.outputs[path].imports
      .filter(({ kind }) => kind === 'import-statement')
      .flatMap((one) => needed(one.path)),
  ];
  const imported = new Set([script, outputOf('src/web/painter/xterm/painter.ts')].flatMap(needed));
  const shell = ['./', 'icon.svg', ...[cssBundle, ...imported].map((path) => basename(path))];
  await build({
    ...common,
    format: 'iife',
    splitting: false,
    entryPoints: { worker: 'src/web/worker.ts' },
    define: { APP_FILES: JSON.stringify(shell) },
  });
  // The daemon would otherwise compress these for every new browser.
  for (const path of [cssBundle, ...imported]) writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9 }));
}

export async function buildElement(outdir) {
  const { metafile } = await build({
    ...FOR_PAGES,
    outdir,
    entryPoints: { index: 'src/web/element/index.ts', inert: 'src/web/element/inert.ts' },
  });
  writeLicences(outdir, metafile);
}
