// Opening terminals in worktrees.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { LONG } from './agent.ts';

export function openIn({ client, env: callerEnv }, cwd, worktree, options = {}, request = {}) {
  return client.open({ command: ['cat'], cwd, worktree, callerEnv, timeoutMs: LONG, ...request }, options);
}

/** Confirms a project's berth.toml, as a person does. */
export function confirm({ client, env: callerEnv }, root) {
  const path = `${root}/berth.toml`;
  const digest = createHash('sha256').update(readFileSync(path)).digest('hex');
  return client.confirmProject({ path, digest, callerEnv });
}
