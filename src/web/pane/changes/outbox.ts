// Queues comments for their agents, and follows what becomes of them.

import { BerthError, type TerminalInfo } from '../../../client/browser/index.ts';
import { toast } from '../../state/overlays.ts';
import { queuePrompt, refreshQueue, usePromptQueues, withdrawPrompt } from '../../state/prompt-queues.ts';
import { changeComments, type ReviewComment, uniqueId, useComments } from '../../state/review-comments.ts';
import { reviewPrompt } from './review-prompt.ts';

function fail({ id }: ReviewComment, problem: string): void {
  changeComments([id], { state: 'draft', problem });
  // The person may have left the view while it waited.
  if (!document.querySelector(`[data-comment="${id}"]`))
    toast({ text: `A comment is back in Changes. ${problem}`, isError: true });
}

function queuedComments(): ReviewComment[] {
  return useComments.getState().comments.filter(({ state }) => state === 'queued');
}

function followQueues(): void {
  for (const comment of queuedComments()) {
    const queue = usePromptQueues.getState()[comment.terminal];
    const prompt = queue?.find(({ requestId }) => requestId === comment.prompt);
    if (queue && !prompt) fail(comment, 'It is no longer queued, and may not have been sent.');
    if (prompt?.state === 'delivered') changeComments([comment.id], { state: 'sent' });
    if (prompt?.state !== 'failed') continue;
    fail(comment, `Not sent. ${prompt.problem}`);
    withdrawPrompt(comment.terminal, prompt.requestId).catch(() => {});
  }
}

usePromptQueues.subscribe(followQueues);
for (const { terminal } of queuedComments()) refreshQueue(terminal);

/** `line` is where the quoted line is now. */
export async function submitComment(comment: ReviewComment, line: number, { id, cwd }: TerminalInfo): Promise<void> {
  const requestId = uniqueId();
  changeComments([comment.id], { state: 'sending', problem: undefined, line, prompt: requestId });
  try {
    await queuePrompt(id, { text: reviewPrompt({ ...comment, line }, cwd), requestId });
    changeComments([comment.id], { state: 'queued' });
    followQueues();
  } catch (error) {
    fail(comment, `Not sent. ${BerthError.from(error).message}`);
  }
}

export async function takeCommentBack({ id, terminal, prompt = '' }: ReviewComment): Promise<void> {
  changeComments([id], { state: 'sending' });
  try {
    await withdrawPrompt(terminal, prompt);
    changeComments([id], { state: 'draft' });
  } catch (error) {
    changeComments([id], { state: 'queued' });
    refreshQueue(terminal);
    throw error;
  }
}
