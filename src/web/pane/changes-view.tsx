// Loads the Changes view when it is first shown, since its library is large.

import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { useLoaded } from '../components/hooks.ts';
import { ErrorMessage, Spinner } from '../components/messages.tsx';

export function ChangesView({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { value: view, problem } = useLoaded(() => import('./changes/changes.tsx'), []);
  return (
    <section className="changes" aria-label="Changes" tabIndex={-1}>
      {view && <view.Changes key={terminal.id} terminal={terminal} />}
      {!view &&
        (problem ? (
          <ErrorMessage>This view could not be loaded. Reload the page.</ErrorMessage>
        ) : (
          <Spinner>Loading…</Spinner>
        ))}
    </section>
  );
}
