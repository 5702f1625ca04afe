// opencode.

import { textWidth } from '../../screen/widths.ts';
import { keptOptions } from '../arguments.ts';
import type { AgentDefinition, Choice, Dialog, StyleAt } from '../definition.ts';
import { arrowKeys, dedent, paragraphsOf, unwrap } from '../dialogs.ts';
import { type Change, pluginPrelude, type Setting, type SetupContext, skillIn } from '../setup.ts';
import { openOpencodeTranscript } from './transcript.ts';

/** The title row of a menu, which lies over the input box and takes its keys. */
const MENU = ' {12}esc(?: {4}|$)';
/** It is the last panel, and its last row names the agent and the model. Themes without a background draw no edge under it. */
const INPUT_BOX = new RegExp(
  [
    String.raw`^(?= *┃)(?<!^ *┃.*\n)`,
    String.raw`(?=(?: *┃.*\n)+ *┃ {2}\S.*\n(?: *╹|(?! *┃).*\n.*(?:ctrl\+p|interrupt|esc exit))(?![\s\S]*^ *┃))`,
    String.raw`(?<!${MENU}[\s\S]*)`,
    // Rows that are blank but for the sidebar or the placeholder. The draft is the first word after them, or shell mode.
    String.raw`(?: *┃(?: {60}.*| {2}Ask anything(?:…|\.\.\.) ".*)?\n)*`,
    String.raw` *┃ +(?<draft>Shell\b|\S+(?=.*\n *┃)|)`,
  ].join(''),
  'm',
);
const PERMISSIONS = ['Allow once', 'Allow always', 'Reject'];
/** A dialog that is this high shows no more of its text, and does not say so. */
const MAX_DIALOG_ROWS = 15;

const isPanel = (row: string): boolean => /^ *┃/.test(row);
const insideOf = (panel: string[]): string[] => panel.map((row) => row.replace(/^ *┃ {0,2}/, ''));

function cropped(row: string, columns: number): string {
  let text = '';
  for (const character of row) {
    columns -= textWidth(character);
    if (columns < 0) break;
    text += character;
  }
  return text.trimEnd();
}

/** Returns the rows without the sidebar, whose last row has the version. */
function rowsOf(screen: string): string[] {
  const rows = screen.split('\n');
  const before = rows
    .slice(-3)
    .map((row) => /^.{60,}(?= {2}• OpenCode \S+$)/.exec(row)?.[0])
    .find(Boolean);
  const columns = before && textWidth(before);
  return columns ? rows.map((row) => cropped(row, columns)) : rows;
}

/** Splits the screen at its last panel, which is the input box, a dialog or a subagent's footer. */
function layoutOf(screen: string): { above: string[]; panel: string[]; footer: string[] } {
  const rows = rowsOf(screen);
  const end = rows.findLastIndex(isPanel) + 1;
  const start = rows.findLastIndex((row, index) => index < end && !isPanel(row)) + 1;
  return { above: rows.slice(0, start), panel: insideOf(rows.slice(start, end)), footer: rows.slice(end) };
}

const history = (screen: string): string => layoutOf(screen).above.join('\n');
const footer = (screen: string): string => layoutOf(screen).footer.join('\n');

/** Returns the line that closes the last turn, such as "▣ Build · model · 1.3s", and the paragraphs before it. */
function lastTurn(screen: string): { closing: string; before: string[][] } {
  const paragraphs = paragraphsOf(layoutOf(screen).above);
  const closing = unwrap(paragraphs.at(-1) ?? []);
  return closing.startsWith('▣ ') ? { closing, before: paragraphs.slice(0, -1) } : { closing: '', before: [] };
}

const closing = (screen: string): string => lastTurn(screen).closing;

