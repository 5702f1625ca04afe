// Draws the switcher: the query, the list, and the preview beside or below it.

import { printable } from '../../../common/text.ts';
import { needsAttention } from '../../../protocol/attention.ts';
import { clamp, type Grid } from '../../../protocol/grid.ts';
import type { TerminalInfo } from '../../../protocol/schemas.ts';
import { alignLine } from '../../../screen/alignment.ts';
import { moveToColumn } from '../../../screen/ansi.ts';
import { cellsOf } from '../../../screen/clusters.ts';
import { cut, textWidth } from '../../../screen/widths.ts';
import { crop, styled } from '../../styled-text.ts';
import { describeState } from '../../summaries.ts';
import { wrap } from '../../table.ts';
import type { Entry, Fields, Group } from './listing.ts';
import type { Preview } from './previews.ts';

/** A row of the list: a group's title, or a terminal. */
export type Row = { group: Group; entry?: Entry };

export interface Scene {
  query: string;
  rows: Row[];
  /** The index of the first row that is shown. */
  first: number;
  chosen: Entry | undefined;
  currentId: string;
  /** The list without a query. It sets the layout, which so stays as the user types. */
  unfiltered: Row[];
  /** Stands in for an empty list. */
  absence: string;
  preview: Preview | undefined;
}

const [BOLD, DIM, REVERSE, MATCH] = ['1', '2', '7', '1;4'];
const STATUS_COLORS: Record<string, string> = { blocked: '1;33', maybe_blocked: '33', error: '1;31', done: '32' };
const HINTS = 'Type to filter · ↑ ↓ choose · Enter goes there · Esc goes back';
const PROMPT = '> ';
const GAP = '  ';
const SIDE_BY_SIDE_COLS = 120;
const MIN_LIST_ROWS = 3;
const MIN_ROWS_FOR_PREVIEW = 9;
const MIN_ROWS_FOR_HINTS = 16;

/** The sizes of the list and the preview. Each has a row above it: the query, and the preview's title. */
export function areasOf({ cols, rows }: Grid, listLength: number): { list: Grid; preview?: Grid } {
  const height = Math.max(1, rows - (rows < MIN_ROWS_FOR_HINTS ? 1 : 2));
  if (cols >= SIDE_BY_SIDE_COLS) {
    const width = clamp(Math.round(cols * 0.4), 54, 100);
    return { list: { cols: width, rows: height }, preview: { cols: cols - width - 3, rows: height } };
  }
  if (rows < MIN_ROWS_FOR_PREVIEW) return { list: { cols, rows: height } };
  const listed = clamp(listLength, MIN_LIST_ROWS, Math.ceil(height * 0.55));
  return { list: { cols, rows: listed }, preview: { cols, rows: height - listed - 1 } };
}

export function rowsOf(groups: Group[]): Row[] {
  return groups.flatMap((group) => [
    ...(group.title ? [{ group }] : []),
    ...group.entries.map((entry) => ({ group, entry })),
  ]);
}

export function entriesOf(rows: Row[]): Entry[] {
  return rows.flatMap(({ entry }) => entry ?? []);
}

function statusOf(terminal: TerminalInfo): string {
  const state = describeState(terminal);
  return printable(state === 'running' ? terminal.status.state.replace('maybe_blocked', 'blocked?') : state);
}

function pad(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - textWidth(text)));
}

/** Returns the field with its matching characters marked. */
function field(
  { fields, matches }: Entry,
  name: keyof Fields,
  style: string,
  width = Number.POSITIVE_INFINITY,
): string {
  const text = cut(fields[name], width);
  const indexes = matches[name];
  if (!indexes) return styled(style, text);
  let end = 0;
  const marked = cellsOf(text).map((cell) => {
    const start = end;
    end += cell.text.length;
    return styled(indexes.some((index) => index >= start && index < end) ? MATCH : style, cell.text);
  });
  return marked.join('');
}

/** What tells a terminal from its neighbours. Under a project's title, that is not the project. */
function details(entry: Entry, { path }: Group): string {
  const { matches, terminal } = entry;
  const message = needsAttention(terminal) ? printable(terminal.status.message ?? '') : '';
  const [command, title] = [field(entry, 'command', DIM), field(entry, 'title', DIM)];
  // What has matched comes first, where the edge does not cut it off.
  const words = matches.title ? [title, command] : message && !matches.command ? [message] : [command, title];
  const branch = terminal.worktreeOf || matches.branch ? field(entry, 'branch', '35') : '';
  return [path ? '' : field(entry, 'project', '34'), branch, ...words].filter(Boolean).join(GAP);
}

