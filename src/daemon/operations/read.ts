// `read`: the visible rows, the whole history, or what is new.

import { createHash } from 'node:crypto';
import { concat, toBytes, toText } from '../../common/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Reading, ReadRequest } from '../../protocol/schemas.ts';
import { moveTo, setMode } from '../../screen/ansi.ts';
import type { Screen } from '../../screen/screen.ts';
import { readAllLines, readLines, trimBlanks, withoutPartialLineMark } from '../../screen/text.ts';
import { compilePattern, matchEach } from '../base/pattern.ts';
import type { Launch } from '../launch/launch.ts';
import { Transcript } from '../launch/transcript.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { controllerOf } from './describer.ts';

/** Matches only the sequences that `--ansi` itself writes. */
const STYLING = /\x1b\[[\d:;]*(m|"q)|\x1b\].*?\x1b\\/g;

const SCREEN_SWITCH = /\x1b\[\?(?:1049|1047|47)([hl])/;
const GAP = '\r\n[berth: the output here is no longer held]\r\n';
export function* transcribeSince(
  launch: Launch,
  screen: Screen,
  { since, until = Number.POSITIVE_INFINITY, ansi = false }: ReadRequest & { since: number },
): Generator<void, { transcript: Transcript; isTruncated: boolean; indent: number }> {
  if (since > launch.position) {
    const advice = 'Take a sequence from read, write or get; a restart begins again at 0.';
    throw new BerthError(
      'invalid_request',
      `The sequence ${since} is past the terminal's, ${launch.position}. ${advice}`,
    );
  }
  const { pieces, gapAt } = launch.tail.between(since, until);
  const { x, y } = pieces[0]?.cursor ?? screen.emulator;
  const parts = pieces.map(({ bytes }) => bytes);
  if (gapAt) parts.splice(gapAt, 0, toBytes(GAP));
  if (Number.isFinite(until)) parts.push(withoutPartialLineMark(concat(parts.splice(-3))));
  const transcript = new Transcript(screen.grid, ansi, Number.isFinite(until));
  const startsOnAlternate = parts.map((bytes) => SCREEN_SWITCH.exec(toText(bytes))?.[1]).find(Boolean) === 'l';
  const start = (startsOnAlternate ? setMode(1049, true) : '') + moveTo(x, y);
  for (const bytes of [toBytes(start), ...parts]) yield* transcript.add(bytes, screen.grid);
  return { transcript, isTruncated: gapAt !== undefined, indent: x };
}

function* readScreen(
  launch: Launch,
  screen: Screen,
  request: ReadRequest,
): Generator<void, { lines: string[]; truncated: boolean }> {
  const { emulator } = screen;
  const { since, scrollback, history, ansi = false } = request;
  if (since === undefined) {
    const visible = readLines(emulator, emulator.active, 0, emulator.rows, { ansi });
    const all = readAllLines(emulator, ansi, Math.min(history ?? emulator.historyLength, emulator.historyLength));
    return { lines: yield* scrollback || history !== undefined ? all : visible, truncated: false };
  }
  const { transcript, isTruncated, indent } = yield* transcribeSince(launch, screen, { ...request, since });
  const lines = yield* transcript.take();
  transcript.dispose();
  // The rows above where it began are blank, and so is the start of that row.
  const first = Math.max(
    0,
    lines.findIndex((line) => line !== ''),
  );
  const text = lines
    .slice(first)
    .map((line, index) => (index === 0 && line.startsWith(' '.repeat(indent)) ? line.slice(indent) : line));
  return { lines: text, truncated: isTruncated };
}

/** Returns a hash of the visible screen. Output that draws the same again does not change it. */
export function* digestScreen({ emulator }: Screen): Generator<void, string> {
  const { active, rows, x, y } = emulator;
  const lines = yield* readLines(emulator, active, 0, rows, { ansi: true });
  return createHash('sha256')
    .update(JSON.stringify([active, x, y, lines]))
    .digest('base64url')
    .slice(0, 12);
}

export async function read(terminal: Terminal, request: ReadRequest): Promise<Reading> {
  const pattern = request.grep === undefined ? undefined : compilePattern(request.grep);
  const launch = terminal.readable();
  const { epoch } = terminal.record;
  function* readResult(screen: Screen): Generator<void, Omit<Reading, 'text' | 'controller'> & { lines: string[] }> {
    const { x, y, cols, rows, active } = screen.emulator;
    const cursor = { x: Math.min(x, cols - 1), y };
    const place = { epoch, sequence: launch.position, cols, rows, cursor, alternate: active === 'alternate' };
    return { ...place, screen: yield* digestScreen(screen), ...(yield* readScreen(launch, screen, request)) };
  }
  const { lines, ...facts } = await launch.withScreen(readResult);
  let kept = lines.map(trimBlanks);
  kept = kept.slice(0, kept.findLastIndex(Boolean) + 1);
  const { from = 1, to = -1 } = request.lines ?? {};
  kept = kept.slice(from > 0 ? from - 1 : from, to < 0 ? Math.max(0, kept.length + to + 1) : to);
  if (pattern) {
    const plain = request.ansi ? kept.map((line) => line.replace(STYLING, '')) : kept;
    const matches = await matchEach(pattern, plain);
    kept = kept.filter((_, index) => matches[index] !== null);
  }
  return { text: kept.join('\n'), ...facts, controller: controllerOf(terminal) };
}
