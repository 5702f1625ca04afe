// Pure rules for a search's answer: how a long line is cut, and how terminals share the limit.

import type { SearchHit } from '../../../protocol/search.ts';

const MAX_TEXT_LENGTH = 400;
const LENGTH_BEFORE_MATCH = 100;

/** Moves a cut back if it would split a surrogate pair. */
function atCharacter(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

export function excerpt(line: string, { index, 0: matched }: RegExpExecArray): Pick<SearchHit, 'text' | 'match'> {
  const from = atCharacter(line, Math.max(0, Math.min(index - LENGTH_BEFORE_MATCH, line.length - MAX_TEXT_LENGTH)));
  const to = atCharacter(line, from + MAX_TEXT_LENGTH);
  const [before, after] = [from > 0 ? '…' : '', to < line.length ? '…' : ''];
  const shift = before.length - from;
  const match = { start: index + shift, end: Math.min(index + matched.length, to) + shift };
  return { text: before + line.slice(from, to) + after, match };
}

/** Takes each terminal's last hit, then the one before, and so on, so that no noisy terminal hides another. Keeps the order. */
export function shareLimit<Hit extends Pick<SearchHit, 'terminal'>>(hits: Hit[], limit: number): Hit[] {
  const counts = new Map<string, number>();
  const ranked = hits.toReversed().map((hit) => {
    const rank = counts.get(hit.terminal) ?? 0;
    counts.set(hit.terminal, rank + 1);
    return { hit, rank };
  });
  const byRank = ranked.toReversed().sort((a, b) => a.rank - b.rank);
  const kept = new Set(byRank.slice(0, limit).map(({ hit }) => hit));
  return hits.filter((hit) => kept.has(hit));
}
