// An agent's own dialogs as requests for approval, on a stand-in for Claude Code.

import { expect } from 'vitest';
import { LONG, nextApproval } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';
import { installStandIn, startStandIn } from '../support/stand-in.ts';

const answerOf = async (home, { id }) => (await home.client.agentAnswer(id, { timeoutMs: LONG })).message;

test('a dialog is listed with its terminal, refuses prompts, and is answered from the command line', async ({
  home,
}) => {
  const agent = await startStandIn(home, { name: 'fix' });
  const { outcome, approval, message } = await agent.ask('SHELL npm test');
  expect([outcome, message]).toEqual(['blocked', expect.stringContaining('npm test\n1. Yes')]);
  await expect(agent.ask('SAY 1')).rejects.toMatchObject({ code: 'dialog_open' });
  expect((await home.berth(['approvals'])).stdout).toContain(`${approval}  claude in fix asks to run:\n  │ npm test`);
  expect((await home.berth(['list'])).stdout).toContain('Asks to run: npm test');
  expect((await home.berth(['doctor', '--terminal', 'fix'])).stdout).toContain("blocked by the agent's dialog");
  expect(await home.client.approval(approval, { timeoutMs: 1 })).toMatchObject({ state: 'pending' });
  const window = home.window(['approve', approval]);
  await window.shows('Answer "Yes"?');
  await window.type('y\r');
  expect(await home.client.approval(approval, { timeoutMs: LONG })).toMatchObject({ state: 'approved' });
  expect(await answerOf(home, agent)).toBe('Keys: 1');
});

test('the time in a state does not start again when the agent redraws', async ({ home }) => {
  const puppet = await home.puppet();
  const blocked = '\x1b]7501;state=blocked:app=claude-code\x07';
  await puppet.print(blocked);
  const { since } = (await home.client.get(puppet.id)).status;
  await puppet.print(`●${blocked}`);
  const later = await home.client.get(puppet.id);
  expect([later.status.since, later.activeAt > since]).toEqual([since, true]);
});

test('a dialog is seen although the agent is never between two frames', async ({ home }) => {
  const rule = '─'.repeat(60);
  const dialog = String.raw`${rule}\n Bash command\n Do you want to proceed?\n ❯ 1. Yes\n   2. No`;
  const terminal = await home.open(String.raw`
    printf '\033]0;✳ Claude Code\a${rule}\n❯ \n${rule}'; read _
    printf '\033[?2026h\033[H\033[2J${dialog}'
    while sleep 0.02; do printf '\033[?2026l\033[?2026h'; done`);
  await home.client.wait(terminal.id, { status: 'idle', timeoutMs: LONG });
  await home.client.keys(terminal.id, ['Enter']);
  await eventually(async () => expect((await home.client.get(terminal.id)).status.state).toBe('blocked'));
});

