// What a launch's log says of the prompts that berth sends to its coding agent.

import type { KnownActor } from '../base/principal.ts';
import type { Note } from '../keepers/notes.ts';
import type { LogObserver, LogPoint } from '../launch/observer.ts';

export interface SavedPrompts {
  /** The prompt that the agent was started with, until the agent can take it. */
  queued?: { id: string; text: string; actor: KnownActor };
  /** The last one that was entered, with the time just before its Enter, by the wall clock. */
  last?: { id: string; time: number };
}

export class PromptObserver implements LogObserver<SavedPrompts> {
  constructor(private readonly own: SavedPrompts = {}) {}

  get state(): Readonly<SavedPrompts> {
    return this.own;
  }

  note({ prompt, actor, typing }: Note, { time }: LogPoint): void {
    const { own } = this;
    if (typing?.enters && own.queued?.id === own.last?.id) own.queued = undefined;
    if (!prompt || !actor || prompt.id === own.last?.id) return;
    const { id, queued: text } = prompt;
    if (text === undefined) own.last = { id, time };
    else own.queued = { id, text, actor };
  }

  save(): SavedPrompts {
    return this.own;
  }
}
