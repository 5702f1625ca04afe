// Reads Claude Code's permission dialogs and questions. Pure.

import type { Choice, Dialog } from '../definition.ts';
import { arrowKeys, type ChoiceList, dedent, type ListItem, lastNumberedList, unwrap } from '../dialogs.ts';

const ITEM = /^ {0,3}(?:(?<mark>❯)| ) (?<number>\d+)\. (?<label>.*)/;
/** Only Claude Code itself draws in the first column, so a command's text cannot pass for these. */
const BORDER = /^[─▔]{20}/;
const FENCE = /^╌{20}/;
/** It stands before each row of a text that has several lines. */
const GUTTER = /^ │ ?/;
const REQUEST = /^ *(?:Do you want to|Would you like to) /;
const ASK_HEADING = /^ *(?:Ask\b|(?:← +)?[☐☒])/;
const ONCE = /^Yes(?:$|, manually approve|, and switch to default|, enter plan mode)/;
/** It stands in the place of a very long command. */
const WITHHELD = /\(value cannot be shown/;
const DISMISS = ['Escape'];

function effectOf(label: string): Choice['effect'] {
  if (ONCE.test(label)) return 'allow';
  if (/^Yes\b/.test(label)) return 'always';
  return /^(?:No|Tell Claude)\b/.test(label) ? 'deny' : undefined;
}

const withoutLines = (rows: string[]): string => dedent(rows.filter((row) => !/^ *[╌─]{20}/.test(row)));

/** A digit makes its choice at once, wherever the selection is. */
const byDigit = ({ number }: ListItem, label: string): Choice => ({ label, keys: [`${number}`] });

function questionIn({ above, items, below }: ChoiceList): Dialog {
  const last = items.at(-1);
  const isReview = items[0]?.label === 'Submit answers';
  const isMultiple = items.some(({ label }) => /^\[.\] /.test(label));
  // In the field for an answer of one's own, a digit would be typed.
  const isTyping = /enter to submit|ctrl\+g/i.test(unwrap(below)) || (!isReview && last?.isSelected);
  const choices = items.map((item) => ({
    ...byDigit(item, [item.label, unwrap(item.more)].filter(Boolean).join(': ')),
    ...(item.label.startsWith('Type something') && { takesText: true }),
  }));
  // The heading may wrap, and a blank row ends it.
  const text = above.slice(above.indexOf('') + 1).map((row) => row.replace(/^ *│/, ''));
  return {
    ...(isReview ? { question: 'Submit these answers?', detail: dedent(text) } : { question: unwrap(text) }),
    choices: isMultiple || isTyping ? [] : choices,
    dismiss: DISMISS,
  };
}

/** `rows` are those above the question. They lack the heading if the dialog is higher than the screen. */
function commandIn(rows: string[], hasHeading: boolean): Pick<Dialog, 'command' | 'detail' | 'isPartial'> {
  const end = rows.findLastIndex((row) => FENCE.test(row));
  // Older versions show the command and its description as one block.
  if (end < 0) return { command: dedent(rows.slice(hasHeading ? 1 : 0)), isPartial: !hasHeading };
  const start = rows.slice(0, end).findLastIndex((row) => FENCE.test(row));
  // The first row of a scrolled screen is the prompt that it belongs to.
  const shown = rows.slice(start + 1, end).filter((row) => !row.startsWith('❯'));
  const margin = shown.every((row) => GUTTER.test(row)) ? GUTTER : /^ /;
  const around = [...rows.slice(0, Math.max(start, 0)), ...rows.slice(end + 1)];
  return {
    command: shown.map((row) => row.replace(margin, '')).join('\n'),
    detail: dedent(around.map((row) => row.replace(GUTTER, ' '))),
    isPartial: !hasHeading || WITHHELD.test(unwrap(shown)),
  };
}

function permissionChoices({ items, below }: ChoiceList): Choice[] {
  const isField = ({ label, more }: ListItem): boolean =>
    label.startsWith('Tell Claude') || unwrap(more).includes('with this feedback');
  // Tab turns a plain Yes or No into a field.
  const isAmended = ({ number, label }: ListItem): boolean =>
    (label.startsWith('No, ') || (number === 1 && label.startsWith('Yes, '))) && /^esc to cancel$/i.test(unwrap(below));
  if (items.some((item) => item.isSelected && (isField(item) || isAmended(item)))) return [];
  return items.map((item) => {
    if (isField(item)) return { ...byDigit(item, item.label), effect: 'deny', takesText: true };
    const label = unwrap([item.label, ...item.more]);
    return { ...byDigit(item, label), effect: effectOf(label) };
  });
}

/** `border` is the row above the dialog. Menus that a person opens have a border of their own, as plans do. */
function permissionIn(list: ChoiceList, border: string | undefined): Dialog | undefined {
  const { above, items } = list;
  if (!items.some(({ label }) => /^Yes\b/.test(label))) return undefined;
  const isRequest = border?.startsWith('▔')
    ? /^ *(?:Ready to code|(?:Exit|Enter) plan mode)\?/.test(above[0] ?? '')
    : true;
  const request = above.findLastIndex((row) => REQUEST.test(row));
  const at = request < 0 ? above.findIndex((row) => row.includes('?')) : request;
  if (!isRequest || (at < 0 && !border)) return undefined;
  const question = unwrap(request < 0 ? [above[at] ?? above.find(Boolean) ?? ''] : above.slice(at));
  const rows = request < 0 ? above.filter((_, index) => index !== at) : above.slice(0, at);
  const isShell = border
    ? /^ (?:Bash|PowerShell) command/.test(above[0] ?? '')
    : question === 'Do you want to proceed?';
  const subject = isShell ? commandIn(rows, border !== undefined) : { detail: withoutLines(rows) };
  return { question, ...subject, choices: permissionChoices(list), dismiss: DISMISS };
}

/** What it asks at its start, such as whether to trust the folder, has no numbers. */
function confirmationIn(rows: string[]): Dialog | undefined {
  const [heading = '', ...rest] = rows.slice(0, -1);
  const items = rest.filter((row) => /^ [❯ ] (?:Yes|No)\b/.test(row));
  const selected = items.findIndex((row) => row.startsWith(' ❯'));
  if (selected < 0 || !/^ enter to confirm/i.test(rows.at(-1) ?? '')) return undefined;
  const choices = items
    .map((row) => row.slice(3))
    .map((label, index) => ({ label, keys: [...arrowKeys(selected, index), 'Enter'], effect: effectOf(label) }));
  const detail = dedent(rest.filter((row) => !items.includes(row)));
  return { question: heading.trim(), detail, choices, dismiss: DISMISS };
}

export function claudeDialog(screen: string): Dialog | undefined {
  const rows = screen.split('\n');
  // Older versions draw a line above the last choice of a question.
  const top = rows.findLastIndex((row, index) => BORDER.test(row) && !/^ {2}\d\. Chat/.test(rows[index + 1] ?? ''));
  // In plan mode a question begins with a paragraph that names the plan's file.
  const start = top >= 0 && /^ *Planning: /.test(rows[top + 1] ?? '') ? rows.indexOf('', top) : top;
  const panel = rows.slice(start + 1);
  const list = lastNumberedList(panel, ITEM);
  if (!list) return rows[top]?.startsWith('─') ? confirmationIn(panel) : undefined;
  return top >= 0 && ASK_HEADING.test(panel[0] ?? '') ? questionIn(list) : permissionIn(list, rows[top]);
}
