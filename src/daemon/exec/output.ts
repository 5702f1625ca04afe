// One command's output as text, within a bound.

import { KiB } from '../../protocol/bytes.ts';
import type { Command } from '../journal/commands.ts';
import { read } from '../terminals/reading.ts';
import type { Terminal } from '../terminals/terminal.ts';

export const DEFAULT_OUTPUT_BYTES = 16 * KiB;

export interface Bounded {
  text: string;
  truncated: boolean;
}

/** Keeps the start and the end, in whole lines where it can. `advice` says how to get at the lines between. */
export function headAndTail(text: string, maxBytes: number, advice: (from: number, to: number) => string): Bounded {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return { text, truncated: false };
  const half = Math.max(32, Math.floor((maxBytes - advice(1e7, 1e7).length - 50) / 2));
  const head = bytes
    .toString('utf8', 0, half)
    .replace(/\ufffd$/, '')
    .replace(/\n[^\n]*$/, '');
  const tail = bytes
    .toString('utf8', bytes.length - half)
    .replace(/^\ufffd+/, '')
    .replace(/^[^\n]*\n(?=.)/, '');
  const countLines = (part: string): number => part.split('\n').length;
  const from = countLines(head) + Number(text[head.length] === '\n');
  const to = Math.max(from, countLines(text) - countLines(tail));
  return { text: `${head}\n[berth: lines ${from}-${to} omitted${advice(from, to)}]\n${tail}`, truncated: true };
}

export async function commandOutput(
  terminal: Terminal,
  { start, end }: Pick<Command, 'start' | 'end'>,
  maxBytes: number,
): Promise<Bounded & { until: number }> {
  const { text, truncated, sequence } = await read(terminal, { since: start, until: end });
  const until = end ?? sequence;
  const advice = (from: number, to: number): string =>
    `; see: berth read ${terminal.record.id} --since ${start} --until ${until} --lines ${from}-${to}`;
  const bounded = headAndTail(text, maxBytes, advice);
  return { text: bounded.text, truncated: bounded.truncated || truncated, until };
}
