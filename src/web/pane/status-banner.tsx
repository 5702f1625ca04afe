// The banner over a terminal that is starting, disconnected, blocked or ended.

import { CircleOff, History, MoveRight, OctagonPause, Play, RotateCw, ShieldAlert, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { describeExit } from '../../protocol/attention.ts';
import { hostOf } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { remove, restart, restore } from '../operations/terminal.tsx';
import { storeTerminal, useDaemonState } from '../state/daemon-state.ts';
import { client, isGuest } from '../state/session.ts';
import { useViews, viewOf } from '../state/views.ts';
import { replaceTerminal } from '../state/window-state.ts';
import { usePhase } from './phase.ts';

function Banner({
  tone,
  icon,
  children,
  actions,
}: {
  tone: string;
  icon: ReactNode;
  children: ReactNode;
  actions?: ReactNode;
}): ReactNode {
  return (
    <div className={`banner ${tone}`} role="status">
      {icon}
      <p>{children}</p>
      {!isGuest && actions}
    </div>
  );
}

export function StatusBanner({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { id, host, hostState, movedTo, exit, harness, auditBlocked, keeperReachable } = terminal;
  const phase = usePhase(terminal);
  const closed = useViews((views) => views[id]?.closed);
  const offlineReason = useDaemonState(({ hosts }) => hosts.find(({ name }) => name === host)?.problem);
  const spinner = <span className="spinner" />;
  const restartButtons = (label: string): ReactNode => (
    <>
      <Button tone="quiet" isGuarded onPress={() => remove(terminal)}>
        Remove
      </Button>
      <Button
        tone={terminal.restorable ? undefined : 'primary'}
        isGuarded
        icon={phase === 'stopped' ? Play : RotateCw}
        onPress={() => restart(terminal)}
      >
        {label}
      </Button>
      {terminal.restorable && (
        <Button tone="primary" isGuarded icon={History} onPress={() => restore(terminal)}>
          Restore
        </Button>
      )}
    </>
  );
  const ending = exit ? describeExit(exit) : 'has ended';
  if (hostState === 'offline')
    return (
      <Banner
        tone="blocked"
        icon={<WifiOff aria-hidden />}
        actions={<Button onPress={() => client.reconnectHost(host)}>Try now</Button>}
      >
        <b>{host} is offline.</b> {offlineReason}
      </Banner>
    );
  if (movedTo)
    return (
      <Banner
        tone="ended"
        icon={<MoveRight aria-hidden />}
        actions={<Button onPress={() => replaceTerminal(id, movedTo)}>Go there</Button>}
      >
        <b>This is the old one.</b> It continues on {hostOf(movedTo)}.
        {isGuest && ' Ask for a new link to follow it there.'}
      </Banner>
    );
  switch (phase) {
    case 'starting':
      return (
        <Banner tone="starting" icon={spinner}>
          Starting…
        </Banner>
      );
    case 'restarting':
      return (
        <Banner tone="working" icon={spinner}>
          Restarting…
        </Banner>
      );
    case 'reconnecting':
      return (
        <Banner tone="blocked" icon={<WifiOff aria-hidden />}>
          <b>Reconnecting…</b> The terminal goes on running.
        </Banner>
      );
    case 'stopped':
      return (
        <Banner tone="stopped" icon={<OctagonPause aria-hidden />} actions={restartButtons('Resume')}>
          <b>Stopped.</b> The agent {ending}
          {harness?.needsResume && ', also when it was brought back'}.
        </Banner>
      );
    case 'exited':
      return (
        <Banner
          tone={exit?.code === 0 || exit?.cause === 'unknown' ? 'ended' : 'error'}
          icon={<CircleOff aria-hidden />}
          actions={restartButtons('Restart')}
        >
          <b>The program {ending}.</b>
        </Banner>
      );
    case 'lost':
      return (
        <Banner tone="error" icon={<CircleOff aria-hidden />} actions={restartButtons('Restart')}>
          <b>Lost.</b> The machine restarted, or berth was ended.
        </Banner>
      );
    case 'refused':
      return (
        <Banner
          tone="error"
          icon={<CircleOff aria-hidden />}
          actions={<Button onPress={() => viewOf(id)?.reattach()}>Try again</Button>}
        >
          {closed?.reason === 'failed' && closed.error.message}
        </Banner>
      );
  }
  if (!keeperReachable)
    return (
      <Banner tone="blocked" icon={spinner}>
        The process that holds this terminal is not answering. Nothing is lost.
      </Banner>
    );
  if (!auditBlocked) return null;
  return (
    <Banner
      tone="error"
      icon={<ShieldAlert aria-hidden />}
      actions={
        <Button isGuarded onPress={async () => storeTerminal(await client.override(id))}>
          Type anyway
        </Button>
      }
    >
      <b>Audit-blocked.</b> The journal cannot be written, often because the disk is full, so input is held off.
      Programs go on, and it lifts by itself once there is room.
    </Banner>
  );
}
