// What berth knows of the client that calls it: its name, and how long it waits for a result.

import { CLIENT_INFO_META_KEY, type McpServer, type ServerContext } from '@modelcontextprotocol/server';

/** That of the TypeScript SDK, which most clients keep. Progress does not extend it. */
const DEFAULT_TIMEOUT_MS = 60_000;
/** A call may go on for a few seconds after its wait, to read the screen or to start what was just approved. */
const MARGIN_MS = 10_000;

export function clientName(server: McpServer, { mcpReq }: ServerContext): string | undefined {
  const envelope = mcpReq.envelope as Record<string, { name?: string } | undefined> | undefined;
  return envelope?.[CLIENT_INFO_META_KEY]?.name ?? server.server.getClientVersion()?.name;
}

/** How long a client waits for one call with its default settings, given that berth sends progress. */
export function timeoutOf(name = '', env: NodeJS.ProcessEnv = {}): number {
  // Claude Code then moves the call to the background, and its model goes on without knowing the terminal.
  if (name === 'claude-code') return Math.min(120_000, Number(env.MCP_TOOL_TIMEOUT) || Number.POSITIVE_INFINITY);
  if (name === 'opencode' || name === 'pi') return Number.POSITIVE_INFINITY;
  if (name === 'codex-mcp-client') return 300_000;
  return /^(gemini|qwen)-cli-mcp-client/.test(name) ? 600_000 : DEFAULT_TIMEOUT_MS;
}

/** The longest that a call can wait and still return in time. */
export function maxWaitFor(timeoutMs: number): number {
  return Math.max(timeoutMs - MARGIN_MS, timeoutMs / 2);
}
