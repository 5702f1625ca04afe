// The tools that take, give up, signal and end a terminal.

import { z } from 'zod';
import { codeOf } from '../../protocol/errors.ts';
import { ofTerminal } from '../results.ts';
import { ARRANGES, defineTool, summarySchema, terminal, waitMs } from '../tool.ts';

const ENDS = { ...ARRANGES, destructiveHint: true };
const output = { terminal: z.string(), ...summarySchema.shape };

const claim = defineTool(
  {
    name: 'terminal_claim',
    title: 'Take control',
    description:
      'Keeps a terminal for you until you yield it. You need not claim a free one to type. A person can always take it from you, and you never from them: waitMs waits for them to hand it back.',
    annotations: ARRANGES,
    input: { terminal, waitMs: waitMs.unwrap().default(0) },
    output,
  },
  async ({ terminal: reference, waitMs }, { run: { client }, signal, tell }) => {
    tell('Waiting for control');
    if (waitMs > 0)
      await client.wait(reference, { control: true, timeoutMs: waitMs }, { signal }).catch((error) => {
        // Taking it then says who has it.
        if (codeOf(error) !== 'timeout') throw error;
      });
    return ofTerminal(await client.take(reference));
  },
);

const giveUp = defineTool(
  {
    name: 'terminal_yield',
    title: 'Give up control',
    description: 'Frees a terminal that you control, so that anyone can type. It goes on running.',
    annotations: ARRANGES,
    input: { terminal },
    output,
  },
  async (input, { run }) => ofTerminal(await run.client.yield(input.terminal)),
);

const signal = defineTool(
  {
    name: 'terminal_signal',
    title: 'Signal the running command',
    description: 'Signals the foreground job of a terminal that you opened or control. INT is Ctrl-C.',
    annotations: { ...ENDS, idempotentHint: false },
    input: { terminal, signal: z.string().default('INT').describe('Such as INT, TERM, KILL or HUP') },
    output: { signal: z.string() },
  },
  async (input, { run }) => ({ data: await run.client.signal(input.terminal, input.signal) }),
);

const close = defineTool(
  {
    name: 'terminal_close',
    title: 'Close a terminal',
    description:
      'Ends a terminal that you opened or control, and all that it started. Leave open what the person will want.',
    annotations: ENDS,
    input: { terminal },
    output,
  },
  async (input, { run }) => ofTerminal(await run.client.kill(input.terminal)),
);

export const CONTROL_TOOLS = [claim, giveUp, signal, close];
