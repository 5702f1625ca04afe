// The tools that make something run. Each goes through the approval gate.

import * as z from 'zod';
import { executedSchema } from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import { hostOf, withoutHost } from '../../protocol/names.ts';
import { gridSchema, type Written, writtenSchema } from '../../protocol/schemas.ts';
import { toArgv } from '../command-line.ts';
import type { Attempt, SendAttempt } from '../pending-calls.ts';
import { commandResult, shorten, type ToolResult, terminalResult } from '../results.ts';
import { approvalShape, launch, summarySchema, terminal, waitMs, worktree } from '../schemas.ts';
import { defineTool, RUNS_COMMANDS } from '../tool.ts';
import { readingShape, readResult } from './read.ts';

/** After input, the screen is returned once it has been still for STILL_MS, or after SETTLE_MS at the latest. */
const STILL_MS = 250;
const SETTLE_MS = 2000;

async function screenAfter({ client }: Attempt, id: string, { command, held, bytes }: Written): Promise<ToolResult> {
  await client.wait(id, { idleMs: STILL_MS, timeoutMs: SETTLE_MS }).catch(() => {});
  const screen = readResult(await client.read(id));
  const next = command
    ? 'That line is running or has run. terminal_wait gives its output and exit code.'
    : held && 'At a shell prompt your line is held, and not shown, until you send Enter.';
  return {
    ...screen,
    data: { terminal: id, bytes, command: command && shorten(command), held: held && shorten(held), ...screen.data },
    next,
  };
}

const exec = defineTool(
  {
    name: 'terminal_exec',
    title: 'Run a command',
    description:
      "Runs a shell line, and gives its output and exit code. With `terminal` it runs at that shell's prompt, keeping its directory and variables; else in a fresh terminal. It returns early when the command needs input, a secret or a person's approval: act on `outcome`. A command that outlasts waitMs goes on running.",
    annotations: RUNS_COMMANDS,
    input: {
      command: z.string().min(1),
      terminal: terminal.optional(),
      visible: z.boolean().optional().describe('Keep the fresh terminal in lists once it has finished'),
      ...launch,
      waitMs,
    },
    output: executedSchema.shape,
  },
  ({ waitMs, cwd, ...given }, context) => {
    const { run } = context;
    const place = given.terminal === undefined ? { ...run.caller, cwd: run.resolve(cwd) } : { cwd };
    const send: SendAttempt = async ({ client, request, signal }) => {
      const result = await client.exec({ ...given, ...place, ...request }, { signal });
      if (result.terminal && result.outcome !== 'denied' && result.outcome !== 'pending_approval')
        run.wroteAt.set(result.terminal, result.page.since);
      return commandResult(result);
    };
    return run.pendingCalls.run({ exec: given, cwd }, send, waitMs, context);
  },
);

const open = defineTool(
  {
    name: 'terminal_open',
    title: 'Open a terminal',
    description:
      'Opens a terminal that stays: a shell for terminal_exec, or a program such as a dev server, a REPL or an editor. A running terminal of that name is reused. It outlives your session.',
    annotations: RUNS_COMMANDS,
    input: {
      name: z.string().optional(),
      command: z
        .union([z.string().min(1), z.array(z.string()).min(1)])
        .optional()
        .describe('A shell line, or a program and its arguments. Default: the login shell'),
      ...launch,
      worktree,
      cols: gridSchema.shape.cols.default(120),
      rows: gridSchema.shape.rows.default(40),
      waitMs,
    },
    output: { terminal: z.string(), ...summarySchema.shape, ...approvalShape },
  },
  async ({ waitMs, ...given }, context) => {
    const { run } = context;
    const { name, host, command, cwd, env, cols, rows } = given;
    const place = name?.includes('/') ? { host: hostOf(name), name: withoutHost(name) } : { host, name };
    const launched = {
      ...run.caller,
      ...place,
      env,
      cwd: run.resolve(cwd),
      worktree: given.worktree,
      grid: { cols, rows },
      command: command === undefined ? undefined : await toArgv(command, run.client, run.resolve(cwd), place.host),
    };
    const send: SendAttempt = async ({ client, request, signal }) =>
      terminalResult(await client.open({ ...launched, ...request }, { signal }));
    return run.pendingCalls.run({ open: given }, send, waitMs, context);
  },
);

const write = defineTool(
  {
    name: 'terminal_write',
    title: 'Type into a terminal',
    description:
      'Types text or presses keys, and gives the screen once it is still. A last "\\n" in text, or `enter`, presses Enter. For programs that are running; for shell commands prefer terminal_exec. Never type a secret.',
    annotations: RUNS_COMMANDS,
    input: {
      terminal,
      text: z.string().optional(),
      keys: z
        .array(z.string())
        .min(1)
        .optional()
        .describe('In place of text: such as Enter, Esc, Tab, Up, C-c, M-x, F5, or one character'),
      enter: z.boolean().optional(),
      ifScreen: z.string().optional().describe('Only if the screen is still as it was for this `screen` of a read'),
      waitMs,
    },
    output: { terminal: z.string(), ...writtenSchema.shape, ...readingShape, ...approvalShape },
  },
  async ({ waitMs, ...given }, context) => {
    const { run } = context;
    const { text, keys, enter, ifScreen } = given;
    if (keys ? text !== undefined : text === undefined && !enter)
      throw new BerthError('invalid_request', 'Give either text or keys. For both, call twice.');
    const { id } = await run.client.get(given.terminal);
    const send: SendAttempt = async (attempt) => {
      const { client, signal } = attempt;
      const request = { ...attempt.request, ifScreen, hold: true };
      const written = await (keys
        ? client.keys(id, enter ? [...keys, 'Enter'] : keys, request, { signal })
        : client.write(id, { ...request, text: text ?? '', enter, paste: 'auto' }, { signal }));
      run.wroteAt.set(id, written.sequence);
      return screenAfter(attempt, id, written).catch((error) => {
        if (error.code !== 'host_unreachable') throw error;
        throw new BerthError('host_interrupted', `It was typed, but the screen cannot be read: ${error.message}`);
      });
    };
    return run.pendingCalls.run({ write: given, id }, send, waitMs, context);
  },
);

export const EXEC_TOOLS = [exec, open, write];
