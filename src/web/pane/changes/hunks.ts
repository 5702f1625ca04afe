// A file's hunks, and where its comments go among them. Pure.

import { type ChangeData, type HunkData, parseDiff } from 'react-diff-view';
import type { ChangedFile } from '../../../client/browser/index.ts';
import { readablePatch } from '../../../protocol/diff-text.ts';
import type { ReviewComment } from '../../state/review-comments.ts';

/** The parser misreads odd file names, and only the hunks are wanted. */
const PLAIN_HEADER = 'diff --git a/x b/x\n--- a/x\n+++ b/x';

export type LinePlace = Pick<ReviewComment, 'isRemoved' | 'line' | 'quote'>;

export function hunksOf({ patch, encoding }: Pick<ChangedFile, 'patch' | 'encoding'>): HunkData[] {
  if (patch === null) return [];
  const text =
    encoding === 'utf8' ? patch : new TextDecoder().decode(Uint8Array.from(atob(patch), (byte) => byte.charCodeAt(0)));
  // A file that has become a link has two parts.
  return readablePatch(text)
    .split(/^(?=diff --git )/m)
    .flatMap((part) => (part.includes('\n@@') ? parseDiff(PLAIN_HEADER + part.slice(part.indexOf('\n@@'))) : []))
    .flatMap(({ hunks }) => hunks);
}

export function placeOf(change: ChangeData): LinePlace {
  const line = change.type === 'normal' ? change.newLineNumber : change.lineNumber;
  return { isRemoved: change.type === 'delete', line, quote: change.content };
}

/** The nearest line with the quoted text, since lines move as the agent works. Failing that, the nearest line. */
export function anchorOf(wanted: LinePlace, hunks: HunkData[]): { change?: ChangeData; isOutdated: boolean } {
  const changes = hunks.flatMap((hunk) => hunk.changes);
  const same = changes.filter((one) => one.content === wanted.quote && placeOf(one).isRemoved === wanted.isRemoved);
  const distance = (change: ChangeData): number => Math.abs(placeOf(change).line - wanted.line);
  const [change] = (same.length > 0 ? same : changes).toSorted((a, b) => distance(a) - distance(b));
  return { change, isOutdated: same.length === 0 };
}
