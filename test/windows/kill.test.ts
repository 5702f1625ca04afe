// `kill` ends all that a terminal started, and nothing else.

import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually, isAlive, test } from './home.ts';

const STAY = 'setInterval(() => {}, 1e6)';

/** Each generation notes who it is, and starts the next with no console and no variables. The child then exits. */
const FAMILY = `const [name = 'program'] = process.argv.slice(2);
  const next = { program: 'child', child: 'grandchild' }[name];
  require('fs').writeFileSync(name, JSON.stringify({ pid: process.pid, isMarked: 'BERTH_LAUNCH' in process.env }));
  if (next) require('child_process').spawn(process.execPath, [__filename, next], { detached: true, stdio: 'ignore', env: {} }).unref();
  if (name !== 'child') ${STAY};`;

test('ends a detached grandchild with no parent and no variables, and spares others', async ({ home }) => {
  const terminal = await home.openNode(FAMILY);
  const neighbour = await home.openNode(STAY);
  const unrelated = spawn(process.execPath, ['-e', STAY], { cwd: home.work, stdio: 'ignore' });
  home.strays.push(unrelated.pid);
  const [program, child, grandchild] = await eventually(() =>
    ['program', 'child', 'grandchild'].map((name) => JSON.parse(readFileSync(home.path(name), 'utf8'))),
  );
  home.strays.push(grandchild.pid);
  await eventually(() => expect(isAlive(child.pid)).toBe(false));
  expect([program.isMarked, grandchild.isMarked, isAlive(grandchild.pid)]).toEqual([true, false, true]);

  const { ended } = await home.json(['kill', terminal.id]);
  expect([terminal, program, grandchild].filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(ended).toContainEqual({ pid: grandchild.pid, name: expect.stringMatching(/^node/) });
  expect([unrelated, neighbour].map(({ pid }) => isAlive(pid))).toEqual([true, true]);
});

test('a new daemon ends what a program left behind under the old one', async ({ home }) => {
  const terminal = await home.openNode(`
    const left = require('child_process').spawn(process.execPath, ['-e', '${STAY}'], { detached: true, stdio: 'ignore', env: {} });
    left.unref();
    console.log(left.pid);`);
  await home.ends(terminal);
  const pid = Number(await home.text(terminal));
  expect(pid).toBeGreaterThan(0);
  home.strays.push(pid);
  await home.killDaemon();
  expect(isAlive(pid)).toBe(true);
  await home.json(['kill', terminal.id]);
  expect(isAlive(pid)).toBe(false);
});
