// Shows a terminal's own history in the user's pager.

import type { Client } from '../../client/client.ts';
import { choosePager, runPager } from '../pager.ts';
import { harmless } from '../styled-text.ts';

/** The pager needs the tty to itself. Aborting the signal ends it. */
export function pageHistory(client: Client, terminal: string, signal: AbortSignal): Promise<void> {
  const pager = choosePager(process.env, 'end');
  const history = client
    .read(terminal, { scrollback: true, ansi: pager.showsColor })
    .then(({ text }) => `${harmless(text, pager.showsColor)}\n`);
  return runPager(pager, history, { job: signal });
}
