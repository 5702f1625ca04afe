// What the daemon and a keeper say to each other. Frozen: a new daemon must serve every released keeper.
//
// A terminal's log is numbered by *position*: each output byte takes one, and so does every other entry.
// Any cut through the output therefore has a number, and "where the query ended" is a position too.

import { MiB } from '../common/bytes.ts';
import type { ErrorCode } from './errors.ts';
import { Codec } from './frames.ts';
import type { Size } from './images.ts';
import type { Resources } from './resources.ts';

/** Raise this when the keeper's code changes: new terminals then go to a new keeper. */
export const KEEPER_VERSION = 2;

/** The largest call. What a keeper sends has no such bound: version 1 describes all its terminals in one frame. */
export const MAX_KEEPER_FRAME_BYTES = 128 * MiB;
/** Terminals that would take a hello's answer past this many characters are deferred. */
export const MAX_HELLO_LENGTH = 8 * MiB;
export const HEARTBEAT_MS = 1000;
/** A daemon that misses this many heartbeats in a row is replaced. */
export const HEARTBEATS_MISSED_LIMIT = 10;

/** Names one launch of one terminal. */
type Keyed = { key: string };

export interface LaunchSpec {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  cols: number;
  rows: number;
  umask: number;
  /** A number that everything started from this launch inherits. */
  marker: number;
  /** Since version 2. Without this, the program gets the keeper's niceness and limits. */
  resources?: Resources;
}

export interface ProgramExit {
  code: number;
  /** 0 unless a signal ended the program. */
  signal: number;
  /** The program was adopted, and the system did not tell how it ended. */
  isUnobserved?: boolean;
}

export const UNOBSERVED_EXIT: ProgramExit = { code: -1, signal: 0, isUnobserved: true };

/** How to start a daemon. */
export interface EntryPoint {
  file: string;
  args: string[];
  env: Record<string, string>;
  /** Where its standard error goes. */
  log: string;
}

export interface HeldLimits {
  /** Unparsed output, past which the program waits. */
  outputBytes: number;
  /** Unwritten input, past which the sender waits. */
  inputBytes: number;
}

/** A secret that was written. From `position` on, the output may hold a literal echo of it. */
export interface HeldSecret {
  position: number;
  time: number;
  value: string;
}

export interface Checkpoint {
  position: number;
  summary: unknown;
}

export interface HeldTerminal extends Keyed {
  pid: number;
  launch: LaunchSpec;
  cgroup: string | null;
  /** The daemon's own description, opaque to the keeper. */
  label: unknown;
  /** The position after the last entry. */
  end: number;
  checkpoint: Checkpoint | null;
  exit: ProgramExit | null;
  /** The highest control generation that input has come with. */
  generation: number;
  secrets: HeldSecret[];
  /** Absent until a keeper has adopted it. */
  handOvers?: HandOvers;
}

export interface HandOvers {
  /** How many keepers have died while they held the launch. */
  count: number;
  /** How many of them died in the middle of a write to the PTY. Those bytes are not written again. */
  interruptedWrites: number;
}

export interface TtyFacts {
  foregroundGroup: number;
  /** Both are absent on a system without `capabilities.ttyModes`. */
  echo?: boolean;
  canonical?: boolean;
}

export type LogEvent =
  | { type: 'output' }
  | { type: 'resize'; cols: number; rows: number }
  | { type: 'note'; note: unknown }
  | { type: 'secret'; value: string }
  | ({ type: 'exit' } & ProgramExit);

export type LogEntry = Keyed & LogEvent & { position: number; time: number };

export interface InputHeader extends Keyed {
  /** With `number`, the input's id. A writer's numbers only rise, and each is written once. */
  writer: string;
  number: number;
  /** A higher control generation drops what lower ones have queued, and refuses them from then on. */
  generation: number;
  /** The bytes end inside a sequence or a paste, so no reply may follow them. */
  continues: boolean;
  /** The keeper may delay its answer briefly, so that the echo goes first. */
  isUnhurried?: boolean;
  /** Logged before the bytes are written. Never the bytes themselves. */
  note?: unknown;
}

export type InputOutcome = 'accepted' | 'duplicate' | 'superseded' | 'closed';

