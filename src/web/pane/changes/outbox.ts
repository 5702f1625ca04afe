// Sends comments to their agents. They wait here while an agent works or shows a dialog, and then go as one prompt.
// Only `askAgent` is used, since it refuses a terminal in which no agent runs.

import { BerthError, type TerminalInfo } from '../../../client/browser/index.ts';
import { terminalOf, useDaemonState } from '../../state/daemon-state.ts';
import { refresh } from '../../state/daemon-sync.ts';
import { toast } from '../../state/overlays.ts';
import { changeComments, type ReviewComment, useComments } from '../../state/review-comments.ts';
import { client } from '../../state/session.ts';
import { reviewPrompt } from './review-prompt.ts';

/** How long an agent that seems ready gets to be so. */
const READY_MS = 10_000;

export function hasAgent(terminal: TerminalInfo | undefined): terminal is TerminalInfo {
  return Boolean(terminal?.agent) && terminal?.state === 'running';
}

/** Why a prompt has to wait, if it does. */
export function obstacleIn({ name, dialog, status }: TerminalInfo): string | undefined {
  if (dialog !== null || status.state === 'blocked') return `${name} is waiting for an answer`;
  return status.state === 'working' ? `${name} is working` : undefined;
}

function fail(ids: string[], reason: string): void {
  changeComments(ids, { state: 'draft', problem: `Not sent. ${reason}` });
  // The person may have left the view while it waited.
  if (!document.querySelector(`[data-comment="${ids[0]}"]`))
    toast({ text: `A comment was not sent, and is kept in Changes. ${reason}`, isError: true });
}

async function send(terminal: TerminalInfo, comments: ReviewComment[]): Promise<void> {
  const ids = comments.map(({ id }) => id);
  changeComments(ids, { state: 'sending' });
  try {
    const text = reviewPrompt(comments, terminal.cwd);
    await client.askAgent(terminal.id, { text, wait: false, timeoutMs: READY_MS });
    changeComments(ids, { state: 'sent' });
  } catch (thrown) {
    const { code, message } = BerthError.from(thrown);
    await refresh();
    const now = terminalOf(terminal.id);
    // The same codes come when a dialog opens before the Enter. Another attempt would then type the text twice.
    const isUntyped = (code === 'terminal_busy' || code === 'dialog_open') && message.includes('was not typed');
    if (isUntyped && now && obstacleIn(now)) changeComments(ids, { state: 'waiting' });
    else fail(ids, message);
  }
  void refresh();
}

function sendWhatIsDue(): void {
  for (const id of new Set(useComments.getState().comments.map(({ terminal }) => terminal))) {
    const own = useComments.getState().comments.filter(({ terminal }) => terminal === id);
    const waiting = own.filter(({ state }) => state === 'waiting');
    if (waiting.length === 0 || own.some(({ state }) => state === 'sending')) continue;
    const terminal = terminalOf(id);
    if (!hasAgent(terminal))
      fail(
        waiting.map((one) => one.id),
        'The coding agent has ended.',
      );
    else if (!obstacleIn(terminal)) void send(terminal, waiting);
  }
}

useDaemonState.subscribe(sendWhatIsDue);

/** `line` is where the quoted line is now. */
export function submitComment(id: string, line: number): void {
  changeComments([id], { state: 'waiting', problem: undefined, line });
  sendWhatIsDue();
}
