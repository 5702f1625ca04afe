// The sequences that berth itself writes. Rows and columns count from 0.

import { type Charsets, Mode, PLAIN, type Style } from './state.ts';

export const CSI = '\x1b[';
export const ST = '\x1b\\';
export const SAVE_CURSOR = '\x1b7';
export const RESTORE_CURSOR = '\x1b8';
export const PASTE_START = `${CSI}200~`;
export const PASTE_END = `${CSI}201~`;
export const ERASE_HISTORY = `${CSI}3J`;
/** A NUL does nothing but keep the next character out of the last cell. */
export const END_CLUSTER = '\0';
export const ASCII_CHARSETS: Charsets = { sets: ['B', 'B', 'B', 'B'], level: 0 };

const SHIFTS = ['\x0f', '\x0e', '\x1bn', '\x1bo'];

export function osc(payload: string): string {
  return `\x1b]${payload}${ST}`;
}

export function moveTo(x: number, y: number): string {
  return `${CSI}${y + 1};${x + 1}H`;
}

export function moveToColumn(x: number): string {
  return `${CSI}${x + 1}G`;
}

export function setMode(mode: number, on: boolean): string {
  // Every terminal knows the keypad's own sequences; not all know it as a mode.
  if (mode === Mode.keypad) return on ? '\x1b=' : '\x1b>';
  return `${CSI}?${mode}${on ? 'h' : 'l'}`;
}

export function setCharsets({ sets, level }: Charsets): string {
  return sets.map((set, index) => `\x1b${'()*+'[index]}${set}`).join('') + SHIFTS[level];
}

export function setTabStops(stops: readonly number[]): string {
  return `${CSI}3g${stops.map((x) => `${moveToColumn(x)}\x1bH`).join('')}`;
}

export function defaultTabStops(cols: number): number[] {
  return Array.from({ length: Math.ceil(cols / 8) }, (_, index) => index * 8);
}

/**
 * Gets the cursor to the start of an empty line without asking where it is:
 * a row's worth of spaces wraps unless it began in the first column.
 */
export function startFreshLine(cols: number): string {
  return `${' '.repeat(cols)}\r${CSI}2K`;
}

/** Blanks the screen row by row: some terminals copy it to their scrollback when it is erased all at once. */
export function eraseRows(rows: number): string {
  return `${Array.from({ length: rows }, (_, y) => `${moveTo(0, y)}${CSI}2K`).join('')}${CSI}H`;
}

/** Tracks the current style, and returns the sequences that change it to another. */
export class Pen {
  style: Style = PLAIN;

  hasStyle({ sgr, link, guarded }: Style): boolean {
    return sgr === this.style.sgr && link === this.style.link && guarded === this.style.guarded;
  }

  withoutBackground(): string {
    return this.style.hasBackground ? this.change(PLAIN) : '';
  }

  change(to: Style): string {
    const from = this.style;
    if (to === from) return '';
    this.style = to;
    const resets = to.sgr !== from.sgr;
    let sequences = resets ? `${CSI}0${to.sgr}m` : '';
    // In xterm.js a reset also ends the guard.
    if (to.guarded !== from.guarded || (to.guarded && resets)) sequences += `${CSI}${to.guarded ? 1 : 0}"q`;
    return to.link === from.link ? sequences : sequences + osc(`8;${to.link || ';'}`);
  }
}
