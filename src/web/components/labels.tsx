// Labels for actors, commands, outcomes and times.

import { Bot, User } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Actor, JournalRow } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';

export function ActorLabel({ actor: { kind, name } }: { actor: Actor }): ReactNode {
  const Icon = kind === 'agent' ? Bot : User;
  return (
    <span className={`actor ${kind}`}>
      <Icon role="img" aria-label={kind} />
      <span className="truncate">{name}</span>
    </span>
  );
}

export function Outcome({ row: { detectedBy, outcome, exitCode, signal } }: { row: JournalRow }): ReactNode {
  if (detectedBy === 'prompt') return <span className="tag">sent</span>;
  if (detectedBy === 'agent')
    return (
      <span
        className={`tag ${exitCode ? 'error' : ''}`}
        title="The agent says that it ran this with its own shell tool."
      >
        {exitCode === null ? 'reported' : `reported exit ${exitCode}`}
      </span>
    );
  if (detectedBy === 'estimated')
    return (
      <span className="tag" title="Read off the screen of a shell without hooks. How it ended is not known.">
        estimated
      </span>
    );
  if (outcome === 'running' || outcome === 'unknown')
    return <span className={`tag ${outcome === 'running' ? 'working' : ''}`}>{outcome}</span>;
  return <span className={`tag ${exitCode === 0 ? 'done' : 'error'}`}>{signal ?? `exit ${exitCode}`}</span>;
}

export function CommandText({ row: { command } }: { row: JournalRow }): ReactNode {
  return command ? (
    <code>{command.slice(0, 2000).split('\n').map(printable).join('\n')}</code>
  ) : (
    <i className="muted">not recorded</i>
  );
}

export function Time({ iso }: { iso: string }): ReactNode {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  const parts = isToday ? ({ second: '2-digit' } as const) : ({ month: 'short', day: 'numeric' } as const);
  return (
    <time dateTime={iso} title={date.toLocaleString()}>
      {date.toLocaleString(undefined, { ...parts, hour: '2-digit', minute: '2-digit', hourCycle: 'h23' })}
    </time>
  );
}
