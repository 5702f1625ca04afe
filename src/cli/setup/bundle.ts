// Connects coding agents to berth, or disconnects them, file by file. This is a bundle of its own, so that no other verb
// loads its parsers.

import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Change, Setting } from '../../agents/setup.ts';
import { messageOf } from '../../protocol/errors.ts';
import { assertWritable, isLink, readText, removeFile, writeText } from './files.ts';
import { json } from './json.ts';
import { editOwnFile } from './own-file.ts';
import { type Receipt, readReceipt, writeReceipt } from './receipt.ts';
import { type Edited, existingIn, SettingsText, type Step } from './settings.ts';
import { toml } from './toml.ts';

export { BUILT_IN_AGENTS } from '../../agents/index.ts';

export interface FileStep extends Step {
  file: string;
}

export interface SetupOptions {
  remove: boolean;
  /** Without this, it only says what it would do. */
  apply: boolean;
  receiptFile: string;
}

function mentionsBerth(file: string): boolean {
  try {
    return /"(\.\/)?berth(\.js)?"/.test(readFileSync(file, 'utf8'));
  } catch {
    return false;
  }
}

/** Of the files that an agent reads, one that already has berth's entry comes first. */
function fileOf(change: Change): string {
  const files = 'preferred' in change ? [...(change.preferred ?? []), change.file] : [];
  return resolve(files.find(mentionsBerth) ?? files.find(existsSync) ?? change.file);
}

/** It also brings the receipt's entry for this file up to date. */
function editSettings(
  file: string,
  text: string | undefined,
  all: Setting[],
  receipt: Receipt,
  remove: boolean,
): Edited {
  const format = file.endsWith('.toml') ? toml : json;
  const mark = text?.startsWith('\ufeff') ? '\ufeff' : '';
  const isBlank = !text?.trim();
  const before = isBlank ? format.empty : (text ?? '').slice(mark.length);
  const settings = new SettingsText(format, before);
  const noted = receipt.files[file];
  const steps = all.map((one) => (remove ? settings.remove(one, noted?.existing ?? {}) : settings.add(one)));
  const edited = settings.text === before ? text : mark + settings.text;
  if (!remove) {
    receipt.files[file] ??= isBlank ? { existing: {}, blank: text } : { existing: existingIn(format, before, all) };
    return { text: edited, steps };
  }
  // What stays is the user's, also for a second removal.
  if (steps.some(({ action }) => action === 'keep'))
    receipt.files[file] = { existing: existingIn(format, settings.text, all) };
  else delete receipt.files[file];
  const wasMade = edited !== text && settings.isEmpty && !('' in (noted?.existing ?? {}));
  return { text: wasMade ? (noted?.blank ?? (isLink(file) ? edited : undefined)) : edited, steps };
}

async function changeFile(file: string, changes: Change[], options: SetupOptions): Promise<Step[]> {
  const { remove, apply, receiptFile } = options;
  const receipt = readReceipt(receiptFile);
  const before = readText(file);
  const own = changes.find((change) => 'content' in change);
  const { text, steps } = own
    ? editOwnFile(own, before, remove)
    : editSettings(file, before, changes as Setting[], receipt, remove);
  if (text !== before) assertWritable(file);
  if (!apply) return steps;
  const made = text === undefined ? undefined : mkdirSync(dirname(file), { recursive: true });
  if (made) receipt.folders.push(made);
  // The receipt must cover whatever is in the file, wherever this is interrupted.
  if (!remove) await writeReceipt(receiptFile, receipt);
  if (text !== undefined && text !== before) await writeText(file, text);
  if (text === undefined && before !== undefined)
    removeFile(file, own?.purpose === 'skill' ? [dirname(file), ...receipt.folders] : receipt.folders);
  if (remove) await writeReceipt(receiptFile, receipt);
  return steps;
}

/** A file that cannot be changed is left as it is, and does not stop the others. */
export async function setUp(changes: Change[], options: SetupOptions): Promise<FileStep[]> {
  const files = changes.map(fileOf);
  const all: FileStep[] = [];
  for (const file of new Set(files)) {
    const own = changes.filter((_, index) => files[index] === file);
    const steps = await changeFile(file, own, options).catch((error): Step[] =>
      own.map(({ purpose }) => ({ purpose, action: 'fail', detail: messageOf(error) })),
    );
    all.push(...steps.map((step) => ({ file, ...step })));
  }
  return all;
}
