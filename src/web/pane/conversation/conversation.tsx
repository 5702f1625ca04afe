// The Conversation view: a coding agent's transcript as a chat, which follows the agent and pages back.

import { ArrowDown, MessagesSquare } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import type { TerminalInfo } from '../../../client/browser/index.ts';
import { printable } from '../../../common/text.ts';
import { Button } from '../../components/button.tsx';
import { useLoaded, useTick } from '../../components/hooks.ts';
import { EmptyState, ErrorMessage, Spinner } from '../../components/messages.tsx';
import { useDaemonState } from '../../state/daemon-state.ts';
import { isUnsent, usePromptQueues } from '../../state/prompt-queues.ts';
import { useMe } from '../../state/session.ts';
import { useOpenedConversation } from '../../state/window-state.ts';
import { QueuedPrompts } from '../queued-prompts.tsx';
import { ScreenText } from '../screen-text.tsx';
import { Entry } from './entry.tsx';
import { readingOf } from './reading.ts';
import { Scroller } from './scroller.ts';

const POLL_MS = { working: 500, resting: 1500 };

/** Presses itself when it scrolls into view. Give it a new key for each page. */
function PageButton({ load, children }: { load(): Promise<void>; children: string }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && button.current?.click());
    if (button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div className="page-button">
      <Button ref={button} tone="quiet" onPress={load}>
        {children}
      </Button>
    </div>
  );
}

export function Conversation({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { id, cwd, status } = terminal;
  const [reading] = useState(() => readingOf(id));
  const { excerpt, error } = useStore(reading.store);
  const { entries = [], more, newer } = excerpt ?? {};
  const isWorking = status.state === 'working';
  const version = useDaemonState(({ versions }) => versions[id]);
  useLoaded(() => reading.follow(), [version, useTick(isWorking ? POLL_MS.working : POLL_MS.resting)]);

  const box = useRef<HTMLElement>(null);
  const scroller = useRef<Scroller>(undefined);
  const [isAtEnd, setAtEnd] = useState(true);
  useLayoutEffect(() => {
    const mounted = new AbortController();
    if (box.current) scroller.current = new Scroller(box.current, reading, setAtEnd, mounted.signal);
    return () => mounted.abort();
  }, [reading]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: entries can come and go while the height stays the same
  useLayoutEffect(() => scroller.current?.keepPlace(), [excerpt]);

  const isOpened = useOpenedConversation((opened) => opened.id === id);
  useEffect(() => {
    if (!isOpened) return;
    useOpenedConversation.setState({ id: undefined });
    void scroller.current?.showEnd();
  }, [isOpened]);

  // Whoever sends a message wants to see it go.
  const me = useMe()?.actor.name;
  useEffect(
    () =>
      usePromptQueues.subscribe(({ [id]: now }, { [id]: before }) => {
        const last = now?.at(-1);
        const isAdded = last && before?.every(({ requestId }) => requestId !== last.requestId);
        if (isAdded && last.sender === me && isUnsent(last)) void scroller.current?.showEnd();
      }),
    [id, me],
  );

  const hasNone = excerpt ? entries.length === 0 : error?.code === 'no_transcript';
  // Without a transcript, whatever the agent has said is only on its screen.
  const isNew = hasNone && (!error || (status.state === 'idle' && !terminal.lastLine));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard */}
      <section ref={box} className="transcript" aria-label="Conversation" tabIndex={0}>
        <div>
          {!excerpt && !error && <Spinner>Loading…</Spinner>}
          {more && (
            <PageButton key={`before ${entries[0]?.id}`} load={() => reading.showEarlier()}>
              Earlier messages
            </PageButton>
          )}
          <ol className="messages">
            {entries.map((entry, index) => (
              <Entry
                key={entry.id}
                {...{ entry, cwd }}
                unfolded={reading.unfolded}
                isLast={!newer && index === entries.length - 1}
              />
            ))}
          </ol>
          {newer && (
            <PageButton key={`after ${entries.at(-1)?.id}`} load={() => reading.showLater()}>
              Later messages
            </PageButton>
          )}
          {hasNone && !isNew && (
            <>
              <p className="muted">{error?.message}</p>
              <ScreenText id={id} />
            </>
          )}
          {isNew && !isWorking && <EmptyState icon={MessagesSquare} title="No messages yet" />}
          {!hasNone && <ErrorMessage>{error?.message}</ErrorMessage>}
          {!newer && isWorking && <Spinner>{printable(status.message || 'Working…')}</Spinner>}
          {!newer && <QueuedPrompts terminal={terminal} shownUntil={Date.parse(entries.at(-1)?.time ?? '') || 0} />}
        </div>
      </section>
      {!isAtEnd && (
        <Button
          className="to-end"
          icon={ArrowDown}
          label="Go to the latest"
          onPress={() => scroller.current?.showEnd()}
        />
      )}
    </>
  );
}
