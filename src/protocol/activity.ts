// The API's schemas for what runs in terminals: the journal, exec and recordings.

import * as z from 'zod';
import { KiB, MiB } from '../common/bytes.ts';
import {
  absolutePath,
  actorSchema,
  callerSchema,
  count,
  gridSchema,
  hostNameSchema,
  launchHostSchema,
  lineRange,
  milliseconds,
  requestIdSchema,
  time,
  variables,
  withoutNul,
} from './schemas.ts';

export const journalRowSchema = z.object({
  id: count.describe('Rises with `startedAt`'),
  terminal: z.string(),
  name: z.string().describe("The terminal's name at the time"),
  workspace: z.string(),
  profile: z.string(),
  command: z.string().describe("With credentials masked. Empty for a person's line that starts with a space"),
  cwd: z.string(),
  actor: actorSchema,
  approval: z
    .string()
    .nullable()
    .describe("What let an agent run it: an approval's id, `grant`, `allowlist` or `auto`"),
  startedAt: time,
  endedAt: time.nullable(),
  outcome: z.enum(['running', 'exited', 'signaled', 'unknown']),
  exitCode: z.int().nullable(),
  signal: z.string().nullable(),
  detectedBy: z
    .enum(['marker', 'exec', 'estimated', 'agent', 'prompt'])
    .describe('`agent` is a command that a coding agent says it ran, and `prompt` is a prompt that one was sent'),
  recording: z.object({ id: z.string(), at: z.number().describe('Seconds into it') }).nullable(),
});

export const journalQuerySchema = z.strictObject({
  host: hostNameSchema.optional().describe('Only the commands of this host. Default: all hosts that are online'),
  terminal: z.string().max(256).optional().describe('Only the commands of the terminal with this id or name'),
  workspaceOf: absolutePath.optional().describe('Only the commands of the workspace that this directory is in'),
  actor: z.string().max(256).optional().describe('Only the commands of this actor: `person`, `agent`, or a name'),
  failed: z.boolean().optional().describe('Only the commands that exited with an error or were ended by a signal'),
  text: withoutNul.min(1).max(1024).optional().describe('Only the commands that contain this text, ignoring case'),
  since: time.optional().describe('Only the commands that started at or after this time, in ISO 8601 and UTC'),
  until: time.optional().describe('Only the commands that started before this time, in ISO 8601 and UTC'),
  before: count.optional().describe('For the next page: the id of the last row of the previous page'),
  id: count.optional().describe('Only the row with this id'),
  limit: count.min(1).max(1000).optional().describe('The most rows to return. Default: 50'),
});

export const printedRequestSchema = z.strictObject({
  row: count.describe("The id of the command's row in the journal"),
});

export const printedSchema = z.object({
  row: journalRowSchema.describe('As it is now'),
  text: z.string(),
  truncated: z.boolean().describe('A part is no longer held, or it is over 1 MiB'),
});

const outcomeLimits = z.strictObject({
  timeoutMs: milliseconds
    .optional()
    .describe('How long to wait for the command, which keeps running afterwards. Default: 30,000; 0 for no limit'),
  maxOutputBytes: count
    .min(256)
    .max(4 * MiB)
    .optional()
    .describe('The most output to return. Longer output loses its middle. Default: 16 KiB'),
});

const execId = requestIdSchema.unwrap().describe('The `requestId` that you gave to `POST /exec`');

export const outcomeRequestSchema = outcomeLimits.extend({
  requestId: execId
    .optional()
    .describe("The `requestId` that you gave to `POST /exec`. Default: wait for the terminal's latest command"),
});

export const execSchema = callerSchema.extend({
  command: withoutNul
    .regex(/\S/, 'must not be blank')
    .max(120 * KiB)
    .describe('The shell line to run'),
  terminal: z
    .string()
    .optional()
    .describe("Run the line at this terminal's shell prompt. Default: in a fresh terminal"),
  host: launchHostSchema,
  cwd: absolutePath
    .optional()
    .describe(
      "The absolute path that a fresh terminal starts in. Default: the token's workspace, or else the home directory",
    ),
  env: variables.optional().describe('Environment variables to set in a fresh terminal'),
  visible: z.boolean().optional().describe('Keep the fresh terminal in lists after the command has ended'),
  tty: z
    .boolean()
    .optional()
    .describe('If false, the command runs on pipes, and its standard error is returned separately. Default: true'),
  stream: z
    .boolean()
    .optional()
    .describe('Return no output here, and hold all of it for `POST /terminals/{terminal}/output`'),
  stdin: z
    .boolean()
    .optional()
    .describe("With `tty: false`: take the command's standard input from `POST /terminals/{terminal}/stdin`"),
  ...outcomeLimits.shape,
  requestId: requestIdSchema,
});

