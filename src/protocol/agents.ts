// The API's schemas for coding agents: starting one, prompting it, and reading its conversation.

import * as z from 'zod';
import { absolutePath, count, messageSchema, milliseconds, openSchema, time, withoutNul } from './schemas.ts';

/** It may reach a command line, so it can be neither an option nor a path. */
export const conversationIdSchema = z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/, "must be a conversation's id");

const kind = z.string().min(1).max(64);

export const agentKindSchema = z.object({
  kind: z.string().describe('What `agent start` takes'),
  name: z.string(),
  program: z.string().nullable().describe('What `agent start` runs. Null if its definition names none'),
});

const prompt = messageSchema.shape.text.regex(/\S/, 'must not be blank');

export const startAgentSchema = openSchema.omit({ command: true, harness: true, key: true, takeKey: true }).extend({
  kind: kind.describe('Which agent to start, such as `claude` or `codex`'),
  args: z.array(withoutNul).max(256).optional().describe("Arguments for the agent's program"),
  prompt: prompt
    .optional()
    .describe('A first prompt. It is sent as soon as the agent takes one, also after this request has returned'),
  timeoutMs: milliseconds
    .optional()
    .describe('How long to wait for an approval and for the agent. Default: 30,000; 0 for no limit'),
});

export const askSchema = messageSchema.extend({
  text: prompt.describe('The prompt'),
  wait: z.boolean().optional().describe('If false, return as soon as the agent has taken the prompt. Default: true'),
  timeoutMs: milliseconds
    .optional()
    .describe('How long to wait before the outcome is `working`. Default: 30,000; 0 for no limit'),
});

export const awaitAgentSchema = askSchema.pick({ timeoutMs: true });

export const agentAnswerSchema = z.object({
  terminal: z.string(),
  outcome: z.enum(['done', 'blocked', 'error', 'working']),
  message: z.string().describe('Its last message, its question or its error'),
  source: z
    .enum(['transcript', 'screen'])
    .describe('Where the message was read. The screen may show only the end of it'),
  approval: z.string().nullable().describe('For `blocked`: the request by which a person can answer'),
});

export const transcriptEntrySchema = z.object({
  id: z.string(),
  kind: z.enum(['prompt', 'answer', 'tool', 'error']),
  time: time.nullable(),
  text: z.string().describe('For a tool, its arguments'),
  tool: z
    .object({
      name: z.string(),
      state: z.enum(['pending', 'finished', 'failed', 'refused']).describe('A refused call did not run'),
      command: z.string().nullable().describe("The line, if this is the agent's shell tool"),
      cwd: z.string().nullable(),
      exitCode: z.int().nullable(),
      output: z.string(),
      endedAt: time.nullable(),
    })
    .optional(),
});

const entryId = z.string().max(256);

export const transcriptRequestSchema = z.strictObject({
  limit: count.min(1).max(1000).optional().describe('The most entries to return. Default: the last 200'),
  before: entryId.optional().describe('For the page before: the id of the first entry of this one'),
  from: entryId.optional().describe('The id of the entry that the page starts with'),
  since: z
    .string()
    .max(64)
    .optional()
    .describe("An earlier answer's `cursor`. If it is recent enough, only the entries that are new or changed come"),
});

export const transcriptSchema = z.object({
  terminal: z.string(),
  kind: z.string(),
  conversation: z.string(),
  entries: z.array(transcriptEntrySchema).describe('Oldest first'),
  more: z.boolean().describe('There are entries before these'),
  newer: z.boolean().optional().describe('There are entries after these'),
  cursor: z.string().optional().describe('For `since`'),
  changesOnly: z.boolean().optional().describe('These are the changes after `since`, and not a page'),
});

export const queuePromptSchema = askSchema.pick({ text: true, requestId: true });

export const withdrawPromptSchema = z.strictObject({
  prompt: z.string().max(256).describe('The `requestId` that it was queued with'),
});

export const queuedPromptSchema = z.object({
  requestId: z.string(),
  text: z.string().describe('Once it is delivered, only its start is kept, until the next delivery'),
  sender: z.string(),
  state: z.enum(['waiting', 'sending', 'delivered', 'failed']),
  problem: z.string().nullable().describe("Why it failed, or what holds it up other than the agent's work or dialog"),
  sentAt: time.nullable().describe('When berth began to type it'),
});

export const promptQueueSchema = z.object({ prompts: z.array(queuedPromptSchema).describe('Oldest first') });

export const interruptedSchema = z.object({ interrupted: z.boolean().describe('False if it was not working') });

export const conversationReportSchema = z.strictObject({
  kind: kind.describe('The kind of agent that reports'),
  conversation: conversationIdSchema.describe("The conversation's id"),
  transcript: absolutePath.optional().describe('The file that holds the conversation'),
  parent: count.optional().describe("For a hook in the background: the agent's pid, in the same process group"),
});

export type AgentKind = z.output<typeof agentKindSchema>;
export type StartAgentRequest = z.output<typeof startAgentSchema>;
export type AskRequest = z.output<typeof askSchema>;
export type AwaitAgentRequest = z.output<typeof awaitAgentSchema>;
export type AgentAnswer = z.output<typeof agentAnswerSchema>;
export type TranscriptEntry = z.output<typeof transcriptEntrySchema>;
export type TranscriptRequest = z.output<typeof transcriptRequestSchema>;
export type Transcript = z.output<typeof transcriptSchema>;
export type QueuePromptRequest = z.output<typeof queuePromptSchema>;
export type QueuedPrompt = z.output<typeof queuedPromptSchema>;
export type ConversationReport = z.output<typeof conversationReportSchema>;
