// A message is never added to a line that someone has begun.

import { expect } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { hasTextInBox, hasUnenteredKeys } from '../../src/daemon/status/unentered-text.ts';
import { startAgent } from '../support/agent.ts';
import { hasCorpus, recordedStreams } from '../support/corpus.ts';
import { eventually } from '../support/home.ts';
import { Model } from '../support/model.ts';
import { test } from '../support/shared-daemon.ts';

const inputBoxesOf = (agent) => BUILT_IN_AGENTS.find(({ name }) => name === agent).inputBoxes;
const RULE = `\x1b[2m${'─'.repeat(40)}\x1b[m`;
const claude = (text) =>
  `\x1b[H\x1b[2JClaude Code v2\r\n❯ earlier\r\n${RULE}\r\n${text}\r\n${RULE}\r\n  ? for shortcuts`;
const codex = (text) => `› earlier\r\n\r\n• Done\r\n\r\n${text}\r\n\r\n  model · ~`;
const refusal = (who) => ({ code: 'terminal_busy', message: expect.stringContaining(`${who} began`) });

test.for([
  ['an empty box', 'Claude Code', claude('❯ \x1b[7m \x1b[m'), false],
  ['a placeholder under the cursor', 'Claude Code', claude('❯ \x1b[7mT\x1b[;2mry "fix it"\x1b[m'), false],
  ['one letter under the cursor', 'Claude Code', claude('❯ \x1b[7mx\x1b[m'), true],
  ['coloured text', 'Claude Code', claude('❯ \x1b[38;2;2;2;2m/help\x1b[m'), true],
  ['a second line', 'Claude Code', claude('❯\r\n  漢字'), true],
  ['shell mode', 'Claude Code', claude('!'), true],
  ["Codex's placeholder", 'Codex', codex('› \x1b[2mUse /skills\x1b[m'), false],
  ["Codex's draft", 'Codex', codex('› half'), true],
])('a draft in an input box: %s', ([, harness, output, expected]) => {
  expect(hasTextInBox(new Model().write(output).screen.emulator, inputBoxesOf(harness))).toBe(expected);
});

test.skipIf(!hasCorpus)('no recorded harness at rest or at work has a draft, but in shell mode', () => {
  const states = recordedStreams().filter(({ name }) => /(claude|codex)-(done|error|fresh|working|shell)/.test(name));
  expect(states).toHaveLength(10);
  for (const { name, bytes, cols, rows } of states) {
    const boxes = inputBoxesOf(name.includes('claude') ? 'Claude Code' : 'Codex');
    const { emulator } = new Model({ cols, rows }).write(bytes).screen;
    expect([name, hasTextInBox(emulator, boxes)]).toEqual([name, name.includes('shell-mode')]);
  }
});

test.for([
  ['text', '>>> 1 +', 4, true],
  ['text that was erased', '>>> ', 4, false],
  ['text after the cursor', '>>> 1 +\x1b[5G', 4, true],
  ['a row that has wrapped to the same column', `>>> ${'x'.repeat(80)}`, 4, true],
  ['type-ahead that output has scrolled', 'half\r\nbuilding\r\n', 0, true],
  ['a program that draws its own cursor', '\x1b[?25l> half\r\n  ', 2, true],
  ['the prompt after a pager', 'me@box:~$ ', 1, false],
  ['text that ends like a prompt', 'me@box:~$ echo $ ', 10, true],
])('unentered keys: %s', ([, output, typedFrom, expected]) => {
  expect(hasUnenteredKeys(new Model().write(output).screen, { hasTyped: true, typedFrom })).toBe(expected);
});

test('a message waits for a half-typed line at a prompt, ahead of one, and in a program', async ({ home }) => {
  const { client } = home;
  const shell = await home.shell();
  const { id } = shell;
  async function refuses(text, clear) {
    await client.write(id, { text });
    await expect(client.message(id, 'echo refused')).rejects.toMatchObject(refusal(''));
    await client.keys(id, [clear]);
  }
  await refuses('echo half', 'C-u');
  await Promise.all([client.message(id, 'echo one'), client.message(id, 'echo two')]);
  await client.message(id, "read -e -p 'Name: ' name; echo got $name; echo waiting; sleep 600");
  await home.shows(shell, '^Name: $');
  await refuses('half', 'C-u');
  await client.message(id, 'whole');
  await home.shows(shell, '^waiting');
  await refuses('echo ahead', 'C-c');
  await client.message(id, 'echo last');
  await home.shows(shell, '^last');
  const text = await home.text(shell);
  expect(text).toMatch(/^got whole$/m);
  expect(text).not.toContain('refused');
});

test("a message waits for an agent's draft, at a prompt and in a harness", async ({ home }) => {
  home.configure('[approvals]\ntyping = "auto"\n[control]\nlapse = "1ms"');
  const { client } = home;
  const [shell, harness, { call }] = await Promise.all([home.shell(), home.puppet(), startAgent(home)]);
  await call('write', { terminal: shell.id, text: 'echo held' });
  await expect(client.message(shell.id, 'echo mine')).rejects.toMatchObject(refusal('an agent'));
  await client.take(shell.id);
  await client.message(shell.id, 'echo mine');
  await home.shows(shell, '^mine');

  await call('write', { terminal: harness.id, text: 'draft' });
  await harness.print(claude('❯ draft'));
  await expect(client.message(harness.id, 'mine')).rejects.toMatchObject(refusal('the agent builder'));
  await harness.print(claude('❯'));
  await client.message(harness.id, 'mine');
  await eventually(() => expect(harness.input()).toBe('draftmine\r'));
});
