// Credentials and the values of variables stay off the disk, and a restart has them or says that it has not.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isMasked, maskedInfo, relaunchSpecOf, storableLabel } from '../../src/daemon/terminals/unstored-values.ts';
import { sharing } from '../support/sharing.ts';

const ECHO = `sh -c 'echo "got $2 $GIVEN$STRAY."; exec cat' sh`;
const program = (...args) => ['sh', '-c', 'echo "got $2 $GIVEN$STRAY."; exec cat', 'sh', ...args];

function stored({ dir }) {
  const files = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ name }) => readFileSync(join(dir, name), 'latin1')).join('');
}

describe("the first release's labels and records", () => {
  const whole = ['sh', '-c', 'tool --api-key hunter2'];
  const masked = ['sh', '-c', 'tool --api-key ***'];
  const record = { name: 'job', epoch: 1, context: {}, command: masked, exec: { line: masked[2] } };
  const held = { ...record, original: { command: whole, env: {} } };

  test('of an exec are masked, and say so', () => {
    expect(storableLabel(held)).toEqual({ ...record, isMasked: true, isContextMasked: false });
    expect([isMasked({ command: masked }), isMasked({ ...record, isMasked: false })]).toEqual([false, false]);
  });

  test('never have their masked lines run', () => {
    expect(relaunchSpecOf(record, held, {}).command).toEqual(whole);
    expect(() => relaunchSpecOf({ ...record, isMasked: isMasked(record) }, undefined, {})).toThrow('masked as ***');
    expect(() => relaunchSpecOf(record, { ...held, epoch: 2, original: { command: masked, env: {} } }, {})).toThrow(
      'masked as',
    );
  });

  test('of what a person opened are masked too', () => {
    const opened = { context: {}, epoch: 1, command: ['tool', '--password', 'hunter2'], harness: { resume: whole[2] } };
    const shown = { context: {}, command: ['tool', '--password', '***'], harness: { resume: masked[2] } };
    expect(storableLabel({ ...opened, original: { command: opened.command } })).toEqual({
      epoch: 1,
      ...shown,
      isMasked: true,
      isContextMasked: false,
    });
    expect(maskedInfo(opened)).toMatchObject({ ...shown, withheld: { isMasked: true } });
  });
});

describe('terminals that were given credentials', () => {
  const refusal = (text) => ({ code: 'values_missing', message: expect.stringContaining(text) });
  const test = sharing(async ({ home }) => {
    const { client } = home;
    const open = (request) => home.open(undefined, request);
    const secret = await open({ name: 'secret', command: program('--password', 'hunter2') });
    const given = await open({ name: 'given', command: program(), env: { GIVEN: 'hunter3' }, cleanEnv: true });
    const path = await open({ name: 'path', command: program(), env: { PATH: '/usr/bin:/bin:/hunter4' } });
    const harness = { resume: `${ECHO} --api-key hunter5` };
    const bot = { name: 'bot', command: program('--token', 'hunter6'), env: { GIVEN: 'hunter7' }, harness };
    const { id: botId } = await open(bot);
    const exec = async (command) => (await client.exec({ command, cwd: home.work })).terminal;
    const [masked, stars] = [await exec('echo --api-key hunter8 >>runs'), await exec("echo '***' $PAGER")];
    await home.killDaemon();
    let loss = null;
    /** After this, no keeper holds the values. */
    const lose = () => (loss ??= home.killDaemonAndKeepers());
    return { client, open, lose, secret, given, path, bot, botId, masked, stars, callerEnv: home.env };
  });

  test('are described with masks', async ({ shared: { client, secret } }) => {
    expect(secret.command.slice(-2)).toEqual(['--password', '***']);
    expect(JSON.stringify(await client.list())).not.toContain('--api-key hunter');
  });

  test('are found again by their whole command', async ({ shared: { open, secret } }) => {
    expect((await open({ name: 'secret', command: program('--password', 'hunter2') })).id).toBe(secret.id);
    await expect(open({ name: 'secret', command: program('--password', 'x') })).rejects.toMatchObject({
      code: 'name_taken',
    });
  });

  test('restart as they ran, while their keeper lives', async ({
    shared: { home, client, open, secret, bot, botId, masked },
  }) => {
    for (const id of [secret.id, botId, botId, masked]) await client.restart(id);
    await home.shows(secret, 'got hunter2');
    await home.shows({ id: botId }, 'got hunter5 hunter7');
    await home.ends({ id: masked });
    expect((await open(bot)).id).toBe(botId);
    expect(home.file('runs')).toBe('--api-key hunter8\n'.repeat(2));
  });

  test('once lost, do not run a masked line', async ({ shared: { home, client, lose, secret, masked } }) => {
    await lose();
    const runs = home.file('runs');
    for (const id of [secret.id, masked])
      await expect(client.restart(id)).rejects.toMatchObject(refusal('in its command'));
    expect(home.file('runs')).toBe(runs);
  });

  test('once lost, do run a line that has stars of its own', async ({ shared: { home, client, lose, stars } }) => {
    await lose();
    await client.restart(stars);
    await home.shows({ id: stars }, '^\\*\\*\\* cat$');
  });

  test("once lost, need their variables from --env, and not from the caller's", async ({
    shared: { home, client, lose, given, path, callerEnv },
  }) => {
    await lose();
    await expect(client.restart('given', { callerEnv })).rejects.toMatchObject(refusal('--env GIVEN=VALUE'));
    const other = { ...callerEnv, GIVEN: 'other', STRAY: 'unclean' };
    await expect(client.restart('given', { callerEnv: other })).rejects.toMatchObject(refusal('--env GIVEN=VALUE'));
    await client.restart('given', { callerEnv: other, env: { GIVEN: 'again' } });
    await home.shows(given, 'got  again\\.');
    await home.berth(['restart', 'given', '--env', 'GIVEN=hunter9']);
    await home.shows(given, 'got  hunter9\\.');
    await expect(client.restart('path', { callerEnv })).rejects.toMatchObject(refusal('the value of PATH'));
    expect(await client.restart('path', { env: { PATH: '/usr/bin:/bin' } })).toMatchObject({ id: path.id, epoch: 2 });
  });

  test('once lost, resume only when they are opened again in full', async ({
    shared: { home, client, open, lose, bot, botId, callerEnv },
  }) => {
    await lose();
    await expect(client.recover('bot', { callerEnv })).rejects.toMatchObject(
      refusal('resume line and the value of GIVEN'),
    );
    expect(await open(bot)).toMatchObject({
      id: botId,
      state: 'running',
      harness: { resume: `${ECHO} --api-key ***` },
    });
    await home.shows({ id: botId }, 'got hunter5 hunter7');
  });

  test('leave none on the disk', ({ shared: { home } }) => {
    expect(stored(home)).toContain('--password');
    expect(stored(home)).not.toMatch(/hunter\d/);
  });
});
