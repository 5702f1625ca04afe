// How code for a page is bundled: for the web app, the elements, and the painters' tests and benchmark.

import { readFileSync } from 'node:fs';

const GHOSTTY = /ghostty-web[\\/]dist[\\/]ghostty-web\.js$/;

/** Each patch fails the build if an upgrade has changed the code that it replaces. */
const PATCHES = [
  // These two colour text by the style attribute, which a strict Content-Security-Policy refuses.
  [/@xterm[\\/]xterm[\\/]lib[\\/]xterm\.mjs$/, /\.setAttribute\("style",(`[^`]*`)\)/, '.style.cssText=$1'],
  [
    /@wterm[\\/]dom[\\/]dist[\\/]renderer\.js$/,
    'rowEl.innerHTML = html;',
    `rowEl.innerHTML = html.replaceAll(' style="', ' data-style="');
     for (const span of rowEl.querySelectorAll('[data-style]')) span.style.cssText = span.dataset.style;`,
  ],
  // Drops a second copy of the WebAssembly, which only a fetch of a data URL could load.
  [GHOSTTY, /data:application\/wasm;base64,[^"]*/, 'data:,'],
  // Disposal would otherwise leave this selection listener on the document.
  [GHOSTTY, /document(\.addEventListener\("mousedown", \(B\))/, 'A$1'],
  // Ghostty would otherwise copy the second cell of a wide character as a space.
  [GHOSTTY, 'k += " ";', 'k += a?.width === 0 ? "" : " ";'],
];

const plugin = {
  name: 'for pages',
  setup({ onLoad, onResolve, resolve, esbuild }) {
    for (const filter of new Set(PATCHES.map(([file]) => file))) {
      onLoad({ filter }, ({ path }) => {
        let contents = readFileSync(path, 'utf8');
        for (const [, before, after] of PATCHES.filter(([file]) => file === filter)) {
          const patched = contents.replace(before, after);
          if (patched === contents) throw new Error(`${path} no longer has ${before}`);
          contents = patched;
        }
        return { contents };
      });
    }
    // A style sheet as text, since a shadow root has to be given its own.
    onResolve({ filter: /\?text$/ }, async ({ path, kind, resolveDir }) => ({
      ...(await resolve(path.replace('?text', ''), { kind, resolveDir })),
      suffix: '?text',
    }));
    onLoad({ filter: /\.css$/ }, async ({ path, suffix }) => {
      if (suffix !== '?text') return undefined;
      const { code } = await esbuild.transform(readFileSync(path), { loader: 'css', minify: true });
      return { contents: code, loader: 'text' };
    });
  },
};

export const FOR_PAGES = {
  bundle: true,
  minify: true,
  splitting: true,
  metafile: true,
  format: 'esm',
  target: 'es2023',
  tsconfig: 'tsconfig.web.json',
  plugins: [plugin],
  // WebAssembly goes inside the chunk that needs it, so a host's bundler has no asset to find.
  loader: { '.wasm': 'binary', '.woff2': 'file', '.woff': 'empty' },
};
