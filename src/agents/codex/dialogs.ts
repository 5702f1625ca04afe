// Reads Codex's approval dialogs and questions. Pure.

import type { Choice, Dialog } from '../definition.ts';
import { arrowKeys, type ChoiceList, dedent, type ListItem, lastNumberedList, unwrap } from '../dialogs.ts';

const ITEM = /^(?:(?<mark>[›>])| ) (?<number>\d+)\. (?<label>.*)/;
const FORM_ITEM = /^ {2}(?:(?<mark>›)| ) (?<number>\d+)\. (?<label>.*)/;
const FORM_HEADING = /^ {2}(?:Question|Field) \d+\/\d+/;
const FORM_FOOTER = /^ {2}(?:.* \| )?enter to submit.*(?:\n.+){0,3}$(?!\n)/m;
const APPROVAL = /^ {2}(?:Would you like to (?:run the|make the|grant these|send input)|Do you want to approve)/;
/** Of the lists that are no approvals, Codex opens these by itself. */
const OTHER_QUESTION = /^ {2}(?:Trust this folder\?|Do you trust the|Implement this plan\?|Submit with unanswered)/;
const CUT = /^ {2}\[… \d+ lines\]/;
const ONCE =
  /^(?:Allow$|Yes, (?:proceed|just this once|implement|clear context|grant (?:these permissions )?for this turn))/;
const DISMISS = ['Escape'];

function effectOf(label: string): Choice['effect'] {
  if (ONCE.test(label)) return 'allow';
  // To block a host for good is a lasting change too, and must not be taken for a plain refusal.
  if (/^(?:Yes|Allow|Always allow|Trust)\b|^No, and block/.test(label)) return 'always';
  return /^(?:No|Cancel|Deny|Back|Quit)\b/.test(label) ? 'deny' : undefined;
}

/** The history's entries begin in the first column, and no row of a dialog does above its choices. */
const afterHistory = (rows: string[]): string[] => rows.slice(rows.findLastIndex((row) => /^\S/.test(row)) + 1);

function splitAtBlank(rows: string[]): [string[], string[]] {
  const blank = rows.includes('') ? rows.indexOf('') : rows.length;
  return [rows.slice(0, blank), rows.slice(blank)];
}

/** A description stands in a second column. */
const nameOf = ({ label }: ListItem): string => label.replace(/ {2}.*/, '');

const describe = ({ label, more }: ListItem): string => unwrap([label.replace(/ {2,}/, ': '), ...more]);

function keysTo(item: ListItem, items: ListItem[], key: string): string[] {
  return [
    ...arrowKeys(
      items.findIndex(({ isSelected }) => isSelected),
      items.indexOf(item),
    ),
    key,
  ];
}

function formChoices({ items, below }: ChoiceList, isApproval: boolean): Choice[] {
  // While the field for notes is open, a digit would be typed into it.
  if (/^ {2}›/m.test(below.join('\n')) || items.some(({ label }) => /^\[.\] /.test(label))) return [];
  return items.map((item) => {
    if (nameOf(item) === 'None of the above' && item === items.at(-1))
      return { label: nameOf(item), keys: keysTo(item, items, 'Tab'), takesText: true };
    return { label: describe(item), keys: [`${item.number}`], effect: isApproval ? effectOf(nameOf(item)) : undefined };
  });
}

/** The model's questions and those of MCP servers, among them whether to run a tool. */
function formIn(rows: string[]): Dialog | undefined {
  const start = rows.findIndex((row) => FORM_HEADING.test(row));
  if (start < 0) return undefined;
  const form = rows.slice(start + 1);
  const list = lastNumberedList(form, FORM_ITEM);
  const [question, detail] = splitAtBlank(list?.above ?? form);
  const isApproval =
    /^ {2}Field/.test(rows[start] ?? '') && list?.items[0] !== undefined && nameOf(list.items[0]) === 'Allow';
  return {
    question: unwrap(question),
    detail: (list && dedent(detail)) || undefined,
    choices: list ? formChoices(list, isApproval) : [],
    dismiss: DISMISS,
  };
}

/** `rows` are those under the question. */
function commandIn(rows: string[]): Pick<Dialog, 'command' | 'detail' | 'isPartial'> {
  const start = rows.findIndex((row, index) => row.startsWith('  $ ') && rows[index - 1] === '');
  const isCut = CUT.test(rows.findLast(Boolean) ?? '');
  if (start < 0) return { command: dedent(rows), isPartial: true };
  const shown = rows.slice(start, isCut ? rows.findLastIndex(Boolean) : undefined);
  return {
    command: dedent(shown).slice('$ '.length),
    detail: dedent(rows.slice(0, start)),
    // Either the command quotes a dialog, or the message above the dialog does.
    isPartial: isCut || rows.some((row) => APPROVAL.test(row)),
  };
}

function approvalIn(rows: string[], items: ListItem[]): Dialog {
  const [heading, rest] = splitAtBlank(rows);
  const question = unwrap(heading);
  const isShell = /^ {2}Would you like to run the/m.test(rows.join('\n'));
  const choices = items.map((item) => {
    const label = unwrap([item.label, ...item.more]).replace(/ \((?:\w|esc)\)$/, '');
    return { label, keys: [`${item.number}`], effect: effectOf(label) };
  });
  return { question, ...(isShell ? commandIn(rest) : { detail: dedent(rest) }), choices, dismiss: DISMISS };
}

/** In some of these a digit only moves the selection. */
function otherQuestionIn(rows: string[], items: ListItem[]): Dialog | undefined {
  const start = rows.findLastIndex((row) => OTHER_QUESTION.test(row));
  if (start < 0) return undefined;
  const [question = '', ...explanation] = unwrap(rows.slice(start)).split(/(?<=\?) /);
  const folder = rows.slice(0, start).filter((row, index) => /^ {2}Folder access/.test(rows[index - 1] ?? '') && row);
  return {
    question,
    detail: unwrap([...folder, ...explanation]) || undefined,
    choices: items.map((item) => ({
      label: describe(item),
      keys: keysTo(item, items, 'Enter'),
      effect: effectOf(item.label),
    })),
    dismiss: DISMISS,
  };
}

export function codexDialog(screen: string): Dialog | undefined {
  const rows = screen.split('\n');
  if (FORM_FOOTER.test(screen)) return formIn(afterHistory(rows));
  const list = lastNumberedList(rows, ITEM);
  if (!list || list.below.some((row) => /^\S/.test(row))) return undefined;
  const panel = afterHistory(list.above);
  const start = panel.findIndex((row) => APPROVAL.test(row));
  const isApproval =
    start >= 0 && /^Yes, .*\(y\)/.test(unwrap(list.items.flatMap(({ label, more }) => [label, ...more])));
  return isApproval ? approvalIn(panel.slice(start), list.items) : otherQuestionIn(panel, list.items);
}
