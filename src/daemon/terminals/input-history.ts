// What a launch's log says of its input: when someone last typed, and which writes have begun.

import type { Note, RequestNote } from '../keepers/notes.ts';
import type { LogObserver, LogPoint } from '../launch/observer.ts';

/** How many writes are remembered, to recognise one that is sent again. */
const KEPT_REQUESTS = 8;
const ENDING_SIGNAL = /^SIG(HUP|INT|QUIT|TERM|KILL)$/;

export interface SavedInputHistory {
  /** By the log's clock. */
  typedAt: number;
  /** The last Enter, by the wall clock. */
  enteredAt: number;
  requests: RequestNote[];
  /** The last Ctrl-C, and the last signal that asks a program to end, by the log's clock. */
  cancelledAt?: number;
  signalledAt?: number;
}

export class InputHistory implements LogObserver<SavedInputHistory> {
  constructor(private readonly state: SavedInputHistory = { typedAt: 0, enteredAt: 0, requests: [] }) {}

  get typedAt(): number {
    return this.state.typedAt;
  }

  get enteredAt(): number {
    return this.state.enteredAt;
  }

  get cancelledAt(): number {
    return this.state.cancelledAt ?? 0;
  }

  get signalledAt(): number {
    return this.state.signalledAt ?? 0;
  }

  request(id: string): RequestNote | undefined {
    return this.state.requests.find((request) => request.id === id);
  }

  note({ typing, request, signal }: Note, { time, logTime }: LogPoint): void {
    const { state } = this;
    if (typing) state.typedAt = logTime;
    if (typing?.enters) state.enteredAt = time;
    if (typing?.cancels) state.cancelledAt = logTime;
    if (ENDING_SIGNAL.test(signal ?? '')) state.signalledAt = logTime;
    if (request) state.requests = [...state.requests.slice(1 - KEPT_REQUESTS), request];
  }

  save(): SavedInputHistory {
    return this.state;
  }
}
