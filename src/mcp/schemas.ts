// The pieces of schema that several tools share.

import * as z from 'zod';
import { executedSchema } from '../protocol/activity.ts';
import { DEFAULT_WAIT_MS } from '../protocol/limits.ts';
import { terminalSchema } from '../protocol/schemas.ts';

export const terminal = z.string().min(1).describe('Its id or name, or host/name');
export const waitMs = z.int().min(0).max(3_600_000).default(DEFAULT_WAIT_MS).describe('Return after this long at most');
export const launch = {
  host: z.string().optional().describe("For a fresh terminal. Default: the workspace's"),
  cwd: z.string().optional().describe('For a fresh terminal; within the workspace'),
  env: z.record(z.string(), z.string()).optional().describe('Extra variables; always need approval'),
};

export const worktree = z.string().optional().describe('A branch. Starts in its git worktree, made if needed');

export const summarySchema = terminalSchema.pick({
  ...({ id: true, name: true, host: true, workspace: true, profile: true, cwd: true, state: true, pid: true } as const),
  ...({ cols: true, rows: true, title: true, status: true, controller: true, viewers: true, exit: true } as const),
  ...({ hostState: true, movedTo: true, openedBy: true, foreground: true, agent: true, lastLine: true } as const),
});
export const approvalShape = executedSchema.pick({ outcome: true, approval: true, reason: true }).shape;
