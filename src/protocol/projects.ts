// The API's schemas for a project's berth.toml.

import * as z from 'zod';
import { absolutePath, callerSchema, hostNameSchema, projectFileSchema } from './schemas.ts';

export const confirmProjectSchema = z.strictObject({
  host: hostNameSchema.optional().describe('The host that the file is on. Default: this machine'),
  path: absolutePath.describe("The file's path, as the error `project_unconfirmed` gives it"),
  digest: z.string().max(128).describe('The digest of the text that was shown, from the same error'),
  callerEnv: callerSchema.shape.callerEnv.describe("The caller's environment, which tells if an agent runs it"),
});

export const confirmedProjectSchema = projectFileSchema.omit({ text: true });

export type ConfirmProjectRequest = z.output<typeof confirmProjectSchema>;
export type ConfirmedProject = z.output<typeof confirmedProjectSchema>;
