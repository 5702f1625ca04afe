// The directories that the client works in. Some clients start their servers somewhere else.

import { realpathSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type McpServer,
  type Root,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { isWithin } from '../common/host-paths.ts';

const ANSWER_TIMEOUT_MS = 3000;

function directoryOf(root: Root): string | [] {
  try {
    const path = realpathSync.native(fileURLToPath(root.uri));
    return statSync(path).isDirectory() ? path : [];
  } catch {
    return [];
  }
}

/** A run has one workspace. It is that of the innermost root around the server's directory, or else of the first. */
export function chooseRoot(roots: Root[], startedIn: string): string | undefined {
  const directories = roots.flatMap(directoryOf);
  const around = directories.filter((directory) => isWithin(startedIn, directory));
  return around.sort((a, b) => b.length - a.length)[0] ?? directories[0];
}

/** Since protocol 2026-07-28 a server asks by a call's result, and the client repeats that call with the answer. */
export function requestForRoots({ mcpReq }: ServerContext): InputRequiredResult | undefined {
  const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  if (!envelope?.[CLIENT_CAPABILITIES_META_KEY]?.roots) return undefined;
  return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
}

/** Empty if the client has none, or does not answer. */
export async function rootsOf({ server }: McpServer, { mcpReq }: ServerContext): Promise<Root[]> {
  const answer = inputResponse(mcpReq.inputResponses, 'roots');
  if (answer.kind === 'roots') return answer.roots;
  if (!server.getClientCapabilities()?.roots) return [];
  const listed = await server.listRoots(undefined, { timeout: ANSWER_TIMEOUT_MS }).catch(() => undefined);
  return listed?.roots ?? [];
}
