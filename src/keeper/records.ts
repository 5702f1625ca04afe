// What a keeper writes to a launch's store, and the keeper after it reads. That one may be newer, so once a format is
// released, add kinds and keys and change none.

import { Codec } from '../protocol/frames.ts';
import type { Checkpoint, HandOvers, HeldSecret, LogEntry, ProgramExit, ToKeeper } from '../protocol/keeper.ts';
import { fromKeeper } from '../protocol/keeper.ts';

export type SpawnRequest = Pick<ToKeeper['spawn'], 'key' | 'launch' | 'label' | 'limits'>;

/** The small facts about a launch that change. */
export interface LaunchState {
  exit: ProgramExit | null;
  secrets: HeldSecret[];
  /** The program was stopped through berth, and stays so until it is continued. */
  isHeld: boolean;
  /** The id of the last call that must not take effect twice. */
  lastCall: number;
  handOvers?: HandOvers;
}

/** Names one input. `call` is the id of the call that brought it. */
export interface InputId {
  writer: string;
  number: number;
  call?: number;
}

export type QueuedInput = InputId & { generation: number; continues: boolean; note?: unknown };

/** Each is one change to a launch's input queue. */
export interface InputRecords {
  /** Body: the bytes. */
  input: QueuedInput;
  /** Body: the bytes. */
  reply: { position: number };
  /** The replies, or else the first input, become the current write. */
  next: { isReply: boolean };
  /** This many bytes of that are about to be written. */
  writing: { length: number };
  written: { length: number; lineLength: number };
  discard: object;
  /** All but what is queued. Body: what is left of the current write. */
  inputState: {
    generation: number;
    numbers: InputId[];
    replyPosition: number;
    lineLength: number;
    isUnfinished: boolean;
    current?: InputId;
    interrupted?: InputId;
  };
}

export interface Records extends InputRecords {
  /** Always the first. */
  launch: SpawnRequest & { pid: number; path: string; cgroup: string | null };
  state: Partial<LaunchState>;
  checkpoint: Checkpoint;
  /** Body: the next part of the checkpoint's body. */
  part: { id: number };
  /** The very frame that the daemon is sent. */
  entry: LogEntry;
}

export const records = new Codec<Records>({
  launch: 1,
  state: 2,
  entry: fromKeeper.tags.entry,
  checkpoint: 4,
  input: 5,
  reply: 6,
  next: 7,
  writing: 8,
  written: 9,
  discard: 10,
  inputState: 11,
  part: 12,
});
