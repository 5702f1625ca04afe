// The part of a conversation that a page holds, and how a transcript's pages and changes go into it. Pure.

import type { Transcript, TranscriptEntry } from '../../../protocol/agents.ts';

export const MAX_ENTRIES = 300;

export interface Excerpt extends Pick<Transcript, 'conversation' | 'entries' | 'more' | 'cursor'> {
  /** It does not reach the end, so it does not follow the agent. */
  newer?: boolean;
}

/** An entry with the id of an earlier one takes its place. */
function merged(...lists: TranscriptEntry[][]): TranscriptEntry[] {
  return [...new Map(lists.flat().map((entry) => [entry.id, entry])).values()];
}

/** Drops entries from the start if there are too many, or from the end if the entry that is being read would go. */
function bounded(excerpt: Excerpt, reading: string | undefined): Excerpt {
  const { entries, more, newer } = excerpt;
  const excess = entries.length - MAX_ENTRIES;
  if (excess <= 0) return excerpt;
  const index = entries.findIndex(({ id }) => id === reading);
  const start = index < 0 ? excess : Math.min(index, excess);
  return {
    ...excerpt,
    entries: entries.slice(start, start + MAX_ENTRIES),
    more: more || start > 0,
    newer: newer || start < excess,
  };
}

export function withEarlier(excerpt: Excerpt, page: Transcript): Excerpt {
  const entries = merged(page.entries, excerpt.entries);
  return bounded({ ...excerpt, entries, more: page.more }, entries[0]?.id);
}

/** `page` is the changes, or starts with an entry that the excerpt has. `reading` is an entry that must stay. */
export function withLater(excerpt: Excerpt, page: Transcript, reading: string | undefined): Excerpt {
  const { cursor, newer } = page;
  const known = new Set(excerpt.entries.map(({ id }) => id));
  const begins = Date.parse(excerpt.entries[0]?.time ?? '');
  // A call from before the excerpt may end only now.
  const isEarlier = ({ id, time }: TranscriptEntry): boolean => !known.has(id) && Date.parse(time ?? '') < begins;
  const added = page.entries.filter((entry) => !(page.changesOnly && excerpt.more && isEarlier(entry)));
  return bounded({ ...excerpt, entries: merged(excerpt.entries, added), cursor, newer }, reading);
}
