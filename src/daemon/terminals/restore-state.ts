// What a terminal's record holds so that it can be restored. Each part is written when it changes, since a crash gives
// no notice. Released records have none of it. A relaunch clears a key with null, as its label crosses a socket.

import type { Conversation } from '../../agents/definition.ts';
import type { KnownActor } from '../base/principal.ts';

/** An end that nobody asked for. It is dropped once berth has outlived it, and counts as an interruption otherwise. */
export interface Ending {
  at: string;
  /** A signal of the kind that a system shutdown sends caused it. */
  isSignalled: boolean;
}

export interface ShellCommand {
  /** Of its row in the journal. */
  key: string;
  /** As the journal has it: masked, and empty if it was typed after a space. */
  line: string;
  cwd: string;
  ending?: Ending;
}

export interface ShellState {
  cwd: string;
  /** The command that runs in it, or that has just ended unasked. */
  command?: ShellCommand;
}

/** How an agent was started at a prompt. All its words are masked shell text. */
export interface TypedInvocation {
  /** With any variables and launcher before it. */
  program: string;
  /** Undefined if they are not known. */
  args?: string[];
  cwd: string;
  actor: KnownActor;
}

/** One run of a coding agent's own interface. Unlike `record.agent`, it outlasts the agent's process. */
export interface AgentRun {
  kind: string;
  epoch: number;
  group?: number;
  conversation?: Conversation;
  /** The conversation is known to hold something to resume. */
  hasContent?: boolean;
  /** berth has resumed the conversation, and no prompt has shown yet that this worked. */
  isUnconfirmed?: boolean;
  /** Set if it runs in a shell. */
  typed?: TypedInvocation;
  /** The key of the shell's command that runs it. A restored run has none until its line has been entered. */
  command?: string;
  ending?: Ending;
}

/** What a restored shell gets at its first prompt. */
export interface PendingLine {
  text: string;
  /** If this is set, the line is also entered, on this actor's behalf. */
  enteredBy?: KnownActor;
}

export interface Restoration {
  /** Where this launch starts, in place of the terminal's first directory. */
  cwd: string;
  line?: PendingLine;
  isLineTyped?: boolean;
  /** The epoch whose saved screen this launch starts with. */
  screen?: number;
  /** That screen goes into the history, so that no status rule takes it for the new one. */
  hidesScreen?: boolean;
}

export interface RestoreState {
  shellState?: ShellState | null;
  agentRun?: AgentRun | null;
  /** Of the terminal's program. */
  ending?: Ending | null;
  /** `berth shutdown` has ended it. */
  isShutDown?: boolean;
  /** Set if this launch is a restore. */
  restoration?: Restoration | null;
  /** This launch runs a command that resumes its agent, in place of the terminal's own. */
  isResumed?: boolean;
}
