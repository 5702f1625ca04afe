// Each real agent after `berth setup`.

import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { KINDS, test } from './fixture.ts';

const CLEAR = { claude: '/clear', codex: '/new', gemini: '/clear', opencode: '/new', qwen: '/clear', pi: '/new' };
/** These show the model a server's tools only once it has searched for them. */
const SEARCH = { claude: 'CALL ToolSearch {"query":"select:mcp__berth__terminal_exec"}\n' };
const grid = { cols: 120, rows: 40 };

async function setUp(home, kind) {
  expect(await home.berth(['setup', kind, '--yes'])).toMatchObject({ code: 0, stderr: '' });
}

const start = (home, kind, cwd) => home.client.startAgent({ kind, cwd, grid, callerEnv: home.env, timeoutMs: 90_000 });
const ask = (home, { id }, text) => home.client.askAgent(id, { text, timeoutMs: 90_000 });

function conversationOf(home, { id }, other = null) {
  return eventually(async () => {
    const { conversation } = (await home.client.get(id)).agent;
    expect([null, other]).not.toContain(conversation);
    return conversation;
  });
}

describe.each(KINDS)('%s', (kind) => {
  test('has the skill, names each conversation, and lets berth alone ask', async ({ home, agents }) => {
    await setUp(home, kind);
    const terminal = await start(home, kind, agents.project);
    await ask(home, terminal, 'SAY 1');
    const first = await conversationOf(home, terminal);
    // Codex names only the skill's file to the model.
    const skill = /berth\/SKILL\.md|Run commands and interactive programs in berth terminals/;
    expect(skill.test(JSON.stringify(agents.model.requests))).toBe(true);

    await home.client.write(terminal.id, { text: CLEAR[kind], enter: true });
    await eventually(async () => expect(await home.text(terminal)).not.toContain('Paragraph 1'));
    // opencode's menu of commands hides the answer before the new conversation has begun.
    if (kind === 'opencode') await home.shows(terminal, 'Ask anything');
    await ask(home, terminal, 'SAY 2');
    await conversationOf(home, terminal, first);

    const text = `${SEARCH[kind] ?? ''}CALL terminal_exec {"command":"touch made"}`;
    await home.client.askAgent(terminal.id, { text, wait: false });
    const { id } = await eventually(async () => {
      const approvals = await home.client.approvals({ state: 'pending' });
      expect(approvals).toMatchObject([{ command: 'touch made' }]);
      return approvals[0];
    });
    await home.client.approve(id);
    await eventually(() => expect(existsSync(`${agents.project}/made`)).toBe(true));
    await home.shows(terminal, 'The tool said');
    expect(await home.client.approvals({ state: 'pending' })).toEqual([]);

    // Whatever the agent has written to its files, they are still set up.
    expect(await home.json(['setup', kind])).toMatchObject({ changed: false });
    expect((await home.json(['doctor'])).find(({ name }) => name === kind).result).toBe('ok');
  });

  test('names its conversation when it is typed into a shell', async ({ home, agents }) => {
    await setUp(home, kind);
    const terminal = await home.shell({ cwd: agents.project, grid });
    await home.client.write(terminal.id, { text: kind, enter: true });
    await eventually(async () =>
      expect(await home.client.get(terminal.id)).toMatchObject({ agent: { kind }, status: { state: 'idle' } }),
    );
    await ask(home, terminal, 'NOTE shell');
    const conversation = await conversationOf(home, terminal);
    const transcript = await home.client.transcript(terminal.id);
    expect(transcript.conversation).toBe(conversation);
    expect(transcript.entries.at(-1).text).toBe('Notes: shell');
  });
});

test("a Claude Code that another one runs does not replace its parent's conversation", async ({ home, agents }) => {
  await setUp(home, 'claude');
  const request = { cwd: agents.project, grid, callerEnv: home.env, timeoutMs: 90_000 };
  const terminal = await home.client.startAgent({ kind: 'claude', args: ['--allowedTools', 'Bash'], ...request });
  const conversation = await conversationOf(home, terminal);
  await ask(home, terminal, 'SHELL claude -p "SLOW 2" </dev/null');
  await home.shows(terminal, 'That took a while');
  expect((await home.client.get(terminal.id)).agent.conversation).toBe(conversation);
});

test('two Codexes in one directory have a conversation each, and one outlives the other', async ({ home, agents }) => {
  await setUp(home, 'codex');
  const [one, two] = [await start(home, 'codex', agents.project), await start(home, 'codex', agents.project)];
  await ask(home, one, 'NOTE one');
  await ask(home, two, 'NOTE two');
  await conversationOf(home, two, await conversationOf(home, one));
  await home.client.kill(one.id);
  expect(await ask(home, two, 'NOTE more')).toMatchObject({ message: 'Notes: two more', source: 'transcript' });
});
