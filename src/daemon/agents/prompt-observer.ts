// What a launch's log says of the prompts that berth sends to its coding agent.

import type { QueuedPrompt } from '../../protocol/agents.ts';
import type { KnownActor, TokenRef } from '../base/principal.ts';
import type { Note } from '../keepers/notes.ts';
import type { LogObserver, LogPoint } from '../launch/observer.ts';

/** So many are remembered, for a sender who comes back or sends a request again. */
const KEPT_DELIVERED = 64;
const DELIVERED_TEXT_LENGTH = 2000;

export interface SavedPrompt extends Pick<QueuedPrompt, 'text' | 'state'> {
  id: string;
  actor: KnownActor;
  /** The start of the agent's run that it is meant for. A first prompt is queued before that is known. */
  agentSince?: string;
  /** It is not sent once one of these has ended. */
  tokens?: TokenRef[];
  problem?: string;
  /** By the wall clock. */
  sentAt?: number;
}

export interface SavedPrompts {
  /** Oldest first. */
  queue?: SavedPrompt[];
  /** The last one that was entered, with the time just before its Enter, by the wall clock. */
  last?: { id: string; time: number };
}

export function isUnsent({ state }: SavedPrompt): boolean {
  return state === 'waiting' || state === 'sending';
}

function afterDelivery(queue: SavedPrompt[], delivery: NonNullable<Note['delivery']>, time: number): SavedPrompt[] {
  const { ids, state, problem } = delivery;
  if (state === 'withdrawn') return queue.filter(({ id }) => !ids.includes(id));
  const changed = queue.map((one) =>
    ids.includes(one.id) ? { ...one, state, problem, sentAt: state === 'sending' ? time : one.sentAt } : one,
  );
  if (state !== 'delivered') return changed;
  const forgotten = changed.filter((one) => one.state === 'delivered').slice(0, -KEPT_DELIVERED);
  const keptText = ({ id, text }: SavedPrompt): string =>
    ids.includes(id) ? text.slice(0, DELIVERED_TEXT_LENGTH) : '';
  return changed
    .filter((one) => !forgotten.includes(one))
    .map((one) => (one.state === 'delivered' ? { ...one, text: keptText(one) } : one));
}

export class PromptObserver implements LogObserver<SavedPrompts> {
  constructor(private readonly own: SavedPrompts = {}) {}

  get state(): Readonly<SavedPrompts> {
    return this.own;
  }

  get queue(): SavedPrompt[] {
    return this.own.queue ?? [];
  }

  get hasUnsent(): boolean {
    return this.queue.some(isUnsent);
  }

  forget(id: string): void {
    this.own.queue = this.queue.filter((one) => one.id !== id);
  }

  note({ prompt, actor, delivery }: Note, { time }: LogPoint): void {
    const { own, queue } = this;
    if (prompt && actor && prompt.id !== own.last?.id) {
      const { id, queued: text, ...details } = prompt;
      if (text === undefined) own.last = { id, time };
      else if (!queue.some((one) => one.id === id))
        own.queue = [...queue, { ...details, id, text, actor, state: 'waiting' }];
    }
    if (delivery) own.queue = afterDelivery(this.queue, delivery, time);
  }

  save(): SavedPrompts {
    return this.own;
  }
}
