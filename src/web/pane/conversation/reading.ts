// One person's reading of a conversation: the excerpt, their place in it, and what they have unfolded. It outlives the
// view, so that a look at the screen loses none of that.

import { createStore } from 'zustand';
import { BerthError } from '../../../client/browser/index.ts';
import { client } from '../../state/session.ts';
import { type Excerpt, MAX_ENTRIES, withEarlier, withLater } from './excerpt.ts';

const PAGE_ENTRIES = 100;
/** A full grid, and a few more. */
const MAX_READINGS = 12;

/** The first entry in view, and how far below the top of the view it starts. */
export interface Place {
  entry: string;
  offset: number;
}

export class Reading {
  readonly store = createStore<{ excerpt?: Excerpt; error?: BerthError }>(() => ({}));
  /** Undefined at the end, where the view follows the agent. */
  place: Place | undefined;
  readonly unfolded = new Set<string>();
  private last: Promise<void> = Promise.resolve();

  constructor(private readonly terminal: string) {}

  /** Takes in what has changed. If the daemon cannot say, it sends the whole excerpt again. */
  follow(): Promise<void> {
    return this.change(async (excerpt) => {
      const [first] = excerpt?.entries ?? [];
      if (!excerpt || !first) return this.latest();
      if (excerpt.newer) return excerpt;
      const request = { since: excerpt.cursor, from: first.id, limit: MAX_ENTRIES + PAGE_ENTRIES };
      const page = await client.transcript(this.terminal, request);
      if (page.conversation !== excerpt.conversation || (page.newer && !this.place)) return this.latest();
      return page.entries.length > 0 ? withLater(excerpt, page, this.place?.entry) : excerpt;
    });
  }

  showEarlier(): Promise<void> {
    return this.change(async (excerpt) => {
      if (!excerpt?.more) return excerpt;
      return withEarlier(
        excerpt,
        await client.transcript(this.terminal, { before: excerpt.entries[0]?.id, limit: PAGE_ENTRIES }),
      );
    });
  }

  showLater(): Promise<void> {
    return this.change(async (excerpt) => {
      if (!excerpt?.newer) return excerpt;
      const page = await client.transcript(this.terminal, { from: excerpt.entries.at(-1)?.id, limit: PAGE_ENTRIES });
      return withLater(excerpt, page, this.place?.entry);
    });
  }

  showEnd(): Promise<void> {
    return this.change(async (excerpt) => (excerpt?.newer ? this.latest() : excerpt));
  }

  private async latest(): Promise<Excerpt> {
    const page = await client.transcript(this.terminal, { limit: PAGE_ENTRIES });
    this.place = undefined;
    return page;
  }

  /** Changes go one after another, so each starts from the excerpt that the last one left. */
  private change(next: (excerpt: Excerpt | undefined) => Promise<Excerpt | undefined>): Promise<void> {
    const { store } = this;
    this.last = this.last
      .then(() => next(store.getState().excerpt))
      // The entry that the request named is gone, as when the agent has begun another conversation.
      .catch((error) => (BerthError.from(error).code === 'invalid_request' ? this.latest() : Promise.reject(error)))
      .then(
        (excerpt) => store.setState({ excerpt, error: undefined }),
        (thrown) => {
          const error = BerthError.from(thrown);
          store.setState(({ excerpt }) => ({ error, excerpt: error.code === 'no_transcript' ? undefined : excerpt }));
        },
      );
    return this.last;
  }
}

/** By terminal, least recently opened first. */
const readings = new Map<string, Reading>();

export function readingOf(terminal: string): Reading {
  const reading = readings.get(terminal) ?? new Reading(terminal);
  readings.delete(terminal);
  const [oldest = ''] = readings.set(terminal, reading).keys();
  if (readings.size > MAX_READINGS) readings.delete(oldest);
  return reading;
}
