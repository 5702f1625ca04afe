// Loads the Changes and Conversation views when they are first shown, since their libraries are large.

import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { useLoaded } from '../components/hooks.ts';
import { ErrorMessage, Spinner } from '../components/messages.tsx';
import { isGuest } from '../state/session.ts';

/** A share link cannot read a transcript. */
export function hasConversation({ agent }: TerminalInfo): boolean {
  return Boolean(agent) && !isGuest;
}

function Loading({ problem }: { problem: string | undefined }): ReactNode {
  return problem ? (
    <ErrorMessage>This view could not be loaded. Reload the page.</ErrorMessage>
  ) : (
    <Spinner>Loading…</Spinner>
  );
}

export function ChangesView({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { value: view, problem } = useLoaded(() => import('./changes/changes.tsx'), []);
  return (
    <section className="changes" aria-label="Changes" tabIndex={-1}>
      {view ? <view.Changes key={terminal.id} terminal={terminal} /> : <Loading problem={problem} />}
    </section>
  );
}

export function ConversationView({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { value: view, problem } = useLoaded(() => import('./conversation/conversation.tsx'), []);
  return (
    <div className="conversation">
      {view ? <view.Conversation key={terminal.id} terminal={terminal} /> : <Loading problem={problem} />}
    </div>
  );
}
