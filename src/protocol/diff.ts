// The API's schemas for the changes in a terminal's checkout.

import * as z from 'zod';
import { DIFF_LIMITS } from './diff-limits.ts';
import { approvalTimeout, count, requestIdSchema } from './schemas.ts';

export const diffRequestSchema = z.strictObject({
  binary: z.boolean().optional().describe('Put the contents of binary files in their patches, as `git apply` needs'),
  maxPatchBytes: count.optional().describe('Leave out each `patch` that is longer than this. 0 gives only the counts'),
  known: z
    .array(z.string().max(64))
    .max(DIFF_LIMITS.files)
    .optional()
    .describe('Leave out each `patch` that has one of these as its `digest`'),
  timeoutMs: approvalTimeout,
  requestId: requestIdSchema,
});

const modeSchema = z.string().nullable();

export const changedFileSchema = z.object({
  path: z.string().describe("From the checkout's root. A name that is not UTF-8 is quoted, as git does it"),
  oldPath: z.string().nullable().describe('For `renamed`'),
  status: z.enum(['added', 'deleted', 'modified', 'renamed']),
  untracked: z.boolean(),
  mode: modeSchema.describe('As in git: 100644, 100755, 120000 for a symbolic link, or 160000 for a submodule'),
  oldMode: modeSchema,
  binary: z.boolean(),
  additions: count,
  deletions: count,
  omitted: z
    .enum(['too_large', 'over_limit', 'unreadable', 'repository'])
    .nullable()
    .describe('Why there is no patch: its own size, that of all together, an error, or it is a nested repository'),
  digest: z.string().nullable().describe('Changes when its patch does'),
  patch: z.string().nullable().describe('In the format of `git diff`, with its header'),
  encoding: z.enum(['utf8', 'base64']).describe('Of `patch`, which is base64 if it is not valid UTF-8'),
});

export const diffSchema = z.object({
  terminal: z.string(),
  root: z.string().describe("The checkout's top directory"),
  branch: z.string().nullable(),
  base: z.object({ name: z.string(), commit: z.string() }).describe('What the files are compared with'),
  files: z.array(changedFileSchema).describe('Sorted by path'),
  unlisted: count.describe('At least this many more files have changed'),
});

export type DiffRequest = z.output<typeof diffRequestSchema>;
export type ChangedFile = z.output<typeof changedFileSchema>;
export type Diff = z.output<typeof diffSchema>;
