// The API's schemas for a project's berth.toml: confirming it, and starting and ending its terminals.

import * as z from 'zod';
import {
  absolutePath,
  callerSchema,
  failureSchema,
  hostNameSchema,
  nameSchema,
  openSchema,
  projectFileSchema,
} from './schemas.ts';

export const confirmProjectSchema = z.strictObject({
  host: hostNameSchema.optional().describe('The host that the file is on. Default: this machine'),
  path: absolutePath.describe("The file's path, as the error `project_unconfirmed` gives it"),
  digest: z.string().max(128).describe('The digest of the text that was shown, from the same error'),
  callerEnv: callerSchema.shape.callerEnv.describe("The caller's environment, which tells if an agent runs it"),
});

export const confirmedProjectSchema = projectFileSchema.omit({ text: true });

export const projectQuerySchema = z.strictObject({
  host: hostNameSchema.optional().describe("The project's host. Default: the host of the workspace that `cwd` is in"),
  cwd: absolutePath
    .optional()
    .describe("A directory in the project. Default: the token's workspace, or else the home directory"),
});

const location = { host: z.string(), root: z.string().describe('The directory of its berth.toml') };

export const projectSchema = z.object({
  ...location,
  confirmed: z.boolean().describe('A person has confirmed the text that the file has now'),
  terminals: z.array(z.object({ name: z.string(), after: z.array(z.string()) })),
});

export const downSchema = projectQuerySchema.extend({
  ...openSchema.pick({ timeoutMs: true, requestId: true }).shape,
  names: z.array(nameSchema).max(256).optional().describe('Which terminals of the file are meant. Default: all'),
});

export const upSchema = downSchema.extend(callerSchema.shape);

export const projectStepSchema = z.object({
  name: z.string().describe('As in the file'),
  state: z
    .enum(['waiting', 'starting', 'ending', 'started', 'running', 'done', 'ended', 'stopped', 'skipped', 'failed'])
    .describe('The first three are only in events. `running` and `stopped` mean that there was nothing to do'),
  terminal: z.string().nullable(),
  message: z.string().nullable().describe('What it waits for, or what a person should know'),
  changed: z.boolean().describe('It still runs what an earlier text of the file said'),
  error: failureSchema.nullable(),
  lastLines: z.array(z.string()).describe('What it printed last, if it has failed. Not in events'),
});

export const projectResultSchema = z.object({
  ...location,
  ok: z.boolean().describe('Nothing has failed'),
  terminals: z.array(projectStepSchema),
});

export type ConfirmProjectRequest = z.output<typeof confirmProjectSchema>;
export type ConfirmedProject = z.output<typeof confirmedProjectSchema>;
export type ProjectQuery = z.output<typeof projectQuerySchema>;
export type ProjectInfo = z.output<typeof projectSchema>;
export type UpRequest = z.output<typeof upSchema>;
export type DownRequest = z.output<typeof downSchema>;
export type ProjectStep = z.output<typeof projectStepSchema>;
export type ProjectResult = z.output<typeof projectResultSchema>;
