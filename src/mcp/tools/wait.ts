// The tools that wait: for a program, or for a person.

import * as z from 'zod';
import { executedSchema } from '../../protocol/activity.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import { askInputSchema, type InputRequest } from '../../protocol/requests.ts';
import { count, statusStateSchema, type TerminalInfo, type WaitRequest, waitedSchema } from '../../protocol/schemas.ts';
import { awaitingApproval, commandResult, notApproved, shorten, type ToolResult, takeFitting } from '../results.ts';
import { terminal, waitMs } from '../schemas.ts';
import { defineTool, NON_DESTRUCTIVE, READ_ONLY, type ToolContext } from '../tool.ts';
import { AGENT_OUTCOMES } from './agents.ts';
import { readingShape, readResult } from './read.ts';

const AFTER_INPUT: Record<InputRequest['state'], (id: string) => string> = {
  pending: (id) =>
    `Nobody has answered yet. A person can, with: berth respond ${id}. Tell them, then call terminal_wait with inputRequest.`,
  answered: () => 'The program has the answer. terminal_wait waits for its end.',
  rejected: () => 'The person declined. Do not ask again; stop the program with terminal_signal.',
  superseded: () => 'That prompt is gone, or was answered at the keyboard. Look with terminal_read.',
  expired: () => 'Nobody answered in time. Ask the person before you try again.',
};

/** What a wait on several terminals is for, unless it says. */
const STOPPED: WaitRequest['status'] = ['idle', 'done', 'error', 'blocked'];
const MAX_MESSAGE_LENGTH = 100;

const inputShape = { inputRequest: z.string().nullable(), state: z.string() };

async function forInput(id: string, ms: number, { run, signal, setProgress }: ToolContext): Promise<ToolResult> {
  setProgress(`Waiting for a person: berth respond ${id}`);
  const { state, terminal } = await run.client.inputRequest(id, { timeoutMs: Math.max(1, ms) }, { signal });
  return { data: { id, inputRequest: id, terminal, state }, next: AFTER_INPUT[state](id) };
}

/** For an approval with no pending call: its result was collected, or a `berth` command of this run asked for it. */
async function forApprovalWithoutCall(id: string, ms: number, { run, signal }: ToolContext): Promise<ToolResult> {
  const { state, denial } = await run.client.approval(id, { timeoutMs: Math.max(1, ms) }, { signal });
  if (state === 'pending') return awaitingApproval(id);
  const data = { approval: id, state, reason: denial };
  if (state === 'approved')
    return { data, next: 'It was approved, and no result is kept for it. terminal_journal says whether it ran.' };
  return { data: { ...data, outcome: 'denied' }, next: notApproved(id, state, denial).next };
}

function unlessTimedOut<Result>(waiting: Promise<Result>): Promise<Result | undefined> {
  return waiting.catch((error) => {
    if (codeOf(error) !== 'timeout') throw error;
    return undefined;
  });
}

async function forCondition(id: string, request: WaitRequest, { run, signal }: ToolContext): Promise<ToolResult> {
  const waited = await unlessTimedOut(run.client.wait(id, request, { signal }));
  const { data } = readResult(await run.client.read(id));
  return {
    data: { terminal: id, timedOut: !waited, ...waited, match: waited?.match && shorten(waited.match), ...data },
    untrusted: ['match', 'text'],
    next: waited ? undefined : 'That has not happened yet. This is the screen; wait again if it is still to come.',
  };
}

/** A wait that is repeated after its timeout also finds the text that came in between. */
async function forText(
  { id, sequence }: TerminalInfo,
  request: WaitRequest & { text: string },
  context: ToolContext,
): Promise<ToolResult> {
  const { wroteAt, waitedFrom } = context.run;
  const { text, since = wroteAt.get(id) } = request;
  const earlier = waitedFrom.get(id);
  const from = earlier?.text === text ? earlier.from : sequence;
  const result = await forCondition(id, { ...request, ...(since === undefined ? { from } : { since }) }, context);
  if (result.data.timedOut) waitedFrom.set(id, { text, from });
  else waitedFrom.delete(id);
  return result;
}

async function forSeveral(
  references: string[],
  all: boolean | undefined,
  request: WaitRequest,
  { run: { client }, signal }: ToolContext,
): Promise<ToolResult> {
  const met = await unlessTimedOut(
    all
      ? client.waitForAll(references, request, { signal })
      : client.waitForAny(references, request, { signal }).then((first) => [first]),
  );
  const first = all ? undefined : met?.[0];
  const found = await Promise.all(references.map((reference) => client.get(reference)));
  const terminals = found.map(({ id, name, state, exit, status }) => ({
    ...{ id, name, state, exit },
    ...{ status: status.state, message: status.message?.slice(0, MAX_MESSAGE_LENGTH) },
  }));
  return {
    data: { timedOut: !met, ...first, match: first?.match && shorten(first.match), terminals: takeFitting(terminals) },
    untrusted: ['match', 'terminals'],
    next: met
      ? "terminal_read gives a terminal's screen, and agent_ask without text an agent's answer."
      : 'That has not happened yet. Wait again if it is still to come.',
  };
}

