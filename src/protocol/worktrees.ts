// The API's schemas for listing and removing worktrees. `worktree` in a request that opens a terminal makes one.

import * as z from 'zod';
import { absolutePath, count, hostNameSchema, openSchema, requestIdSchema, withoutNul } from './schemas.ts';

export const listWorktreesSchema = z.strictObject({
  cwd: absolutePath.optional().describe("A directory in the repository. Default: the token's workspace"),
  host: hostNameSchema
    .optional()
    .describe('The host that the repository is on. Default: the host of the workspace that `cwd` is in'),
});

export const removeWorktreeSchema = listWorktreesSchema.extend({
  worktree: withoutNul.min(1).max(4096).describe("The worktree's branch, or its absolute path"),
  force: z.boolean().optional().describe('Remove it even if that loses uncommitted work'),
  timeoutMs: openSchema.shape.timeoutMs,
  requestId: requestIdSchema,
});

const terminalsSchema = z.array(z.object({ id: z.string(), name: z.string() }));

export const worktreeSchema = z.object({
  host: z.string(),
  path: z.string(),
  repository: z.string(),
  branch: z.string().nullable().describe('Null if HEAD is detached'),
  changed: count.nullable().describe('Files that are uncommitted or untracked. Null if git has not told in time'),
  state: z
    .enum(['ready', 'unprepared', 'locked', 'missing'])
    .describe('`unprepared`: its setup has not succeeded yet. `missing`: its directory is gone'),
  terminals: terminalsSchema.describe('Those that run in it'),
});

export const removedWorktreeSchema = worktreeSchema
  .pick({ host: true, path: true, repository: true, branch: true })
  .extend({ terminals: terminalsSchema.describe('Those that were ended') });

export type ListWorktreesRequest = z.output<typeof listWorktreesSchema>;
export type RemoveWorktreeRequest = z.output<typeof removeWorktreeSchema>;
export type WorktreeInfo = z.output<typeof worktreeSchema>;
export type RemovedWorktree = z.output<typeof removedWorktreeSchema>;
