// The API's schemas for who may do what, and where: profiles, tokens and agent runs.

import * as z from 'zod';
import { absolutePath, actorSchema, count, nameSchema, time, variables } from './schemas.ts';

/** Every route takes these in its query. */
export const scopeQuerySchema = z
  .object({
    profile: nameSchema
      .optional()
      .describe("The profile to work in. Default: the token's profile, or else the current one"),
    allProfiles: z.stringbool().optional().describe('Look in every profile'),
    here: absolutePath
      .optional()
      .describe("The caller's directory. A terminal's name is looked up in its workspace first"),
  })
  .refine(({ profile, allProfiles }) => !(profile && allProfiles), 'give a profile or all profiles, not both');

export const profileSchema = z.object({
  name: z.string(),
  current: z.boolean(),
  terminals: count.describe('Running'),
  archivedAt: time.nullable(),
});

const tokenScopeSchema = z.enum(['observe', 'exec']);
export const lifetime = count.min(1).max(3650 * 86_400_000);

export const mintSchema = z.strictObject({
  name: nameSchema.optional().describe("The token's name in lists. Default: its id"),
  terminal: z.string().optional().describe("Limit a person's token to this one terminal, like a share link"),
  kind: actorSchema.shape.kind.optional().describe('Whether a person or an agent will use the token. Default: person'),
  person: nameSchema
    .optional()
    .describe('The name of the person who will use the token. Default: you, on another device'),
  scope: tokenScopeSchema
    .optional()
    .describe('Whether the token may only watch, or also type and run commands. Default: observe'),
  workspaceOf: absolutePath
    .optional()
    .describe("Limit the token to this directory. It is required for an agent's token"),
  expiresInMs: lifetime.optional().describe('How long the token lasts. Default: 30 days'),
});

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  actor: actorSchema,
  scope: tokenScopeSchema,
  profile: z.string().nullable().describe('Null for all'),
  workspace: z.string().nullable().describe('Null for all'),
  repository: z.string().optional().describe('For a run: the repository whose other worktrees it also reaches'),
  terminal: z.string().nullable().describe('The one terminal that the token is limited to'),
  type: z
    .enum(['bearer', 'run', 'link', 'browser', 'share', 'gateway'])
    .describe(
      "Minted; an agent run's; a sign-in link that has not been used; a browser's sign-in; a share link's; a gateway's trust",
    ),
  createdAt: time,
  expiresAt: time.nullable(),
  lastUsedAt: time.optional().describe('Missing if no use is known'),
  parent: z.string().nullable().optional().describe('The token that made it, and that it ends with'),
  origin: z.string().optional().describe('For a run: the terminal that it was started in, if that is known'),
});

export const mintedSchema = tokenSchema.extend({ token: z.string().describe('Given this once') });

export const runRequestSchema = z.strictObject({
  name: nameSchema.describe('The name that the agent is shown by'),
  workspaceOf: absolutePath.optional().describe("Limit the run to this directory. Default: the caller's workspace"),
  startedIn: absolutePath
    .optional()
    .describe(
      "Without `workspaceOf`: limit the run to the workspace that this directory is in, and its repository's worktrees",
    ),
  callerEnv: variables
    .optional()
    .describe(
      "The agent's environment, as the owner gives it. The run's later requests may pass it as `callerEnv`; any other is ignored",
    ),
  terminal: z
    .string()
    .max(256)
    .optional()
    .describe("The agent's `BERTH_TERMINAL`. It counts only if the calling process leads to no terminal"),
});

export const runSchema = tokenSchema.extend({
  token: z.string().nullable().describe('What the run calls with. Null if the caller is already part of a run'),
});

export const whoamiSchema = z.object({
  actor: actorSchema,
  scope: z.enum(['observe', 'exec', 'signed-in', 'owner']),
  profile: z.string().nullable(),
  workspace: z.string().nullable(),
  repository: tokenSchema.shape.repository,
  terminal: z.string().optional().describe('The one that a share is for'),
  token: z.string().optional().describe("The id of the caller's"),
});

export type ScopeQuery = z.output<typeof scopeQuerySchema>;
export type Profile = z.output<typeof profileSchema>;
export type MintRequest = z.output<typeof mintSchema>;
export type Token = z.output<typeof tokenSchema>;
export type Minted = z.output<typeof mintedSchema>;
export type RunRequest = z.output<typeof runRequestSchema>;
export type Run = z.output<typeof runSchema>;
export type Whoami = z.output<typeof whoamiSchema>;
