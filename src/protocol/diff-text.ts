// A changed file in words, for the command line and the web app alike.

import { printableLines } from '../common/text.ts';
import type { ChangedFile } from './diff.ts';

const KINDS: Record<string, string> = { '120000': 'symbolic link', '160000': 'submodule', '100755': 'executable' };
/** A line of a hunk that does not end in CRLF, and is not a last line without any ending. */
const LF_LINE = /\n(?!--- |\+\+\+ )[-+ ][^\n]*(?<!\r)\n(?!\\)/;

/** Control characters become text. Carriage returns are shown only where lines differ in their endings. */
export function readablePatch(patch: string): string {
  return printableLines(patch.replaceAll('\r\n', LF_LINE.test(patch) ? '^M\n' : '\n'));
}

/** What its lines and their counts do not say. */
export function remarksOn({ status, untracked, mode, oldMode, binary }: ChangedFile): string[] {
  const kind = KINDS[mode ?? oldMode ?? ''];
  const hasNewMode = mode !== null && oldMode !== null && mode !== oldMode;
  return [
    status === 'added' ? (untracked ? 'untracked' : 'new') : status === 'deleted' && 'deleted',
    hasNewMode ? `${KINDS[oldMode] ?? 'file'} → ${kind ?? 'file'}` : (mode !== '100755' || status === 'added') && kind,
    binary && 'binary',
  ].filter((remark) => typeof remark === 'string');
}

export function totalsOf(files: ChangedFile[]): Pick<ChangedFile, 'additions' | 'deletions'> {
  const sum = (key: 'additions' | 'deletions'): number => files.reduce((total, file) => total + file[key], 0);
  return { additions: sum('additions'), deletions: sum('deletions') };
}
