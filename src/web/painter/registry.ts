// The registry of painters and their capabilities. A painter is loaded only when it is chosen.

import type { Capabilities, CreatePainter } from './contract.ts';

export interface PainterKind {
  title: string;
  capabilities: Capabilities;
  /** Returns the same function each time. */
  load(): Promise<CreatePainter>;
}

const ALL: Capabilities = {
  find: true,
  hyperlinks: true,
  urls: true,
  keyReleases: true,
  minimumContrast: true,
  screenReader: true,
  sameWidths: true,
  images: true,
};
const NONE = Object.fromEntries(Object.keys(ALL).map((name) => [name, false])) as unknown as Capabilities;

export const PAINTERS = {
  xterm: {
    title: 'xterm.js, WebGL',
    capabilities: ALL,
    load: async () => (await import('./xterm/painter.ts')).createWebglPainter,
  },
  'xterm-dom': {
    title: 'xterm.js, DOM',
    capabilities: ALL,
    load: async () => (await import('./xterm/painter.ts')).createDomPainter,
  },
  ghostty: {
    title: 'ghostty-web, canvas',
    capabilities: NONE,
    load: async () => (await import('./wasm/ghostty.ts')).create,
  },
  wterm: {
    title: 'wterm, DOM',
    capabilities: { ...NONE, hyperlinks: true },
    load: async () => (await import('./wasm/wterm.ts')).create,
  },
} satisfies Record<string, PainterKind>;

export type PainterName = keyof typeof PAINTERS;

export const DEFAULT_PAINTER = 'xterm';

export interface LoadedPainter {
  name: PainterName;
  create: CreatePainter;
  /** Why this fallback is used in place of what was asked for. */
  problem?: string;
}

export async function loadPainter(name: string): Promise<LoadedPainter> {
  try {
    if (!Object.hasOwn(PAINTERS, name)) throw new Error(`the painters are ${Object.keys(PAINTERS).join(', ')}`);
    return { name: name as PainterName, create: await PAINTERS[name as PainterName].load() };
  } catch (error) {
    if (name === DEFAULT_PAINTER) throw error;
    return {
      ...(await loadPainter(DEFAULT_PAINTER)),
      problem: `The painter ${name} did not load (${(error as Error).message}), so xterm.js is used.`,
    };
  }
}
