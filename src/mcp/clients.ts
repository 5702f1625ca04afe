// What berth knows of the client that calls it: its name, and how long it waits for a result.

import { CLIENT_INFO_META_KEY, type McpServer, type ServerContext } from '@modelcontextprotocol/server';

/** That of the TypeScript SDK, which most clients keep. Progress does not extend it. */
const DEFAULT_TIMEOUT_MS = 60_000;
/** A call may go on for a few seconds after its wait, to read the screen or to start what was just approved. */
const MARGIN_MS = 10_000;

/** Coding agents call themselves such things as "qwen-cli-mcp-client-berth". berth calls each by its kind everywhere. */
export function plainName(name: string): string {
  return name === 'claude-code' ? 'claude' : name.replace(/(?<=.)(-cli)?-mcp-client(-.*)?$/, '');
}

export function clientName(server: McpServer, { mcpReq }: ServerContext): string | undefined {
  const envelope = mcpReq.envelope as Record<string, { name?: string } | undefined> | undefined;
  const name = envelope?.[CLIENT_INFO_META_KEY]?.name ?? server.server.getClientVersion()?.name;
  return name && plainName(name);
}

/** How long a client waits for one call with its default settings, given that berth sends progress. */
export function timeoutOf(name = '', env: NodeJS.ProcessEnv = {}): number {
  // Claude Code then moves the call to the background, and its model goes on without knowing the terminal.
  if (name === 'claude') return Math.min(120_000, Number(env.MCP_TOOL_TIMEOUT) || Number.POSITIVE_INFINITY);
  if (name === 'opencode' || name === 'pi') return Number.POSITIVE_INFINITY;
  if (name === 'codex') return 300_000;
  return name === 'gemini' || name === 'qwen' ? 600_000 : DEFAULT_TIMEOUT_MS;
}

/** The longest that a call can wait and still return in time. */
export function maxWaitFor(timeoutMs: number): number {
  return Math.max(timeoutMs - MARGIN_MS, timeoutMs / 2);
}
