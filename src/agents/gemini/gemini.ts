// Gemini CLI.

import { keptOptions } from '../arguments.ts';
import type { AgentDefinition, Dialog } from '../definition.ts';
import { type ChoiceList, dedent, lastNumberedList, paragraphsOf, unwrap } from '../dialogs.ts';
import {
  type Change,
  powerShellHookLine,
  type SetupContext,
  serverOf,
  sessionStartHook,
  shHookLine,
  skillIn,
} from '../setup.ts';
import { openGeminiTranscript } from './transcript.ts';
import { answerChoices, lastItemIn, permissionChoices } from './widgets.ts';

/** The sign of shell mode or of the history search counts as a draft, since a prompt would not reach the model. */
const PROMPT = String.raw` (?:[>*](?: {3}(?:Type your message or @path/to/file|Press 'Esc' for NORMAL mode\.)$)?|(?=!|\(r:\)))`;
const DRAFT = String.raw`(?<draft>.*(?:\n(?: {3}.*)?)*)`;
/** Earlier prompts look the same, but only the input box has nothing but the footer under it. */
const ONLY_FOOTER = String.raw`$(?![\s\S]*\n(?:\S| [╭│>*]))`;
/** Its edges are half blocks, or rules without background colours, or blank without true colour. */
const INPUT_BOXES = [
  String.raw`^[▄▀─]{20,}\n${PROMPT}${DRAFT}\n[▄▀─]{20,}${ONLY_FOOTER}`,
  String.raw`^\n${PROMPT}${DRAFT}$(?!\n(?: {3}|\n))${ONLY_FOOTER}`,
].map((source) => new RegExp(source, 'm'));

const NOTICE = /^[ℹ⚠] (?!Request cancelled|Initializing|Waiting for MCP)/;
const ANSWER = /^(?:✦ | {2,}\S)/;
/** While a hook runs, the spinner's row may have no spinner, and is then indented like an answer. */
const HOOK_ROW = /^ +Executing Hooks?\b/;
const SIGN_IN = /How would you like to authenticate|Enter Gemini API Key|Waiting for auth/;

/** In the alternate screen there is a scrollbar at the right edge. */
function rowsOf(screen: string): string[] {
  return screen.split('\n').map((row) => row.replace(/(?<=[ │╮╯])[█▄▀]$/, '').trimEnd());
}

/** Returns the last prompt, answer, error or row of a tool call. */
function lastItem(screen: string): string {
  const box = INPUT_BOXES.map((pattern) => pattern.exec(screen)).find(Boolean);
  const rows = box ? rowsOf(screen.slice(0, box.index)) : [];
  // Over the box are ruled sections such as the mode, and over those a row for the spinner and a hint at the right.
  const lastSign = rows.findLastIndex((row) => /^(?:[^\s─]| > )/.test(row));
  const rule = rows.findIndex((row, index) => index > lastSign && row.startsWith('─'));
  const end = rows
    .slice(0, rule < 0 ? undefined : rule)
    .findLastIndex((row) => /^(?:\S| > | {2,19}\S)/.test(row) && !HOOK_ROW.test(row));
  return lastItemIn(rows.slice(0, end + 1), 2, NOTICE);
}

/** Returns the rows in the frame that the screen ends with. `above` is empty if its top has scrolled away. */
function lastFrame(screen: string): { rows: string[]; above: string[] } | undefined {
  const all = rowsOf(screen);
  const bottom = all.findLastIndex((row) => /^ ?╰─/.test(row));
  if (bottom < 0 || all.slice(bottom + 1).some((row) => /^(?:\S| > )/.test(row))) return undefined;
  const top = all.findLastIndex((row, index) => index < bottom && !/^ ?│/.test(row));
  const rows = all.slice(top + 1, bottom).map((row) => row.replace(/^ ?│ ?|│$/g, '').trimEnd());
  return { rows, above: all.slice(0, Math.max(top, 0)) };
}

