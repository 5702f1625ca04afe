// Sends the bytes of a `write` or `keys` request, in chunks.

import { KiB } from '../../../common/bytes.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Written } from '../../../protocol/schemas.ts';
import { isModeSet, Mode } from '../../../screen/state.ts';
import { pauseBeforeEnter } from '../../agents/enter-pause.ts';
import { showsHarness } from '../../agents/harness.ts';
import { watchInputBox } from '../../agents/paste-pause.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import type { InputDetails } from '../../terminals/input.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { digestScreen } from '../read.ts';
import type { InputModes, Script, ScriptPart } from './scripts.ts';

const CHUNK_BYTES = 64 * KiB;
const MAX_WAITING_SENDERS = 64;
/** Ctrl-C, Ctrl-Z and Ctrl-\. */
const SIGNAL_KEYS = [0x03, 0x1a, 0x1c];

export type Sender = Pick<RetryableCall, 'id' | 'actor' | 'viaAgent' | 'cancelled'>;

export interface ScriptOptions extends Pick<InputDetails, 'isApproved'> {
  /** Runs before each chunk, and throws if that must not be sent. */
  guard?(): Promise<void>;
}

export async function assertUnchanged(terminal: Terminal, { ifScreen }: Script): Promise<void> {
  if (ifScreen === undefined) return;
  const launch = terminal.running();
  await launch.catchUp();
  if (ifScreen !== (await launch.withScreen(digestScreen)))
    throw new BerthError(
      'screen_changed',
      `The screen of ${terminal.record.name} has changed, so nothing was sent. Read it again.`,
    );
}

function readModes(terminal: Terminal): Promise<InputModes> {
  const launch = terminal.running();
  return launch.readScreen(({ settings, emulator }) => ({
    cursorKeys: isModeSet(settings, Mode.cursorKeys),
    bracketedPaste: isModeSet(settings, Mode.bracketedPaste),
    newline: settings.newline,
    kittyFlags: settings.kitty[emulator.active].at(-1) ?? 0,
    modifyOtherKeys: settings.modifyOtherKeys,
    isAlternate: emulator.active === 'alternate',
    isHarness: showsHarness(terminal),
    isAtPrompt: commandsOf(launch).state.phase === 'prompt',
  }));
}

export async function partsOf(terminal: Terminal, { parts }: Script): Promise<ScriptPart[]> {
  return typeof parts === 'function' ? parts(await readModes(terminal)) : parts;
}

/** With a guard, a chunk also ends after each signal key: that can end the program, so the rest must be checked again. */
function* chunksOf(
  { bytes, pauseMs, awaitsBox }: ScriptPart,
  isGuarded: boolean,
): Generator<ScriptPart & { continues: boolean }> {
  for (let start = 0; start < bytes.length; ) {
    const window = bytes.subarray(start, start + CHUNK_BYTES);
    const signal = isGuarded ? window.findIndex((byte) => SIGNAL_KEYS.includes(byte)) : -1;
    const chunk = signal < 0 ? window : window.subarray(0, signal + 1);
    yield {
      bytes: chunk,
      pauseMs: start === 0 ? pauseMs : 0,
      awaitsBox: awaitsBox && start + chunk.length === bytes.length,
      continues: signal < 0 && start + chunk.length < bytes.length,
    };
    start += chunk.length;
  }
}

/** The chunks are numbered the same each time, so a repeated request goes on where the first one stopped. */
export function sendScript(
  terminal: Terminal,
  script: Script,
  call: Sender,
  { guard, isApproved }: ScriptOptions = {},
): Promise<Written> {
  const { control, input } = terminal;
  const { senders } = input;
  const { actor, viaAgent, id, cancelled } = call;
  const sender = { kind: 'keys', actor, viaAgent, keepsControl: script.hold, isApproved } as const;
  if (senders.jobs >= MAX_WAITING_SENDERS) {
    const situation = `${MAX_WAITING_SENDERS} senders are already waiting for ${terminal.record.name} to read its input`;
    throw new BerthError('limit_reached', `${situation}. Wait for it, or raise limits.pending_input.`);
  }
  async function send(generation: number): Promise<Written> {
    const launch = terminal.running();
    await launch.replayed();
    if (!launch.handle.isReachable) throw launch.handle.unreachableError();
    if (!launch.observer(InputHistory).request(id)) await assertUnchanged(terminal, script);
    const parts = await partsOf(terminal, script);
    const written = { bytes: 0, sequence: launch.position };
    let number = 0;
    const chunks = parts.flatMap((part) => [...chunksOf(part, guard !== undefined)]);
    for (const { bytes, pauseMs, awaitsBox, continues } of chunks) {
      if (pauseMs && !(await terminal.probe())?.canonical) await pauseBeforeEnter(terminal, pauseMs);
      const untilShown = awaitsBox ? await watchInputBox(terminal, cancelled) : undefined;
      await guard?.();
      cancelled.throwIfAborted();
      // If a repeated request would be judged again, the log has to record that this one has begun.
      const note = number === 0 && (guard || script.ifScreen) ? { request: { id } } : undefined;
      const chunk = { writer: `request ${id}`, number: number++, generation, continues, note };
      const outcome = await input.send({ ...sender, ...chunk }, bytes);
      if (outcome === 'closed') throw terminal.exitedError();
      written.bytes += bytes.length;
      await untilShown?.();
    }
    control.assertStill(actor, generation);
    return written;
  }
  return control.during(actor, (generation) => senders.run(() => send(generation)));
}
