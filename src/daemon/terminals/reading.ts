// `read`: the visible rows, the whole history, or what is new.

import { BerthError } from '../../protocol/errors.ts';
import type { Reading, ReadRequest } from '../../protocol/schemas.ts';
import type { Screen } from '../../screen/screen.ts';
import { readAllLines, readLines, trimBlanks } from '../../screen/text.ts';
import { Pattern } from './pattern.ts';
import type { Pipeline } from './pipeline.ts';
import type { Terminal } from './terminal.ts';
import { Transcript } from './transcript.ts';

/** Only what `--ansi` itself writes. */
const STYLING = /\x1b\[[\d:;]*(m|"q)|\x1b\].*?\x1b\\/g;

export function* transcribeSince(
  pipeline: Pipeline,
  screen: Screen,
  since: number,
  ansi = false,
): Generator<void, { transcript: Transcript; isTruncated: boolean }> {
  if (since > pipeline.position) {
    const advice = 'Take a sequence from read, write or get; a restart begins again at 0.';
    throw new BerthError(
      'invalid_request',
      `The sequence ${since} is past the terminal's, ${pipeline.position}. ${advice}`,
    );
  }
  const { pieces, isTruncated } = pipeline.tail.since(since);
  const transcript = new Transcript(screen.grid, ansi);
  yield* transcript.startAt(screen.emulator, pieces);
  return { transcript, isTruncated };
}

function* readScreen(
  pipeline: Pipeline,
  screen: Screen,
  request: ReadRequest,
): Generator<void, { lines: string[]; truncated: boolean }> {
  const { emulator } = screen;
  const { since, scrollback, ansi = false } = request;
  if (since === undefined) {
    const visible = readLines(emulator, emulator.active, 0, emulator.rows, { ansi });
    return { lines: yield* scrollback ? readAllLines(emulator, ansi) : visible, truncated: false };
  }
  const { transcript, isTruncated } = yield* transcribeSince(pipeline, screen, since, ansi);
  const lines = yield* transcript.take();
  transcript.dispose();
  // The rows above where it began are blank, and so is the start of that row.
  const first = Math.max(
    0,
    lines.findIndex((line) => line !== ''),
  );
  const indent = pipeline.tail.since(since).pieces[0]?.cursor.x ?? 0;
  const text = lines
    .slice(first)
    .map((line, index) => (index === 0 && line.startsWith(' '.repeat(indent)) ? line.slice(indent) : line));
  return { lines: text, truncated: isTruncated };
}

export async function read(terminal: Terminal, request: ReadRequest): Promise<Reading> {
  const pattern = request.grep === undefined ? undefined : new Pattern(request.grep);
  const pipeline = terminal.readable();
  const { epoch } = terminal.record;
  const { lines, ...facts } = await pipeline.withScreen(function* (screen) {
    const { x, y, cols, rows, active } = screen.emulator;
    const cursor = { x: Math.min(x, cols - 1), y };
    const place = { epoch, sequence: pipeline.position, cols, rows, cursor, alternate: active === 'alternate' };
    return { ...place, ...(yield* readScreen(pipeline, screen, request)) };
  });
  let kept = lines.map(trimBlanks);
  kept = kept.slice(0, kept.findLastIndex(Boolean) + 1);
  if (pattern) {
    const plain = request.ansi ? kept.map((line) => line.replace(STYLING, '')) : kept;
    const matches = await pattern.match(plain).finally(() => pattern.dispose());
    kept = kept.filter((_, index) => matches[index] !== null);
  }
  return { text: kept.join('\n'), ...facts };
}
