// Reads what `git diff-index -z` prints. Pure.
// A file's name need not be UTF-8, so a path here is a latin1 string, with one character for each byte.

import { isUtf8 } from 'node:buffer';

const NO_MODE = '000000';
const HEADER = 'diff --git ';
const ESCAPES = { '\x07': 'a', '\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', '"': '"', '\\': '\\' };

export interface Change {
  path: string;
  /** Differs from `path` for a rename. */
  oldPath: string;
  /** Each is null if there is no such file on that side. */
  mode: string | null;
  oldMode: string | null;
  oldObject: string;
}

export interface DiffOutput {
  changes: Change[];
  /** By path. Null for a binary file. */
  counts: Map<string, { additions: number; deletions: number } | null>;
  /** By the first line, which `headerOf` gives. */
  patches: Map<string, Buffer>;
}

function quote(path: string, unsafe: RegExp): string {
  const escapeByte = (byte: string): string =>
    `\\${ESCAPES[byte as keyof typeof ESCAPES] ?? byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const escaped = path.replace(unsafe, escapeByte);
  return escaped === path ? path : `"${escaped}"`;
}

/** As git writes it with `core.quotePath` off. */
export function headerOf({ oldPath, path }: Change): string {
  return HEADER + [`a/${oldPath}`, `b/${path}`].map((name) => quote(name, /[^ -~\x80-\xff]|["\\]/g)).join(' ');
}

export function pathAsText(path: string): string {
  const bytes = Buffer.from(path, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : quote(path, /[^ -~]|["\\]/g);
}

/** A file that has become a link has two patches with the same header. If the text is cut, its last file is dropped. */
function splitPatches(text: Buffer, isCut: boolean): Map<string, Buffer> {
  const patches = new Map<string, Buffer>();
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf(`\n${HEADER}`, start) + 1 || text.length;
    const header = text.toString('latin1', start, text.indexOf('\n', start));
    const [earlier, patch] = [patches.get(header), text.subarray(start, end)];
    if (isCut && end === text.length) patches.delete(header);
    else patches.set(header, earlier ? Buffer.concat([earlier, patch]) : patch);
    start = end;
  }
  return patches;
}

/** Takes the output of `--raw`, with that of `--numstat` and `--patch` if it follows. */
export function parseDiff(output: Buffer, isCut = false): DiffOutput {
  const listEnd = output.indexOf('\0\0') + 1 || output.length;
  const fields = output.toString('latin1', 0, listEnd).split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  const modeOf = (mode = NO_MODE): string | null => (mode === NO_MODE ? null : mode);
  const changes: Change[] = [];
  const counts: DiffOutput['counts'] = new Map();
  for (let field = next(); field; field = next()) {
    if (field.startsWith(':')) {
      const [oldMode, mode, oldObject = '', , status] = field.slice(1).split(' ');
      const oldPath = next();
      const path = status?.startsWith('R') ? next() : oldPath;
      changes.push({ path, oldPath, mode: modeOf(mode), oldMode: modeOf(oldMode), oldObject });
    } else {
      const [, added, deleted, name] = /^(\S+)\t(\S+?)\t(.*)/s.exec(field) ?? [];
      // A rename has its two names in the next fields.
      const path = name || (next() && next());
      counts.set(path, added === '-' ? null : { additions: Number(added), deletions: Number(deleted) });
    }
  }
  return { changes, counts, patches: splitPatches(output.subarray(listEnd + 1), isCut) };
}
