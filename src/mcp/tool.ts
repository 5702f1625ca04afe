// What a tool is, and the pieces of schema that several share.

import type { ToolAnnotations } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { executedSchema } from '../protocol/activity.ts';
import { DEFAULT_WAIT_MS } from '../protocol/limits.ts';
import { errorSchema, terminalSchema } from '../protocol/schemas.ts';
import type { Answer } from './results.ts';
import type { Run } from './run.ts';

export interface Context {
  run: Run;
  signal: AbortSignal;
  /** Says what the call is waiting for, in its progress. */
  tell(doing: string): void;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  inputSchema: z.ZodObject;
  outputSchema: z.ZodObject;
  handle(input: never, context: Context): Promise<Answer>;
}

export const LOOKS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const RUNS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };
export const ARRANGES: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

export const terminal = z.string().min(1).describe('Its id or name, or host/name');
export const waitMs = z.int().min(0).max(3_600_000).default(DEFAULT_WAIT_MS).describe('Return after this long at most');
export const launch = {
  host: z.string().optional().describe("For a fresh terminal. Default: the workspace's"),
  cwd: z.string().optional().describe('For a fresh terminal; within the workspace'),
  env: z.record(z.string(), z.string()).optional().describe('Extra variables; always need approval'),
};

export const summarySchema = terminalSchema.pick({
  ...({ id: true, name: true, host: true, workspace: true, profile: true, cwd: true, state: true, pid: true } as const),
  ...({ cols: true, rows: true, title: true, status: true, controller: true, viewers: true, exit: true } as const),
  ...({ hostState: true, movedTo: true, openedBy: true, foreground: true, lastLine: true } as const),
});
export const verdictShape = executedSchema.pick({ outcome: true, approval: true, reason: true }).shape;

/** Some clients check an error against the output schema too, and all keep the schema while berth gains keys. */
export function defineTool<Input extends z.ZodRawShape>(
  {
    input,
    output,
    ...described
  }: Omit<Tool, 'inputSchema' | 'outputSchema' | 'handle'> & { input: Input; output: z.ZodRawShape },
  handle: (input: z.output<z.ZodObject<Input>>, context: Context) => Promise<Answer>,
): Tool {
  const common = { ...errorSchema.shape, next: z.string(), untrusted: z.string() };
  return {
    ...described,
    handle,
    inputSchema: z.strictObject(input),
    outputSchema: z.looseObject({ ...output, ...common }).partial(),
  };
}
