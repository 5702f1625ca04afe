// A person may type a secret straight into the terminal. Their keys then go into the keeper's log just before the
// program gets them, so any daemon that reads the echo has read the secret first. The log is never on disk.

import { NO_BYTES } from '../../common/bytes.ts';
import { system } from '../../platform/system.ts';
import { commandsOf } from '../commands/command-observer.ts';
import type { SecretKeys } from '../keepers/notes.ts';
import { asksForSecret, withoutTyped } from '../status/questions.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { InputListener } from '../terminals/input.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { EchoMask, MAX_TYPED_BYTES } from './echo-mask.ts';
import type { InputRequests } from './input-requests.ts';

/** The tty's mode while a program reads a password. */
const PASSWORD_MODE = { echo: false, canonical: true };

/** Without tty modes there are no requests, and only its words show that a prompt asks for a secret. */
function secretAskedOnScreen(terminal: Terminal): 'now' | 'earlier' {
  const { prompt = '', hasInputBox, isAlternate } = summaryOf(terminal) ?? {};
  const asked = withoutTyped(prompt, commandsOf(terminal.running()).state);
  return !hasInputBox && !isAlternate && asksForSecret(asked) === 'yes' ? 'now' : 'earlier';
}

function secretKeysIn(bytes: Uint8Array, terminal: Terminal, inputRequests: InputRequests): SecretKeys | undefined {
  const launch = terminal.running();
  const { open, isShellBack } = commandsOf(launch);
  if (isShellBack) return undefined;
  const since = open?.entry.startedAt ?? terminal.record.launchedAt;
  const { ttyModes } = system.capabilities;
  const asked = ttyModes ? inputRequests.secretAskedIn(terminal, since) : secretAskedOnScreen(terminal);
  if (!asked) return undefined;
  const secretKeys = {
    bytes: Buffer.from(bytes.subarray(0, MAX_TYPED_BYTES)).toString('latin1'),
    command: open?.start ?? 0,
  };
  // A prompt that shows a star for each key no longer matches its request, but the secret is still being typed.
  if (asked === 'now' || launch.observer(EchoMask).isTyping(secretKeys.command)) return secretKeys;
  // A second try has no request yet. The keeper notes these keys only if the tty hides them, and writes nothing.
  if (ttyModes) launch.handle.writeIf(PASSWORD_MODE, NO_BYTES, { note: { secretKeys } }).catch(() => {});
  return undefined;
}

export function secretKeysListener(terminal: Terminal, inputRequests: InputRequests): InputListener {
  return ({ kind, actor }, bytes) => {
    const secretKeys =
      kind === 'keys' && actor.kind === 'person' ? secretKeysIn(bytes, terminal, inputRequests) : undefined;
    return secretKeys && { secretKeys };
  };
}
