// The sidebar. It lists the pages, what needs attention, and each workspace's terminals.

import {
  BookOpenText,
  Inbox,
  LayoutDashboard,
  LayoutGrid,
  type LucideIcon,
  Plus,
  QrCode,
  Search,
  Settings,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { bindingOf, perform } from '../actions/registry.tsx';
import { withShortcut } from '../actions/shortcuts.ts';
import { Button } from '../components/button.tsx';
import { StatusDot } from '../components/terminal-status.tsx';
import { moveFocus } from '../focus/elements.ts';
import { linkTo } from '../operations/navigation.ts';
import { switchProfile } from '../operations/router.ts';
import { attentionItems, useAttentionItems } from '../state/attention.ts';
import { useDaemonState, useTerminals } from '../state/daemon-state.ts';
import { runOrToast, useOverlays } from '../state/overlays.ts';
import { useDisplay, useSettings } from '../state/settings.ts';
import { currentTerminal, type PageName, useWindowState } from '../state/window-state.ts';
import { describeBinding } from '../view/key-bindings.ts';
import { HostSection } from './host-section.tsx';

const PAGES: [Exclude<PageName, 'terminal'>, string, LucideIcon][] = [
  ['overview', 'Overview', LayoutDashboard],
  ['grid', 'Grid', LayoutGrid],
  ['inbox', 'Inbox', Inbox],
  ['journal', 'Journal', BookOpenText],
];

function ProfileSwitch(): ReactNode {
  const daemon = useDaemonState();
  const profile = useWindowState((state) => state.profile);
  const items = attentionItems(daemon);
  return (
    <select
      aria-label="Profile"
      title="Profile"
      value={profile}
      onChange={({ target }) => runOrToast(() => switchProfile(target.value))}
    >
      {daemon.profiles
        .filter(({ archivedAt }) => !archivedAt)
        .map(({ name }) => {
          const count = name === profile ? 0 : items.filter((item) => item.profile === name).length;
          return (
            <option key={name} value={name}>
              {name}
              {count > 0 && ` (${count})`}
            </option>
          );
        })}
    </select>
  );
}

export function Sidebar(): ReactNode {
  const [terminals, items] = [useTerminals(), useAttentionItems()];
  const [page, current, profile] = [
    useWindowState((state) => state.page),
    useWindowState(currentTerminal),
    useWindowState((state) => state.profile),
  ];
  const requests = useDaemonState(
    ({ approvals, inputRequests }) => [...approvals, ...inputRequests].filter((one) => one.profile === profile).length,
  );
  const paletteKeys = useSettings(({ shortcuts }) => describeBinding(bindingOf('palette', shortcuts)));
  const isTouch = useDisplay((display) => display.isTouch);
  const hosts = useDaemonState((daemon) => daemon.hosts);
  const closeDrawer = (): void => useOverlays.setState({ isDrawerOpen: false });
  return (
    <nav
      className="sidebar"
      tabIndex={-1}
      data-first
      aria-label="Terminals"
      onKeyDown={(event) => (event.target as Element).matches('a') && moveFocus(event, 'a', ['ArrowUp', 'ArrowDown'])}
    >
      <header>
        <img src="icon.svg" alt="" />
        <h1>berth</h1>
        <ProfileSwitch />
      </header>
      <Button className="search" icon={Search} onPress={() => perform('palette')}>
        Go to…{!isTouch && paletteKeys && <kbd>{paletteKeys}</kbd>}
      </Button>
      <div className="pages">
        {PAGES.map(([name, label, Icon]) => (
          <a key={name} href={`#/${name}`} aria-current={page === name ? 'page' : undefined} onClick={closeDrawer}>
            <Icon aria-hidden />
            {label}
            {name === 'inbox' && requests > 0 && <span className="count">{requests}</span>}
          </a>
        ))}
      </div>
      {items.length > 0 && (
        <section className="attention-list" aria-label="Needs attention">
          <h2>Needs attention</h2>
          {items.map(({ key, title, message, route, terminal }) => (
            // Following the route does not resume a stopped agent, so its last screen can still be read.
            <a
              key={key}
              className="entry attention-item"
              href={route}
              onClick={closeDrawer}
              {...(terminal?.state === 'running' && linkTo(terminal))}
            >
              {terminal ? <StatusDot terminal={terminal} /> : <span className="dot blocked" />}
              <span className="name truncate">{title}</span>
              <span className="detail truncate">{message.slice(0, 200)}</span>
            </a>
          ))}
        </section>
      )}
      <div className="lists">
        {hosts.map((host) => (
          <HostSection
            key={host.name}
            host={host}
            isAlone={hosts.length === 1}
            terminals={terminals.filter((one) => one.host === host.name)}
            current={current}
          />
        ))}
        {terminals.length === 0 && <p className="muted">No terminals in this profile.</p>}
      </div>
      <footer>
        <Button icon={Plus} className="grow" onPress={() => perform('newTerminal')}>
          New terminal
        </Button>
        <Button tone="quiet" icon={QrCode} label="Pair a phone" onPress={() => perform('pair')} />
        <Button
          tone="quiet"
          icon={Settings}
          label="Settings"
          title={withShortcut('settings')}
          onPress={() => perform('settings')}
        />
      </footer>
    </nav>
  );
}
