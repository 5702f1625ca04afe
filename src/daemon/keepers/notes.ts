// The notes that a daemon has a keeper put into a launch's log, for itself and for later daemons.
// Released daemons have written them: add keys, and change none.

import type { Size } from '../../protocol/images.ts';
import type { Point } from '../../screen/state.ts';
import type { KnownActor, TokenRef } from '../base/principal.ts';
import type { Draft } from '../shell-analysis/line-editor.ts';

/** What some keys did to the line. It never holds the keys themselves. */
export interface TypingNote {
  enters: boolean;
  cancels: boolean;
  endsInText: boolean;
  endsInPaste?: boolean;
  /** The foreground program is a shell, or leads to one. */
  toShell: boolean;
  /** The foreground program is the terminal's own. */
  toOwnShell: boolean;
  /** The terminal's program has `exec`ed another. */
  isReplaced: boolean;
  cwd?: string;
}

export interface ExecNote {
  id: string;
  /** The text of the journal's row, already masked. */
  line: string;
  /** Set for a shell without hooks, where the line prints its own marks. */
  nonce?: string;
  approval?: string;
  stream?: boolean;
}

/** A write has begun. */
export interface RequestNote {
  id: string;
  /** Its text went into an agent's draft at the prompt, and not to the program. */
  isHeld?: boolean;
  /** The line that the write completed in that draft. */
  entered?: string;
}

/** A program that has taken the place of the shell that was launched. */
export interface ReplacementShell {
  pid: number;
  group: number;
  signature: string;
}

/** Keys that a person typed for a secret. */
export interface SecretKeys {
  /** One character for each byte. */
  bytes: string;
  /** The position at which the command that asks started. */
  command: number;
}

/** The oldest images are to go until this many bytes are free, but none that came after the time `until`. */
export interface ImageEviction {
  bytes: number;
  until: number;
}

export interface Note {
  actor?: KnownActor;
  typing?: TypingNote;
  exec?: ExecNote;
  /** The id of an exec whose caller takes no more output. */
  streamClosed?: string;
  request?: RequestNote;
  /** An agent's unfinished line, with the control generation that it was typed under. */
  draft?: Draft & { generation: number };
  /** A prompt for a coding agent is about to be entered. With `queued`, it is to be once the agent is ready. */
  prompt?: { id: string; queued?: string; agentSince?: string; tokens?: TokenRef[] };
  /** What has become of queued prompts. */
  delivery?: { ids: string[]; state: 'waiting' | 'sending' | 'delivered' | 'failed' | 'withdrawn'; problem?: string };
  recording?: { id: string; on: boolean };
  /** Someone has sent the foreground job this signal. */
  signal?: string;
  /** For the resize that follows: where it has left the cursor of the outer terminal that asked for it. */
  outerCursor?: Point;
  standIn?: ReplacementShell;
  secretKeys?: SecretKeys;
  /** The size of a cell in pixels, from here on. */
  cell?: Size;
  evictImages?: ImageEviction;
}
