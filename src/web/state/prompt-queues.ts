// The app's copy of the prompts that are queued for coding agents. The daemon sends them, so the page need not stay.

import { create } from 'zustand';
import type { QueuedPrompt, TerminalInfo } from '../../client/browser/index.ts';
import type { QueuePromptRequest } from '../../protocol/agents.ts';
import { terminalOf } from './daemon-state.ts';
import { client } from './session.ts';

const POLL_MS = 600;

/** By terminal. */
export const usePromptQueues = create<Record<string, QueuedPrompt[] | undefined>>(() => ({}));

/** Each terminal's requests go one after another, so that an old answer never replaces a newer one. */
const requests = new Map<string, Promise<unknown>>();

export function hasAgent(terminal: TerminalInfo | undefined): terminal is TerminalInfo {
  return Boolean(terminal?.agent) && terminal?.state === 'running';
}

export function isUnsent({ state }: QueuedPrompt): boolean {
  return state === 'waiting' || state === 'sending';
}

/** Says in a few words how far a prompt has come. */
export function describeProgress({ state, problem }: QueuedPrompt, { name, dialog, status }: TerminalInfo): string {
  if (state === 'delivered') return 'Delivered';
  if (state === 'failed') return `Not delivered. ${problem}`;
  if (dialog !== null || status.state === 'blocked') return `Queued until ${name} has its answer`;
  if (state === 'waiting' && status.state === 'working') return `Queued until ${name} has finished`;
  return problem ? `Queued. ${problem}` : 'Sending…';
}

function update(id: string, request: () => Promise<{ prompts: QueuedPrompt[] }>): Promise<void> {
  const done = (requests.get(id) ?? Promise.resolve())
    .then(request)
    .then(({ prompts }) => usePromptQueues.setState({ [id]: prompts }));
  const settled: Promise<unknown> = done
    .catch(() => {})
    .then(() => requests.get(id) === settled && requests.delete(id));
  requests.set(id, settled);
  return done;
}

/** If it fails, the last copy stays. The pane already says when a host is out of reach. */
export function refreshQueue(id: string): void {
  if (!requests.has(id)) update(id, () => client.queuedPrompts(id)).catch(() => {});
}

export function queuePrompt(id: string, request: QueuePromptRequest): Promise<void> {
  return update(id, () => client.queuePrompt(id, request));
}

export function withdrawPrompt(id: string, requestId: string): Promise<void> {
  return update(id, () => client.withdrawPrompt(id, requestId));
}

setInterval(() => {
  for (const [id, prompts] of Object.entries(usePromptQueues.getState()))
    if (!terminalOf(id)) usePromptQueues.setState(({ [id]: _, ...others }) => others, true);
    else if (!document.hidden && prompts?.some(isUnsent)) refreshQueue(id);
}, POLL_MS);
