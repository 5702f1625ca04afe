// Claude Code.

import { keptOptions, type OptionSyntax } from '../arguments.ts';
import type { AgentDefinition } from '../definition.ts';
import { followJsonLines } from '../json-lines.ts';
import { lastBulletedMessage } from '../messages.ts';
import { asyncHook, type Change, type SetupContext, serverOf, skillIn } from '../setup.ts';
import { claudeDialog } from './dialogs.ts';
import { claudeEntries, findClaudeConversation } from './transcript.ts';

const OPTIONS: OptionSyntax = {
  required: `--advisor --agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file
    --effort --environment --fallback-model --input-format --json-schema --max-budget-usd --max-thinking-tokens
    --max-turns --model -n --name --output-format --permission-mode --permission-prompt-tool --permission-prompts
    --plugin-dir --plugin-url --prefill --remote-control-session-name-prefix --resume-session-at --session-id
    --setting-sources --settings --system-prompt --system-prompt-file --system-prompt-snapshot --teammate-mode
    --thinking --thinking-display --append-subagent-system-prompt --append-subagent-system-prompt-file
    --managed-settings --plan-mode-instructions --plugin-dir-no-mcp --proactivity --project-config-root --task-budget`,
  optional:
    '--cloud -d --debug --from-pr --prompt-suggestions --rc --remote-control -r --resume --teleport -w --worktree',
  variadic: `--add-dir --allowedTools --allowed-tools --betas --channels --dangerously-load-development-channels
    --disallowedTools --disallowed-tools --file --mcp-config --tools`,
  // A conversation returns to its worktree by itself, and the option would make another.
  dropped: `-c --continue -r --resume --resume-session-at --session-id --fork-session --from-pr --teleport --cloud
    -w --worktree --tmux --prefill`,
};

/** Tool calls, menus and hints may follow a message without a bullet of their own. */
function lastMessage(screen: string): string {
  const rows = screen.replace(/^ {8}.*\n(?=[─▔]{8})/m, '').split('\n');
  const paragraphs = lastBulletedMessage(rows, /^[●⏺∷] /, /^ ▐▛█/).split('\n\n');
  const end = paragraphs.findIndex((text, index) => index > 0 && /^(?:⎿|❯ \/)/m.test(text));
  return paragraphs
    .slice(0, end < 0 ? undefined : end)
    .join('\n\n')
    .trim();
}

function setup(context: SetupContext): Change[] {
  const { home, env, skill } = context;
  const folder = env.CLAUDE_CONFIG_DIR || `${home}/.claude`;
  const settings = `${folder}/settings.json`;
  return [
    {
      purpose: 'server',
      file: `${env.CLAUDE_CONFIG_DIR || home}/.claude.json`,
      preferred: [`${folder}/.config.json`],
      at: ['mcpServers', 'berth'],
      value: { type: 'stdio', ...serverOf(context) },
    },
    { purpose: 'permission', file: settings, at: ['permissions', 'allow'], value: 'mcp__berth', isItem: true },
    asyncHook(context, settings, 'claude'),
    skillIn(folder, skill),
  ];
}

export const claude: AgentDefinition = {
  kind: 'claude',
  name: 'Claude Code',
  programs: ['claude'],
  app: 'claude-code',
  titles: [/^(?:[✳◐◑◒◓\u2800-\u28ff] )?Claude Code$/],
  screens: [
    /^(?: ▐▛█.{3,8} |╭─+ )?Claude Code v[\d.]+(?: ─|$)|^ Claude Code.ll be able|^ Files here can run code without asking\./m,
    /^─{20}.*\n {2}(?:⏸|⏵⏵) [a-z' ]+ on\b|^ tab to amend · .*esc to cancel$(?!\n)/m,
  ],
  inputBoxes: [
    // A ruled box with the prompt, or "!" in shell mode, at its left edge. That of the list of sessions starts another.
    /^─{8}.*\n(?:[❯>]|(?=[!#]))(?<!^▝▜█+▀ +New sessions: [\s\S]*)(?<draft>[!#]?(?:[ \u00a0].*)?\n(?:(?: {2}.*)?\n)*?)─{8}/m,
    // The history search takes its place. It counts as a draft, since a prompt would be typed into it.
    /^─{8}.*\n {2}(?<draft>Search prompts\b.*)/m,
    /^ *(?<draft>(?:search prompts|\(reverse-i-search\)|no matching prompt).*)(?:\n.*)?$(?!\n)/m,
  ],
  views: [
    { screen: /^ *Showing detailed transcript.*(?:\n.*){0,2}$(?!\n)/m, keys: ['C-o'] },
    { screen: /^▝▜█+▀ +New sessions: .*\n.*\n\n {2}Your session moved to the background/m, keys: ['Escape'] },
  ],
  dialog: claudeDialog,
  interrupt: { keys: ['Esc'], clear: 'C-c' },
  rules: [
    // A dialog whose choices have been scrolled out of view.
    { state: 'blocked', screen: /(?<message>Waiting for your answer) \(ctrl\+end\) ↓$(?!\n)/m, inputBox: false },
    { state: 'working', title: /^[\u2800-\u28ff◐◑◒◓] / },
    // A menu that the person has opened.
    { state: 'idle', screen: /^▔{20}|^ +Select model$|· esc to (?:close|go back)$(?!\n)/m, inputBox: false },
    {
      state: 'blocked',
      screen: /^[│ ]*(?<message>[^│ \n][^\n?]*\?).*\n(?:[^\n?]*\n){0,12}?[│ ]*❯ \d\. /m,
      inputBox: false,
    },
    {
      state: 'blocked',
      screen:
        /^[│ ]*❯ (?<message>\d\. .*)|^ *(?:enter to (?:confirm|select) ·|Press Enter to continue|Paste code here)/im,
      inputBox: false,
    },
    // The footer loses its hint while there is a draft, and the spinner is hidden while an answer arrives.
    { state: 'working', screen: /^─{8}.*\n(?: {2}.*\n){0,3} {2}(?:.*· )?esc to interrupt/m, inputBox: true },
    {
      state: 'working',
      screen: /^[·✢✳✶✻✽*] (?:\S+…|.*(?:esc to interrupt|[Rr]etrying in)|Waiting for \d).*(?:\n+[ ❯].*){0,12}\n+─{8}/m,
      inputBox: true,
    },
    {
      state: 'error',
      screen: /^(?:[∷●⏺]| {2}⎿ ) (?<message>API Error.*(?:\n {2}\S.*){0,3})(?:\n+[ ✻].*){0,4}\n+─{8}/m,
      inputBox: true,
    },
    // An interrupted prompt goes back into the box, under the end of the turn before.
    { state: 'done', screen: /^✻ \S+ for [^\n·]*· done.*(?:\n+ .*){0,2}\n+─{8}.*\n❯\s?$/m, inputBox: true },
    { state: 'idle', title: /^✳ |claude agents$/ },
    { state: 'idle', inputBox: true },
  ],
  lastMessage,
  ownCommand: /^\s*[!/]/,
  mention: (path) => `@"${path}"`,
  findConversation: findClaudeConversation,
  openTranscript: ({ transcript }) => followJsonLines(transcript, claudeEntries()),
  resume: (args, conversation) => [...keptOptions(args, OPTIONS), '--resume', conversation],
  setup,
};
