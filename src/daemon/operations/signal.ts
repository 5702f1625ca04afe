// `signal`: sends a signal to a terminal's foreground job.

import { constants } from 'node:os';
import { system } from '../../platform/system.ts';
import { BASIC_SIGNALS } from '../../protocol/capabilities.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { KnownActor } from '../base/principal.ts';
import { TypeAheadGuard } from '../commands/type-ahead.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** The signal goes to the foreground job, as one from a key such as Ctrl-C would. */
export async function sendSignal(terminal: Terminal, given: string, actor: KnownActor): Promise<string> {
  const wanted = `SIG${given.toUpperCase().replace(/^SIG/, '')}`;
  const [signal] =
    Object.entries(constants.signals).find(([name, number]) => name === wanted || `${number}` === given) ?? [];
  if (!system.capabilities.signals && !BASIC_SIGNALS.includes(signal ?? ''))
    throw new BerthError('unsupported', `This system has no signal "${given}". It has only INT, HUP, TERM and KILL.`);
  if (!signal)
    throw new BerthError(
      'invalid_request',
      `Unknown signal "${given}". Give a name such as INT, TERM or HUP, or a number.`,
    );
  const { handle } = terminal.running();
  // It could interrupt the hook that is keeping the agent's input from the shell.
  if (actor.kind === 'agent') terminal.features.get(TypeAheadGuard).drop();
  handle.sendNote({ signal });
  await handle.signalForeground(signal);
  return signal;
}
