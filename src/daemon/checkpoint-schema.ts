// What each observer saves in a checkpoint's summary, and the migration of the summaries that released daemons left.

import type { Grid } from '../protocol/grid.ts';
import type { HeldTerminal } from '../protocol/keeper.ts';
import type { SavedPrompts } from './agents/prompt-observer.ts';
import type { SavedCommands } from './commands/command-observer.ts';
import type { CommandState } from './commands/command-state.ts';
import type { JournalEntry } from './commands/journal-store.ts';
import type { ImageUse } from './images/image-observer.ts';
import type { RequestNote } from './keepers/notes.ts';
import type { CheckpointSummary } from './launch/checkpoint.ts';
import { CHECKPOINT_VERSION } from './launch/checkpoint.ts';
import type { SavedExecOutput } from './operations/exec/exec-output-observer.ts';
import type { Pipes } from './operations/exec/pipes.ts';
import type { SavedDraft } from './operations/input/draft-observer.ts';
import type { RecorderState } from './recordings/recorder.ts';
import type { SavedRecording } from './recordings/recording-observer.ts';
import type { TypedSecrets } from './secrets/echo-mask.ts';
import type { ScreenSummary } from './status/screen-summary.ts';
import type { Signals } from './status/signals.ts';
import type { SavedStatus } from './status/status-observer.ts';
import type { SavedInputHistory } from './terminals/input-history.ts';

export interface ObserverStates {
  input?: SavedInputHistory;
  secrets?: TypedSecrets;
  commands?: SavedCommands;
  status?: SavedStatus;
  recording?: SavedRecording;
  draft?: SavedDraft;
  prompts?: SavedPrompts;
  images?: ImageUse;
  execOutput?: SavedExecOutput;
}

export type Summary = CheckpointSummary<ObserverStates>;

/** Release 1 wrote no version. */
interface SummaryV1 {
  version?: undefined;
  grid: Grid;
  title: string;
  activeAt: number;
  screenReset: boolean;
  witness: {
    commands: CommandState;
    execNonce?: string;
    unwrittenRows: JournalEntry[];
    typedAt: number;
    enteredAt?: number;
    requests?: RequestNote[];
    draft?: SavedDraft['draft'];
    pipes?: Pipes;
    recorder?: RecorderState;
    signals: Signals;
    sighting?: ScreenSummary;
    sightedAt?: number;
    harness?: string;
    question?: string | null;
  };
}

/** Version 1 took its times from the wall clock, so the log's clock starts out equal to that. */
function fromV1({ grid, title, activeAt, screenReset, witness: old }: SummaryV1, position: number): Summary {
  const { commands, execNonce, unwrittenRows, typedAt, enteredAt = 0, requests = [], signals, harness, question } = old;
  const last = commands.recent.at(-1)?.entry;
  const lastCommand = last && {
    startedAt: Date.parse(last.startedAt),
    endedAt: last.endedAt ? Date.parse(last.endedAt) : undefined,
  };
  const agent = harness === undefined ? undefined : ({ kind: harness, by: 'screen' } as const);
  const onScreen = { summary: old.sighting && { ...old.sighting, agent }, summarizedAt: old.sightedAt, question };
  return {
    version: 2,
    reader: { grid, title, activeAt, screenReset, screenPosition: position, clock: { last: activeAt, setBackMs: 0 } },
    observers: {
      input: { typedAt, enteredAt, requests },
      commands: { tracker: commands, execNonce, unwrittenRows },
      status: { signals, outputAt: activeAt, lastCommand, ...onScreen },
      recording: { recorder: old.recorder },
      draft: { draft: old.draft },
      execOutput: { queues: {}, pipedBytes: 0, unsent: {}, pipes: old.pipes },
    },
  };
}

/** Undefined if there is no checkpoint, or it is from a newer berth. The observers then start afresh. */
export function readSummary(checkpoint: HeldTerminal['checkpoint']): Summary | undefined {
  const summary = checkpoint?.summary as Summary | SummaryV1 | undefined;
  if (!checkpoint || !summary) return undefined;
  if (summary.version === CHECKPOINT_VERSION) return summary;
  return summary.version === undefined && summary.witness ? fromV1(summary, checkpoint.position) : undefined;
}
