// Codex.

import { keptOptions, type OptionSyntax } from '../arguments.ts';
import type { AgentDefinition } from '../definition.ts';
import { followJsonLines } from '../json-lines.ts';
import { lastBulletedMessage } from '../messages.ts';
import { type Change, type SetupContext, serverOf, skillIn } from '../setup.ts';
import { findCodexConversation } from './conversation.ts';
import { codexDialog } from './dialogs.ts';
import { codexEntries } from './transcript.ts';

const OPTIONS: OptionSyntax = {
  required: `-a --ask-for-approval --add-dir -C --cd -c --config --disable --enable --env --local-provider -m --model
    -p --profile --remote --remote-auth-token-env -s --sandbox`,
  variadic: '-i --image',
  // Images belong to the first prompt.
  dropped: '-i --image --last --all --include-non-interactive --worktree',
};

/** The composer is the last thing on screen but for its footer. */
const AT_END = /(?=[›!].*(?:\n(?: {2}.*)?)*$(?!\n))/;
/** An earlier prompt looks the same, if a panel with its own hints is all that follows it. */
const NO_PANEL =
  /(?![\s\S]*\n {2}(?:.* [|·] )?(?:Press enter to|enter (?:to submit|select|continue|confirm)|esc (?:back|dismiss|to go back)).*(?:\n.+){0,3}$(?!\n))/;
/** The same sign marks a numbered choice. Only the composer has the directory under it. */
const NO_CHOICE = /(?:(?!› \d+\. )|(?=[\s\S]*\n\n {2}\S.* · (?:[~/\\]|[A-Z]:\\).*(?:\n.+){0,2}$(?!\n)))/;
/** A draft may have paragraphs. The last paragraph on the screen is the footer. */
const COMPOSER = /(?:›|(?=!))(?<draft>!?(?: .*)?(?:\n {2}.*|\n{2,} {2}.*(?=(?:\n.+)*\n\n))*)/;

/** Tips, the time that a turn took and tool calls follow a message without a bullet of their own. */
function lastMessage(screen: string): string {
  const text = screen
    // The first row repeats the prompt of an answer that began above the screen.
    .replace(/^› .*\n(?= {2}|\n {2})/, '')
    // An error wraps to the first column.
    .replace(/^■ .*(?:\n[^\s›•■].*)+/gm, (error) => error.replaceAll('\n', '\n  '));
  const bullet = /^[•■] (?!.*esc to interrupt|Messages to be submitted|Queued follow-up|Working \()/;
  const message = lastBulletedMessage(text.split('\n'), bullet, /^[│ ] >_ OpenAI Codex/);
  return message.split(/^(?:└ Tip: |Worked for .* • \d| *▸ )/m)[0]?.trim() ?? '';
}

/** Codex gives a server few variables unless they are named. These lead to the daemon, and to the user's logins. */
const SERVER_VARIABLES = `BERTH_HOME BERTH_PROFILE BERTH_TERMINAL BERTH_TOKEN BERTH_URL XDG_CONFIG_HOME XDG_STATE_HOME
  XDG_RUNTIME_DIR SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XAUTHORITY KRB5CCNAME`.split(/\s+/);

/** There is no hook. Codex would stop at its next start to have one reviewed, and its open files say as much. */
function setup(context: SetupContext): Change[] {
  const { home, env, skill, isOnPath } = context;
  const folder = env.CODEX_HOME || `${home}/.codex`;
  // Without `required` the first turn lacks the tools. With it, Codex does not start if the server cannot.
  const options = { default_tools_approval_mode: 'approve', ...(isOnPath && { required: true }) };
  return [
    {
      purpose: 'server',
      file: `${folder}/config.toml`,
      at: ['mcp_servers', 'berth'],
      value: { ...serverOf(context), ...options, env_vars: SERVER_VARIABLES },
    },
    skillIn(folder, skill),
  ];
}

export const codex: AgentDefinition = {
  kind: 'codex',
  name: 'Codex',
  programs: ['codex'],
  app: 'codex',
  // Codexes share one background server, which has the environment of the first one's terminal and ends with that. Any
  // value here makes Codex do the work in its own process, and an empty one changes nothing else.
  environment: { CODEX_EXEC_SERVER_URL: '' },
  titles: [/^\[ [!.] \] Action Required \| /],
  screens: [
    /^[│ ] >_ OpenAI Codex \(v|^[•◦] Working \(.*esc to interrupt|^› Ask Codex to do anything$/m,
    /^ {2}(?:Welcome to Codex, OpenAI|Trust this folder\? Codex )|^[› ] \d\. No, and tell Codex what/m,
  ],
  inputBoxes: [
    // The history search counts as a draft, since a prompt would be typed into it.
    /^ *(?<draft>reverse-i-search.*)$(?!\n)/m,
    new RegExp(`^${[AT_END, NO_PANEL, NO_CHOICE, COMPOSER].map(({ source }) => source).join('')}`, 'm'),
  ],
  // Its first box takes an image's path for text.
  showsBoxEarly: true,
  views: [{ screen: /^[/ ]*T R A N S C R I P T/, keys: ['C-t'] }],
  dialog: codexDialog,
  interrupt: { keys: ['Esc'], clear: 'C-c' },
  rules: [
    { state: 'blocked', title: /^\[ [!.] \] Action Required/ },
    { state: 'working', title: /^[\u2800-\u28ff] / },
    // A menu that the person has opened.
    {
      state: 'idle',
      screen:
        /^ {2}(?:enter select · esc back|.*esc dismiss|\? help · esc back|Press enter to .*(?:go back|dismiss)).*$(?!\n)|^ Resume a previous session$/m,
      inputBox: false,
    },
    { state: 'blocked', screen: /^[›>] (?<message>\d\. .*)/m, inputBox: false },
    { state: 'working', screen: /^[•◦] .*\(\d[^\n(]* • esc to int/m },
    {
      state: 'error',
      screen: /^■ (?!Conversation interrupted)(?<message>.*(?:\n[^\n›].*){0,8})\n+›.*(?:\n(?: {2}.*)?){0,12}$(?!\n)/m,
      inputBox: true,
    },
    {
      state: 'done',
      screen: /^[ ▸] Worked for \S[^\n•]* • \d.*(?:\n+•.*(?:\n+ .*)*)?\n+›.*(?:\n(?: {2}.*)?){0,12}$(?!\n)/m,
      inputBox: true,
    },
    { state: 'idle', inputBox: true },
  ],
  lastMessage,
  ownCommand: /^\s*[!/]/,
  findConversation: findCodexConversation,
  openTranscript: ({ transcript }) => followJsonLines(transcript, codexEntries()),
  resume: (args, conversation) => ['resume', conversation, ...keptOptions(args, OPTIONS)],
  setup,
};