function listLines({ rows, first, chosen, currentId, absence }: Scene, area: Grid): string[] {
  if (rows.length === 0) return wrap(printable(absence), area.cols).map((line) => styled(DIM, line));
  const entries = entriesOf(rows);
  const widest = (text: (entry: Entry) => string): number => Math.max(...entries.map(text).map(textWidth));
  const nameWidth = clamp(
    widest(({ fields }) => fields.name),
    1,
    Math.max(1, Math.floor(area.cols * 0.45)),
  );
  const statusWidth = Math.max(
    'working'.length,
    widest(({ terminal }) => statusOf(terminal)),
  );
  return rows.slice(first, first + area.rows).map(({ group, entry }) => {
    if (!entry) return crop(`${styled(BOLD, group.title ?? '')}${GAP}${styled(DIM, group.path ?? '')}`, area.cols);
    const { terminal, fields } = entry;
    const status = statusOf(terminal);
    const color = needsAttention(terminal) ? STATUS_COLORS[terminal.status.state] : status === 'working' ? '36' : DIM;
    const line = [
      `${entry === chosen ? '>' : ' '}${terminal.id === currentId ? '*' : ' '}`,
      field(entry, 'name', '0', nameWidth) + pad(cut(fields.name, nameWidth), nameWidth) + GAP,
      styled(color ?? BOLD, status) + pad(status, statusWidth) + GAP,
      details(entry, group),
    ].join('');
    return crop(entry === chosen ? highlighted(line + ' '.repeat(area.cols)) : line, area.cols);
  });
}

/** Turns a line into a bar in reverse video. Colours would be backgrounds there, so only the matches stay marked. */
function highlighted(line: string): string {
  const restyled = line.replace(
    /\x1b\[([\d;]*)m/g,
    (_, sgr) => `\x1b[0;${REVERSE}${sgr === MATCH ? `;${MATCH}` : ''}m`,
  );
  return styled(REVERSE, restyled);
}

/** The end of a screen is its news. In a full-screen program, the cursor's row is kept in sight too. */
function previewLines(preview: Preview | undefined, area: Grid): string[] {
  if (typeof preview !== 'object') return wrap(printable(preview ?? '…'), area.cols).map((line) => styled(DIM, line));
  const lines = preview.text.split('\n');
  const end = Math.max(0, lines.length - area.rows);
  const first = preview.alternate ? clamp(preview.cursor.y - Math.floor(area.rows / 2), 0, end) : end;
  return lines.slice(first, first + area.rows).map((line) => crop(line, area.cols));
}

function previewTitle({ chosen }: Scene, cols: number): string {
  const name = chosen ? ` ${styled(BOLD, chosen.fields.name)} ` : '';
  return crop(styled(DIM, '──') + name + styled(DIM, '─'.repeat(cols)), cols);
}

/** Returns each row of the window, and the cursor's column in the first. */
export function draw(scene: Scene, window: Grid): { lines: string[]; cursor: number } {
  const { list, preview } = areasOf(window, scene.unfiltered.length);
  const filled = (lines: string[], count: number): string[] => Array.from({ length: count }, (_, y) => lines[y] ?? '');
  const count = ` ${entriesOf(scene.rows).length}/${entriesOf(scene.unfiltered).length}`;
  const typed = PROMPT + cut(printable(scene.query), Math.max(1, list.cols - count.length - 3), true);
  const top = crop(typed + pad(typed + count, list.cols) + styled(DIM, count), list.cols);
  const left = [top, ...filled(listLines(scene, list), list.rows)];

  const screen = preview && scene.chosen ? previewLines(scene.preview, preview) : [];
  const right = preview ? [previewTitle(scene, preview.cols), ...screen] : [];
  const divider = moveToColumn(list.cols + 1) + styled(DIM, '│ ');
  const body =
    list.cols < window.cols
      ? left.map((line, y) => line + divider + (right[y] ?? ''))
      : [...left, ...filled(right, preview ? preview.rows + 1 : 0)];
  const lines = [...body, styled(DIM, cut(HINTS, window.cols))].slice(0, window.rows);
  return { lines: lines.map((line) => alignLine(line, window.cols)), cursor: textWidth(typed) };
}
