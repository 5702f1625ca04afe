// The tools by which one coding agent drives another.

import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { type AgentAnswer, agentAnswerSchema } from '../../protocol/agents.ts';
import { BerthError } from '../../protocol/errors.ts';
import { count, type TerminalInfo } from '../../protocol/schemas.ts';
import type { AgentRun } from '../agent-run.ts';
import type { SendAttempt } from '../pending-calls.ts';
import { pageOf, shorten, type ToolResult } from '../results.ts';
import { approvalShape, terminal, waitMs, worktree } from '../schemas.ts';
import { defineTool, RUNS_COMMANDS, type ToolContext } from '../tool.ts';

const POLL_MS = 500;

export const AGENT_OUTCOMES = [...agentAnswerSchema.shape.outcome.options, 'ready'] as const;

const output = {
  ...approvalShape,
  terminal: z.string(),
  outcome: z.enum([...AGENT_OUTCOMES, 'running', 'pending_approval', 'denied']),
  message: z.string(),
};

const askAgain = (id: string): string => `agent_ask with terminal "${id}" and no text`;

function afterBlock(id: string, approval: string | null): string {
  const how = approval ? `berth approve ${approval}` : `berth attach ${id}`;
  return `It waits for a person, who can answer with: ${how}. You cannot. Tell them, then call ${askAgain(id)}.`;
}

function startResult({ id, name, status }: TerminalInfo, hasPrompt: boolean): ToolResult {
  const data = { terminal: id, name };
  if (status.state === 'blocked' || status.state === 'maybe_blocked')
    return {
      data: { ...data, outcome: 'blocked', message: shorten(status.message ?? '') },
      untrusted: ['message'],
      next: [
        status.state === 'blocked'
          ? afterBlock(id, null)
          : 'It is slow to start, or waits for a person. Look with terminal_read.',
        ...(hasPrompt ? ['It gets your prompt once it is ready, so do not send that again.'] : []),
      ].join(' '),
    };
  if (hasPrompt) return { data: { ...data, outcome: 'working' }, next: `For its answer, call ${askAgain(id)}.` };
  const isReady = status.state !== 'working';
  return {
    data: { ...data, outcome: isReady ? 'ready' : 'working' },
    next: `${isReady ? '' : 'It is still starting. '}Prompt it with agent_ask.`,
  };
}

/** The answer is kept, so that all its pages are of the same text. */
function answerResult(run: AgentRun, answer: AgentAnswer, offset = 0): ToolResult {
  const { terminal: id, outcome, approval, source } = answer;
  run.answers.set(id, answer);
  const message = pageOf(answer.message.slice(offset));
  const end = offset + message.length;
  const nextOffset = end < answer.message.length ? end : undefined;
  const advice = [
    nextOffset &&
      `That is up to character ${end} of ${answer.message.length}. Go on with agent_ask, with terminal "${id}" and offset ${end}.`,
    outcome === 'working' && `It is still working. To go on waiting, call ${askAgain(id)}.`,
    outcome === 'blocked' && afterBlock(id, approval),
    outcome === 'done' && source === 'screen' && 'This was read from its screen, so its start may be missing.',
  ];
  return {
    data: { terminal: id, outcome, approval, nextOffset, message },
    untrusted: ['message'],
    next: advice.filter(Boolean).join(' '),
  };
}

/** A question that the caller has already been told of does not end the wait. */
async function nextAnswer(id: string, ms: number, { run, signal }: ToolContext): Promise<AgentAnswer> {
  const deadline = performance.now() + ms;
  const told = run.answers.get(id);
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const timeoutMs = Math.max(1, Math.ceil(deadline - performance.now()));
    const answer = await run.client.agentAnswer(id, { timeoutMs }, { signal });
    const isKnown =
      answer.outcome === 'blocked' && answer.approval === told?.approval && answer.message === told.message;
    if (!isKnown || performance.now() >= deadline) return answer;
  }
}

async function withdrawTyping({ client }: AgentRun, id: string): Promise<void> {
  for (const approval of await client.approvals())
    if (approval.kind === 'typing' && approval.terminal === id) await client.withdraw(approval.id);
}

const start = defineTool(
  {
    name: 'agent_start',
    title: 'Start a coding agent',
    description:
      'Starts another coding agent in a terminal that stays, and returns once it is ready or has taken its prompt. agent_ask gives its answer.',
    annotations: RUNS_COMMANDS,
    input: {
      kind: z.string().min(1).describe('Such as claude, codex, gemini or opencode'),
      name: z.string().optional(),
      cwd: z.string().optional().describe('Within the workspace'),
      worktree,
      prompt: z.string().optional(),
      args: z.array(z.string()).optional().describe('For its program'),
      waitMs,
    },
    output: { ...output, name: z.string() },
  },
  ({ waitMs, ...given }, context) => {
    const { run } = context;
    const started = { ...run.caller, ...given, cwd: run.resolve(given.cwd) };
    const send: SendAttempt = async ({ client, request, signal }) =>
      startResult(await client.startAgent({ ...started, ...request }, { signal }), given.prompt !== undefined);
    return run.pendingCalls.run({ start: given }, send, waitMs, context);
  },
);

const ask = defineTool(
  {
    name: 'agent_ask',
    title: 'Prompt a coding agent',
    description:
      'Prompts the coding agent in a terminal, waits until it stops working, and gives its last message or its question. Without `text` it only waits.',
    annotations: RUNS_COMMANDS,
    input: {
      terminal,
      text: z.string().optional(),
      offset: count.optional().describe("In place of text: a long message's `nextOffset`"),
      waitMs,
    },
    output: { ...output, nextOffset: count },
  },
  async ({ terminal: reference, text, offset, waitMs }, context) => {
    const { run } = context;
    if (text !== undefined && offset) throw new BerthError('invalid_request', 'Give either text or offset.');
    const { id } = await run.client.get(reference);
    context.setProgress('Waiting for the agent');
    if (text === undefined) {
      const kept = offset ? run.answers.get(id) : undefined;
      return answerResult(run, kept ?? (await nextAnswer(id, waitMs, context)), offset);
    }
    let isSent = false;
    const send: SendAttempt = async ({ client, request, signal }) => {
      const answer = await (isSent
        ? client.agentAnswer(id, { timeoutMs: request.timeoutMs }, { signal })
        : client.askAgent(id, { text, ...request }, { signal }));
      isSent = true;
      return answerResult(run, answer);
    };
    // While one request waits, nobody else's prompt can come between this one and its answer.
    return run.pendingCalls
      .run({ ask: text, id }, send, waitMs, context, { inOneRequest: true })
      .catch(async (error) => {
        if (context.signal.aborted) await withdrawTyping(run, id);
        throw error;
      });
  },
);

export const AGENT_TOOLS = [start, ask];
