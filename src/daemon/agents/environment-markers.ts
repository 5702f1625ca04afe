// What coding agents put in the environment of the commands that they run. In a terminal that such a command opens, it
// would make another agent act as a child of the first, and other programs as if no person were there.
// Users' settings and keys share these prefixes, so each variable is named.

import type { Environment } from '../base/environment.ts';

interface Agent {
  markers: string[];
  /** Ordinary variables that the agent overrides. They are removed only if a marker is set, and only if they have this value. */
  overrides?: Environment;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const AGENTS: Agent[] = [
  {
    markers: words(`
      CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_PROJECT_DIR CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_CHILD_NOTES_DIR
      CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN
      CLAUDE_CODE_PERSONS_COREDUMP_FILTER CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SESSION_KIND
      CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS`),
    overrides: { GIT_EDITOR: 'true', COREPACK_ENABLE_AUTO_PIN: '0', NoDefaultCurrentDirectoryInExePath: '1' },
  },
  {
    markers: words(`
      CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_CI CODEX_SESSION_ID CODEX_THREAD_ID CODEX_TOOL_CALL_ID
      CODEX_VERSION CODEX_MCP_PARENT_PID CODEX_INTERNAL_ORIGINATOR_OVERRIDE CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS
      CODEX_MANAGED_BY_BUN CODEX_MANAGED_BY_NPM CODEX_MANAGED_BY_PNPM CODEX_MANAGED_BY_VITE_PLUS
      CODEX_MANAGED_PACKAGE_ROOT`),
    overrides: {
      NO_COLOR: '1',
      PAGER: 'cat',
      GIT_PAGER: 'cat',
      GH_PAGER: 'cat',
      LC_ALL: 'C.UTF-8',
      LC_CTYPE: 'C.UTF-8',
    },
  },
  {
    markers: words(`
      GEMINI_CLI GEMINI_CLI_IN_SHELL GEMINI_CLI_NO_RELAUNCH GEMINI_CLI_WORKTREE_HANDLED GEMINI_SESSION_ID GEMINI_CWD
      GEMINI_PROJECT_DIR GEMINI_PLANS_DIR`),
    overrides: {
      PAGER: 'cat',
      GIT_PAGER: 'cat',
      GIT_TERMINAL_PROMPT: '0',
      GH_PROMPT_DISABLED: '1',
      GCM_INTERACTIVE: 'never',
      GIT_CONFIG_SYSTEM: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ASKPASS: '',
      SSH_ASKPASS: '',
      DISPLAY: '',
      DBUS_SESSION_BUS_ADDRESS: '',
    },
  },
  { markers: ['OPENCODE', 'OPENCODE_PID'], overrides: { AGENT: '1' } },
  { markers: ['CURSOR_AGENT', 'CURSOR_TRACE_ID'] },
  // Any agent may set this one.
  { markers: ['AI_AGENT'] },
];

/** Gemini CLI appends these to the user's own GIT_CONFIG_KEY_n. They turn off git's hooks, editors and credentials. */
const GEMINI_GIT_KEYS = words(`
  credential.helper core.fsmonitor core.hooksPath core.sshCommand core.pager core.editor sequence.editor`);

function withoutGeminiGitKeys(env: Environment): Environment {
  const first = Number(env.GIT_CONFIG_COUNT) - GEMINI_GIT_KEYS.length;
  if (!env.GEMINI_CLI || !GEMINI_GIT_KEYS.every((key, i) => env[`GIT_CONFIG_KEY_${first + i}`] === key)) return env;
  const kept = Object.entries(env).filter(
    ([name]) => name !== 'GIT_CONFIG_COUNT' && !(Number(/^GIT_CONFIG_(?:KEY|VALUE)_(\d+)$/.exec(name)?.[1]) >= first),
  );
  return { ...Object.fromEntries(kept), ...(first > 0 && { GIT_CONFIG_COUNT: `${first}` }) };
}

export function hasAgentMarkers(env: Environment): boolean {
  return AGENTS.some(({ markers }) => markers.some((name) => name in env));
}

export function withoutAgentMarkers(env: Environment): Environment {
  const present = AGENTS.filter(({ markers }) => markers.some((name) => name in env));
  const isAgents = ([name, value]: [string, string]): boolean =>
    present.some(({ markers, overrides }) => markers.includes(name) || overrides?.[name] === value);
  return Object.fromEntries(Object.entries(withoutGeminiGitKeys(env)).filter((entry) => !isAgents(entry)));
}