/** Each call, as `[header, answer]`. A call that carries an `id` is answered with `result` or `failure`. */
export interface KeeperCalls {
  /**
   * Makes this connection the daemon's. Everything else is refused before it. With `mayDefer`, version 2 returns only the
   * keys of the terminals that do not fit, and `spawn` describes each.
   */
  hello: [
    { entry: EntryPoint; mayDefer?: boolean },
    {
      pid: number;
      version: number;
      terminals: HeldTerminal[];
      deferred?: string[];
      /** Set by a keeper that takes `share`. The ids of this daemon's calls must be higher. */
      lastCall?: number;
    },
  ];
  /** The only call on a second connection. The keeper then sends `Duplicates` there, for all launches and each change. */
  share: [object, null];
  heartbeat: [object, null];
  /** The daemon stops on purpose, and is not to be started again. */
  goodbye: [object, null];
  /** If the keeper already holds the key, it only describes that terminal, and ignores the other fields. */
  spawn: [Keyed & { launch: LaunchSpec; label: unknown; limits: HeldLimits }, HeldTerminal];
  /** Sends the entries that end after `from`, then each new one. */
  follow: [Keyed & { from: number }, null];
  /** The daemon has parsed this far. */
  consumed: [Keyed & { position: number }, null];
  /**
   * Since version 2. Nobody waits for this launch's output, so the keeper may send it a moment late, along with that of
   * others. Any other call about the launch ends that, except `consumed` and `putCheckpoint`.
   */
  defer: [Keyed & { isOn: boolean }, null];
  /**
   * Body: the checkpoint. Frees the log before `position`. Since version 2, `parts` may cut it into parts with ids. One
   * with no length is not in the body, and stays from the checkpoint before.
   */
  putCheckpoint: [Keyed & Checkpoint & { parts?: [id: number, length?: number][] }, null];
  /** The answer's body is the checkpoint. */
  getCheckpoint: [Keyed, { position: number } | null];
  /** Body: the bytes. Answered once the queue is back within its limit, which is the backpressure. */
  input: [InputHeader, InputOutcome];
  /** Body: the reply to the query that ended at `position`. Dropped unless that is later than the last one. */
  reply: [Keyed & { position: number }, null];
  /** Body: the bytes, written only if the tty is as expected at that moment. `secret` is logged, and held. */
  guardedWrite: [Keyed & { expect: Partial<TtyFacts>; secret?: string; note?: unknown }, 'written' | 'refused'];
  /** Logs all that the program has written so far, and returns the position after it. */
  sync: [Keyed, number];
  /** Discards input that is queued, or written and not yet read. */
  flushInput: [Keyed, null];
  /** Since version 2, `cell` sets the size of a cell, from which the PTY's size in pixels follows. */
  note: [Keyed & { note: unknown; cell?: Size }, null];
  resize: [Keyed & { cols: number; rows: number }, null];
  signal: [Keyed & { signal: string; target: 'foreground' | 'program' }, null];
  /** Null for a terminal whose program has exited. */
  probe: [{ keys: string[] }, (TtyFacts | null)[]];
  /** Forgets a terminal, closing its PTY if that is still open. */
  release: [Keyed, null];
}

export interface CallId {
  id?: number;
  /** It was sent before to a keeper that died without answering. It takes effect only if it did not then. */
  isResent?: boolean;
}

export type ToKeeper = { [Call in keyof KeeperCalls]: KeeperCalls[Call][0] & CallId };

/**
 * A message on the second connection. It comes with the descriptors that a new keeper needs to adopt the launch, which
 * replace any that came before. A launch that is `starting` or `released` has none.
 */
export type Duplicates = Keyed & { state: 'starting' | 'held' | 'released' };
/** Each is JSON, padded with spaces to this length, so that one read takes one message and only its descriptors. */
export const DUPLICATES_BYTES = 128;
/** Stands in `Duplicates` for the store that holds the launches which have exited. */
export const ARCHIVE_KEY = 'archive';

/** What a keeper inherits when it replaces a dead one. */
export interface Inheritance {
  /** The descriptor of the dead keeper's lock. It stays taken, so that no daemon finds the terminals lost meanwhile. */
  lock: number;
  /** How to start a daemon, should this one die before its hello. */
  entry: EntryPoint;
  /** The descriptors of each launch. */
  launches: number[][];
}

/** As arguments after the socket and the lock. Each launch takes one, since the length of an argument is limited. */
export const inheritanceArguments = {
  encode: ({ launches, ...rest }: Inheritance): string[] => [rest, ...launches].map((part) => JSON.stringify(part)),
  decode(args: string[]): Inheritance | undefined {
    const [rest, ...launches] = args.map((text) => JSON.parse(text));
    return rest && { ...rest, launches };
  },
};

export interface FromKeeper {
  result: { id: number; value: unknown };
  failure: { id: number; code: ErrorCode; message: string };
  /** Body: the bytes of an `output` entry. */
  entry: LogEntry;
  /** `Duplicates` wait on the second connection. */
  shared: { isComplete: boolean };
}

export const toKeeper = new Codec<ToKeeper>({
  hello: 1,
  heartbeat: 2,
  goodbye: 3,
  spawn: 4,
  follow: 5,
  consumed: 6,
  putCheckpoint: 7,
  getCheckpoint: 8,
  input: 9,
  reply: 10,
  guardedWrite: 11,
  sync: 12,
  flushInput: 13,
  note: 14,
  resize: 15,
  signal: 16,
  probe: 17,
  release: 18,
  share: 19,
  defer: 20,
});

export const fromKeeper = new Codec<FromKeeper>({ result: 1, failure: 2, entry: 3, shared: 4 });
