// What `berth setup --remove` cannot tell from the files themselves: what was there before. Without a receipt, as for
// files that came from another machine, it removes whatever is exactly as berth would write it.

import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeText } from './files.ts';
import type { Existing } from './settings.ts';

export interface Receipt {
  /** For each settings file. `blank` is its text, if it had nothing but blanks. */
  files: Record<string, { existing: Existing; blank?: string }>;
  /** The folders that berth made. */
  folders: string[];
}

export function readReceipt(file: string): Receipt {
  try {
    const { files, folders } = JSON.parse(readFileSync(file, 'utf8'));
    return { files: { ...files }, folders: [...folders] };
  } catch {
    return { files: {}, folders: [] };
  }
}

export async function writeReceipt(file: string, { files, folders }: Receipt): Promise<void> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  await writeText(file, `${JSON.stringify({ files, folders: [...new Set(folders)].filter(existsSync) }, null, 2)}\n`);
}