test('an answer reaches only the dialog that was shown, even if the next looks the same', async ({ home }) => {
  const agent = await startStandIn(home);
  const { approval: first } = await agent.ask('SHELL make ;; make ;; make');
  await home.client.keys(agent.id, ['2']);
  await expect(home.client.approve(first)).rejects.toMatchObject({ code: 'already_answered' });
  const { id: second } = await nextApproval(home);
  const both = await Promise.allSettled([home.client.approve(second), home.client.approve(second)]);
  expect(both.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  await home.client.deny((await nextApproval(home)).id);
  expect(await answerOf(home, agent)).toBe('Keys: 2 1 3');
});

test('an irreversible command is marked, and cannot be allowed for always', async ({ home }) => {
  const agent = await startStandIn(home);
  const { approval } = await agent.ask('SHELL rm -rf build');
  expect(await home.client.approval(approval)).toMatchObject({
    irreversible: true,
    dialog: { choices: [{ label: 'Yes' }, { label: 'No' }] },
  });
  await expect(home.client.approve(approval, { always: true })).rejects.toThrow('irreversible');
  expect(await home.client.approve(approval, { choice: 2 })).toMatchObject({ state: 'denied' });
  expect(await answerOf(home, agent)).toBe('Keys: 3');
});

test('a question takes a choice or words, and has no default', async ({ home }) => {
  const agent = await startStandIn(home);
  const { approval } = await agent.ask('ASK');
  await expect(home.client.approve(approval)).rejects.toThrow('Say which choice');
  await home.client.approve(approval, { choice: 2 });
  expect(await answerOf(home, agent)).toBe('You said 2.');
  await home.client.approve((await agent.ask('ASK')).approval, { text: 'a flat file' });
  expect(await answerOf(home, agent)).toBe('You said a flat file.');
});

isolatedTest(
  "the agent's commands are journalled once and masked, but not those that were refused",
  async ({ home }) => {
    const agent = await startStandIn(home);
    await home.client.approve((await agent.ask('SHELL deploy --password=hunter2hunter2 ;; never')).approval);
    await home.client.deny((await nextApproval(home)).id);
    await answerOf(home, agent);
    await home.killDaemon();
    await agent.ask('SAY 1');
    const rows = await home.client.journal({});
    expect(rows.filter(({ detectedBy }) => detectedBy === 'agent')).toMatchObject([
      { command: 'deploy --password=***', actor: { kind: 'agent', name: 'claude' }, exitCode: 0 },
    ]);
    expect(rows.map(({ detectedBy }) => detectedBy)).toEqual(['prompt', 'agent', 'prompt']);
    const stored = JSON.stringify([rows, await home.client.pastEvents(agent.id)]);
    expect(stored).toContain('approval.resolved');
    expect(stored).not.toMatch(/hunter2|proceed/);
  },
);

isolatedTest(
  'an agent starts another with one approval, prompts it, and cannot answer its dialog',
  async ({ home }) => {
    home.configure('[approvals]\ntyping = "auto"');
    installStandIn(home);
    const lead = await home.guest({ kind: 'agent', name: 'lead', workspaceOf: home.work });
    const env = { PATH: home.env.PATH, HOME: home.work };
    const starting = lead.startAgent({ kind: 'claude', env, timeoutMs: LONG });
    await home.client.approve((await nextApproval(home)).id);
    const { id, startedBy } = await starting;
    expect(startedBy).toMatchObject({ kind: 'agent', name: 'lead' });
    await expect(lead.askAgent(id, { text: ' !rm -rf build' })).rejects.toMatchObject({ code: 'forbidden' });
    const { approval } = await lead.askAgent(id, { text: 'SHELL make', timeoutMs: LONG });
    await lead.take(id);
    await expect(lead.approve(approval)).rejects.toMatchObject({ code: 'forbidden' });
    for (const key of ['1', 'Enter', 'Esc'])
      await expect(lead.keys(id, [key])).rejects.toMatchObject({ code: 'dialog_open' });
    await home.client.deny(approval);
    expect(await lead.agentAnswer(id, { timeoutMs: LONG })).toMatchObject({ message: 'Keys: 3' });
    const [prompt] = await home.client.journal({ text: 'prompt' });
    expect(prompt.actor).toEqual({ kind: 'agent', name: 'lead' });
  },
);

test("an agent needs a grant to prompt a person's agent", async ({ home }) => {
  const { id } = await startStandIn(home);
  const lead = await home.guest({ kind: 'agent', name: 'lead', workspaceOf: home.work });
  const asking = lead.askAgent(id, { text: 'SAY 1', timeoutMs: LONG });
  const request = await nextApproval(home);
  expect(request).toMatchObject({ kind: 'typing', terminal: id });
  await home.client.approve(request.id);
  expect(await asking).toMatchObject({ outcome: 'done' });
});

test("a command of an agent's own shell tool cannot answer another's dialog", async ({ home }) => {
  const [asking, other] = [await startStandIn(home), await startStandIn(home)];
  const { approval } = await asking.ask('SHELL make');
  const { message } = await other.ask(`RUN berth keys ${asking.id} 1; berth deny ${approval}`);
  expect(message.match(/only a person can answer/gi)).toHaveLength(2);
  await eventually(async () => expect(await home.client.approvals()).toMatchObject([{ id: approval }]));
});
