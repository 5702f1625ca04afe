// The API's schemas for the web app: where it is served, and how a browser gets in.

import * as z from 'zod';
import { lifetime, tokenSchema } from './access.ts';
import { absolutePath, count, hostNameSchema, nameSchema, time, variables } from './schemas.ts';

export const servingSchema = z.strictObject({
  host: z.string().min(1).max(255).optional().describe('The address to listen on. Default: 127.0.0.1'),
  port: count
    .max(65_535)
    .optional()
    .describe('The port to listen on. Default: a port that berth picks for this installation'),
  url: z
    .url({ protocol: /^https?$/ })
    .max(2048)
    .optional()
    .describe('The URL at which people reach the app, if that is through a proxy'),
  cert: absolutePath.optional().describe('The path of a certificate, to serve HTTPS'),
  key: absolutePath.optional().describe("The path of the certificate's private key"),
  insecureHttp: z.boolean().optional().describe('Allow plain HTTP on an address that other machines can reach'),
});

export const startWebSchema = z.strictObject({
  serving: servingSchema
    .optional()
    .describe('Where and how to serve the app. Default: as it is served now, or else on loopback'),
  cwd: absolutePath.optional().describe("The directory in which the app's first shell starts"),
  callerEnv: variables
    .optional()
    .describe("The caller's environment. Its basic variables are stored, and terminals opened in the app get them"),
});

export const webSchema = z.object({
  url: z.string().nullable(),
  isLoopback: z.boolean().describe('No other device can reach that URL'),
});

export const localitySchema = z.object({
  isSameMachine: z.boolean().describe("The caller's `localhost` is this machine, as far as berth can tell"),
});

export const linkSchema = z.object({ id: z.string(), url: z.string(), expiresAt: time, isLoopback: z.boolean() });

export const shareSchema = z.strictObject({
  name: nameSchema.optional().describe('The name that the guest is shown by. Default: guest'),
  control: z.boolean().optional().describe('Let the guest type as well as watch'),
  expiresInMs: lifetime.optional().describe('How long the link lasts. Default: one hour'),
});

export const sharedSchema = tokenSchema.extend({ url: z.string(), isLoopback: z.boolean() });

export const signInSchema = z.strictObject({
  code: z.string().max(128).describe('The code after `#sign-in=` in a sign-in link'),
  device: nameSchema.optional().describe("The browser's name in the list of tokens"),
});

export const ticketRequestSchema = z.strictObject({
  path: z.string().max(4096).describe('The path of the WebSocket to open, starting at /api and without its query'),
  pulse: z
    .boolean()
    .optional()
    .describe('Have the WebSocket send an empty text message every `pulseMs`, since a web page cannot see pings'),
});

export const ticketSchema = z.object({ ticket: z.string(), pulseMs: count });

export const launcherQuerySchema = z.object({
  host: hostNameSchema.optional().describe('The host to ask. Default: local'),
  cwd: z
    .string()
    .regex(/^(\/|~(\/|$))[^\0]*$|^([A-Za-z]:[\\/]|\\\\|~\\)[^\0]*$/, 'must be an absolute path, or start with ~')
    .max(4096)
    .optional()
    .describe('A directory to check. The answer has its real path'),
});

export const launcherSchema = z.object({
  shells: z.array(z.string()).describe('The default first. Give one as `env.SHELL` to open it'),
  cwd: z.string(),
  home: z.string(),
});

export type Serving = z.output<typeof servingSchema>;
export type StartWebRequest = z.output<typeof startWebSchema>;
export type Web = z.output<typeof webSchema>;
export type Locality = z.output<typeof localitySchema>;
export type Link = z.output<typeof linkSchema>;
export type ShareRequest = z.output<typeof shareSchema>;
export type Shared = z.output<typeof sharedSchema>;
export type Ticket = z.output<typeof ticketSchema>;
export type LauncherQuery = z.output<typeof launcherQuerySchema>;
export type Launcher = z.output<typeof launcherSchema>;
