// The Activity view: a timeline of commands and decisions, then the screen's text wrapped to this window.

import type { ReactNode } from 'react';
import type {
  Actor,
  Approval,
  BerthEvent,
  InputRequest,
  JournalRow,
  TerminalInfo,
} from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { describeActor } from '../../protocol/actors.ts';
import { capitalize, durationOf } from '../components/format.ts';
import { useLoaded } from '../components/hooks.ts';
import { ActorLabel, Outcome, Time } from '../components/labels.tsx';
import { ErrorMessage, Spinner } from '../components/messages.tsx';
import { STATUS_LABELS } from '../components/terminal-status.tsx';
import { OutputButton } from '../dialogs/output.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { client, isGuest } from '../state/session.ts';
import { QueuedPrompts } from './queued-prompts.tsx';
import { ScreenText } from './screen-text.tsx';

const COMMANDS = 100;

/** Returns undefined for an event that the timeline omits, such as one that a command's row covers. */
function describeEvent({ type, data }: BerthEvent): ReactNode {
  if (type === 'status.changed') {
    const isRoutine =
      data.before === null || (data.source === 'shell' && (data.state === 'idle' || data.state === 'working'));
    return isRoutine ? undefined : (
      <span className={`tag ${data.state}`}>{STATUS_LABELS[data.state as keyof typeof STATUS_LABELS]}</span>
    );
  }
  if (type === 'approval.resolved') {
    const { state, answeredBy, actor, kind, command, denial } = data as unknown as Approval;
    if (kind === 'dialog' && !answeredBy) return undefined;
    if (kind === 'dialog' && !command) return `${answeredBy?.name} answered a question of ${actor.name}`;
    return (
      <>
        {capitalize(state)}
        {answeredBy && ` by ${answeredBy.name}`}: {actor.name} {kind === 'typing' ? 'typing into' : 'running'}{' '}
        <code>{command.slice(0, 200)}</code>
        {denial && ` (${printable(denial)})`}
      </>
    );
  }
  if (type === 'input.resolved') {
    const { state, secret, answeredBy } = data as unknown as InputRequest;
    return `A request for ${secret ? 'a secret' : 'an answer'} was ${state}${answeredBy ? ` by ${answeredBy.name}` : ''}`;
  }
  if (type === 'control.changed' && data.cause === 'take')
    return capitalize(`${describeActor(data.controller as Actor)} took control`);
  if (type === 'control.changed' && data.cause === 'yield')
    return capitalize(`${describeActor(data.before as Actor)} handed control back`);
  return {
    'terminal.opened': 'Opened',
    'terminal.restarted': 'Restarted',
    'terminal.exited': 'Exited',
    'terminal.lost': 'Lost',
  }[type];
}

function commandEntry(row: JournalRow): ReactNode {
  return (
    <>
      <OutputButton row={row} />
      <ActorLabel actor={row.actor} />
      <span className="muted duration">{durationOf(row)}</span>
      <Outcome row={row} />
    </>
  );
}

function Timeline({ id }: { id: string }): ReactNode {
  const version = useDaemonState(({ versions }) => versions[id]);
  const { value, problem } = useLoaded(
    () => Promise.all([client.journal({ terminal: id, limit: COMMANDS }), client.pastEvents(id)]),
    [id, version],
  );
  if (!value) return problem ? <ErrorMessage>{problem}</ErrorMessage> : <Spinner>Loading…</Spinner>;
  const [rows, events] = value;
  const entries = [
    ...events.map((event) => ({
      key: `event ${event.id}`,
      time: event.time,
      isCommand: false,
      content: describeEvent(event),
    })),
    ...rows
      .toReversed()
      .map((row) => ({ key: `row ${row.id}`, time: row.startedAt, isCommand: true, content: commandEntry(row) })),
  ];
  return (
    <ol className="timeline" aria-label="What happened">
      {entries
        .filter(({ content }) => content)
        .sort((a, b) => a.time.localeCompare(b.time))
        .map(({ key, time, isCommand, content }) => (
          <li key={key} className={isCommand ? 'command opens-output' : ''}>
            <Time iso={time} />
            <div>{content}</div>
          </li>
        ))}
    </ol>
  );
}

/** The view is laid out from the bottom up, so it stays scrolled to the end as it grows. */
export function Activity({ terminal }: { terminal: TerminalInfo }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard
    <section className="activity" aria-label="Activity" tabIndex={0}>
      <div>
        {!isGuest && <Timeline id={terminal.id} />}
        <ScreenText id={terminal.id} />
        <QueuedPrompts terminal={terminal} />
      </div>
    </section>
  );
}
