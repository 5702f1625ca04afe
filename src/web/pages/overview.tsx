// The overview: a card for each terminal. It uses only the list, so it attaches to no terminal and wakes none.

import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { age, printable } from '../../common/text.ts';
import { byAttention } from '../../protocol/attention.ts';
import { fullName } from '../../protocol/names.ts';
import { baseName } from '../components/format.ts';
import { ActorLabel } from '../components/labels.tsx';
import { statusLabelOf, summaryOf } from '../components/terminal-status.tsx';
import { linkTo } from '../operations/navigation.ts';
import { type AttentionItem, useAttentionItems } from '../state/attention.ts';
import { useTerminals } from '../state/daemon-state.ts';
import { activeActorOf } from '../view/active-actor.ts';
import { NoTerminals, Page } from './page.tsx';

function timeOf({ agent, status, runningCommand, activeAt }: TerminalInfo): [label: string, time: string] {
  if (agent && status.since) return ['In this state for', status.since];
  return runningCommand ? ['Running for', runningCommand.startedAt] : ['Since its last output', activeAt];
}

function Card({ terminal, item }: { terminal: TerminalInfo; item: AttentionItem | undefined }): ReactNode {
  const { workspace, lastLines } = terminal;
  const [timeLabel, time] = timeOf(terminal);
  const activeActor = activeActorOf(terminal);
  const { tone, label } = item?.isRequest ? { tone: 'blocked', label: 'Needs you' } : statusLabelOf(terminal);
  return (
    <a className={`card ${tone}`} {...linkTo(terminal)}>
      <header>
        <span className={`dot ${tone}`} />
        <h3 className="truncate">{fullName(terminal)}</h3>
        <span className="muted truncate">{baseName(workspace)}</span>
        <span className={`tag push ${tone}`}>{label}</span>
      </header>
      {item && item.message !== label && <p className="question truncate">{item.message.slice(0, 200)}</p>}
      <div className="lines">
        <pre>{lastLines.map(printable).join('\n')}</pre>
      </div>
      <footer>
        <code className="truncate grow">{summaryOf(terminal)}</code>
        {activeActor && <ActorLabel actor={activeActor} />}
        <span title={timeLabel}>{age(time)}</span>
      </footer>
    </a>
  );
}

export function Overview(): ReactNode {
  const items = useAttentionItems();
  const itemOf = (terminal: TerminalInfo): AttentionItem | undefined =>
    items.find((item) => item.terminal === terminal);
  const terminals = byAttention(useTerminals()).sort(
    (a, b) => Number(itemOf(b)?.isRequest ?? false) - Number(itemOf(a)?.isRequest ?? false),
  );
  const running = terminals.filter(({ state }) => state === 'running').length;
  return (
    <Page title="Overview" tools={<span className="muted">{running} running</span>}>
      {terminals.length === 0 ? (
        <NoTerminals />
      ) : (
        <div className="scroller cards">
          {terminals.map((terminal) => (
            <Card key={terminal.id} terminal={terminal} item={itemOf(terminal)} />
          ))}
        </div>
      )}
    </Page>
  );
}
