// Builds the web app into one flat folder. All its addresses are relative, so it works under any sub-path.

import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

/** Minifying drops the notices of what is bundled, and their licences ask that these go along. */
function licences(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...packages].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'))].join(
      '\n\n',
    );
  });
}

/** xterm.js's DOM renderer colours text by the style attribute, which a strict Content-Security-Policy refuses. */
const styleByObjectModel = {
  name: 'style by object model',
  setup({ onLoad }) {
    onLoad({ filter: /@xterm\/xterm\/lib\/xterm\.mjs$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const contents = source.replace(/\.setAttribute\("style",(`[^`]*`)\)/, '.style.cssText=$1');
      if (contents === source) throw new Error('xterm.js no longer sets a style attribute where it did');
      return { contents };
    });
  },
};

export async function buildWeb(outdir) {
  const common = { bundle: true, minify: true, outdir, target: 'es2023', tsconfig: 'tsconfig.web.json' };
  const { metafile } = await build({
    ...common,
    entryPoints: { app: 'src/web/main.tsx' },
    entryNames: '[name]-[hash]',
    format: 'esm',
    splitting: true,
    metafile: true,
    plugins: [styleByObjectModel],
    loader: { '.woff2': 'file', '.woff': 'empty' },
  });
  const [script, { cssBundle }] = Object.entries(metafile.outputs).find(
    ([, output]) => output.entryPoint === 'src/web/main.tsx',
  );
  cpSync('src/web/static', outdir, { recursive: true });
  const page = readFileSync('src/web/static/index.html', 'utf8');
  writeFileSync(
    `${outdir}/index.html`,
    page.replace('app.js', basename(script)).replace('app.css', basename(cssBundle)),
  );
  writeFileSync(`${outdir}/licences.txt`, licences(Object.keys(metafile.inputs)).join(`\n\n${'-'.repeat(80)}\n\n`));

  const imported = metafile.outputs[script].imports
    .filter(({ kind }) => kind === 'import-statement')
    .map(({ path }) => path);
  const shell = ['./', 'icon.svg', ...[script, cssBundle, ...imported].map((path) => basename(path))];
  await build({ ...common, entryPoints: { worker: 'src/web/worker.ts' }, define: { SHELL: JSON.stringify(shell) } });
}
