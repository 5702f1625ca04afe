// What passes between a program and the window around `berth attach`.

import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { expect, test as unit } from 'vitest';
import { OuterProperties } from '../../src/cli/attach/properties.ts';
import { startAgent } from '../support/agent.ts';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

const osc = (payload) => `\x1b]${payload}\x1b\\`;
const url = (path) => `file://${hostname()}${path}`;
const sent = ({ raw }, start) =>
  Array.from(raw.matchAll(new RegExp(`\x1b]${start}([^\x1b]*)`, 'g')), ([, rest]) => rest);

test("the outer terminal follows a shell's directory, and has its own back after a detach", async ({ home }) => {
  mkdirSync(`${home.work}/a b#é`);
  const window = home.window(['open'], { env: { SHELL: '/bin/bash' } });
  await window.shows('$');
  await window.type('cd a*\r');
  await window.until(() => sent(window, '7;').at(-1) === url(`${home.work}/a%20b%23%C3%A9`));
  await window.detach();
  expect(sent(window, '7;').at(-1)).toBe(url(home.work));
});

test('user variables are restored on attach, not set again by a repaint, and removed by a switch', async ({ home }) => {
  const [first, second] = [await home.puppet(), await home.puppet()];
  await first.print(`${osc('1337;SetUserVar=a=MQ==')}first`);
  await second.print(`${osc('1337;SetUserVar=b=Mg==')}${osc('7;file:///srv')}second`);
  const window = await home.attach(first);
  await home.client.resize(first.id, { cols: 100, rows: 30 });
  await first.print(`${osc('1337;SetUserVar=a=Mw==')} cropped`);
  await window.shows('cropped');
  await window.type(`${PREFIX}n`);
  await window.shows('second');
  expect(sent(window, '7;').at(-1)).toBe(url('/srv'));
  await window.detach();
  expect(sent(window, '1337;SetUserVar=')).toEqual(['a=MQ==', 'a=Mw==', 'a=', 'a', 'b=Mg==', 'b=', 'b']);
});

unit('a directory on another host never reaches the outer terminal', () => {
  const properties = new OuterProperties();
  properties.expect(undefined);
  const output = `a${osc('7;file:///etc')}${osc(`7;${url('/etc')}`)}b`;
  expect([properties.filterSnapshot(output), properties.filter(output), properties.reset()]).toEqual(['ab', 'ab', '']);
});

test('each new size and each new theme is reported once, also across a crash', async ({ home }) => {
  const theme = { background: '#000000', foreground: '#ffffff', cell: { width: 10, height: 20 } };
  const puppet = await home.puppet({ grid: { cols: 80, rows: 24 } });
  const view = await home.view(puppet, { theme, maySize: true, window: { cols: 80, rows: 24 } }).ready;
  let expected = '';
  const receives = (report) => {
    expected += report;

    return eventually(() => expect(puppet.input()).toBe(expected));
  };
  await puppet.print('\x1b[?2031;2048h');
  await receives('\x1b[48;24;80;480;800t');
  view.attachment.resize({ cols: 100, rows: 30 });
  await receives('\x1b[48;30;100;600;1000t');
  view.attachment.setTheme({ ...theme, background: '#ffffff' });
  await receives('\x1b[?997;2n');

  await home.killDaemon();
  await eventually(() => expect(view.connections).toBe(2));
  await view.attachment.write('.');
  await receives('.');
  view.attachment.resize({ cols: 90, rows: 30 });
  await receives('\x1b[48;30;90;600;900t');
  view.attachment.setTheme({ ...theme, background: '#ffffff', cell: { width: 5, height: 10 } });
  await receives('\x1b[48;30;90;300;450t');
});

test('a program that asked for its colours with nobody there is told when the same viewer returns', async ({
  home,
}) => {
  const theme = { background: '#ffffff' };
  const puppet = await home.puppet();
  (await home.view(puppet, { theme }).ready).attachment.close();
  await eventually(async () => expect((await home.client.get(puppet.id)).viewers).toBe(0));
  await puppet.print('\x1b[?2031h\x1b[?996n');
  await eventually(() => expect(puppet.input()).toBe('\x1b[?997;1n'));
  home.view(puppet, { theme });
  await eventually(() => expect(puppet.input()).toBe('\x1b[?997;1n\x1b[?997;2n'));
});

test("the prefix and a request's menu work in Russian, and the program gets no key in a form of berth's", async ({
  home,
}) => {
  const puppet = await home.puppet();
  const { ask, call } = await startAgent(home);
  const window = await home.attach(puppet, { answers: /[cu]$/ });
  const flags = () => window.screen.modes().kitty;
  await window.type('.');
  await eventually(() => expect(puppet.input()).toBe('.'));
  const { id } = await ask('exec', { command: 'echo hello' });
  await window.shows('r answers');
  await window.type(PREFIX);
  await window.until(() => flags().primary.at(-1) === 29);
  await window.type('\x1b[57441;2u\x1b[1082::114;;1082u');
  await window.shows('y approve once');
  expect(flags()).toEqual({ primary: [0], alternate: [0, 29] });
  await window.type('\x1b[1085::121;;1085u');
  expect((await call('wait', { approval: id, waitMs: 60_000 })).output).toBe('hello');
  await window.shows('berth: approved');
  await window.type(PREFIX);
  await window.until(() => flags().primary.at(-1) === 29);
  await window.type('\x1b[92;5u\x1b[1103::122;;1103u');
  await eventually(() => expect(puppet.input()).toBe(`.${PREFIX}\xd1\x8f`));
  await window.type(PREFIX);
  await window.until(() => flags().primary.at(-1) === 29);
  await puppet.print('\x1b[>1u');
  await window.until(() => expect(flags()).toEqual({ primary: [0, 1, 29], alternate: [0] }));
});
