// Input to a terminal: from viewers, from scripts, and signals.

import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import { KiB } from '../../protocol/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { InputOutcome } from '../../protocol/keeper.ts';
import type { KeysRequest, WriteRequest, Written } from '../../protocol/schemas.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import { encodeKey, type KeyModes, parseKey } from '../../screen/keys.ts';
import { colorSchemeReport } from '../../screen/queries.ts';
import { isModeSet, Mode } from '../../screen/state.ts';
import { typingNote } from '../journal/typing-notes.ts';
import type { Terminal } from './terminal.ts';
import type { Note } from './witness.ts';

const CHUNK_BYTES = 64 * KiB;
const MAX_WAITING_SENDERS = 64;

export interface InputId {
  writer: string;
  number: number;
}

export function assertWritable({ services: { journal }, record }: Terminal): void {
  if (journal.isBlocked(record.id)) throw journal.unavailable();
}

/** Lets a person type on until the journal recovers, when a row of its own says so. */
export function overrideBlock(terminal: Terminal): void {
  const { journal } = terminal.services;
  const { witness } = terminal.running();
  if (!journal.isBlocked(terminal.record.id)) return;
  const now = new Date();
  journal.override({
    ...witness.rowContext(`override ${now.getTime()}`, now.getTime()),
    ...{
      command: '# berth: the journal block was overridden',
      cwd: witness.state.commands.cwd,
      approval: null,
      detectedBy: 'exec',
    },
    ...{ startedAt: now.toISOString(), endedAt: now.toISOString(), outcome: 'unknown', exitCode: null, signal: null },
  });
}

/** Resolves when the keeper has room for more. Without a note of its own, or null for none, it counts as typing. */
export function sendInput(
  terminal: Terminal,
  id: InputId,
  bytes: Uint8Array,
  continues: boolean,
  own?: Note | null,
): Promise<InputOutcome> {
  const { link, key, held } = terminal.running();
  const isTyping = own === undefined;
  const note = isTyping
    ? typingNote(Buffer.from(bytes).toString('latin1'), terminal.hasTyped, held)
    : (own ?? undefined);
  if (note?.typing) terminal.hasTyped = note.typing.endsInText;
  if (isTyping) terminal.typedAt = Date.now();
  terminal.monitor.stir();
  return link.call('input', { key, ...id, generation: 0, continues, note }, bytes);
}

function readModes(terminal: Terminal): Promise<KeyModes & { bracketedPaste: boolean }> {
  return terminal.running().withScreen(function* ({ settings, emulator }) {
    yield;
    return {
      cursorKeys: isModeSet(settings, Mode.cursorKeys),
      bracketedPaste: isModeSet(settings, Mode.bracketedPaste),
      newline: settings.newline,
      kittyFlags: settings.kitty[emulator.active].at(-1) ?? 0,
      modifyOtherKeys: settings.modifyOtherKeys,
    };
  });
}

/** The parts are numbered the same each time, so a repeated request goes on where the first one stopped. */
function sendScripted(
  terminal: Terminal,
  requestId: string | undefined,
  cancelled: AbortSignal,
  compose: () => Promise<Uint8Array[]>,
): Promise<Written> {
  if (terminal.senders.jobs >= MAX_WAITING_SENDERS) {
    const situation = `${MAX_WAITING_SENDERS} senders are already waiting for ${terminal.record.name} to read its input`;
    throw new BerthError('limit_reached', `${situation}. Wait for it, or raise limits.pending_input.`);
  }
  const writer = `request ${requestId ?? randomUUID()}`;
  return terminal.senders.run(async () => {
    const pipeline = terminal.running();
    await pipeline.replayed();
    if (!pipeline.link.isReachable) throw pipeline.link.unreachable();
    assertWritable(terminal);
    const parts = await compose();
    const written = { bytes: 0, sequence: pipeline.position };
    let number = 0;
    for (const part of parts) {
      for (let start = 0; start < part.length; start += CHUNK_BYTES) {
        cancelled.throwIfAborted();
        const chunk = part.subarray(start, start + CHUNK_BYTES);
        const outcome = await sendInput(
          terminal,
          { writer, number: number++ },
          chunk,
          start + chunk.length < part.length,
        );
        if (outcome === 'closed') throw terminal.exitedError();
        written.bytes += chunk.length;
      }
    }
    return written;
  });
}

/** With an ESC in it, pasted text could end the paste and go on as typing. */
function bracket(bytes: Buffer): Buffer {
  return Buffer.from(PASTE_START + bytes.toString('latin1').replace(/\x1b|\xc2\x9b/g, '') + PASTE_END, 'latin1');
}

export function write(terminal: Terminal, request: WriteRequest, cancelled: AbortSignal): Promise<Written> {
  const { text, encoding = 'utf8', paste, enter, requestId } = request;
  return sendScripted(terminal, requestId, cancelled, async () => {
    const bytes = Buffer.from(text, encoding);
    if (!paste && !enter) return [bytes];
    const modes = await readModes(terminal);
    const body = paste && modes.bracketedPaste ? bracket(bytes) : bytes;
    return enter ? [body, Buffer.from(encodeKey(parseKey('Enter'), modes))] : [body];
  });
}

export function pressKeys(
  terminal: Terminal,
  { keys, requestId }: KeysRequest,
  cancelled: AbortSignal,
): Promise<Written> {
  const parsed = keys.map(parseKey);
  return sendScripted(terminal, requestId, cancelled, async () => {
    const modes = await readModes(terminal);
    return parsed.map((key) => Buffer.from(encodeKey(key, modes)));
  });
}

/** Tells a program that asked to be told (mode 2031) that the colours it would be answered with have changed. */
export async function reportColorScheme(terminal: Terminal): Promise<void> {
  const report = await terminal.running().withScreen(function* (screen) {
    yield;
    return isModeSet(screen.settings, Mode.colorScheme) && colorSchemeReport(screen);
  });
  if (report)
    await terminal.senders.run(() =>
      sendInput(terminal, { writer: randomUUID(), number: 0 }, Buffer.from(report), false, null),
    );
}

/** It goes to the foreground job, as a key such as Ctrl-C would send it. */
export async function sendSignal(terminal: Terminal, given: string): Promise<string> {
  const wanted = `SIG${given.toUpperCase().replace(/^SIG/, '')}`;
  const [signal] =
    Object.entries(constants.signals).find(([name, number]) => name === wanted || `${number}` === given) ?? [];
  if (!signal)
    throw new BerthError(
      'invalid_request',
      `Unknown signal "${given}". Give a name such as INT, TERM or HUP, or a number.`,
    );
  const { link, key } = terminal.running();
  await link.call('signal', { key, signal, target: 'foreground' });
  return signal;
}
