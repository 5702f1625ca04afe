// All that berth knows of one kind of coding agent. One file fills it in for each, such as `claude/claude.ts`.
// The parsers for that agent's dialogs and transcript stand beside that file.

import type { TranscriptEntry } from '../protocol/agents.ts';
import type { Change, SetupContext } from './setup.ts';

export type AgentState = 'idle' | 'working' | 'blocked' | 'done' | 'error';

/** It applies if all its conditions hold. The group `message` of a pattern is the text that a list shows. */
export interface StatusRule {
  state: AgentState;
  title?: RegExp;
  screen?: RegExp;
  /** Returns the part of the screen that `screen` is matched against, such as the last message. */
  part?(screen: string): string;
  /** Whether the input box must be there or be missing. `working` without it is trusted however long it lasts. */
  inputBox?: boolean;
  message?: string;
  /** It is from the user's own file, and so comes before a dialog that berth knows. */
  isFromUser?: boolean;
}

export interface Choice {
  label: string;
  /** The keys that make this choice, from the dialog as it is shown now. */
  keys: string[];
  /** `allow` is for this once, and `always` changes what the agent will ask in future. A question's choices have none. */
  effect?: 'allow' | 'always' | 'deny';
  /** The keys only open a field. The person's own words follow, and then Enter. */
  takesText?: boolean;
}

/** A permission dialog or a question. */
export interface Dialog {
  /** One line, such as "Do you want to make this edit to a.txt?". */
  question: string;
  /** What it is about, as far as the screen shows that: the file and the change, or the tool and its arguments. */
  detail?: string;
  /** The shell line that it would run, row by row as it is shown. */
  command?: string;
  /** The screen lacks a part of the command, or leaves in doubt where it begins. */
  isPartial?: boolean;
  /** Empty if it can only be answered in the terminal. */
  choices: Choice[];
  /** The keys that close it without a choice, if there are any. */
  dismiss?: string[];
}

/** Returns a value that is the same for characters that are drawn alike. `index` counts within the row's text. */
export type StyleAt = (row: number, index: number) => string | undefined;

export interface Conversation {
  id: string;
  /** The absolute path of the file that holds it, if that is known. */
  transcript?: string;
}

/** Follows one conversation. */
export interface TranscriptReader {
  /** Returns what is new since the last call, oldest first. An entry with the id of an earlier one replaces that. */
  read(): Promise<TranscriptEntry[]>;
}

/** A running agent. */
export interface AgentProcess {
  /** The processes of its foreground job, parents first. */
  pids: number[];
  /** Returns the paths of the files that they have open. */
  openFiles(): Promise<string[]>;
  /** The environment that its terminal was started with. */
  env: Record<string, string | undefined>;
}

/**
 * Patterns are matched against the screen's rows, without blanks at their ends or blank rows at the end. They take the
 * flag `m`, so `^` and `$` match at each row.
 */
export interface AgentDefinition {
  /** The word for it in commands and in JSON, such as `claude`. */
  kind: string;
  name: string;

  /** The names of its program, or of the script that an interpreter runs. `agent start` runs the first. */
  programs: string[];
  /** Its `app` in status reports (OSC 7501). */
  app?: string;
  /** These recognise it where its process cannot be seen, as through ssh. They must match no other program. */
  titles?: RegExp[];
  screens?: RegExp[];
  /** Variables that every terminal gets unless they are set, since the agent may be typed into any shell. */
  environment?: Record<string, string>;

  /** Where it takes a prompt. The group `draft` is text that has been typed and not yet sent. */
  inputBoxes?: RegExp[];
  /** Its input box shows while it is still starting, so its first prompt waits until it takes pastes and is idle. */
  showsBoxEarly?: boolean;
  /** How long it may leave an entered prompt in its box while it seems to do nothing, if that is longer than usual. */
  reactionMs?: number;
  /** Other views, with the keys that bring the input box back. */
  views?: { screen: RegExp; keys: string[] }[];
  /** The keys that stop its turn, and the key that empties its input box if it has put the prompt back there. */
  interrupt?: { keys: string[]; clear: string };
  /** Is asked only while the input box is missing. A dialog means `blocked`, whatever its own rules say. */
  dialog?(screen: string, styleAt?: StyleAt): Dialog | undefined;
  /** The first that applies decides. */
  rules: StatusRule[];
  /** Returns the rows that show the end of its last message. By default they are those above the input box. */
  lastMessage?(screen: string): string | undefined;

  /**
   * Matches a prompt that the agent would not send to its model but act on itself, such as `!ls` or `/permissions`.
   * Every built-in agent has it, and berth keeps other agents' keys out of the dialogs of those that do.
   */
  ownCommand?: RegExp;
  /** Returns the words that attach a file to a prompt, for an agent that would ask before it reads one outside its project. */
  mention?(path: string): string;

  /** Returns the conversation of a running agent, if its own files say that for certain. It needs no hook. */
  findConversation?(agent: AgentProcess): Promise<Conversation | undefined>;
  /** Its group `id` is the id of the conversation, for an agent that shows that on its screen. */
  conversation?: RegExp;
  openTranscript?(conversation: Required<Conversation>): TranscriptReader;
  /**
   * Returns the arguments that resume a conversation, given those that it was started with. They keep its options, and
   * leave out a first prompt and any earlier choice of a conversation.
   */
  resume?(args: string[], conversation: string): string[];

  /** Returns what `berth setup` adds to its files. */
  setup?(context: SetupContext): Change[];
}
