// A terminal's screen as text, wrapped to this window.

import type { ReactNode } from 'react';
import { useLoaded, useTick } from '../components/hooks.ts';
import { ErrorMessage, Spinner } from '../components/messages.tsx';
import { client } from '../state/session.ts';

const POLL_MS = 700;
const HISTORY_ROWS = 40;

/** Shortens horizontal rules and padding, which are as wide as the grid and would wrap into empty rows. */
function reflowable(text: string): string {
  return text
    .replace(/([─━═╌┄_=-])\1{23,}/gu, (rule) => rule.slice(0, 24))
    .replace(/(?<=\S) {8,}/g, '    ')
    .replace(/\n{3,}/g, '\n\n');
}

export function ScreenText({ id }: { id: string }): ReactNode {
  // `get` does not wake a parked terminal and `read` does, so the screen is read only after new output.
  const { value: position } = useLoaded(
    () => client.get(id).then(({ epoch, sequence }) => `${epoch} ${sequence}`),
    [id, useTick(POLL_MS)],
  );
  const { value: reading, problem } = useLoaded(
    () => client.read(id, { history: HISTORY_ROWS }).then((all) => (all.alternate ? client.read(id) : all)),
    [id, position],
  );
  return (
    <section className="screen-text" aria-label="On screen">
      <h3>On screen</h3>
      {reading ? (
        <pre>{reflowable(reading.text) || ' '}</pre>
      ) : problem ? (
        <ErrorMessage>{problem}</ErrorMessage>
      ) : (
        <Spinner>Reading…</Spinner>
      )}
    </section>
  );
}
