// The verbs with which a script drives a terminal.

import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../../common/bytes.ts';
import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { MAX_PASTE_BYTES } from '../../protocol/limits.ts';
import { fullName } from '../../protocol/names.ts';
import type { ReadRequest, WaitRequest, Written } from '../../protocol/schemas.ts';
import { InputParts } from '../input-parts.ts';
import type { Invocation } from '../invocation.ts';

/** With --enter, input that ends this soon goes in one request, so that a coding agent gets it as one message. */
const MESSAGE_MS = 100;
const MAX_MESSAGE_BYTES = MAX_PASTE_BYTES / 2;

interface WriteOptions {
  enter?: boolean;
  paste?: boolean;
}

interface WaitOptions extends Pick<WaitRequest, 'text' | 'since' | 'exit' | 'prompt'> {
  status?: string;
  all?: boolean;
  idle?: number;
  timeout?: number;
}

export async function read(invocation: Invocation, terminal: string, options: ReadRequest): Promise<void> {
  const reading = await invocation.client.read(terminal, options);
  invocation.report(reading, reading.text);
  if (reading.truncated && !invocation.isJson)
    process.stderr.write('berth: the oldest of this output is no longer held. Try --scrollback.\n');
}

async function writeStandardInput({ client }: Invocation, reference: string, options: WriteOptions): Promise<Written> {
  // All parts go by id, so that they reach the same terminal even if it is renamed.
  const { id, sequence } = await client.get(reference);
  const parts = new InputParts();
  const send = (bytes: Buffer, how: WriteOptions): Promise<void> =>
    parts.send(
      async () => (await client.write(id, { text: bytes.toString('base64'), encoding: 'base64', ...how })).bytes,
    );
  const held: Buffer[] = [];
  let length = 0;
  const input: AsyncIterator<Buffer> = process.stdin[Symbol.asyncIterator]();
  let holding = options.enter ? sleep(MESSAGE_MS, undefined, { ref: false }) : undefined;
  for (;;) {
    const reading = input.next();
    if (holding && !options.paste && (length > MAX_MESSAGE_BYTES || !(await Promise.race([reading, holding])))) {
      holding = undefined;
      await send(Buffer.concat(held.splice(0)), {});
    }
    const { done, value: part } = await reading;
    if (done) break;
    length += part.length;
    if (!options.paste && !holding) await send(part, {});
    else if (length <= MAX_PASTE_BYTES) held.push(part);
    else
      throw new BerthError(
        'request_too_large',
        `A paste may be ${MAX_PASTE_BYTES / MiB} MiB at most; nothing was sent. Without --paste there is no limit.`,
      );
  }
  await send(Buffer.concat(held), options);
  return { bytes: parts.bytes, sequence };
}

export async function write(
  invocation: Invocation,
  terminal: string,
  text: string,
  options: WriteOptions,
): Promise<void> {
  const writing =
    text === '-'
      ? writeStandardInput(invocation, terminal, options)
      : invocation.client.write(terminal, { text, ...options });
  invocation.report(await writing);
}

export async function keys(invocation: Invocation, terminal: string, names: string[]): Promise<void> {
  invocation.report(await invocation.client.keys(terminal, names));
}

export async function wait(invocation: Invocation, terminals: string[], options: WaitOptions): Promise<void> {
  const { idle, timeout, since, all, ...conditions } = options;
  if (Object.keys(conditions).length + Number(idle !== undefined) !== 1) {
    throw new BerthError('invalid_request', 'Give exactly one of --text, --idle, --exit, --prompt and --status.');
  }
  const { client } = invocation;
  const states = conditions.status?.split(',').map((state) => state.trim());
  // An older host takes only a single status.
  const status = (states?.length === 1 ? states[0] : states) as WaitRequest['status'];
  const request = { ...conditions, status, since, idleMs: idle, timeoutMs: timeout };
  const [first = ''] = terminals;
  if (terminals.length === 1 && !all) {
    const waited = await client.wait(first, request);
    return invocation.report(waited, waited.match ?? (Array.isArray(status) ? waited.status : ''));
  }
  const met = await (all ? client.waitForAll(terminals, request) : client.waitForAny(terminals, request));
  const lines = [met]
    .flat()
    .map(({ terminal: id, name, match, status }) =>
      printable([fullName({ id, name }), match ?? status].filter(Boolean).join('  ')),
    );
  invocation.report(met, lines.join('\n'));
}
