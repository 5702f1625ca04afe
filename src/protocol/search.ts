// The API's schemas for searching the screens and histories of many terminals.

import * as z from 'zod';
import { absolutePath, count, hostNameSchema } from './schemas.ts';

export const DEFAULT_HITS = 200;
export const MAX_HITS = 5000;

export const searchRequestSchema = z.strictObject({
  text: z
    .string()
    .min(1, 'must not be empty')
    .max(4096)
    .regex(/^[^\r\n]*$/, 'must be one line, since lines are searched one by one')
    .describe('What to find, within one line'),
  regex: z.boolean().optional().describe('Take `text` as a regular expression'),
  matchCase: z.boolean().optional().describe('Tell upper case from lower case'),
  terminal: z.string().optional().describe('Only in this terminal'),
  workspaceOf: absolutePath.optional().describe('Only in the terminals of the workspace that this directory is in'),
  repositoryOf: absolutePath.optional().describe('Like `workspaceOf`, but with all the worktrees of that repository'),
  host: hostNameSchema.optional().describe("Only in this host's terminals"),
  limit: count
    .min(1)
    .max(MAX_HITS)
    .optional()
    .describe(`The most hits. The terminals share it evenly, and each gives its newest. Default: ${DEFAULT_HITS}`),
});

export const textAnchorSchema = z.strictObject({
  epoch: count.describe('The launch, as in `get`'),
  line: z.int().describe('The line, counted from the start of that launch'),
  offset: count.describe('How many characters into the line'),
});

export const searchHitSchema = z.object({
  terminal: z.string(),
  name: z.string(),
  line: count.describe('As `read` with `scrollback` counts its `lines`'),
  text: z.string().describe('The line. A long one is cut around the match, with … for what is left out'),
  command: z.string().nullable().describe('The command that printed it, as the journal has it, if that is known'),
  match: z.object({ start: count, end: count }).describe('Where the first match is in `text`'),
  anchor: z.object(textAnchorSchema.shape).describe('For `locate`. Neither more output nor a resize changes it'),
});

export const locatedSchema = z.object({
  row: z
    .int()
    .nullable()
    .describe("Numbered as the stream's `top` is. Null for a line that is not on the primary screen"),
  line: count.nullable().describe('As `read` with `scrollback` counts its `lines`. Null for a line that is gone'),
  alternate: z.boolean().describe('Whether a full-screen program covers the primary screen'),
});

export type SearchRequest = z.input<typeof searchRequestSchema>;
export type SearchHit = z.infer<typeof searchHitSchema>;
export type TextAnchor = z.infer<typeof textAnchorSchema>;
export type Located = z.infer<typeof locatedSchema>;
