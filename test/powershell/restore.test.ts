import { mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually, test } from '../support/home.ts';
import { restore } from '../support/reboot.ts';
import { installStandIn } from '../support/stand-in.ts';
import { openPowerShell } from './powershell.ts';

test('a restored PowerShell has its directory, and its line of several rows waits for Enter', async ({ home }) => {
  mkdirSync(home.path('sub'));
  const shell = await openPowerShell(home);
  await shell.run('cd sub');
  const command = "'once' >>ran\n'runs' + 1; Start-Sleep 1000";
  await home.client.exec({ terminal: shell.id, command, timeoutMs: 1 });
  await home.shows(shell, 'runs1');
  await home.stop();
  expect(Object.values(await restore(home))).toMatchObject([{ outcome: 'restored' }]);
  await eventually(async () => expect(await home.text(shell)).toMatch(/Start-Sleep 1000$/));
  expect(home.file('sub/ran')).toBe('once\n');
  await home.client.keys(shell.id, ['Enter']);
  await eventually(() => expect(home.file('sub/ran')).toBe('once\nonce\n'));
});

test('a coding agent that was typed into PowerShell is known and resumed, unless it has been left', async ({
  home,
}) => {
  installStandIn(home);
  const shell = await openPowerShell(home);
  const { id } = shell;
  const start = async (line, before = null) => {
    await shell.type();
    await home.client.write(id, { text: `${line}\r` });
    const conversation = await eventually(async () => {
      const { agent } = await home.client.get(id);
      expect([null, undefined, before]).not.toContain(agent?.conversation);
      return agent.conversation;
    });
    await home.client.askAgent(id, { text: 'SAY 1' });
    return conversation;
  };
  const first = await start('claude --model one');
  await home.client.keys(id, ['C-d']);
  const second = await start('claude --model two', first);
  await home.stop();
  expect(Object.values(await restore(home))).toMatchObject([{ typed: `claude --model two --resume ${second}` }]);
  await eventually(async () => expect((await home.client.transcript(id)).conversation).toBe(second));
  await home.client.askAgent(id, { text: 'SAY 2' });

  await home.client.keys(id, ['C-d']);
  await shell.type();
  await home.stop();
  expect(Object.values(await restore(home, { dryRun: true }))).toMatchObject([{ typed: null, agent: null }]);
});
