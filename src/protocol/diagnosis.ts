// What is known of one terminal, layer by layer. It holds counts and states, and nothing that was on a screen.

import * as z from 'zod';
import { actorSchema, count, exitSchema, gridSchema, statusStateSchema, terminalSchema, time } from './schemas.ts';

const word = z.string().regex(/^[\w.-]{1,32}$/);

/** What a viewer reports about itself. */
export const viewerFactsSchema = z.object({
  transport: z.object({
    route: z.enum(['local', 'direct', 'relayed']).optional(),
    reconnects: count,
    resyncs: count.describe('Snapshots that replaced a screen, but for a resize or a restart'),
    resizes: count,
    epoch: count.nullable(),
    sequence: count.nullable(),
  }),
  input: z.object({ sentBytes: count, unacknowledgedBytes: count, droppedBytes: count, refusals: count }),
  painter: z.object({ name: word, renderer: word, contextLosses: count, failures: count }).nullable(),
});

const viewerSchema = z.object({
  actor: actorSchema,
  surface: z.enum(['painter', 'outer']),
  watches: z.boolean(),
  sizes: z.boolean(),
  behind: z.boolean().describe('It is owed a snapshot'),
  facts: viewerFactsSchema.nullable().describe('Null if it did not answer in time'),
  screen: z
    .enum(['equal', 'different', 'unknown'])
    .describe("Its text and cursor against the daemon's, at one and the same sequence"),
  differingRows: z.array(count),
});

export const diagnosisSchema = z.object({
  version: z.string(),
  time,
  terminal: z.string(),
  process: terminalSchema
    .pick({ state: true, pid: true, childAlive: true, keeperAlive: true, keeperReachable: true })
    .extend({ exit: exitSchema.nullable() }),
  state: terminalSchema
    .pick({ epoch: true, sequence: true, parked: true, screenReset: true, sizePolicy: true })
    .extend(gridSchema.shape),
  input: terminalSchema
    .pick({ controller: true, auditBlocked: true })
    .extend({ waitingSenders: count, echo: z.boolean().nullable(), canonical: z.boolean().nullable() }),
  viewers: z.array(viewerSchema),
  status: z
    .object({
      state: statusStateSchema,
      source: z.string().describe('The evidence that decided'),
      rule: z.int().nullable().describe("The number of the agent's rule that matches, if any"),
      agent: z.string().nullable(),
      recognisedBy: z.string().nullable(),
      inputBox: z.boolean().nullable(),
      transcript: z.boolean().describe("Whether the agent's transcript is known"),
    })
    .optional(),
});

export type ViewerFacts = z.output<typeof viewerFactsSchema>;
export type Diagnosis = z.output<typeof diagnosisSchema>;
