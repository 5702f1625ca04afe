// The API's schemas for what people are asked: approvals, the grants that come of them, and input requests.
// Text in them has its control, bidirectional and invisible characters escaped.

import * as z from 'zod';
import { actorSchema, milliseconds, processSchema, time } from './schemas.ts';

const asked = {
  id: z.string(),
  workspace: z.string(),
  profile: z.string(),
  actor: actorSchema.describe('Who asks'),
  origin: z
    .object({ terminal: z.string(), name: z.string() })
    .optional()
    .describe('The terminal that the asking agent runs in'),
  createdAt: time,
  expiresAt: time,
  answeredBy: actorSchema.nullable(),
};

const dialogSchema = z.object({
  question: z.string(),
  detail: z.string().describe('What it is about, such as a file and its change'),
  choices: z
    .array(
      z.object({
        label: z.string(),
        effect: z.enum(['allow', 'always', 'deny']).nullable().describe('Null for the answer to a question'),
        takesText: z.boolean().describe('It needs `text`'),
      }),
    )
    .describe('Empty if it can only be answered in the terminal'),
  canDeny: z.boolean(),
});

export const approvalSchema = z.object({
  ...asked,
  kind: z.enum(['command', 'typing', 'dialog']).describe("A `dialog` is a coding agent's own, in its terminal"),
  dialog: dialogSchema.optional().describe('For a `dialog`, whose `command` is empty unless it would run one'),
  state: z.enum(['pending', 'approved', 'denied', 'expired', 'withdrawn']),
  terminal: z.string().nullable().describe('Null for a fresh one'),
  name: z.string().nullable().describe("The terminal's"),
  command: z.string().describe('What would run, or what would be typed into'),
  cwd: z.string(),
  env: z.record(z.string(), z.string().nullable()).describe('Extra variables. Values are never stored'),
  reason: z.string().describe('Why it is asked'),
  irreversible: z.boolean(),
  agentAway: z.boolean().describe('The agent is not connected. Nothing runs unless it comes back'),
  scope: z.string().describe('What approving it grants'),
  always: z.array(z.string()).nullable().describe('What approving it for always grants. Null if that is not offered'),
  denial: z.string().nullable().describe('The reason that was given'),
  answeredAt: time.optional(),
});

export const approvalsQuerySchema = z.object({
  state: z
    .enum(['pending', 'open', 'denied'])
    .optional()
    .describe(
      'Which requests to list. `open` is those that are pending, or approved and not yet run. `denied` is the last 100 denials. Default: pending',
    ),
});

export const approveSchema = z.strictObject({
  always: z.boolean().optional().describe('Also store a grant that allows this command in this workspace from now on'),
  prefix: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe('The first words of the command. The stored grant then allows every command that starts with them'),
  choice: z
    .int()
    .min(1)
    .optional()
    .describe("For a coding agent's dialog: the number of the choice to make. Default: the one that allows it once"),
  text: z
    .string()
    .regex(/^\P{Cc}*$/u, 'must be one line without control characters')
    .min(1)
    .max(4000)
    .optional()
    .describe("For a coding agent's question: an answer in your own words"),
});

export const previewSchema = approveSchema.pick({ prefix: true });
export const previewedSchema = z.object({ always: z.array(z.string()).describe('What would be granted') });

export const denySchema = z.strictObject({
  reason: z.string().max(1000).optional().describe('Why the request is denied. The agent is told this'),
});

export const grantSchema = z.object({
  id: z.string(),
  kind: z.enum(['command', 'typing']),
  covers: z.string(),
  workspace: z.string(),
  profile: z.string(),
  terminal: z.string().nullable().describe('For typing'),
  grantedBy: actorSchema,
  createdAt: time,
});

export const askInputSchema = z.strictObject({
  reason: z.string().min(1).max(1000).describe('Why the input is needed. The person is shown this'),
  secret: z.boolean().describe('Whether the answer is a secret, such as a password'),
});

export const inputRequestSchema = z.object({
  ...asked,
  state: z.enum(['pending', 'answered', 'rejected', 'superseded', 'expired']),
  terminal: z.string(),
  name: z.string().describe("The terminal's"),
  reason: z.string().describe("In the asker's words"),
  secret: z.boolean(),
  prompt: z.string().nullable().describe('Never stored'),
  program: processSchema.describe('What asks'),
  command: z.string().describe('The line that started it'),
  raw: z.boolean().describe('The tty is in raw mode, so it cannot be told whether this is a prompt for a secret'),
});

export const respondSchema = z.strictObject({
  value: z
    .string()
    .regex(/^\P{Cc}*$/u, 'must be one line without control characters')
    .refine((value) => new TextEncoder().encode(value).length <= 1000, 'must be 1,000 bytes at most')
    .describe('The answer to type at the prompt, as one line'),
  acceptRaw: z
    .boolean()
    .optional()
    .describe(
      'Confirms that the person was warned that the request is `raw`: berth cannot tell whether its prompt asks for a secret',
    ),
});

export const awaitAnswerSchema = z.strictObject({
  timeoutMs: milliseconds
    .optional()
    .describe('How long to wait before the request is returned still pending. Default: 30,000; 0 for no limit'),
});

export type Approval = z.output<typeof approvalSchema>;
export type ApprovalsQuery = z.output<typeof approvalsQuerySchema>;
export type Previewed = z.output<typeof previewedSchema>;
export type ApproveRequest = z.output<typeof approveSchema>;
export type Grant = z.output<typeof grantSchema>;
export type AskInput = z.output<typeof askInputSchema>;
export type InputRequest = z.output<typeof inputRequestSchema>;
export type RespondRequest = z.output<typeof respondSchema>;
