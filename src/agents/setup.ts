// What `berth setup` adds to an agent's files, as data, and the parts that several agents share.

/** The account that is being set up. */
export interface SetupContext {
  home: string;
  env: Record<string, string | undefined>;
  /** The text of berth's skill. */
  skill: string;
  /** Whether an agent would find the command `berth`. */
  isOnPath: boolean;
  /** The words that start berth with no shell. */
  berth: string[];
  /** The language of a hook's line. */
  hookShell: 'sh' | 'powershell';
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

export function serverOf({ berth: [command = '', ...args] }: SetupContext): { command: string; args: string[] } {
  return { command, args: [...args, 'mcp'] };
}

export function skillIn(folder: string, skill: string): OwnFile {
  return { purpose: 'skill', file: `${folder}/skills/berth/SKILL.md`, content: skill };
}

/**
 * A hook in Claude Code's format, which others have adopted. It runs when a conversation starts, is cleared or is
 * resumed. Outside berth it starts nothing, and it succeeds in silence whatever happens.
 */
export function sessionStartHook(file: string, command: string, options: object): Setting {
  const hook = { type: 'command', command, ...options };
  return { purpose: 'hook', file, at: ['hooks', 'SessionStart'], value: { hooks: [hook] }, isItem: true };
}

export function shHookLine(line: string): string {
  return `[ -z "$BERTH_TERMINAL" ] || ${line}`;
}

/** A plain `berth` would be npm's berth.ps1, which Windows' default policy forbids. */
export function powerShellHookLine(kind: string): string {
  return `if ($env:BERTH_TERMINAL) { try { berth.cmd agent hook ${kind} *> $null } catch {} }; exit 0`;
}

/** For an agent that can run a hook without waiting for it. */
export function asyncHook({ hookShell }: SetupContext, file: string, kind: string): Setting {
  return hookShell === 'sh'
    ? sessionStartHook(file, shHookLine(`berth agent hook ${kind} >/dev/null 2>&1 || true`), { async: true })
    : sessionStartHook(file, powerShellHookLine(kind), { async: true, shell: hookShell });
}

/** The start of a plug-in's source. It defines `report(id, transcript)`, which does what a hook does. */
export function pluginPrelude({ berth }: SetupContext, kind: string): string {
  const [file, ...args] = [...berth, 'agent', 'hook', kind].map((word) => `'${word.replace(/['\\]/g, '\\$&')}'`);
  return `// Tells berth which conversation runs in its terminal. Outside berth it does nothing.

import { spawn } from 'node:child_process';

function report(session_id, transcript_path) {
  const hook = spawn(${file}, [${args.join(', ')}], { stdio: ['pipe', 'ignore', 'ignore'] });
  hook.on('error', () => {}).unref();
  hook.stdin?.on('error', () => {}).end(JSON.stringify({ session_id, transcript_path }));
}
`;
}
