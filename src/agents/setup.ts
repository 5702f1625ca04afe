// What `berth setup` adds to an agent's files, as data, and the parts that several agents share.

/** The account that is being set up. */
export interface SetupContext {
  home: string;
  env: Record<string, string | undefined>;
  /** The text of berth's skill. */
  skill: string;
  /** Whether an agent would find the command `berth`. */
  isOnPath: boolean;
}

export type Purpose = 'server' | 'permission' | 'hook' | 'skill';

/** A whole file of berth's. */
export interface OwnFile {
  purpose: Purpose;
  file: string;
  content: string;
}

/** An addition to a JSON or TOML file of the user's. */
export interface Setting {
  purpose: Purpose;
  file: string;
  /** Files that the agent prefers to `file`, if they exist. */
  preferred?: string[];
  /** The keys that lead to it. */
  at: string[];
  value: unknown;
  /** `at` is a list, and `value` is one of its items. */
  isItem?: boolean;
}

export type Change = OwnFile | Setting;

export const SERVER = { command: 'berth', args: ['mcp'] };

export function skillIn(folder: string, skill: string): OwnFile {
  return { purpose: 'skill', file: `${folder}/skills/berth/SKILL.md`, content: skill };
}

/**
 * A hook in Claude Code's format, which others have adopted. It runs when a conversation starts, is cleared or is
 * resumed. Outside berth it starts nothing, and it succeeds in silence whatever happens.
 */
export function sessionStartHook(file: string, line: string, options: object): Setting {
  const hook = { type: 'command', command: `[ -z "$BERTH_TERMINAL" ] || ${line}`, ...options };
  return { purpose: 'hook', file, at: ['hooks', 'SessionStart'], value: { hooks: [hook] }, isItem: true };
}

/** For an agent that can run a hook without waiting for it. */
export function asyncHook(file: string, kind: string): Setting {
  return sessionStartHook(file, `berth agent hook ${kind} >/dev/null 2>&1 || true`, { async: true });
}

/** The start of a plug-in's source. It defines `report(id, transcript)`, which does what a hook does. */
export function pluginPrelude(kind: string): string {
  return `// Tells berth which conversation runs in its terminal. Outside berth it does nothing.

import { spawn } from 'node:child_process';

function report(session_id, transcript_path) {
  const hook = spawn('berth', ['agent', 'hook', '${kind}'], { stdio: ['pipe', 'ignore', 'ignore'] });
  hook.on('error', () => {}).unref();
  hook.stdin?.on('error', () => {}).end(JSON.stringify({ session_id, transcript_path }));
}
`;
}
