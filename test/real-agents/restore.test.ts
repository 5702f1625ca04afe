// Two conversations of each real agent in one directory, through two reboots.

import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { cutPower, killPrograms, processesIn, restore, signalAll } from '../support/reboot.ts';
import { KINDS, test } from './fixture.ts';

const grid = { cols: 120, rows: 40 };
const timeoutMs = 120_000;

test.for(KINDS)(
  '%s resumes each conversation in its own terminal',
  { timeout: 600_000 },
  async (kind, { home, agents }) => {
    expect(await home.berth(['setup', kind, '--yes'])).toMatchObject({ code: 0 });
    const note = async ({ id }, word) => {
      await eventually(async () => expect((await home.client.get(id)).agent).toMatchObject({ kind }));
      return (await home.client.askAgent(id, { text: `NOTE ${word}`, timeoutMs })).message;
    };
    const opened = await home.client.startAgent({
      kind,
      name: 'opened',
      cwd: agents.project,
      grid,
      callerEnv: home.env,
      timeoutMs,
    });
    expect(await note(opened, 'one')).toBe('Notes: one');
    const typed = await home.shell({ name: 'typed', grid });
    await home.client.write(typed.id, { text: `cd project && ${kind}`, enter: true });
    expect(await note(typed, 'two')).toBe('Notes: two');

    await cutPower(home);
    const restored = {
      outcome: 'restored',
      cwd: agents.project,
      agent: { kind, conversation: expect.any(String) },
      notes: [],
    };
    expect(await restore(home)).toMatchObject({ opened: restored, typed: restored });
    expect([await note(opened, 'a'), await note(typed, 'b')]).toEqual(['Notes: one a', 'Notes: two b']);

    // A system shutdown: the agents go first, and the shell shows its prompt.
    const running = await home.client.list();
    signalAll(processesIn(running), 'SIGTERM');
    await Promise.all([home.ends(opened), home.client.wait(typed.id, { prompt: true, timeoutMs })]);
    await killPrograms(running);
    await cutPower(home);
    expect(await restore(home)).toMatchObject({ opened: restored, typed: restored });
    expect([await note(opened, 'c'), await note(typed, 'd')]).toEqual(['Notes: one a c', 'Notes: two b d']);
  },
);
