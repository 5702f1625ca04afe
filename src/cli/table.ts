// Tables that fit the window.

import { printable } from '../common/text.ts';
import { alignLine } from '../screen/alignment.ts';
import { cellsOf } from '../screen/clusters.ts';
import { cut, textWidth } from '../screen/widths.ts';

export interface Column {
  title: string;
  /** How narrow the column may get before a column is dropped. Without this it is never cut. */
  least?: number;
  /** Cuts the start of the text and keeps its end, as suits a path. */
  keepsEnd?: boolean;
  /** In a narrow window, the columns with the lowest are dropped first. The default is 0. */
  priority?: number;
}

const GAP = '  ';

export function windowWidth(): number {
  return process.stdout.columns || Number(process.env.COLUMNS) || Number.POSITIVE_INFINITY;
}

export function wrap(text: string, width: number): string[] {
  const rows = [''];
  let room = width;
  for (const cell of cellsOf(text)) {
    if (cell.width > room && room < width) {
      rows.push('');
      room = width;
    }
    rows[rows.length - 1] += cell.text;
    room -= cell.width;
  }
  return rows;
}

/** The indexes of the columns that there is room for. Of those with one priority, the rightmost are dropped first. */
function chooseColumns(columns: Column[], wanted: number[], total: number): number[] {
  const ranked = columns.map(({ least = Number.POSITIVE_INFINITY, priority = 0 }, index) => ({
    index,
    least,
    priority,
  }));
  const chosen: number[] = [];
  let room = total + GAP.length;
  let dropped: number | undefined;
  for (const { index, least, priority } of ranked.sort((a, b) => b.priority - a.priority)) {
    const needed = Math.min(least, wanted[index] ?? 0) + GAP.length;
    if (chosen.length > 0 && (needed > room || priority === dropped)) dropped = priority;
    else {
      chosen.push(index);
      room -= needed;
    }
  }
  return chosen.sort((a, b) => a - b);
}

/** Narrows the widest columns first. */
function fitWidths(columns: Column[], wanted: number[], total: number): number[] {
  const widths = [...wanted];
  const excess = (): number => widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - total;
  while (excess() > 0) {
    const spare = widths.map((width, index) => (width > (columns[index]?.least ?? width) ? width : 0));
    const widest = spare.indexOf(Math.max(...spare));
    if (!spare[widest]) return [total];
    widths[widest] = spare[widest] - 1;
  }
  return widths;
}

/** Returns the table's lines, the titles first. */
export function table(columns: Column[], rows: string[][], total = windowWidth()): string[] {
  const cells = [columns.map(({ title }) => title), ...rows.map((row) => row.map(printable))];
  const wanted = columns.map((_, index) =>
    cells.reduce((widest, row) => Math.max(widest, textWidth(row[index] ?? '')), 0),
  );
  const chosen = chooseColumns(columns, wanted, total);
  const pick = <Item>(items: Item[]): Item[] => items.filter((_, index) => chosen.includes(index));
  const shown = pick(columns);
  const widths = fitWidths(shown, pick(wanted), total);
  return cells.map(pick).map((row) => {
    const fitted = widths.map((width, index) => {
      const text = cut(row[index] ?? '', width, shown[index]?.keepsEnd);
      return text + ' '.repeat(width - textWidth(text));
    });
    const line = fitted.join(GAP).trimEnd();
    return process.stdout.isTTY ? alignLine(line, total) : line;
  });
}

/** One fact a line, after its name. Facts without a value are left out. */
export function facts(pairs: [string, string | number | false | null | undefined][]): string {
  const shown = pairs.filter(([, value]) => value || value === 0);
  const width = Math.max(...shown.map(([name]) => name.length));
  return shown.map(([name, value]) => name.padEnd(width) + GAP + printable(`${value}`)).join('\n');
}
