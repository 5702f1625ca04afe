// What an agent needs to end a terminal that it did not open.

import { describe, expect } from 'vitest';
import { LONG, nextApproval, startAgent } from '../support/agent.ts';
import { eventually, isAlive } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';

describe("even in the auto tier, on a person's terminal", () => {
  const test = sharing(async ({ home }) => {
    home.configure('[approvals]\ntier = "auto"\ntyping = "auto"\n');
    const { id: terminal, pid } = await home.shell({ name: 'mine' });
    const { call, ask, approved } = await startAgent(home);
    await call('claim', { terminal });
    async function refuse(tool, input) {
      const asked = await ask(tool, { terminal, ...input });
      await home.client.deny(asked.id, 'no');
      expect((await call('wait', { approval: asked.id, waitMs: LONG })).outcome).toBe('denied');
      return asked;
    }

    return { terminal, pid, call, approved, refuse };
  });

  test('closing it is asked about, and cannot be granted for good', async ({ shared: { refuse } }) => {
    expect(await refuse('close')).toMatchObject({
      command: 'berth kill mine',
      always: null,
      scope: expect.stringContaining('closing mine'),
    });
  });

  test('a hang-up, `exit` and Ctrl-D at the prompt are asked about', async ({ shared: { refuse } }) => {
    expect((await refuse('signal', { signal: 'HUP' })).command).toBe('berth signal mine HUP');
    expect((await refuse('exec', { command: 'exit' })).reason).toContain('did not open');
    expect((await refuse('write', { keys: ['C-d'] })).command).toBe('exit');
  });

  test("interrupting the agent's own command is not", async ({ shared: { terminal, call } }) => {
    for (const [tool, input] of [['signal'], ['write', { keys: ['C-c'] }]]) {
      expect((await call('exec', { terminal, command: 'cat', waitMs: LONG })).outcome).toBe('needs_input');
      expect((await call(tool, { terminal, ...input })).outcome).toBeUndefined();
      await call('wait', { terminal, until: 'prompt', waitMs: LONG });
    }
  });

  test("keys that end the person's command are asked about", async ({
    shared: { home, terminal, pid, call, approved, refuse },
  }) => {
    await call('yield', { terminal });
    await home.client.exec({ terminal, command: 'cat' });
    expect(await refuse('write', { keys: ['C-c'] })).toMatchObject({ command: 'berth keys mine C-c' });
    expect((await refuse('write', { text: 'a\x04\x04' })).reason).toContain('it runs: cat');
    await approved('write', { terminal, keys: ['C-d'] });
    await home.client.wait(terminal, { prompt: true });
    expect(isAlive(pid)).toBe(true);
  });

  test('it is closed, and then removed, only once each is approved', async ({
    shared: { home, terminal, approved },
  }) => {
    expect((await approved('close', { terminal })).state).toBe('exited');

    const { token } = await home.guest({ name: 'bot', kind: 'agent', scope: 'exec', workspaceOf: home.work });
    const removing = home.berth(['remove', 'mine'], { env: { BERTH_TOKEN: token } });
    const { id, command } = await nextApproval(home);
    expect([command, (await home.client.get(terminal)).id]).toEqual(['berth remove mine', terminal]);
    await home.client.approve(id);
    await removing;
    await eventually(() => expect(home.client.get(terminal)).rejects.toMatchObject({ code: 'terminal_not_found' }));
  });
});

describe('a signal from any terminal', () => {
  const test = sharing(async ({ home }) => {
    home.configure('[approvals]\ntier = "auto"\n');
    const { id: terminal, pid: shell } = await home.shell();
    const pidIn = (name) => eventually(() => Number(/^\d+\n/.exec(home.file(name))[0]));
    const command = "sleep 600 & echo $! >job; (setsid sh -c 'echo $$ >detached; exec sleep 600' &)";
    await home.client.exec({ terminal, command });
    const [job, detached] = [await pidIn('job'), await pidIn('detached')];
    home.strays.push(job, detached);
    return { terminal, shell, job, detached, pidIn, ...(await startAgent(home)) };
  });

  test("to a person's process is asked about", async ({ shared: { home, terminal, shell, job, detached, ask } }) => {
    for (const input of [
      ...[shell, job, `-- -${job}`, detached].map((target) => ({ command: `kill ${target}` })),
      { terminal, command: 'kill %1' },
    ]) {
      const asked = await ask('exec', input);
      expect(asked).toMatchObject({ reason: expect.stringContaining('did not open'), always: null });
      await home.client.deny(asked.id);
    }
  });

  test("to the agent's own is not", async ({ shared: { terminal, shell, job, detached, pidIn, call } }) => {
    for (const [name, where] of Object.entries({ there: terminal, own: (await call('open')).terminal })) {
      await call('exec', { terminal: where, command: `sleep 600 & echo $! >${name}`, waitMs: LONG });
      const killing = { command: `kill ${await pidIn(name)}`, waitMs: LONG };
      expect(await call('exec', killing)).toMatchObject({ outcome: 'exited', exitCode: 0 });
    }
    expect([shell, job, detached].map(isAlive)).toEqual([true, true, true]);
  });

  test('is sent once it is approved', async ({ shared: { job, approved } }) => {
    await approved('exec', { command: `kill ${job}` });
    await eventually(() => expect(isAlive(job)).toBe(false));
  });
});
