// Reads the lists of choices that agents' dialogs end with. Pure.

export interface ListItem {
  number: number;
  label: string;
  /** The rows that are indented under it: the rest of a long label, or a description. */
  more: string[];
  isSelected: boolean;
}

export interface ChoiceList {
  above: string[];
  items: ListItem[];
  below: string[];
}

export const indentOf = (row: string): number => row.search(/\S|$/);

/** Joins rows that were wrapped at blanks into one line. */
export const unwrap = (rows: string[]): string => rows.join(' ').replace(/\s+/g, ' ').trim();

/** Splits rows at the blank ones. */
export function paragraphsOf(rows: string[]): string[][] {
  const texts = rows
    .join('\n')
    .replace(/^\n+/, '')
    .trimEnd()
    .split(/\n{2,}/);
  return texts.filter(Boolean).map((text) => text.split('\n'));
}

/** Joins rows, without the indentation that they share and without blank rows at either end. */
export function dedent(rows: string[]): string {
  const indent = Math.min(...rows.filter(Boolean).map(indentOf));
  const text = rows.map((row) => row.slice(indent)).join('\n');
  return text.replace(/^\n+/, '').trimEnd();
}

/**
 * Returns the last numbered list in `rows`, if it counts from 1 and has one selected item. A dialog shows its command
 * above its choices, so text in the command is never taken for them.
 *
 * `item` matches an item's first row, with the groups `number`, `label` and, for the selected one, `mark`. It should
 * fix the indentation, so that it matches no row under an item.
 */
export function lastNumberedList(rows: string[], item: RegExp): ChoiceList | undefined {
  const items: ListItem[] = [];
  let [end, below] = [rows.length, [] as string[]];
  for (let index = end - 1; index >= 0 && items[0]?.number !== 1; index--) {
    const row = rows[index] ?? '';
    const { mark, number, label = '' } = item.exec(row)?.groups ?? {};
    if (number === undefined) continue;
    if (items[0] && items[0].number !== Number(number) + 1) return undefined;
    const after = rows.slice(index + 1, end);
    const outside = after.findIndex((other) => indentOf(other) <= row.indexOf(number));
    const more = outside < 0 ? after : after.slice(0, outside);
    if (items.length === 0) below = after.slice(more.length);
    items.unshift({ number: Number(number), label, more, isSelected: Boolean(mark) });
    end = index;
  }
  const isWhole = items[0]?.number === 1 && items.filter(({ isSelected }) => isSelected).length === 1;
  return isWhole ? { above: rows.slice(0, end), items, below } : undefined;
}

/** Returns the arrow keys that move the selection from one position in a list to another. */
export function arrowKeys(from: number, to: number, [back, forward] = ['Up', 'Down']): string[] {
  return Array.from({ length: Math.abs(to - from) }, () => (to < from ? back : forward));
}