async function forCommand(id: string, timeoutMs: number, context: ToolContext): Promise<ToolResult> {
  const { run, signal } = context;
  return run.client.outcome(id, { timeoutMs }, { signal }).then(commandResult, (error) => {
    if (codeOf(error) !== 'no_command') throw error;
    return forCondition(id, { exit: true, timeoutMs }, context);
  });
}

const wait = defineTool(
  {
    name: 'terminal_wait',
    title: 'Wait',
    description:
      "Waits for one thing, so you need not poll. With only `terminal`: until its running command ends or needs input, and gives what terminal_exec would. With `text`, `idleMs`, `until` or `status`: for that, and gives the screen. With `terminals`: for the first of them, by default until it stops working. With `approval`: for a person's decision, and gives the result of the call that asked. With `inputRequest`: for their answer.",
    annotations: READ_ONLY,
    input: {
      terminal: terminal.optional(),
      terminals: z.array(z.string()).min(1).optional(),
      all: z.boolean().optional().describe('For each of `terminals`'),
      status: z.union([statusStateSchema, z.array(statusStateSchema).min(1)]).optional(),
      text: z
        .string()
        .optional()
        .describe('A regular expression, in the output since your last input there; before any, on screen too'),
      since: count.optional().describe('For text: after this `sequence` instead'),
      idleMs: count.max(3_600_000).optional().describe('No output for this long'),
      until: z
        .enum(['command', 'exit', 'prompt', 'control'])
        .optional()
        .describe('`control`: until nobody else has the terminal'),
      approval: z.string().optional(),
      inputRequest: z.string().optional(),
      waitMs,
    },
    output: {
      ...waitedSchema.shape,
      ...readingShape,
      ...executedSchema.shape,
      ...inputShape,
      timedOut: z.boolean(),
      outcome: z.enum([...executedSchema.shape.outcome.options, ...AGENT_OUTCOMES]),
      // With `approval` the result is that of another tool, whose `status` may be a terminal's.
      status: z.unknown(),
    },
  },
  async ({ terminal: reference, terminals, all, waitMs, since, ...conditions }, context) => {
    const { run, maxWaitMs } = context;
    const { text, idleMs, until, status, approval, inputRequest } = conditions;
    const given = Object.values(conditions).filter((value) => value !== undefined).length;
    if (given > 1)
      throw new BerthError(
        'invalid_request',
        'Give one of text, idleMs, until, status, approval and inputRequest at most.',
      );
    if (idleMs !== undefined && idleMs >= maxWaitMs)
      throw new BerthError(
        'invalid_request',
        `idleMs must be below ${maxWaitMs}, since your client ends a longer call.`,
      );
    if (approval !== undefined)
      return run.pendingCalls.collect(approval, waitMs, context) ?? forApprovalWithoutCall(approval, waitMs, context);
    if (inputRequest !== undefined) return forInput(inputRequest, waitMs, context);
    const timeoutMs = Math.max(1, waitMs);
    const isForCommand = given === 0 || until === 'command';
    const request = { text, idleMs, status, ...(until && { [until]: true }), timeoutMs };
    if (terminals) {
      if (reference !== undefined || since !== undefined || until === 'command')
        throw new BerthError('invalid_request', 'With terminals, give neither terminal, since nor until "command".');
      return forSeveral(terminals, all, isForCommand ? { status: STOPPED, timeoutMs } : request, context);
    }
    if (reference === undefined)
      throw new BerthError('invalid_request', 'Give a terminal, terminals, an approval or an inputRequest.');
    const found = await run.client.get(reference);
    if (isForCommand) return forCommand(found.id, timeoutMs, context);
    return text === undefined
      ? forCondition(found.id, request, context)
      : forText(found, { text, since, timeoutMs }, context);
  },
);

const requestInput = defineTool(
  {
    name: 'terminal_request_input',
    title: 'Ask a person to answer a prompt',
    description:
      'Asks a person to answer the prompt that a program is showing, such as for a password or a code. What they type goes straight to that program. You learn only that it was answered, rejected, superseded or expired.',
    annotations: NON_DESTRUCTIVE,
    input: {
      terminal,
      reason: askInputSchema.shape.reason.describe('Why it is needed, for the person'),
      secret: z.boolean().default(true).describe('Hide it from you, the screen and every record'),
      waitMs: waitMs.unwrap().default(0).describe('Wait this long for the answer'),
    },
    output: { id: z.string(), terminal: z.string(), ...inputShape },
  },
  async ({ terminal: reference, waitMs, ...asked }, context) =>
    forInput((await context.run.client.requestInput(reference, asked)).id, waitMs, context),
);

export const WAIT_TOOLS = [wait, requestInput];
