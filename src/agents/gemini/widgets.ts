// What the screens of Gemini CLI and of its fork, Qwen Code, have in common. Pure.

import type { Choice } from '../definition.ts';
import { arrowKeys, indentOf, type ListItem, unwrap } from '../dialogs.ts';

const EFFECTS: [RegExp, Choice['effect']][] = [
  [/^(?:(?:Yes, allow|Allow) once$|Yes, and manually)/, 'allow'],
  [/^(?:Allow|Always allow|Trust|Yes, (?:allow always|restore|and auto))\b/, 'always'],
  [/^(?:No\b|Don't trust)/, 'deny'],
];

/** Returns the index of the first row of the item that `end` is the end of, or -1 if that has scrolled away. */
export function itemStart(rows: string[], textIndent: number, end = rows.length): number {
  return rows.findLastIndex((row, index) => index < end && row !== '' && indentOf(row) < textIndent);
}

/**
 * Returns the last item of a conversation that is no mere `notice`. An item starts with a sign, such as that of an answer,
 * and its other rows are indented by `textIndent`.
 */
export function lastItemIn(rows: string[], textIndent: number, notice: RegExp): string {
  let [start, end] = [itemStart(rows, textIndent), rows.length];
  while (notice.test(rows[start] ?? '')) [start, end] = [itemStart(rows, textIndent, start), start];
  return rows.slice(Math.max(start, 0), end).join('\n').replace(/^\n+/, '').trimEnd();
}

/** A digit makes its choice at once, wherever the selection is. A choice that leads to an editor or a form is left out. */
export function permissionChoices(items: ListItem[]): Choice[] {
  return items.flatMap(({ number, label }) => {
    const effect = EFFECTS.find(([pattern]) => pattern.test(label))?.[1];
    return effect ? { label, keys: [`${number}`], effect } : [];
  });
}

/** The last item is a text field. It takes digits for text while it is selected, so these keys are arrows. */
export function answerChoices(items: ListItem[], hasField: boolean): Choice[] {
  const selected = items.findIndex(({ isSelected }) => isSelected);
  return items.map(({ label, more }, index) => {
    const keys = arrowKeys(selected, index);
    if (hasField && index === items.length - 1) return { label: 'Type an answer', keys, takesText: true };
    return { label: [label, unwrap(more)].filter(Boolean).join(': '), keys: [...keys, 'Enter'] };
  });
}
