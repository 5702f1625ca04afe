// Puts a stand-in for Claude Code on a home's PATH.

import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LONG } from './agent.ts';
import { BERTH } from './home.ts';

export function installStandIn(home) {
  const bin = home.path('bin');
  mkdirSync(bin);
  const program = join(import.meta.dirname, 'stand-in-claude.mjs');
  writeFileSync(join(bin, 'claude'), `#!${process.execPath}\nimport(${JSON.stringify(program)});\n`, { mode: 0o755 });
  symlinkSync(BERTH, join(bin, 'berth'));
  home.env.PATH = `${bin}:${home.env.PATH}`;
  // A login shell's system files reset PATH.
  appendFileSync(home.path('.profile'), `PATH='${home.env.PATH}'\n`);
}

/** Starts it, and gives its terminal with a way to prompt it. */
export async function startStandIn(home, request = {}) {
  if (!home.env.PATH.startsWith(home.work)) installStandIn(home);
  const { client, work: cwd, env: callerEnv } = home;
  const terminal = await client.startAgent({ kind: 'claude', cwd, callerEnv, timeoutMs: LONG, ...request });
  return { ...terminal, ask: (text, more) => client.askAgent(terminal.id, { text, timeoutMs: LONG, ...more }) };
}
