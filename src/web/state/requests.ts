// Lists the requests that get a card. A card that is being typed in is held: it stays when its request goes.

import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { Approval, InputRequest } from '../../client/browser/index.ts';
import { type DaemonState, useDaemonState } from './daemon-state.ts';

export type AgentRequest = Approval | InputRequest;

const useHeld = create<{ request?: AgentRequest }>(() => ({}));

/** The request that a notification has opened. Its card comes before the others. */
export const useOpenedRequest = create<{ id?: string }>(() => ({}));

export function holdRequest(request: AgentRequest): void {
  useHeld.setState({ request });
}

/** Without an id, releases whichever request is held. */
export function releaseRequest(id?: string): void {
  if (id === undefined || id === useHeld.getState().request?.id) useHeld.setState({ request: undefined });
}

export function pendingRequests({ inputRequests, approvals }: DaemonState): AgentRequest[] {
  return [...inputRequests, ...approvals];
}

export function useIsPending({ id }: AgentRequest): boolean {
  return useDaemonState((daemon) => pendingRequests(daemon).some((one) => one.id === id));
}

/** The held request comes first among the pending ones, so that no newcomer displaces its card. */
export function useRequests(isWanted: (request: AgentRequest) => boolean): {
  pending: AgentRequest[];
  waiting: AgentRequest[];
} {
  const held = useHeld(({ request }) => request);
  const opened = useOpenedRequest(({ id }) => id);
  const open = useDaemonState(useShallow(pendingRequests)).toSorted(
    (a, b) => Number(b.id === opened) - Number(a.id === opened),
  );
  const waiting = useDaemonState((daemon) => daemon.waiting);
  const pending = held
    ? [open.find(({ id }) => id === held.id) ?? held, ...open.filter(({ id }) => id !== held.id)]
    : open;
  return { pending: pending.filter(isWanted), waiting: waiting.filter(isWanted) };
}

/** A held request and its approved successor have one id, and a card each. */
export function cardKeyOf({ id, state }: AgentRequest): string {
  return `${id} ${state}`;
}
