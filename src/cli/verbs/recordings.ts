// `berth record`.

import { createReadStream, existsSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { concat, toBytes } from '../../common/bytes.ts';
import { printable } from '../../common/text.ts';
import type { Recording } from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import { fullName } from '../../protocol/names.ts';
import type { Screen } from '../../screen/screen.ts';
import { readCast } from '../asciicast.ts';
import { save } from '../atomic-file.ts';
import { expanded, type Invocation } from '../invocation.ts';
import { table } from '../table.ts';
import { localTime } from '../times.ts';

interface RecordOptions {
  output?: string;
  speed?: number;
  from?: number;
  idleLimit?: number;
}

const COLUMNS = [
  { title: 'ID' },
  { title: 'TERMINAL', least: 12 },
  { title: 'STARTED' },
  { title: 'SIZE' },
  { title: 'STATE', least: 9 },
];

function terminalName({ terminal, name }: Recording): string {
  return fullName({ id: terminal, name });
}

function identityOf(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path, { bigint: true }) : undefined;
  return stats && `${stats.dev} ${stats.ino}`;
}

/** A terminal's name selects its newest recording. `output` is the file that the cast will be written to. */
async function castOf({ client }: Invocation, reference: string, output?: string): Promise<Readable> {
  const target = output && identityOf(output);
  const overwritten = target && (await client.recordings()).find(({ path }) => identityOf(path) === target);
  if (overwritten)
    throw new BerthError(
      'invalid_request',
      `${output} is the recording ${overwritten.id} itself. Choose another file.`,
    );
  const found = (await client.recordings(reference)).find((one) =>
    [one.id, one.terminal, one.name, terminalName(one)].includes(reference),
  );
  if (!found)
    throw new BerthError('recording_not_found', `There is no recording or file "${reference}". See: berth record list`);
  return Readable.from(client.cast(found.id));
}

/** The file is untrusted, so it goes through a screen: its queries are dropped, and its modes are undone at the end. */
async function play(
  invocation: Invocation,
  reference: string,
  { speed = 1, from = 0, idleLimit = 2000 }: RecordOptions,
): Promise<void> {
  const [{ Screen }, { undo }] = await Promise.all([import('../../screen/screen.ts'), import('../../screen/outer.ts')]);
  const input = existsSync(reference) ? createReadStream(reference) : await castOf(invocation, reference);
  const stopped = new AbortController();
  const write = (data: string | Uint8Array): Promise<unknown> =>
    new Promise((resolve) => process.stdout.write(data, resolve));
  let isCutOff = false;
  const cutOff = (): void => {
    isCutOff = true;
  };
  const { OuterTerminal } = await import('../attach/outer.ts');
  const outer = invocation.isInteractive ? new OuterTerminal(process.stdin) : undefined;
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopped.abort());
  outer?.take();
  if (outer) process.stdin.on('data', (keys) => /[q\x03]|\[99;5u/.test(`${keys}`) && stopped.abort());

  const parts: Uint8Array[] = [];
  let screen: Screen | undefined;
  let shownMs = from;
  try {
    for await (const event of readCast(
      createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }),
      reference,
      cutOff,
    )) {
      const pauseMs = Math.min(event.seconds * 1000 - shownMs, idleLimit) / speed;
      if (pauseMs >= 1) {
        if (process.stdout.isTTY) await sleep(pauseMs, undefined, { signal: stopped.signal }).catch(() => {});
        shownMs = event.seconds * 1000;
      }
      if (stopped.signal.aborted) break;
      if ('grid' in event && !screen) {
        screen = new Screen(event.grid, { scrollback: 0 });
        const clusterKind = process.stdout.isTTY ? 'alignment' : 'cluster';
        const output = (bytes: Uint8Array, kind: string): unknown =>
          (kind === 'drawing' || kind === clusterKind) && parts.push(bytes);
        screen.listener = { output, reply() {}, theme: () => ({}), allowsClipboard: () => false };
      }
      if ('grid' in event) screen?.resize(event.grid);
      else Array.from(screen?.feed(toBytes(event.output)) ?? []);
      await write(concat(parts.splice(0)));
    }
  } finally {
    if (screen && process.stdout.isTTY) await write(`${undo(screen)}\r\n`);
    await outer?.restore();
    if (outer) process.stdin.pause();
  }
  if (isCutOff) process.stderr.write(`berth: ${printable(reference)} is cut off in its last line.\n`);
}

export async function record(
  invocation: Invocation,
  action: string,
  target: string | undefined,
  options: RecordOptions,
): Promise<void> {
  const { client } = invocation;
  if (action === 'list') {
    const recordings = (await client.recordings(target || undefined)).filter(
      (one) => !target || [one.terminal, one.name, terminalName(one)].includes(target),
    );
    const rows = recordings.map(({ id, terminal, name, startedAt, bytes, state, reason }) => [
      id,
      fullName({ id: terminal, name }),
      localTime(startedAt),
      `${Math.ceil(bytes / 1024)} KiB`,
      reason ? `truncated: ${reason}` : state,
    ]);
    return invocation.report(
      recordings,
      rows.length > 0 ? table(COLUMNS, rows).join('\n') : 'No recordings. Start one with: berth record start TERMINAL',
    );
  }
  if (!target)
    throw new BerthError(
      'invalid_request',
      `record ${action} needs a terminal or a recording. See: berth record --help`,
    );
  if (action === 'play') return play(invocation, expanded(target), options);
  if (action === 'export') {
    const output = options.output && expanded(options.output);
    const cast = await castOf(invocation, target, output);
    return output ? save(cast, output) : pipeline(cast, process.stdout);
  }
  const recording = await client.record(target, action === 'start');
  invocation.report(recording, recording.id);
}
