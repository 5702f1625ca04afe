// The schema of each table's rows. A row that fails it is damaged, and is never used: a token without its workspace,
// say, would be valid in all of them. Keys that are not named here are let through.

import * as z from 'zod';
import { parseJson } from '../../../common/json.ts';
import { tokenSchema } from '../../../protocol/access.ts';
import { journalRowSchema } from '../../../protocol/activity.ts';
import { subscriptionSchema } from '../../../protocol/push.ts';
import { approvalSchema, grantSchema, inputRequestSchema } from '../../../protocol/requests.ts';
import {
  actorSchema,
  exitSchema,
  sizePolicySchema,
  terminalSchema,
  time,
  withoutNul,
} from '../../../protocol/schemas.ts';

export type TableRow = Record<string, unknown>;

const text = z.string();
const texts = z.array(text);
const textByName = z.record(text, text);
const actor = actorSchema.extend({ id: text });
const rule = z.object({ words: texts.min(1), isPrefix: z.boolean(), patterns: textByName.optional() });

/** The tables whose rows are an id and a JSON record. */
const DOCUMENTS = {
  terminals: z.object({
    name: text,
    workspace: text,
    profile: text,
    cwd: text,
    keeper: text,
    command: texts,
    shell: z.boolean(),
    epoch: z.int(),
    pid: z.int(),
    marker: z.number(),
    createdAt: time,
    endedAt: time.nullable(),
    state: terminalSchema.shape.state,
    exit: exitSchema.nullable(),
    sizePolicy: sizePolicySchema.nullable(),
    grid: z.object({ cols: z.int(), rows: z.int() }),
    context: textByName,
    opener: actor.optional(),
    exec: z.object({ line: text }).optional(),
    harness: z.object({ resume: text.optional() }).optional(),
    project: z.object({ root: text, name: text, digest: text, after: texts }).optional(),
    kill: z.object({ requestedAt: time, known: texts, isDone: z.boolean() }).nullable(),
    control: z
      .object({ generation: z.int(), hold: z.object({ actor }).optional(), displaced: actor.optional() })
      .optional(),
  }),
  profiles: z.object({ turn: z.number(), archivedAt: time.nullable() }),
  tokens: tokenSchema.extend({ actor, hash: text.nullable(), parent: text.nullable() }),
  turns: z.object({ marker: z.number(), actor, from: z.number(), until: z.number().nullable() }),
  approvals: approvalSchema
    .omit({ scope: true, always: true, agentAway: true })
    .extend({ actor, rules: z.array(rule).optional(), fingerprint: text, isSpent: z.boolean() }),
  grants: z.union([
    grantSchema.extend({ kind: z.literal('command'), rule }),
    grantSchema.extend({ kind: z.literal('typing'), typist: text, during: text.nullable() }),
  ]),
  input_requests: inputRequestSchema.omit({ prompt: true }).extend({ actor, digest: text }),
  site: z.object({
    id: z.literal('site'),
    serving: z.object({}).optional(),
    cwd: text.optional(),
    environment: textByName.optional(),
  }),
  hosts: z.object({
    ssh: z.object({ target: text, sshArguments: texts, command: text, env: textByName }).optional(),
    terminals: z.array(z.object({ id: text, name: text, command: texts, status: z.object({}) })),
  }),
  broker: z.union([
    z.object({ id: z.literal('broker'), servers: texts }),
    z.object({ id: text.startsWith('host/'), key: text.optional(), isRemoved: z.boolean().optional() }),
  ]),
  gateway_key: z.object({ jwk: z.object({ kty: text, crv: text, x: text, d: text }) }),
  confirmations: z.object({ project: text, digest: text }),
  push_key: z.object({ publicKey: text, privateKey: text }),
  push_devices: z.object({
    subscription: subscriptionSchema.optional(),
    told: z.object({ ids: texts, shown: z.array(z.object({ tag: text, ids: texts })), ended: texts }).optional(),
  }),
  placements: z.object({ host: text, directories: textByName, moves: z.array(z.tuple([text, text])) }),
};

export type DocumentTable = keyof typeof DOCUMENTS;
export const DOCUMENT_TABLES = Object.keys(DOCUMENTS) as DocumentTable[];

const json = (schema: z.ZodType): z.ZodType => text.refine((value) => schema.safeParse(parseJson(value)).success);
const { outcome, detectedBy, recording } = journalRowSchema.shape;

/** The other tables, by their columns. */
const COLUMNS = {
  journal: z.object({
    id: z.int().nonnegative(),
    actor_kind: actorSchema.shape.kind,
    started_at: time,
    ended_at: time.nullable(),
    outcome,
    detected_by: detectedBy,
    recording: json(recording).nullable(),
  }),
  events: z.object({ type: text, time, data: json(z.record(text, z.unknown())), host: withoutNul.optional() }),
  recordings: z.object({ id: text.regex(/^\w+$/), started_at: time, ended_at: time.nullable() }),
  hooks: z.object({ key: text, event: z.int() }),
};

export type Table = DocumentTable | keyof typeof COLUMNS;
export const TABLES = [...DOCUMENT_TABLES, ...Object.keys(COLUMNS)] as Table[];

export function isValidRow(table: Table, row: TableRow): boolean {
  if (table in COLUMNS) return COLUMNS[table as keyof typeof COLUMNS].safeParse(row).success;
  const record = parseJson(row.record as string) as TableRow | undefined;
  return record?.id === row.id && DOCUMENTS[table as DocumentTable].safeParse(record).success;
}
