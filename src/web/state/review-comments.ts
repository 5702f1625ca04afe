// The comments on a terminal's changes. They outlive the view and a reload, so that no text is lost.

import * as z from 'zod/mini';
import { create } from 'zustand';
import { terminalOf } from './daemon-state.ts';
import { readStored, writeStored } from './storage.ts';

const MAX_SENT = 100;

const commentSchema = z.object({
  id: z.string(),
  terminal: z.string(),
  /** The top directory of the checkout that `path` is in. */
  root: z.string(),
  path: z.string(),
  /** A removed line has its number from before the change. */
  isRemoved: z.boolean(),
  line: z.number(),
  quote: z.string(),
  text: z.string(),
  state: z.enum(['draft', 'sending', 'queued', 'sent']),
  /** The `requestId` of its prompt in the daemon's queue. */
  prompt: z.optional(z.string()),
  /** Why the last attempt to send it failed. */
  problem: z.optional(z.string()),
});

export type ReviewComment = z.infer<typeof commentSchema>;

/** The daemon's queue tells whether it got there. */
function afterReload(comment: ReviewComment): ReviewComment {
  return comment.state === 'sending' ? { ...comment, state: 'queued' } : comment;
}

export function uniqueId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join('-');
}

export const useComments = create<{ comments: ReviewComment[] }>(() => ({
  comments: z.array(commentSchema).safeParse(readStored('comments', 'sessionStorage')).data?.map(afterReload) ?? [],
}));

useComments.subscribe(({ comments }) => writeStored('comments', comments, 'sessionStorage'));

addEventListener('beforeunload', (event) => {
  // Once its terminal is removed, a comment can be neither sent nor discarded.
  const isUnsent = ({ terminal, state, text }: ReviewComment): boolean =>
    (state === 'draft' || state === 'sending') && text !== '' && terminalOf(terminal) !== undefined;
  if (useComments.getState().comments.some(isUnsent)) event.preventDefault();
});

/** Drops the drafts that are still empty, and the oldest of those that were sent. */
export function addComment(place: Omit<ReviewComment, 'id' | 'text' | 'state'>): void {
  useComments.setState(({ comments }) => {
    const old = comments.filter(({ state }) => state === 'sent').slice(0, -MAX_SENT);
    return {
      comments: [
        ...comments.filter((one) => one.text && !old.includes(one)),
        { ...place, id: uniqueId(), text: '', state: 'draft' },
      ],
    };
  });
}

export function changeComments(ids: string[], changes: Partial<ReviewComment>): void {
  useComments.setState(({ comments }) => ({
    comments: comments.map((one) => (ids.includes(one.id) ? { ...one, ...changes } : one)),
  }));
}

export function removeComment(id: string): void {
  useComments.setState(({ comments }) => ({ comments: comments.filter((one) => one.id !== id) }));
}
