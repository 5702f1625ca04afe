// Chooses the page or terminal to show for a URL or a profile.

import type { TerminalInfo } from '../../client/browser/index.ts';
import { storeTerminal, terminalOf, useDaemonState } from '../state/daemon-state.ts';
import { whenRefreshed } from '../state/daemon-sync.ts';
import { toast } from '../state/overlays.ts';
import { type AgentRequest, pendingRequests, useOpenedRequest } from '../state/requests.ts';
import { client } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import {
  currentLayout,
  currentTerminal,
  parseRoute,
  showPage,
  showPaneView,
  useOpenedConversation,
  useWindowState,
} from '../state/window-state.ts';
import { revealTerminal } from './navigation.ts';
import { openTerminal } from './new-terminal.ts';

/** Prefers this window's last terminal, then a shell that has no viewer, then any running terminal. */
function defaultTerminal(): TerminalInfo | undefined {
  const running = useDaemonState
    .getState()
    .terminals.filter(({ state, profile }) => state === 'running' && profile === useWindowState.getState().profile);
  const live = running.filter(({ hostState, movedTo }) => hostState === 'online' && !movedTo);
  const isFree = ({ shell, viewers, controller }: TerminalInfo): boolean =>
    shell && viewers === 0 && controller?.kind !== 'agent';
  return running.find(({ id }) => id === currentLayout().current) ?? live.findLast(isFree) ?? live.at(-1);
}

export function switchProfile(profile: string): void {
  useWindowState.setState({ profile });
  const terminal = defaultTerminal();
  if (terminal) revealTerminal(terminal);
  else showPage('overview');
}

/** A phone cannot show much of an agent's screen. A wider window keeps the view that the person has chosen. */
function opensAsChat(terminal: TerminalInfo | undefined): terminal is TerminalInfo {
  return Boolean(terminal?.agent) && useDisplay.getState().isPhone;
}

function revealConversation(terminal: TerminalInfo): void {
  revealTerminal(terminal, true);
  showPaneView(terminal.id, 'activity');
  useOpenedConversation.setState({ id: terminal.id });
}

/** A page that was frozen does not know the request yet. */
async function openRequest(id: string): Promise<void> {
  const find = (): AgentRequest | undefined => pendingRequests(useDaemonState.getState()).find((one) => one.id === id);
  if (!find()) await whenRefreshed();
  if (parseRoute().request !== id) return;
  const request = find();
  if (!request) {
    toast({ text: 'That request has been answered, or has ended.' });
    return showPage('inbox', true);
  }
  useOpenedRequest.setState({ id });
  useWindowState.setState({ profile: request.profile });
  const terminal = terminalOf(request.terminal ?? undefined);
  // A program's prompt is understood from its own screen, and an approval from what the agent was doing.
  const asker = ('prompt' in request ? undefined : terminalOf(request.origin?.terminal)) ?? terminal;
  if (opensAsChat(asker)) revealConversation(asker);
  else if (terminal) revealTerminal(terminal, true);
  else showPage('inbox', true);
}

export async function followRoute(): Promise<void> {
  const { page, terminal: id, request, isForConversation } = parseRoute();
  const { profiles } = useDaemonState.getState();
  if (!profiles.some(({ name, archivedAt }) => name === useWindowState.getState().profile && !archivedAt))
    useWindowState.setState({ profile: profiles.find(({ current }) => current)?.name });
  try {
    if (request) return await openRequest(request);
    if (page && page !== 'terminal') return showPage(page, true);
    const terminal = id
      ? (terminalOf(id) ?? storeTerminal(await client.get(id)))
      : (defaultTerminal() ?? (await openTerminal()));
    if (isForConversation && opensAsChat(terminal)) revealConversation(terminal);
    else revealTerminal(terminal, true);
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    toast({ text: code === 'terminal_not_found' ? 'That terminal no longer exists.' : message, isError: true });
    if (code === 'terminal_not_found' || !currentTerminal()) showPage('overview', true);
  }
}
