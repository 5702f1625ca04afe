// The API's schemas for restoring a terminal.

import * as z from 'zod';
import { callerSchema, variables } from './schemas.ts';

export const restoreSchema = callerSchema.omit({ cleanEnv: true }).extend({
  env: variables
    .optional()
    .describe(
      'Values for the variables that the terminal was opened with. Default: those in `callerEnv`. Others are ignored',
    ),
  dryRun: z.boolean().optional().describe('Only say what would be done'),
});

export const restoredSchema = z.object({
  terminal: z.string(),
  name: z.string(),
  workspace: z.string(),
  profile: z.string(),
  outcome: z
    .enum(['planned', 'restored', 'skipped', 'failed', 'unneeded'])
    .describe('`skipped` lacks a value that is not stored. `unneeded` is running, or was not interrupted'),
  action: z.enum(['shell', 'program']),
  cwd: z.string().describe('Where it starts'),
  command: z.string().describe('What it runs, as a masked shell line'),
  typed: z.string().nullable().describe("The line that is typed at a shell's prompt. It is entered only for an agent"),
  agent: z
    .object({ kind: z.string(), conversation: z.string().nullable().describe('The one that is resumed, if any') })
    .nullable(),
  notes: z.array(z.string()).describe('What will not be as it was'),
  error: z.object({ code: z.string(), message: z.string() }).nullable().describe('Why it is skipped or has failed'),
});

export type RestoreRequest = z.output<typeof restoreSchema>;
export type Restored = z.output<typeof restoredSchema>;