export const executedSchema = z.object({
  outcome: z.enum(['exited', 'running', 'needs_secret', 'needs_input', 'fullscreen', 'pending_approval', 'denied']),
  exitCode: z.int().nullable(),
  output: z.string(),
  stderr: z.string().nullable().describe('Only without a tty'),
  truncated: z.boolean(),
  page: z
    .object({ since: count, until: count })
    .describe('Give these to `read`, with `lines`, for any part of the output'),
  terminal: z.string().nullable().describe('Null if no fresh terminal was opened'),
  url: z.string().nullable(),
  durationMs: count,
  approval: z.string().nullable().describe('As in the journal; or the id of the one that is pending or was denied'),
  reason: z.string().nullable().describe('Why it has not run'),
  inputRequest: z.string().nullable().describe('For `needs_secret`: the id of the request that a person can answer'),
  controller: actorSchema.nullable(),
});

export const outputRequestSchema = z.strictObject({
  requestId: execId,
  from: count.describe(
    'Where to continue: 0 at first, and then the `next` of the previous answer. Earlier output is dropped',
  ),
  timeoutMs: milliseconds.optional().describe('How long to wait for output. Default: 30,000; 0 for no limit'),
  close: z.boolean().optional().describe('Close the stream, because you want no more output'),
});

const outputChunkSchema = z.object({
  stream: z.enum(['tty', 'stdout', 'stderr']),
  grid: gridSchema.describe("The terminal's, for `tty`"),
  data: z.string().describe('In base64'),
});

export const execOutputSchema = z.object({
  chunks: z.array(outputChunkSchema),
  next: count,
  done: z.boolean().describe('The command has ended, and this is the last of its output'),
});

export const stdinRequestSchema = z.strictObject({
  requestId: execId,
  offset: count.describe('How many bytes of input you have sent before these'),
  data: z
    .string()
    .max(4 * MiB)
    .describe('The bytes to write, in base64'),
  end: z.boolean().optional().describe('Close the standard input after these bytes'),
  timeoutMs: milliseconds.optional().describe("How long an agent's input waits for a typing grant"),
});

export const stdinStateSchema = z.object({ open: z.boolean().describe('The command may read more') });

export const quoteSchema = z.strictObject({
  lines: lineRange
    .optional()
    .describe(
      'The lines to quote, of the history and the screen. 1 is the first line, and -1 is the last. Default: the last command',
    ),
});
export const quotedSchema = z.object({ markdown: z.string() });

export const recordingSchema = z.object({
  id: z.string(),
  terminal: z.string(),
  name: z.string(),
  workspace: z.string(),
  profile: z.string(),
  path: z.string(),
  state: z.enum(['recording', 'stopped']),
  startedAt: time,
  endedAt: time.nullable(),
  bytes: count,
  truncated: z.boolean(),
  reason: z.string().nullable().describe('Why it stopped early'),
});

export type JournalRow = z.output<typeof journalRowSchema>;
export type JournalQuery = z.output<typeof journalQuerySchema>;
export type Printed = z.output<typeof printedSchema>;
export type ExecRequest = z.output<typeof execSchema>;
export type OutcomeRequest = z.output<typeof outcomeRequestSchema>;
export type Executed = z.output<typeof executedSchema>;
export type OutputRequest = z.output<typeof outputRequestSchema>;
export type OutputChunk = z.output<typeof outputChunkSchema>;
export type ExecOutput = z.output<typeof execOutputSchema>;
export type StdinRequest = z.output<typeof stdinRequestSchema>;
export type QuoteRequest = z.output<typeof quoteSchema>;
export type Recording = z.output<typeof recordingSchema>;
