// A pane's header: the terminal's name, its controller and viewers, and its menus.

import { Columns2, Ellipsis, Eye, Hand, Maximize, Rows2, Undo2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { DrawerButton } from '../components/drawer-button.tsx';
import { shortPath } from '../components/format.ts';
import { ActorLabel } from '../components/labels.tsx';
import { Menu } from '../components/menu.tsx';
import { StatusDot } from '../components/terminal-status.tsx';
import { handBackControl, takeControl } from '../operations/terminal.tsx';
import { hasControl, isGuest, useMe } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { useViews } from '../state/views.ts';
import { closePanes, paneViewOf, useWindowState } from '../state/window-state.ts';
import { activeActorOf } from '../view/active-actor.ts';
import { actionItems, splitItems } from './menus.ts';
import { Ports } from './ports.tsx';
import { ViewSwitch } from './view-switch.tsx';

function Presence({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const me = useMe();
  const { controller, watchers, viewers, state } = terminal;
  const activeActor = activeActorOf(terminal);
  const others = watchers.filter(({ kind, name }) => kind !== me?.actor.kind || name !== me.actor.name);
  const watching = [...(others.length < watchers.length ? ['you'] : []), ...others.map(({ name }) => name)].join(', ');
  const mayType = me?.scope !== 'observe' && state === 'running';
  return (
    <div className="presence">
      {viewers > 1 && (
        <span
          className={`actor ${others.length > 0 ? '' : 'is-alone'}`}
          title={`Watching: ${watching}, in ${viewers} windows`}
        >
          <Eye role="img" aria-label="Watching" />
          <span className="truncate">
            {others.length > 0 ? others.map(({ name }) => name).join(', ') : `you ×${viewers}`}
          </span>
        </span>
      )}
      {me?.scope === 'observe' && <span className="tag">Watch only</span>}
      {activeActor &&
        (hasControl(terminal) ? (
          <span className="muted truncate">You have control</span>
        ) : (
          <span className="controller">
            <ActorLabel actor={activeActor} />
            <span className="verb">{controller ? 'has control' : 'is running a command'}</span>
          </span>
        ))}
      {mayType &&
        activeActor &&
        (hasControl(terminal) ? (
          <Button tone="quiet" icon={Undo2} label="Hand back" isGuarded onPress={() => handBackControl(terminal)}>
            <span>Hand back</span>
          </Button>
        ) : (
          <Button tone="agent" icon={Hand} label="Take control" onPress={() => takeControl(terminal)}>
            <span>Take control</span>
          </Button>
        ))}
    </div>
  );
}

function HostBadge({ terminal: { id, host, hostState } }: { terminal: TerminalInfo }): ReactNode {
  const route = useViews(({ [id]: view }) => view?.connection === 'connected' && view.route);
  return (
    <span className={`tag host ${{ online: '', reconnecting: 'blocked', offline: 'error' }[hostState]}`}>
      {[host, hostState === 'online' ? route : hostState].filter(Boolean).join(' · ')}
    </span>
  );
}

export function PaneHeader({ terminal, isSplit }: { terminal: TerminalInfo; isSplit: boolean }): ReactNode {
  const { id, name, host, cwd, recording, state } = terminal;
  const isPhone = useDisplay((display) => display.isPhone);
  const isPanOnly = useDisplay((display) => display.isPanOnly);
  const shown = useWindowState((state) => paneViewOf(id, state));
  const isFitted = useWindowState((state) => state.fitted === id);
  const mayFit = useMe()?.scope !== 'observe' && (isPanOnly || isGuest) && state === 'running' && shown === 'terminal';
  return (
    <header className="pane-header">
      <DrawerButton />
      <StatusDot terminal={terminal} />
      <div className="pane-name">
        <h2 className="truncate">{name}</h2>
        {host !== LOCAL_HOST && <HostBadge terminal={terminal} />}
      </div>
      <span className="path muted truncate">{shortPath(cwd, host)}</span>
      {!isGuest && terminal.hostState === 'online' && Boolean(terminal.ports?.length) && <Ports terminal={terminal} />}
      {recording && <span className="tag error">REC</span>}
      {terminal.hostState === 'online' ? <Presence terminal={terminal} /> : <div className="presence" />}
      {mayFit && (
        <Button
          tone="quiet"
          icon={Maximize}
          label="Fit to this screen"
          aria-pressed={isFitted}
          onPress={() => useWindowState.setState({ fitted: isFitted ? undefined : id })}
        />
      )}
      <ViewSwitch
        terminal={terminal}
        views={isGuest ? ['terminal', 'activity'] : ['terminal', 'activity', 'changes']}
      />
      {!isPhone && !isGuest && (
        <>
          <Menu
            className="split-menu"
            icon={Columns2}
            label="Split right"
            items={() => splitItems(terminal, 'right')}
          />
          <Menu className="split-menu" icon={Rows2} label="Split down" items={() => splitItems(terminal, 'down')} />
        </>
      )}
      <Menu icon={Ellipsis} label="More" items={() => actionItems(terminal, isPhone)} />
      {isSplit && <Button tone="quiet" icon={X} label="Close pane" onPress={() => closePanes(id)} />}
    </header>
  );
}
