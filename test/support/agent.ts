// An agent: the official MCP client, on the built `berth mcp`.

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { expect } from 'vitest';
import { BERTH, eventually } from './home.ts';

/** Only a hung call reaches it. */
export const LONG = 120_000;

const ajv = new AjvJsonSchemaValidator();
const validators = new Map();

/** Each client would compile the tools' schemas anew, which costs more than starting its server. */
const jsonSchemaValidator = {
  getValidator(schema) {
    const text = JSON.stringify(schema);
    if (!validators.has(text)) validators.set(text, ajv.getValidator(schema));
    return validators.get(text);
  },
};

export async function startAgent(home, { name = 'builder', cwd = home.work, env, args = [], options, roots } = {}) {
  const mcp = new Client(
    { name, version: '1.0.0' },
    { jsonSchemaValidator, ...options, ...(roots && { capabilities: { roots: {} } }) },
  );
  if (roots) mcp.setRequestHandler('roots/list', async () => ({ roots: await roots() }));
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [BERTH, 'mcp', '--client-timeout', `${2 * LONG}ms`, ...args],
    cwd,
    env: { ...home.env, ...env },
  });
  home.agents.push(mcp);
  await mcp.connect(transport);
  // The client checks results against the schemas that it has listed.
  const { tools } = await mcp.listTools();
  const results = [];
  async function raw(tool, input = {}, how = {}) {
    const name = tool.startsWith('agent_') ? tool : `terminal_${tool}`;
    const result = await mcp.callTool({ name, arguments: input }, { timeout: 2 * LONG, ...how });
    results.push(result);
    return result;
  }
  async function call(tool, input, how) {
    const { isError, content, structuredContent } = await raw(tool, input, how);
    if (isError) throw Object.assign(new Error(content[0].text), structuredContent?.error);
    return structuredContent;
  }
  /** Makes a call that has to be asked about, and gives the request as a person sees it. */
  async function ask(tool, input) {
    const pending = await call(tool, { ...input, waitMs: 0 });
    expect(pending.outcome).toBe('pending_approval');
    return home.client.approval(pending.approval);
  }
  async function approved(tool, input, how) {
    const { id } = await ask(tool, input);
    await home.client.approve(id, how);
    return call('wait', { approval: id, waitMs: LONG });
  }
  return { mcp, tools, results, raw, call, ask, approved, pid: transport.pid };
}

export function nextApproval(home) {
  return eventually(async () => {
    const [first] = await home.client.approvals();
    expect(first).toBeDefined();
    return first;
  });
}
