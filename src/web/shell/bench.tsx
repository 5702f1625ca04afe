// The tabs, and the current one's panes.

import { Plus, X } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { fullName } from '../../protocol/naming.ts';
import { perform } from '../actions/catalogue.tsx';
import { withShortcut } from '../actions/shortcuts.ts';
import { Pane } from '../pane/pane.tsx';
import { Button, rove, Spinner } from '../parts/controls.tsx';
import { Dot } from '../parts/facts.tsx';
import { benchOf, changeBench, closePanes, currentTerminal, showTerminal, tabOf, useDesk } from '../state/desk.ts';
import { useTerminal } from '../state/fleet.ts';
import { leaves, RATIOS, type Tab, type Tree, withRatio } from '../state/layout.ts';
import { useLook } from '../state/settings.ts';

const LIMITS = { minSize: `${RATIOS.min}%`, maxSize: `${RATIOS.max}%` };

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function TabButton({ tab, isCurrent }: { tab: Tab; isCurrent: boolean }): ReactNode {
  const terminal = useTerminal(tab.focus);
  const panes = leaves(tab.root);
  if (!terminal) return null;
  return (
    <li className={isCurrent ? 'is-current' : ''} ref={isCurrent ? reveal : undefined}>
      <button
        type="button"
        className="tab"
        aria-current={isCurrent || undefined}
        onClick={() => showTerminal(tab.focus)}
        onAuxClick={({ button }) => button === 1 && closePanes(...panes)}
      >
        <Dot terminal={terminal} />
        <span className="clip">{fullName(terminal)}</span>
        {panes.length > 1 && <span className="muted">+{panes.length - 1}</span>}
      </button>
      <Button
        tone="quiet"
        icon={X}
        label={`Close tab ${fullName(terminal)}`}
        title="Close the tab. Its terminals go on running"
        onPress={() => closePanes(...panes)}
      />
    </li>
  );
}

export function Tabs(): ReactNode {
  const bench = useDesk(benchOf);
  const current = useDesk((desk) => desk.page === 'terminal') && tabOf(bench);
  const move = (event: KeyboardEvent<HTMLElement>): unknown => rove(event, '.tab', ['ArrowLeft', 'ArrowRight']);
  return (
    <nav className="tabs" aria-label="Tabs" onKeyDown={move}>
      <ul onWheel={({ currentTarget, deltaY }) => currentTarget.scrollBy(deltaY, 0)}>
        {bench.tabs.map((tab) => (
          <TabButton key={leaves(tab.root)[0]} tab={tab} isCurrent={tab === current} />
        ))}
      </ul>
      <Button
        tone="quiet"
        icon={Plus}
        label="New shell"
        title={withShortcut('newShell')}
        onPress={() => perform('newShell')}
      />
    </nav>
  );
}

function Leaf({ id, isSplit }: { id: string; isSplit: boolean }): ReactNode {
  const terminal = useTerminal(id);
  const isCurrent = useDesk(currentTerminal) === id;
  return terminal ? <Pane terminal={terminal} isCurrent={isCurrent} isSplit={isSplit} /> : <Spinner>Loading…</Spinner>;
}

function Panes({ tree, isSplit }: { tree: Tree; isSplit: boolean }): ReactNode {
  if (typeof tree === 'string') return <Leaf key={tree} id={tree} isSplit={isSplit} />;
  const { id, direction, ratio, first, second } = tree;
  const [before, after] = [`${id}-first`, `${id}-second`];
  return (
    <Group
      key={id}
      orientation={direction === 'right' ? 'horizontal' : 'vertical'}
      defaultLayout={{ [before]: ratio, [after]: 100 - ratio }}
      onLayoutChanged={({ [before]: now = ratio }) =>
        now !== ratio && changeBench({ tabs: withRatio(benchOf().tabs, id, now) })
      }
    >
      <Panel id={before} {...LIMITS}>
        <Panes tree={first} isSplit />
      </Panel>
      <Separator className={`divider ${direction}`} aria-label="Divider" />
      <Panel id={after} {...LIMITS}>
        <Panes tree={second} isSplit />
      </Panel>
    </Group>
  );
}

/** A phone shows one pane at a time. */
export function Bench(): ReactNode {
  const tab = tabOf(useDesk(benchOf));
  const isPhone = useLook((look) => look.isPhone);
  return tab && <Panes tree={isPhone ? tab.focus : tab.root} isSplit={false} />;
}
