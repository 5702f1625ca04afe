// Keeps the app's copy of the daemon's state current. It fetches after each event, and on a timer.

import { type Approval, BerthError, type TerminalInfo } from '../../client/browser/index.ts';
import { forPage } from '../../protocol/advice.ts';
import { hostOf } from '../../protocol/names.ts';
import { terminalOf, useDaemonState } from './daemon-state.ts';
import { client, isGuest, markSignedOut, useSession } from './session.ts';

/** A terminal's last lines change without an event, so the list is also polled. */
const POLL_MS = 2000;
/** The pause between fetches, so that a burst of events causes only one. */
const THROTTLE_MS = 120;
/** The app shows that it is offline after this time, since the SDK retries for longer. */
const OFFLINE_AFTER_MS = 2500;
/** Most commands start within this time of their approval, and are never shown as waiting. */
const START_MS = 1000;
/** These are most events, and change nothing but a terminal. */
const TERMINAL_EVENTS = /^(status|viewer|command|control|recording|git|ports)\.|^terminal\.resized$/;

type Parts = 'terminals' | 'all';
type OwnerState = Partial<ReturnType<typeof useDaemonState.getState>>;

export interface OpenTerminals {
  /** The terminals in this window. Any that the list omits, such as a finished exec, is fetched by id. */
  ids(): string[];
  gone(id: string): void;
  /** The terminal's workspace has switched host. */
  moved(from: string, to: string): void;
}

let openTerminals: OpenTerminals = { ids: () => [], gone() {}, moved() {} };
let refreshing: Promise<void> | undefined;
let stale: Parts | undefined;
let openApprovals: Approval[] = [];
/** When each waiting approval was first seen as approved. */
let approvedAt = new Map<string, number>();

async function fetchTerminals(): Promise<TerminalInfo[]> {
  const listed = await client.list();
  const { hosts } = useDaemonState.getState();
  const isHostDown = (id: string): boolean =>
    hosts.some(({ name, state }) => name === hostOf(id) && state !== 'online');
  const missing = openTerminals.ids().filter((id) => !listed.some((terminal) => terminal.id === id) && !isHostDown(id));
  const fetchOne = (id: string): Promise<TerminalInfo[]> =>
    client.get(id).then(
      (terminal) => [terminal],
      (error) => {
        if (error.code.startsWith('host_')) return [];
        if (error.code !== 'terminal_not_found') throw error;
        openTerminals.gone(id);
        return [];
      },
    );
  const all = [...listed, ...(await Promise.all(missing.map(fetchOne))).flat()];
  // An unchanged terminal keeps its object, so React does not render it again.
  return all.map((terminal) => {
    const known = terminalOf(terminal.id);
    return known && JSON.stringify(known) === JSON.stringify(terminal) ? known : terminal;
  });
}

function waitingApprovals(open: Approval[], terminals: TerminalInfo[]): Approval[] {
  const now = performance.now();
  const approved = open.filter(({ state }) => state === 'approved');
  approvedAt = new Map(approved.map(({ id }) => [id, approvedAt.get(id) ?? now]));
  return approved.filter(
    ({ id, terminal }) =>
      now - (approvedAt.get(id) ?? now) >= START_MS ||
      terminals.find((one) => one.id === terminal)?.controller?.kind === 'person',
  );
}

function handleError(error: BerthError): void {
  if (error.code === 'unauthorized' || error.code === 'too_many_attempts')
    markSignedOut(isGuest ? undefined : 'This browser has been signed out.');
  else useDaemonState.setState({ isOnline: false });
}

/** What only the owner sees, beside the terminals. */
async function fetchOwnerState(): Promise<OwnerState> {
  const [open, inputRequests, profiles, hosts, launcher, { damage }] = await Promise.all([
    client.approvals({ state: 'open' }),
    client.inputRequests(),
    client.profiles(),
    client.hosts(),
    useDaemonState.getState().launcher ?? client.launcher(),
    client.status(),
  ]);
  openApprovals = open;
  return {
    approvals: open.filter(({ state }) => state === 'pending'),
    inputRequests,
    profiles,
    hosts: hosts.map((host) => ({ ...host, problem: host.problem && forPage(host.problem) })),
    launcher,
    damage,
  };
}

async function fetchState(parts: Parts): Promise<void> {
  const offlineTimer = setTimeout(() => useDaemonState.setState({ isOnline: false }), OFFLINE_AFTER_MS);
  try {
    const [terminals, ownerState] = await Promise.all([
      fetchTerminals(),
      parts === 'all' && !isGuest ? fetchOwnerState() : {},
    ]);
    const waiting = waitingApprovals(openApprovals, terminals);
    useDaemonState.setState({ ...ownerState, terminals, waiting, isLoaded: true, isOnline: true });
  } catch (error) {
    handleError(BerthError.from(error));
  }
  clearTimeout(offlineTimer);
}

function refreshParts(parts: Parts): Promise<void> {
  const { isLoaded, isOnline } = useDaemonState.getState();
  stale = stale === 'all' || !isLoaded || !isOnline ? 'all' : parts;
  refreshing ??= (async () => {
    for (; stale; await new Promise((resolve) => setTimeout(resolve, THROTTLE_MS))) {
      const due = stale;
      stale = undefined;
      await fetchState(due);
    }
    refreshing = undefined;
  })();
  return refreshing;
}

export function refresh(): Promise<void> {
  return refreshParts('all');
}

/** Resolves once a refresh has reached the daemon. A phone that has just woken may have no network yet. */
export async function whenRefreshed(): Promise<void> {
  await refresh();
  while (!useDaemonState.getState().isOnline && useSession.getState().stage === 'in')
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

async function followEvents(signal: AbortSignal): Promise<void> {
  for await (const { type, terminal, data } of client.events({ signal })) {
    if (type === 'terminal.moved' && terminal && !isGuest) {
      await refresh();
      openTerminals.moved(terminal, `${data.to}`);
    }
    useDaemonState.setState(({ journalVersion, tokensVersion, answersVersion, versions, terminals }) => ({
      journalVersion: journalVersion + Number(type.startsWith('command.')),
      tokensVersion: tokensVersion + Number(type.startsWith('token.')),
      answersVersion: answersVersion + Number(/^(grant\.|host\.|approval\.resolved)/.test(type)),
      versions: Object.fromEntries(terminals.map(({ id }) => [id, (versions[id] ?? 0) + Number(id === terminal)])),
    }));
    void refreshParts(TERMINAL_EVENTS.test(type) ? 'terminals' : 'all');
  }
}

/** Runs until the signal aborts. */
export async function syncDaemonState(tracked: OpenTerminals, signal: AbortSignal): Promise<void> {
  openTerminals = tracked;
  const poll = (): void => void (document.hidden || refresh());
  const timer = setInterval(poll, POLL_MS);
  signal.addEventListener('abort', () => clearInterval(timer));
  document.addEventListener('visibilitychange', poll, { signal });
  for (const type of ['online', 'offline']) addEventListener(type, poll, { signal });
  while (!signal.aborted) {
    void refresh();
    await followEvents(signal).catch((error) => signal.aborted || handleError(BerthError.from(error)));
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