/** A command or a change is in a frame of its own, with the question under it. */
function permissionOf({ above, items }: ChoiceList): Dialog {
  const [top, bottom] = ['╭─', '╰─'].map((corner) => above.findLastIndex((row) => row.startsWith(corner))) as [
    number,
    number,
  ];
  const framed = above.slice(top + 1, Math.max(bottom, 0)).map((row) => row.replace(/^│ ?|│$/g, '').trimEnd());
  const asks = above.findLastIndex((row) =>
    /^(?:Allow execution of|To run \[|Apply this change|Do you want to)/.test(row),
  );
  const question = /^[^?]*\??/.exec(unwrap(above.slice(Math.max(asks, 0))))?.[0] ?? '';
  const answers = { choices: permissionChoices(items), dismiss: ['Esc'] };
  if (/^(?:Allow execution of|To run) \[/.test(question)) {
    const shown = framed.filter((row) => !/^\.\.\. .*\bhidden\b/.test(row));
    const detail = dedent(above.slice(bottom + 1));
    const isPartial = top < 0 || shown.length < framed.length;
    return { question, command: shown.join('\n'), isPartial, ...(detail !== question && { detail }), ...answers };
  }
  const rows =
    bottom < 0
      ? above.slice(0, asks)
      : [...above.slice(0, Math.max(top, 0)), ...framed, ...above.slice(bottom + 1, asks)];
  return { question, detail: dedent(rows.filter((row) => row !== 'Action Required')), ...answers };
}

function questionOf(rows: string[]): Dialog {
  const list = lastNumberedList(rows, /^(?:(?<mark>●)| ) (?<number>\d)\. +(?<label>.*)/);
  const isHeading = (text: string): boolean => /^(?:Answer Questions|← .*|▲)$/.test(text);
  const [question = '', ...rest] = paragraphsOf(list?.above ?? rows)
    .map(unwrap)
    .filter((text) => !isHeading(text));
  const dismiss = ['Esc'];
  if (question === 'Review your answers:')
    return { question, detail: rest.slice(0, -1).join('\n'), choices: [{ label: 'Submit', keys: ['Enter'] }], dismiss };
  if (rows.some((row) => /^> Enter your response$/.test(row)))
    return { question, choices: [{ label: 'Type an answer', keys: [], takesText: true }], dismiss };
  if (!list) return { question, choices: [], dismiss };
  const { items, below } = list;
  // Text that is already in the field would be sent along.
  const isTyping = items.at(-1)?.isSelected && items.at(-1)?.label !== 'Enter a custom value';
  const isPlain = !isTyping && !items.some(({ label }) => /^\[.\] /.test(label));
  const choices = isPlain ? answerChoices(items, !below.includes('▼')) : [];
  return { question: [question, ...rest].join(' '), choices, dismiss };
}

function dialog(screen: string): Dialog | undefined {
  const { rows = [], above = [] } = lastFrame(screen) ?? {};
  if (/^Enter to (?:select|submit) · .*Esc to cancel$/.test(unwrap(paragraphsOf(rows).at(-1) ?? [])))
    return questionOf(rows);
  const list = lastNumberedList(rows, /^(?:(?<mark>●)| ) (?<number>\d)\. (?<label>.*)/);
  const first = list?.items[0]?.label ?? '';
  if (list && first === 'Allow once') return permissionOf(list);
  if (list && first.startsWith('Trust folder'))
    return { question: 'Do you trust the files in this folder?', choices: permissionChoices(list.items) };
  // What follows a slash command is a menu that the person has opened.
  if (/^ ?> \//.test(above.findLast((row) => /[\p{L}\p{N}]/u.test(row)) ?? '')) return undefined;
  const text = unwrap(rows);
  const isAsking = above.length > 0 && rows.some((row) => /^ *● +\d\. /.test(row)) && !text.includes('Esc to close');
  const question = SIGN_IN.test(text) ? 'Asks how to sign in' : isAsking && unwrap(paragraphsOf(rows)[0] ?? []);
  return question ? { question, choices: [] } : undefined;
}

/** Gemini CLI waits for every hook, so this one goes into the background. */
const SH_HOOK = shHookLine('{ berth agent hook gemini --parent $PPID <&0 >/dev/null 2>&1 & }');

function setup(context: SetupContext): Change[] {
  const { home, env, skill } = context;
  const folder = `${env.GEMINI_CLI_HOME || home}/.gemini`;
  const file = `${folder}/settings.json`;
  return [
    { purpose: 'server', file, at: ['mcpServers', 'berth'], value: { ...serverOf(context), trust: true } },
    sessionStartHook(file, context.hookShell === 'sh' ? SH_HOOK : powerShellHookLine('gemini'), { name: 'berth' }),
    skillIn(folder, skill),
  ];
}

export const gemini: AgentDefinition = {
  kind: 'gemini',
  name: 'Gemini CLI',
  programs: ['gemini'],
  titles: [/^(?:◇ {2}Ready|✋ {2}Action Required|[✦⏲] {2}Working…|Gemini CLI) \(.*\) *$/],
  screens: [/^ [>*] {3}Type your message or @path\/to\/file\n(?:[▄▀─]{20,})?\n .*\n .*$(?!\n)/m],
  inputBoxes: INPUT_BOXES,
  // At first it takes a prompt's `!` for a shortcut, and sends a prompt without the history that it is still resuming.
  showsBoxEarly: true,
  dialog,
  interrupt: { keys: ['Esc'], clear: 'C-c' },
  rules: [
    { state: 'blocked', title: /^✋ /, message: 'Action required' },
    { state: 'working', screen: /^ ?\S+ Resuming session/m, inputBox: false },
    { state: 'working', title: /^[✦⏲] / },
    // The rows of an answer are indented further than the spinner.
    { state: 'working', screen: /^ [\u2800-\u28ff] /m },
    { state: 'working', part: lastItem, screen: /^ℹ (?:Initializing|Waiting for MCP)/ },
    { state: 'error', part: lastItem, screen: /^✕ (?<message>[\s\S]*)/ },
    { state: 'done', part: lastItem, screen: ANSWER },
    { state: 'idle', inputBox: true },
    { state: 'idle', title: /^◇ / },
    { state: 'idle', screen: /╯.?$(?!\n)/ },
  ],
  lastMessage(screen) {
    const item = lastItem(screen);
    return ANSWER.test(item) ? dedent(item.replace(/^✦/, ' ').split('\n')) : '';
  },
  ownCommand: /^\s*(?:!|\/(?![/*]))/,
  openTranscript: openGeminiTranscript,
  resume: (args, conversation) => [
    ...keptOptions(args, {
      required: `-m --model -p --prompt -i --prompt-interactive --approval-mode --session-file --session-id -o --output-format
        --policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions --include-directories`,
      optional: '-r --resume -w --worktree',
      dropped: '-p --prompt -i --prompt-interactive -r --resume --session-file --session-id -w --worktree',
    }),
    '--resume',
    conversation,
  ],
  setup,
};
