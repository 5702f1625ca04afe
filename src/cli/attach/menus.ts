// What the prefix keys show: the help, and the parts that menus share. They use the alternate screen, so they leave no trace.

import { printable } from '../../common/text.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { CSI, moveTo } from '../../screen/ansi.ts';
import { cut } from '../../screen/widths.ts';
import { alertStyle } from '../requests.ts';
import { wrap } from '../table.ts';
import { windowSize } from './outer.ts';

/** Undefined keeps the menu open. A terminal to show, a message or null closes it. */
export type MenuResult = TerminalInfo | string | null | undefined;

export interface Menu {
  /** Drops the input that arrived together with the closing key, such as a paste's second line. */
  isPrivate?: boolean;
  hasShortcuts?: boolean;
  /** Has a paste marked as one. */
  takesPastes?: boolean;
  /** Keeps the menu current, until the signal says that it has closed. */
  follow?(repaint: () => void, signal: AbortSignal): void;
  paint(): string;
  /** `shortcut` is the key as a Latin letter, whatever the layout, if the menu `hasShortcuts`. */
  press(key: string, shortcut: string): MenuResult | Promise<MenuResult>;
  /** A request is no longer pending. The menu is painted again afterwards. */
  requestEnded?(id: string): void;
}

const KEYS = {
  d: 'detach; the terminal goes on running',
  s: 'pick a terminal',
  n: 'next terminal',
  l: 'last terminal',
  a: 'next that needs attention',
  c: 'new shell',
  h: "this terminal's history, in your pager",
  t: 'take control',
  y: 'yield it',
  r: 'answer a pending request',
  o: 'type on while the journal cannot be written',
  '?': 'this help',
};
export const CANCEL = /^(q|\x03|\x1b)$/;

export function page(lines: string[]): string {
  const { cols, rows } = windowSize();
  const painted = lines.slice(0, rows).map((line, y) => `${moveTo(0, y)}${cut(line, cols)}${CSI}0m`);
  return `${CSI}2J${painted.join('')}`;
}

/** Returns undefined if the lines do not fit the window. The last row is kept free. */
export function fullPage(lines: string[], alert: string | false): string | undefined {
  const { cols, rows } = windowSize();
  const alertLines = alert ? wrap(alert, cols - 2) : [];
  const body = [...alertLines.map(() => ''), ...lines.flatMap((line) => wrap(line, cols))];
  if (body.length >= rows) return undefined;
  return page(body) + alertLines.map((line, y) => moveTo(0, y) + alertStyle(line)).join('');
}

export function help(prefix: string): Menu {
  const keys = Object.entries({ ...KEYS, [prefix]: `send ${prefix} itself` }).map(
    ([key, what]) => `  ${key.padEnd(prefix.length + 2)}${what}`,
  );
  return {
    paint: () => page([`berth: press ${prefix}, then`, '', ...keys, '', 'Press any key to go back.']),
    press: () => null,
  };
}

export function question(text: string, ifYes: () => Promise<MenuResult>): Menu {
  return {
    paint: () => page(wrap(`${printable(text)} [y/N]`, windowSize().cols)),
    hasShortcuts: true,
    press: (_, shortcut) => (/^y$/i.test(shortcut) ? ifYes() : null),
  };
}
