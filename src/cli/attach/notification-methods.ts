// How the outer terminal is asked for a desktop notification. Terminals read different sequences, and some read
// several, so exactly one is chosen.

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { printable } from '../../common/text.ts';
import type { Notification, NotificationMethod } from '../../protocol/notifications.ts';
import { osc, ST } from '../../screen/ansi.ts';

export const BELL = '\x07';
const TMUX_MS = 1000;
const TMUX_FORMAT = '#{allow-passthrough} #{window_active} #{client_termtype} #{client_termname}';

/** By a word in the terminal's name. */
const METHODS: [name: RegExp, method: NotificationMethod][] = [
  [/kitty/i, 'osc99'],
  [/ghostty|wezterm|\bfoot\b/i, 'osc777'],
  [/iterm/i, 'osc9'],
];

/** What tmux says of the pane that berth runs in. */
export interface TmuxPane {
  passesThrough: boolean;
  /** The name of the terminal that tmux is shown in. */
  terminal: string;
}

/** With `allow-passthrough on`, only a pane that is on screen is let through. */
export function parseTmuxPane(answer: string): TmuxPane {
  const [passthrough, isActive, ...names] = answer.trimEnd().split(' ');
  const isOn = passthrough === 'on' || passthrough === '1';
  return { passesThrough: passthrough === 'all' || (isOn && isActive === '1'), terminal: names.join(' ') };
}

/** Undefined outside tmux. It is asked each time, since a session moves from one terminal to another. */
export async function tmuxPane({ TMUX, TMUX_PANE = '' }: NodeJS.ProcessEnv): Promise<TmuxPane | undefined> {
  if (!TMUX) return undefined;
  const asking = promisify(execFile)('tmux', ['display-message', '-p', '-t', TMUX_PANE, TMUX_FORMAT], {
    timeout: TMUX_MS,
  });
  return parseTmuxPane(
    await asking.then(
      ({ stdout }) => stdout,
      () => '',
    ),
  );
}

/** Other multiplexers keep the variables of the terminal that they were started in, and pass on only the bell. */
function terminalName({ STY, ZELLIJ, TERM, TERM_PROGRAM, LC_TERMINAL }: NodeJS.ProcessEnv): string {
  return STY || ZELLIJ ? '' : `${TERM} ${TERM_PROGRAM ?? LC_TERMINAL}`;
}

function encode(method: NotificationMethod | undefined, title: string, body: string): string | undefined {
  // OSC 9 must not start with a number, which would be one of ConEmu's commands. The title starts with a word.
  if (method === 'osc9') return osc(`9;${title}${body && `: ${body}`}`);
  // OSC 777 has no way to escape its separator.
  if (method === 'osc777')
    return osc(['777', 'notify', ...[title, body].map((text) => text.replaceAll(';', ','))].join(';'));
  if (method !== 'osc99') return undefined;
  const id = randomUUID();
  return osc(`99;i=${id}:d=0;${title}`) + osc(`99;i=${id}:d=1:p=body;${body}`);
}

export function notificationSequence(
  { title, body, method }: Pick<Notification, 'title' | 'body'> & { method: NotificationMethod },
  env: NodeJS.ProcessEnv,
  pane: TmuxPane | undefined,
): string {
  const name = pane?.terminal ?? terminalName(env);
  const chosen = method === 'auto' ? METHODS.find(([pattern]) => pattern.test(name))?.[1] : method;
  const sequence = encode(chosen, `berth: ${printable(title)}`, printable(body));
  if (!sequence || !pane) return sequence ?? BELL;
  return pane.passesThrough ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}${ST}` : BELL;
}
