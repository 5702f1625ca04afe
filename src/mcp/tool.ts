// What a tool is, and how to define one.

import type { ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { failureSchema } from '../protocol/schemas.ts';
import type { AgentRun } from './agent-run.ts';
import type { CallContext } from './pending-calls.ts';
import type { ToolResult } from './results.ts';

export interface ToolContext extends CallContext {
  run: AgentRun;
  /** The longest wait that this client allows. The input's `waitMs` has been cut to it. */
  maxWaitMs: number;
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  inputSchema: z.ZodObject;
  outputSchema: z.ZodObject;
  handle(input: never, context: ToolContext): Promise<ToolResult>;
}

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const RUNS_COMMANDS: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };
export const NON_DESTRUCTIVE: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** The output schema is loose: some clients check errors against it, and all cache it while berth gains keys. */
export function defineTool<Input extends z.ZodRawShape>(
  {
    input,
    output,
    ...described
  }: Omit<Tool, 'inputSchema' | 'outputSchema' | 'handle'> & { input: Input; output: z.ZodRawShape },
  handle: (input: z.output<z.ZodObject<Input>>, context: ToolContext) => Promise<ToolResult>,
): Tool {
  const common = { error: failureSchema, next: z.string(), untrusted: z.string() };
  return {
    ...described,
    handle,
    inputSchema: z.strictObject(input),
    outputSchema: z.looseObject({ ...output, ...common }).partial(),
  };
}
