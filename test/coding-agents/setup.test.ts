// `berth setup`, and the hooks that it writes.

import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { reportingAgent } from '../../src/daemon/agents/conversation-reports.ts';
import { BERTH, eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

const KINDS = BUILT_IN_AGENTS.map(({ kind }) => kind);

function write(home, name, text, mode = 0o644) {
  mkdirSync(dirname(home.path(name)), { recursive: true });
  writeFileSync(home.path(name), text);
  chmodSync(home.path(name), mode);
}

/** Puts berth and these agents on a PATH of their own. Each agent runs the lines that are typed into it. */
function install(home, kinds) {
  write(home, 'bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${BERTH}' "$@"\n`, 0o755);
  for (const kind of kinds) write(home, `bin/${kind}`, '#!/bin/sh\nwhile read -r line; do eval "$line"; done\n', 0o755);
  home.env.PATH = home.path('bin');
}

function snapshot(home) {
  const names = readdirSync(home.work, { recursive: true });
  return Object.fromEntries(names.map((name) => [name, statSync(home.path(name)).isFile() && home.file(name)]));
}

describe('berth setup', () => {
  test('changes nothing unasked, nothing the second time, and gives back every byte', async ({ home }) => {
    install(home, KINDS);
    const own = { SessionStart: [{ hooks: [{ type: 'command', command: 'mine' }] }] };
    write(home, 'dotfiles/claude.json', `\ufeff${JSON.stringify({ hooks: own }, null, '\t')}`, 0o666);
    mkdirSync(home.path('.claude/skills'), { recursive: true });
    symlinkSync('../dotfiles/claude.json', home.path('.claude/settings.json'));
    write(home, '.codex/config.toml', '\ufeffmodel = "é" # mine\r\n');
    write(home, '.gemini/settings.json', '{}');
    write(home, '.qwen/settings.json', '\n');
    write(home, '.config/opencode/opencode.jsonc', '{\n  // mine\n  "permission": "ask",\n}\n');
    const before = snapshot(home);

    const unasked = await home.berth(['setup']);
    expect(unasked).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/mcp__berth.*Nothing was changed.*--yes/s),
    });
    expect(snapshot(home)).toEqual(before);

    const { changed, agents } = await home.json(['setup', '--yes']);
    expect([changed, agents.map(({ kind }) => kind)]).toEqual([true, KINDS]);
    const after = snapshot(home);
    expect(after['dotfiles/claude.json']).toMatch(/"mine".*berth agent hook claude/s);
    expect(lstatSync(home.path('.claude/settings.json')).isSymbolicLink()).toBe(true);
    expect(statSync(home.path('.claude/settings.json')).mode & 0o777).toBe(0o666);
    expect(Object.values(after).filter((text) => text?.includes?.(home.root))).toEqual([]);

    expect(await home.berth(['setup'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('nothing to change'),
    });
    expect(await home.berth(['setup', '--remove', '--yes'])).toMatchObject({ code: 0, stderr: '' });
    expect(snapshot(home)).toEqual(before);
  });

  test('asks in a terminal', async ({ home }) => {
    install(home, ['pi']);
    const terminal = await home.open(undefined, { command: [home.path('bin/berth'), 'setup'] });
    await home.shows(terminal, 'Make these changes');
    await home.client.write(terminal.id, { text: 'y', enter: true });
    await home.ends(terminal);
    expect(JSON.parse(home.file('.pi/agent/mcp.json')).mcpServers.berth.command).toBe('berth');
  });

  test('leaves a file that it cannot change alone, says why, and does the others', async ({ home }) => {
    install(home, KINDS);
    write(home, '.claude/settings.json', '{"a": }');
    write(home, '.codex/config.toml', '', 0o444);
    write(home, '.gemini/settings.json', Buffer.from('\ufeff{}', 'utf16le'));
    const before = snapshot(home);
    const { code, stderr } = await home.berth(['setup', '--yes']);
    expect([code, ...stderr.trim().split('\n')]).toEqual([
      1,
      'berth: ~/.claude/settings.json was left alone: It is not valid JSON: value expected in line 1',
      'berth: ~/.codex/config.toml was left alone: It is read-only',
      'berth: ~/.gemini/settings.json was left alone: It is not UTF-8 text',
    ]);
    expect(snapshot(home)).toMatchObject({ ...before, '.claude.json': expect.stringContaining('berth') });
    const checks = (await home.json(['doctor'])).filter(({ name }) => KINDS.includes(name));
    expect(checks.map(({ result }) => result)).toEqual(['warn', 'warn', 'warn', 'ok', 'ok', 'ok']);
  });

  test("follows the agents' variables, and does not make Codex need a berth that it cannot find", async ({ home }) => {
    const names = 'CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME QWEN_HOME PI_CODING_AGENT_DIR'.split(
      ' ',
    );
    const env = { ...Object.fromEntries(names.map((name) => [name, home.path(name)])), PATH: '/none' };
    const { stderr } = await home.berth(['setup', ...KINDS, '--yes'], { env });
    expect(stderr).toContain('berth is not on your PATH');
    expect(readdirSync(home.work).sort()).toEqual(['.profile', ...names].sort());
    expect(home.file('CODEX_HOME/config.toml')).not.toContain('required');
  });
});

describe('a hook', () => {
  /** Returns a line that runs the agent's hook as the agent would. */
  async function hookOf(home, kind) {
    install(home, [kind]);
    await home.berth(['setup', '--yes']);
    home.env.PATH += ':/usr/bin:/bin';
    home.env.HOOK = JSON.parse(home.file(`.${kind}/settings.json`)).hooks.SessionStart[0].hooks[0].command;
    return (input) => `echo '${JSON.stringify(input)}' >${input.session_id}; bash -c "$HOOK" <${input.session_id}`;
  }
  const type = (home, { id }, text) => home.client.write(id, { text, enter: true });
  const names = (home, { id }, conversation) =>
    eventually(async () => expect((await home.client.get(id)).agent?.conversation).toBe(conversation));

  test('starts nothing outside berth, and is silent without it', async ({ home }) => {
    for (const kind of ['claude', 'gemini']) {
      await hookOf(home, kind);
      const run = (env) =>
        execFileSync('/bin/bash', ['--norc', '-c', `exec 2>&1; ${home.env.HOOK}; wait`], { env }).toString();
      write(home, 'bin/berth', `#!/bin/sh\n: >${home.path('ran')}\n`, 0o755);
      expect(run(home.env) + run({ PATH: '/none', BERTH_TERMINAL: 't' })).toBe('');
      expect(existsSync(home.path('ran'))).toBe(false);
    }
  });

  test("names the conversation, but not a subagent's, a nested agent's or another workspace's", async ({ home }) => {
    const hook = await hookOf(home, 'claude');
    const terminal = await home.open(undefined, { command: [home.path('bin/claude')] });
    await type(home, terminal, hook({ session_id: 'own', transcript_path: '/own.jsonl' }));
    await names(home, terminal, 'own');
    write(home, 'nested', `${hook({ session_id: 'child' })}\n`);
    await type(home, terminal, hook({ session_id: 'sub', agent_id: 'a' }));
    await type(home, terminal, "sh -c 'claude <nested; :'; echo fin''ished");
    await home.shows(terminal, 'finished');
    expect((await home.client.get(terminal.id)).agent.conversation).toBe('own');

    mkdirSync(home.path('other/.git'), { recursive: true });
    const other = await home.open(undefined, { command: [home.path('bin/claude')], cwd: home.path('other') });
    await type(home, other, `${hook({ session_id: 'x', transcript_path: '/own.jsonl' })}; echo fin''ished`);
    await home.shows(other, 'finished');
    expect((await home.client.get(other.id)).agent.conversation).toBeNull();
  });

  isolatedTest('in the background outlasts a daemon that hangs and is replaced', async ({ home }) => {
    const hook = await hookOf(home, 'gemini');
    write(home, 'script', `until [ -e go ]; do sleep 0.02; done; ${hook({ session_id: 'own' })}; : >returned\n`);
    const terminal = await home.open(undefined, { command: [home.path('bin/gemini')] });
    await type(home, terminal, '. ./script');
    const { daemon } = await home.client.status();
    process.kill(daemon.pid, 'SIGSTOP');
    write(home, 'go', '');
    await eventually(() => home.file('returned')).finally(() => process.kill(daemon.pid, 'SIGKILL'));
    await names(home, terminal, 'own');
  });
});

test.for([
  ['a shell, then the agent', 'claude', ['bash 1', 'claude 2']],
  ['an agent that starts itself again', 'qwen', ['node 2 /bin/qwen', 'node 2 /lib/cli.js']],
  ['an agent in the background', undefined, ['bash 1', 'claude 3']],
  ["an agent that a tool's shell runs", undefined, ['claude 2', 'bash 3', 'claude 3']],
  ['an agent that an MCP server runs', undefined, ['node 2 /bin/gemini', 'node 2 server.js', 'node 2 /bin/gemini']],
  ["an agent's library in an MCP server", undefined, ['claude 2', 'node 2 cli.js']],
  ['another kind of agent', undefined, ['codex 2', 'claude 2']],
  ['no agent', undefined, ['bash 2']],
])('the report of %s is taken for %s', ([, kind, processes]) => {
  const lineage = [...processes, 'sh 9 -c berth agent hook', 'node 9 berth agent hook'].map((text) => {
    const [name, group, ...args] = text.split(' ');
    return { name, group: Number(group), argv: [name, ...args], executable: name };
  });
  expect(reportingAgent(BUILT_IN_AGENTS, lineage, 2)?.kind).toBe(kind);
});
