// How a coding agent's dialog is judged, and which keys answer it. Pure.

import { createHash } from 'node:crypto';
import type { Choice, Dialog } from '../../agents/definition.ts';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { ApproveRequest } from '../../protocol/requests.ts';
import { irreversibleEffectOf } from '../shell-analysis/irreversible.ts';
import { readLine } from '../shell-analysis/shell-line.ts';

export interface JudgedDialog extends Dialog {
  /** What its command does that cannot be undone, if anything. */
  irreversible: string | undefined;
}

/** The keys to press, and then the text to enter. */
export interface DialogAnswer {
  keys: string[];
  text?: string;
  isDenial: boolean;
}

const withoutSpace = (text: string): string => text.replace(/\s/g, '');

/** A resize wraps the text anew, and must not make it another dialog. */
export function digestOf({ question, command, detail, choices }: Dialog): string {
  return createHash('sha256')
    .update(withoutSpace([question, command, detail, choices.length].join('\0')))
    .digest('base64');
}

function irreversibleEffectIn(lines: string[]): string | undefined {
  const actions = lines.flatMap((line) => readLine(line, 'bash').actions);
  return actions.map(irreversibleEffectOf).find((effect) => effect?.isCertain)?.reason;
}

/** The screen wraps a command, and may cut it. The transcript has it whole, but not always by the time it is asked. */
export function judgeDialog(dialog: Dialog, transcript: TranscriptEntry[]): JudgedDialog {
  const { command: shown, isPartial, choices } = dialog;
  if (shown === undefined) return { ...dialog, irreversible: undefined };
  const part = withoutSpace(shown).replace(/(…|\.\.\.)$/, '');
  const pending = transcript.flatMap(({ tool }) => (tool?.state === 'pending' && tool.command) || []);
  const parts = isPartial ? shown.split('\n').map(withoutSpace) : [part];
  const candidates = pending.filter((line) => parts.every((one) => withoutSpace(line).includes(one)));
  const whole =
    candidates.find((line) => !isPartial && withoutSpace(line) === part) ??
    (candidates.length === 1 ? candidates[0] : undefined);
  // A row may end where a line does, at a space, or within a word.
  const readings = whole ? [whole] : [...candidates, ...['\n', ' ', ''].map((gap) => shown.replaceAll('\n', gap))];
  const irreversible = irreversibleEffectIn(readings);
  const offered = irreversible ? choices.filter(({ effect }) => effect !== 'always') : choices;
  // Nobody is asked to allow a command that they cannot read to its end.
  if (isPartial && !whole) return { ...dialog, command: `${shown}\n…`, choices: [], irreversible };
  return { ...dialog, command: whole ?? shown, choices: offered, irreversible };
}

function choiceFor({ choices, irreversible }: JudgedDialog, { choice, always, text }: ApproveRequest): Choice {
  const refuse = (why: string): never => {
    throw new BerthError('invalid_request', why);
  };
  if (choices.length === 0) refuse('This dialog can only be answered in its terminal.');
  if (choice !== undefined)
    return choices[choice - 1] ?? refuse(`There is no choice ${choice}. Give 1 to ${choices.length}.`);
  if (text !== undefined)
    return choices.find(({ takesText }) => takesText) ?? refuse('This dialog takes no answer in your own words.');
  if (always && irreversible) refuse('This cannot be approved for always, since it is irreversible. Approve it once.');
  const fitting = choices.filter(({ effect }) => effect === (always ? 'always' : 'allow'));
  // An agent's lasting choices differ widely in what they allow, so berth does not pick among them.
  const [first] = always && fitting.length > 1 ? [] : fitting;
  return first ?? refuse(`Say which choice to make, from 1 to ${choices.length}.`);
}

export function approvalOf(dialog: JudgedDialog, request: ApproveRequest): DialogAnswer {
  const { prefix, text } = request;
  if (prefix !== undefined) throw new BerthError('invalid_request', "An agent's own dialog takes no prefix.");
  const { label, keys, effect, takesText = false } = choiceFor(dialog, request);
  if (takesText !== (text !== undefined))
    throw new BerthError('invalid_request', `The choice "${label}" takes ${takesText ? 'a' : 'no'} text.`);
  return { keys, text, isDenial: effect === 'deny' };
}

export function denyingKeys({ choices, dismiss }: Dialog): string[] | undefined {
  return choices.find(({ effect, takesText }) => effect === 'deny' && !takesText)?.keys ?? dismiss;
}

/** A reason is of use only if the agent gets it, so one that it cannot get is refused. */
export function denialOf(dialog: Dialog, reason = ''): DialogAnswer {
  const text = reason.replace(/\p{Cc}+/gu, ' ').trim();
  const keys = text
    ? dialog.choices.find(({ effect, takesText }) => effect === 'deny' && takesText)?.keys
    : denyingKeys(dialog);
  if (keys) return { keys, text: text || undefined, isDenial: true };
  throw new BerthError(
    'invalid_request',
    denyingKeys(dialog)
      ? 'This dialog takes no reason. Deny it without one, and then prompt the agent.'
      : 'This dialog cannot be refused. Make one of its choices.',
  );
}