/** An error is a panel like a prompt or a tool's output. But a prompt follows a closing line, and a tool has a sign. */
function lastError(screen: string): string {
  const { closing, before } = lastTurn(screen);
  const [previous, last] = [unwrap(before.at(-2) ?? ['▣']), before.at(-1) ?? []];
  const text = last.every(isPanel) ? unwrap(insideOf(last)) : '';
  return closing.endsWith('interrupted') || previous.startsWith('▣') || /^[$#←\u2800-\u28ff] /.test(text) ? '' : text;
}

function lastMessage(screen: string): string {
  const { above } = layoutOf(screen);
  const rows = above.slice(
    0,
    Math.max(
      above.findLastIndex((row) => /^ {5}▣ /.test(row)),
      0,
    ),
  );
  return dedent(rows.slice(1 + rows.findLastIndex((row) => isPanel(row) || /^ {5}[▣│→←✱⚙%◈] /.test(row))));
}

/** Only its colours tell the selected choice from the two others, and the arrow keys wrap around. */
function permissionChoices(screen: string, styleAt: StyleAt | undefined): Choice[] {
  const rows = screen.split('\n');
  const row = rows.findLastIndex((text) => text.includes(PERMISSIONS.join('   ')));
  const styles = PERMISSIONS.map((label) => styleAt?.(row, rows[row]?.indexOf(label) ?? 0));
  if (new Set(styles).size !== 2) return [];
  const selected = styles.findIndex((style) => styles.indexOf(style) === styles.lastIndexOf(style));
  const choose = (index: number): string[] => [...arrowKeys(selected, index, ['Left', 'Right']), 'Enter'];
  return [
    { label: 'Allow once', keys: choose(0), effect: 'allow' },
    // It asks to confirm this.
    { label: 'Allow always', keys: [...choose(1), 'Enter'], effect: 'always' },
    { label: 'Reject', keys: ['Esc'], effect: 'deny' },
  ];
}

function permissionOf(panel: string[], choices: Choice[], isFull: boolean): Dialog | undefined {
  const body = panel.slice(
    2,
    panel.findLastIndex((row) => row.includes(PERMISSIONS.join('   '))),
  );
  const gap = Math.max(body.indexOf(''), 1);
  const [title, text] = [unwrap(body.slice(0, gap)).slice(2), dedent(body.slice(gap))];
  if (title !== 'Shell command')
    return { question: `Permission required: ${title}`, detail: text, choices, dismiss: ['Esc'] };
  // The dialog can open before its command has arrived.
  if (!text) return undefined;
  return {
    question: 'Run this shell command?',
    command: text.replace(/^\$ /, ''),
    isPartial: isFull,
    choices,
    dismiss: ['Esc'],
  };
}

/** A digit makes its choice at once, wherever the selection is. */
function answerChoices(list: string[]): Choice[] {
  const items = list
    .join('\n')
    .split(/\n(?=\S)/)
    .map((item) => /^(\d)\. (.*)([\s\S]*)/.exec(item) ?? []);
  const choices = items.map(([, number = '', label = '', more = '']) => ({
    label: [label, unwrap([more])].filter(Boolean).join(': '),
    keys: [number],
    ...(label === 'Type your own answer' && { takesText: true }),
  }));
  // With several answers a digit only ticks one, and in the open text field it is text.
  const isPlain = ({ label, keys }: Choice, index: number): boolean =>
    keys[0] === `${index + 1}` && !/^\[.\] |^Type your own answer:/.test(label);
  return choices.every(isPlain) ? choices : [];
}

function questionOf(paragraphs: string[][], hints: string): Dialog {
  const parts = paragraphs.slice(hints.includes('tab') ? 1 : 0, -1);
  const dismiss = ['Esc'];
  if (hints.includes('select'))
    return { question: unwrap(parts.slice(0, -1).flat()), choices: answerChoices(parts.at(-1) ?? []), dismiss };
  const detail = parts.slice(1).map(unwrap).join('\n');
  return { question: 'Submit these answers?', detail, choices: [{ label: 'Submit', keys: ['Enter'] }], dismiss };
}

function dialog(screen: string, styleAt?: StyleAt): Dialog | undefined {
  const { above, panel, footer } = layoutOf(screen);
  if (footer.some(Boolean)) return undefined;
  const paragraphs = paragraphsOf(panel);
  const [heading, hints] = [paragraphs[0]?.[0], unwrap(paragraphs.at(-1) ?? [])];
  const isCovered = new RegExp(MENU, 'm').test(above.join('\n'));
  const shown = (found?: Dialog): Dialog | undefined =>
    found && isCovered ? { ...found, choices: [], dismiss: undefined } : found;
  if (hints.endsWith('dismiss')) return shown(questionOf(paragraphs, hints));
  if (heading === '△ Permission required')
    return shown(
      permissionOf(panel, permissionChoices(screen, styleAt), panel.length >= MAX_DIALOG_ROWS || above.length < 2),
    );
  if (heading === '△ Always allow')
    return { question: 'Always allow this?', detail: dedent(paragraphs.slice(1, -1).flat()), choices: [] };
  if (heading !== '△ Reject permission') return undefined;
  // This follows the rejection of a subagent's request.
  const choices: Choice[] = [
    { label: 'Reject', keys: ['Enter'], effect: 'deny' },
    { label: 'Reject, and say what to do instead', keys: [], effect: 'deny', takesText: true },
  ];
  return shown({ question: "Reject the subagent's request?", choices });
}

/**
 * It is a plug-in of the interface, which knows the conversation that is shown. For one of the server, opencode would
 * wait at its start until npm had installed a library. A conversation with a parent is a subagent's.
 */
const plugin = (context: SetupContext): string => `${pluginPrelude(context, 'opencode')}
async function tui({ route, state, lifecycle }) {
  const { BERTH_TERMINAL, ${context.home.startsWith('/') ? 'HOME' : 'USERPROFILE: HOME'}, OPENCODE_DB, XDG_DATA_HOME } = process.env;
  if (!BERTH_TERMINAL) return;
  const folder = (XDG_DATA_HOME || HOME + '/.local/share') + '/opencode/';
  const database = ${context.home.startsWith('/') ? "OPENCODE_DB?.startsWith('/')" : '/^([a-z]:)?[\\\\/]/i.test(OPENCODE_DB)'} ? OPENCODE_DB : folder + (OPENCODE_DB || 'opencode.db');
  let reported;
  const timer = setInterval(() => {
    const id = route.current.params?.sessionID;
    const session = id && id !== reported && state.session.get?.(id);
    if (!session || session.parentID) return;
    reported = id;
    report(id, database);
  }, 200);
  lifecycle.onDispose(() => clearInterval(timer));
}

export default { id: 'berth', tui };
`;

function setup(context: SetupContext): Change[] {
  const { home, env, skill } = context;
  const folder = `${env.XDG_CONFIG_HOME || `${home}/.config`}/opencode`;
  const files = (name: string): Pick<Setting, 'file' | 'preferred'> => ({
    file: `${folder}/${name}.json`,
    preferred: [`${folder}/${name}.jsonc`],
  });
  return [
    {
      purpose: 'server',
      ...files('opencode'),
      at: ['mcp', 'berth'],
      value: { type: 'local', command: [...context.berth, 'mcp'] },
    },
    { purpose: 'permission', ...files('opencode'), at: ['permission', 'berth_*'], value: 'allow' },
    { purpose: 'hook', file: `${folder}/berth.js`, content: plugin(context) },
    { purpose: 'hook', ...files('tui'), at: ['plugin'], value: './berth.js', isItem: true },
    skillIn(folder, skill),
  ];
}

export const opencode: AgentDefinition = {
  kind: 'opencode',
  name: 'opencode',
  programs: ['opencode'],
  titles: [/^(?:OpenCode$|OC \| )/],
  screens: [
    /╹▀{20}.*\n.* ctrl\+p commands\b/,
    /^ {2}┃ {3}Allow once {3}Allow always {3}Reject\b.*(?:\n {2}┃.*){1,3}$(?!\n)/m,
  ],
  inputBoxes: [INPUT_BOX],
  // A first prompt stays there until its server has made the session.
  reactionMs: 6000,
  views: [{ screen: /^ {2}┃ .* Parent up {2}Prev left.*\n {2}┃.*$(?!\n)/m, keys: ['Up'] }],
  dialog,
  interrupt: { keys: ['Esc', 'Esc'], clear: 'C-c' },
  rules: [
    { state: 'blocked', screen: /^ {2}┃ {2}△ (?<message>Permission required)/m, inputBox: false },
    { state: 'working', part: footer, screen: /[■⬝]{8} (?<message>\S.*\[retrying.*\])/ },
    { state: 'working', part: footer, screen: /[■⬝]{8}|\[⋯\]|esc (?:interrupt|again to)/ },
    // For seconds after a session's first prompt, it shows that alone and no sign of work.
    { state: 'working', part: history, screen: /^\n(?: {2}┃.*\n)+\n+$/, inputBox: true },
    // A subagent's view has no footer, and its end is not the end of its parent's turn.
    { state: 'working', title: /\(@\S+ subagent\)$/, part: closing, screen: /^(?!.* · (?:\d[\d.hms ]*|interrupted)$)/ },
    { state: 'idle', title: /\(@\S+ subagent\)$/ },
    { state: 'error', part: lastError, screen: /(?<message>.+)/ },
    { state: 'done', part: closing, screen: / · \d[\d.dhms ]*[hms]$/ },
    { state: 'idle', inputBox: true },
    { state: 'idle', screen: new RegExp(MENU, 'm') },
  ],
  lastMessage,
  ownCommand: /^\s*(?:[!/]|(?:exit|quit|:q)\s*$)/,
  openTranscript: openOpencodeTranscript,
  resume(args, conversation) {
    const syntax = {
      required: '--log-level --port --hostname --mdns-domain -m --model -s --session --prompt --agent --replay-limit',
      variadic: '--cors',
      dropped: '-c --continue -s --session --fork --prompt',
      // Its one argument is the project's folder, or `attach` and a server's address.
      keepsOperands: true,
    };
    return [...keptOptions(args, syntax), '--session', conversation];
  },
  setup,
};
