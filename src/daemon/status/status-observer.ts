// Collects the evidence for a launch's status from its log. The monitor adds what it finds on the screen.

import type { Signal } from '../../screen/context.ts';
import type { CommandObserver } from '../commands/command-observer.ts';
import type { Note } from '../keepers/notes.ts';
import type { LogObserver, Moment } from '../launch/observer.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { ScreenSummary } from './screen-summary.ts';
import type { Signals } from './signals.ts';
import { applySignal, clearRunningSignals } from './signals.ts';

/** Times go by the log's clock. */
export interface SavedStatus {
  signals: Signals;
  outputAt?: number;
  lastCommand?: { startedAt: number; endedAt?: number };
  /** The last signal that someone has sent the running command or program. */
  sentSignal?: string;
  summary?: ScreenSummary;
  /** The screen's position when it was summarized. */
  summarizedAt?: number;
  /** The question of the status that was last published. Null if that was not `blocked`. */
  question?: string | null;
}

export class StatusObserver implements LogObserver<SavedStatus> {
  onSignal = (): void => {};
  private readonly own: SavedStatus;

  constructor(saved: SavedStatus | undefined, commands: CommandObserver) {
    const state = saved ?? { signals: { reports: [] } };
    this.own = state;
    commands.on('lineStarted', () => {
      state.signals.reports = [];
    });
    commands.on('started', (_, { logTime }) => {
      state.lastCommand = { startedAt: logTime };
      state.sentSignal = undefined;
    });
    commands.on('ended', (_, { logTime }) => {
      if (state.lastCommand) state.lastCommand.endedAt = logTime;
    });
    commands.on('shellReturned', () => {
      clearRunningSignals(state.signals);
      if (state.summary) state.summary = { ...state.summary, agent: undefined, dialog: undefined };
    });
  }

  get state(): Readonly<SavedStatus> {
    return this.own;
  }

  summarized(summary: ScreenSummary, screenPosition: number): void {
    Object.assign(this.own, { summary, summarizedAt: screenPosition });
  }

  published(question: string | null): void {
    this.own.question = question;
  }

  output(_drawn: Uint8Array, { logTime }: Moment): void {
    this.own.outputAt = logTime;
  }

  signal(signal: Signal, { logTime }: Moment): void {
    applySignal(this.own.signals, signal, logTime);
    this.onSignal();
  }

  note({ signal }: Note): void {
    if (signal) this.own.sentSignal = signal;
  }

  save(): SavedStatus {
    return this.own;
  }
}

export function summaryOf({ launch }: Terminal): ScreenSummary | undefined {
  return launch?.observer(StatusObserver).state.summary;
}
