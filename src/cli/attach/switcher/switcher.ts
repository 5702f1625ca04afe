// The menu that finds a terminal as the user types. Only Enter ever waits for the daemon, and only for the first list.

import type { Client } from '../../../client/client.ts';
import { needsAttention } from '../../../protocol/attention.ts';
import { messageOf } from '../../../protocol/errors.ts';
import { clamp, type Grid, sameGrid } from '../../../protocol/grid.ts';
import type { TerminalInfo } from '../../../protocol/schemas.ts';
import { CSI, moveTo, PASTE_END, PASTE_START, setMode } from '../../../screen/ansi.ts';
import { Mode } from '../../../screen/state.ts';
import { LineEditor } from '../../line-editor.ts';
import { PASTE_PAUSE_MS } from '../keyboard.ts';
import type { Menu, MenuResult } from '../menus.ts';
import { areasOf, draw, entriesOf, type Row, rowsOf } from './layout.ts';
import { type Entry, filtered, grouped } from './listing.ts';
import { Previews } from './previews.ts';

/** No event tells of a new title or screen, so both are asked for while the switcher is open. */
const LIST_MS = 1000;
const PREVIEW_MS = 250;

// Besides the classic keys: application mode, kitty's modifiers and events, and kitty's numbers for the keypad.
const UP = /^(\x10|\x0b|\x1b\[Z|\x1b[[O][\d;:]*A|\x1b\[57419[\d;:]*u)$/;
const DOWN = /^(\x0e|\n|\t|\x1b[[O][\d;:]*B|\x1b\[57420[\d;:]*u)$/;
const PAGE_UP = /^\x1b\[(5(;[\d:]*)?~|57421[\d;:]*u)$/;
const PAGE_DOWN = /^\x1b\[(6(;[\d:]*)?~|57422[\d;:]*u)$/;
const HOME = /^\x1b([[O][\d;:]*H|\[[17]~)$/;
const END = /^\x1b([[O][\d;:]*F|\[[48]~)$/;
const ENTER = /^(\r|\x1bOM|\x1b\[57414[\d;:]*u)$/;
const CANCEL = /^[\x03\x07\x1b]$/;

export interface SwitcherOptions {
  client: Pick<Client, 'list' | 'read'>;
  currentId: string;
  /** The terminal that `attach` itself runs in. */
  insideId: string | undefined;
  window(): Grid;
  /** A request would start a daemon that the user has stopped. */
  isDaemonUp(): Promise<boolean>;
}

function isListed(terminal: TerminalInfo): boolean {
  return terminal.hostState !== 'offline' && (terminal.state === 'running' || needsAttention(terminal));
}

export class Switcher implements Menu {
  readonly takesPastes = true;
  private readonly editor = new LineEditor();
  private readonly previews: Previews;
  private repaint: () => void = () => {};
  private firstList: Promise<void> | undefined;
  private isListing = false;
  private terminals: TerminalInfo[] = [];
  private absence = '…';
  private unfiltered: Row[] = [];
  private rows: Row[] = [];
  /** The query that `rows` is for. */
  private query = '';
  private chosen: Entry | undefined;
  private first = 0;
  /** Keys that moved the choice before there was a list. */
  private earlySteps: number[] = [];
  private pastingUntil = 0;
  private painted: { window: Grid; lines: string[]; cursor: number } | undefined;

  constructor(private readonly options: SwitcherOptions) {
    this.previews = new Previews(options.client, () => this.repaint());
  }

  follow(repaint: () => void, signal: AbortSignal): void {
    this.repaint = repaint;
    this.firstList = this.refreshList().then(() => {
      this.firstList = undefined;
      for (const steps of this.earlySteps) this.move(steps);
      repaint();
    });
    const every = (ms: number, refresh: () => unknown): void => {
      const timer = setInterval(async () => (await this.options.isDaemonUp()) && refresh(), ms);
      signal.addEventListener('abort', () => clearInterval(timer));
    };
    every(LIST_MS, () => this.isListing || this.refreshList().then(repaint));
    every(PREVIEW_MS, () => this.chosen && this.previews.refresh(this.chosen.terminal.id));
  }

  /** Returns only what has changed, since a window full of colours is much for a slow link. */
  paint(): string {
    this.filter();
    const { currentId } = this.options;
    const { query, rows, unfiltered, chosen, absence } = this;
    const window = this.options.window();
    const preview = chosen && this.previews.get(chosen.terminal.id);
    if (chosen && !preview) this.previews.refresh(chosen.terminal.id);
    const first = this.scroll(this.height);
    const { lines, cursor } = draw({ query, rows, unfiltered, first, chosen, currentId, absence, preview }, window);
    const before = this.painted && sameGrid(this.painted.window, window) ? this.painted : undefined;
    this.painted = { window, lines, cursor };
    const changes = lines
      .map((line, y) => (line === before?.lines[y] ? '' : `${moveTo(0, y)}${CSI}2K${line}`))
      .join('');
    if (!changes && cursor === before?.cursor) return '';
    // The outer terminal may take a character for wider than berth does. Its row must not run into the next.
    const drawing = setMode(Mode.autowrap, false) + changes + setMode(Mode.autowrap, true);
    return setMode(Mode.cursorVisible, false) + drawing + moveTo(cursor, 0) + setMode(Mode.cursorVisible, true);
  }

  press(key: string): MenuResult | Promise<MenuResult> {
    if (key === PASTE_START || performance.now() < this.pastingUntil) return void this.paste(key);
    if (CANCEL.test(key)) return null;
    if (ENTER.test(key)) return this.enter();
    const steps = this.stepsFor(key);
    if (steps !== 0) this.move(steps);
    else if (key !== '\x04') this.editor.press(key);
    return undefined;
  }

  /** A line break in a paste is a space, and no Enter. */
  private paste(key: string): void {
    this.pastingUntil = key === PASTE_END ? 0 : performance.now() + PASTE_PAUSE_MS;
    if (key >= ' ' && key !== '\x7f') this.editor.press(key);
    else if (/^[\t\r\n]$/.test(key)) this.editor.press(' ');
  }

  private stepsFor(key: string): number {
    const page = this.height;
    const all = Number.MAX_SAFE_INTEGER;
    const steps = [
      [UP, -1],
      [DOWN, 1],
      [PAGE_UP, -page],
      [PAGE_DOWN, page],
      [HOME, -all],
      [END, all],
    ] as const;
    return steps.find(([keys]) => keys.test(key))?.[1] ?? 0;
  }

  private async enter(): Promise<MenuResult> {
    await this.firstList;
    this.filter();
    const terminal = this.chosen?.terminal;
    return terminal?.hostState === 'offline' || terminal?.state === 'lost' ? undefined : terminal;
  }

  private get height(): number {
    return areasOf(this.options.window(), this.unfiltered.length).list.rows;
  }

  private get chosenRow(): number {
    return this.rows.findIndex(({ entry }) => entry && entry === this.chosen);
  }

  /** A single step goes round at either end. */
  private move(steps: number): void {
    this.filter();
    const entries = entriesOf(this.rows);
    if (this.firstList) this.earlySteps.push(steps);
    const target = entries.indexOf(this.chosen as Entry) + steps;
    this.chosen =
      Math.abs(steps) === 1 ? entries.at(target % entries.length) : entries[clamp(target, 0, entries.length - 1)];
  }

  /** Keeps the choice in sight, with the row above it, which may be its title. Returns the first row to show. */
  private scroll(height: number): number {
    const row = Math.max(0, this.chosenRow);
    const first = clamp(this.first, row + 1 - height, height > 1 ? row - 1 : row);
    this.first = clamp(first, 0, Math.max(0, this.rows.length - height));
    return this.first;
  }

  /** Follows the query. That is put off until it matters, since a paste is many keys. */
  private filter(): void {
    if (this.editor.text === this.query) return;
    this.query = this.editor.text;
    this.chosen = undefined;
    this.first = 0;
    this.earlySteps = [];
    this.arrange();
  }

  /** The chosen terminal stays, or Enter might go to another that has just taken its place. */
  private isShown(terminal: TerminalInfo): boolean {
    return (isListed(terminal) && terminal.id !== this.options.insideId) || terminal.id === this.chosen?.terminal.id;
  }

  /** Keeps the choice on its terminal, and on its row of the window if the list can scroll. */
  private arrange(): void {
    const { chosen, chosenRow, query } = this;
    const groups = grouped(this.terminals.filter((terminal) => this.isShown(terminal)));
    this.unfiltered = rowsOf(groups);
    this.rows = rowsOf(filtered(groups, query, chosen?.terminal.id));
    const entries = entriesOf(this.rows);
    const find = (id?: string): Entry | undefined => entries.find(({ terminal }) => terminal.id === id);
    const [best] = entries;
    const startsAtTop = query.trim() !== '' || (best && needsAttention(best.terminal));
    this.chosen = find(chosen?.terminal.id) ?? (startsAtTop ? best : (find(this.options.currentId) ?? best));
    if (chosen) this.first += this.chosenRow - chosenRow;
  }

  private async refreshList(): Promise<void> {
    this.isListing = true;
    try {
      const terminals = await this.options.client.list();
      const chosen = this.chosen?.terminal;
      const isRemoved = chosen && !terminals.some(({ id }) => id === chosen.id);
      this.terminals = isRemoved ? [...terminals, { ...chosen, state: 'lost' }] : terminals;
      this.absence = 'No terminal matches.';
      this.arrange();
    } catch (error) {
      this.absence = messageOf(error);
    }
    this.isListing = false;
  }
}
