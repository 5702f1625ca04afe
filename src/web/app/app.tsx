// The root component. It shows the sign-in page, the owner's app or a guest's single pane.

import { type ReactNode, useEffect } from 'react';
import { listenForShortcuts } from '../actions/shortcuts.ts';
import { Dialog } from '../components/dialog.tsx';
import { Spinner } from '../components/messages.tsx';
import { FocusManager } from '../focus/manager.ts';
import { followRoute } from '../operations/router.ts';
import { Grid } from '../pages/grid.tsx';
import { Inbox } from '../pages/inbox.tsx';
import { Journal } from '../pages/journal.tsx';
import { Overview } from '../pages/overview.tsx';
import { Pane } from '../pane/pane.tsx';
import { useDaemonState } from '../state/daemon-state.ts';
import { syncDaemonState } from '../state/daemon-sync.ts';
import { closeDialog, toast, useOverlays } from '../state/overlays.ts';
import { isGuest, useSession } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { trimViews } from '../state/views.ts';
import { closePanes, replaceTerminal, terminalsInTabs, useWindowState } from '../state/window-state.ts';
import { watchAttention } from './notifications.ts';
import { Overlays } from './overlays.tsx';
import { PaneLayout } from './pane-layout.tsx';
import { RestoreBar } from './restore-bar.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignIn } from './sign-in.tsx';
import { Splash, Unreachable } from './splash.tsx';
import { Tabs } from './tabs.tsx';

const PAGES = { terminal: PaneLayout, overview: Overview, grid: Grid, inbox: Inbox, journal: Journal };

function OwnerApp(): ReactNode {
  const [page, profile] = [useWindowState((state) => state.page), useWindowState((state) => state.profile)];
  const isPhone = useDisplay((display) => display.isPhone);
  const isDrawerOpen = useOverlays((overlays) => overlays.isDrawerOpen);
  const Page = page && PAGES[page];
  useEffect(() => {
    const mounted = new AbortController();
    void followRoute();
    addEventListener('hashchange', followRoute, mounted);
    watchAttention(mounted.signal);
    return () => mounted.abort();
  }, []);
  return (
    <div className={`app ${isPhone ? 'is-phone' : ''}`}>
      {!isPhone && <Sidebar />}
      {isPhone && isDrawerOpen && (
        <Dialog title="Terminals" kind="drawer" onClose={() => useOverlays.setState({ isDrawerOpen: false })}>
          <Sidebar />
        </Dialog>
      )}
      <div className="main-column">
        <RestoreBar />
        {!isPhone && <Tabs />}
        <main key={profile}>{Page ? <Page /> : <Spinner>Opening…</Spinner>}</main>
      </div>
    </div>
  );
}

function GuestApp(): ReactNode {
  const terminal = useDaemonState(({ terminals }) => terminals[0]);
  const isPhone = useDisplay((display) => display.isPhone);
  if (!terminal)
    return (
      <Splash title="This terminal is gone">
        <p>It has ended, and was removed.</p>
      </Splash>
    );
  return (
    <div className={`app ${isPhone ? 'is-phone' : ''}`}>
      <title>{`${terminal.name} · berth`}</title>
      <main className="main-column">
        <Pane terminal={terminal} isCurrent isSplit={false} />
      </main>
    </div>
  );
}

function shownTerminals(): string[] {
  const { tile } = useWindowState.getState();
  return isGuest ? [] : [...new Set([...terminalsInTabs(), ...(tile ? [tile] : [])])];
}

function SignedInApp(): ReactNode {
  const [isLoaded, isOnline] = [
    useDaemonState((daemon) => daemon.isLoaded),
    useDaemonState((daemon) => daemon.isOnline),
  ];
  useEffect(() => {
    const mounted = new AbortController();
    const { font, view } = useDisplay.getState();
    for (const { problem } of [font, view.painter]) if (problem) toast({ text: problem });
    void syncDaemonState({ ids: shownTerminals, gone: closePanes, moved: replaceTerminal }, mounted.signal);
    listenForShortcuts(mounted.signal);
    return () => {
      mounted.abort();
      closeDialog();
      trimViews(0);
    };
  }, []);
  if (!isLoaded)
    return isOnline ? (
      <Splash>
        <Spinner>Loading…</Spinner>
      </Splash>
    ) : (
      <Unreachable />
    );
  return (
    <>
      {isGuest ? <GuestApp /> : <OwnerApp />}
      <Overlays />
      <FocusManager />
    </>
  );
}

export function App(): ReactNode {
  const session = useSession();
  if (session.stage === 'in') return <SignedInApp />;
  if (session.stage === 'refused') return <SignIn reason={session.reason} />;
  return session.stage === 'unreachable' ? (
    <Unreachable />
  ) : (
    <Splash>
      <Spinner>Loading…</Spinner>
    </Splash>
  );
}
