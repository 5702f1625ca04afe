// The verbs that control access: mcp, token and profile.

import { readFileSync } from 'node:fs';
import { plural, printable } from '../../common/text.ts';
import type * as McpServer from '../../mcp/server.ts';
import type { MintRequest, Token } from '../../protocol/access.ts';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError } from '../../protocol/errors.ts';
import { SKILL_FILE } from '../installation.ts';
import { absolute, type Invocation } from '../invocation.ts';
import { confirm } from '../prompts.ts';
import { fromHome } from '../summaries.ts';
import { table } from '../table.ts';
import { localTime } from '../times.ts';

interface TokenOptions extends Pick<MintRequest, 'scope' | 'person'> {
  agent?: boolean;
  workspace?: string;
  expires?: number;
}

// It is relative to this file once that is built.
const MCP_FILE = `${import.meta.dirname}/mcp.cjs`;
const TOKEN_COLUMNS = [
  ...['NAME', 'ID', 'TYPE', 'FOR', 'SCOPE', 'EXPIRES', 'PROFILE'].map((title) => ({ title })),
  { title: 'WORKSPACE', least: 12, keepsEnd: true },
];

function named(invocation: Invocation, action: string, name: string | undefined): string {
  if (name) return name;
  throw new BerthError('invalid_request', `Give a name: berth ${invocation.verb}${action} NAME`);
}

function tokenCells({ name, id, actor, scope, type, expiresAt, profile, workspace }: Token): string[] {
  const expiry = type === 'run' ? 'with its run' : localTime(expiresAt ?? '');
  return [
    name,
    id,
    type,
    describeActor(actor),
    scope,
    expiry,
    profile ?? '(all)',
    workspace ? fromHome(workspace) : '(all)',
  ];
}

export async function mcp(
  invocation: Invocation,
  options: { workspace?: string; name?: string; clientTimeout?: number; skill?: boolean },
): Promise<void> {
  if (options.skill) return void process.stdout.write(readFileSync(SKILL_FILE));
  if (invocation.options.allProfiles) throw new BerthError('invalid_request', 'An agent works in one profile.');
  if (process.stdin.isTTY)
    process.stderr.write('This speaks MCP, and is meant to be started by an agent. See: berth mcp --help\n');
  const { loadBundle } = await import('../../platform/code-cache.ts');
  const { serve } = loadBundle<typeof McpServer>(MCP_FILE);
  const place =
    options.workspace === undefined ? { startedIn: invocation.here } : { workspaceOf: absolute(options.workspace) };
  const clientTimeoutMs = options.clientTimeout === 0 ? Number.POSITIVE_INFINITY : options.clientTimeout;
  await serve({
    connection: invocation.options,
    caller: invocation.caller(),
    name: options.name,
    clientTimeoutMs,
    ...place,
  });
}

export async function token(
  invocation: Invocation,
  action: 'list' | 'create' | 'revoke',
  given: string | undefined,
  { agent, workspace = agent ? '.' : undefined, expires, ...options }: TokenOptions,
): Promise<void> {
  const { client } = invocation;
  if (action === 'list') {
    const all = await client.tokens();
    return invocation.report(
      all,
      all.length > 0 ? table(TOKEN_COLUMNS, all.map(tokenCells)).join('\n') : 'There are no tokens.',
    );
  }
  const name = named(invocation, action, given);
  if (action === 'revoke') return invocation.report(await client.revokeToken(name), printable(`Revoked ${name}.`));
  const minted = await client.createToken({
    ...options,
    name,
    kind: agent ? 'agent' : 'person',
    workspaceOf: workspace === undefined ? undefined : absolute(workspace),
    expiresInMs: expires,
  });
  invocation.report(minted, minted.token);
  const fence = minted.workspace ? `the workspace ${minted.workspace}` : 'every workspace';
  if (!invocation.isJson)
    process.stderr.write(
      `It is shown only now, and may ${minted.scope} in ${printable(fence)} until ${localTime(minted.expiresAt ?? '')}. Use it as BERTH_TOKEN.\n`,
    );
}

export async function profile(
  invocation: Invocation,
  action: 'list' | 'create' | 'use' | 'archive' | 'restore',
  given: string | undefined,
  { force }: { force?: boolean },
): Promise<void> {
  const { client } = invocation;
  const all = await client.profiles();
  if (action === 'list') {
    const rows = all.map(({ name, current, terminals, archivedAt }) => [
      name,
      archivedAt ? 'archived' : current ? 'current' : '',
      `${terminals}`,
    ]);
    return invocation.report(
      all,
      table([{ title: 'NAME' }, { title: 'STATE' }, { title: 'TERMINALS' }], rows).join('\n'),
    );
  }
  const name = named(invocation, action, given);
  const running = all.find((one) => one.name === name)?.terminals ?? 0;
  const asks = action === 'archive' && running > 0 && !force && invocation.isInteractive;
  if (asks && !(await confirm(`End its ${plural(running, 'running terminal')}?`)))
    throw new BerthError('cancelled', 'Nothing was ended.');
  const done = {
    create: `Made the profile ${name}. Switch to it with: berth profile use ${name}`,
    use: `The profile is now ${name}. The terminals of the others go on running.`,
    archive: `Archived ${name}, and ended ${plural(running, 'terminal')}. Its journal stays.`,
    restore: `Restored ${name}.`,
  };
  invocation.report(await client.profile(action, name), printable(done[action]));
}
