// npm replaces the installation while berth runs.

import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually, onConsole, test } from './home.ts';

test('the installation can be deleted and replaced, and its terminals go on', async ({ home }) => {
  const [installed, retired] = ['node_modules', 'retired'].map((name) => join(home.root, name));
  const install = () => cpSync(join(process.env.BERTH_TEST_PROJECT, 'node_modules'), installed, { recursive: true });
  const berth = async (...args) => {
    const result = await home.node([join(installed, 'berth-terminal/dist/berth.cjs'), ...args]);
    expect(result).toMatchObject({ code: 0 });
  };
  const script = home.save(
    'triple.cjs',
    "process.stdin.on('data', (line) => console.log(line * 3)); console.log('ready')",
  );
  const open = (name) => berth('open', '--detach', '--name', name, '--', ...onConsole('node', script));

  install();
  await open('old');
  await home.shows({ id: 'old' }, 'ready');
  // A virus scanner may still hold a new file.
  await eventually(() => renameSync(installed, retired));
  await eventually(() => rmSync(retired, { recursive: true }));

  install();
  await berth('daemon', 'restart');
  await open('new');
  for (const id of ['old', 'new']) {
    await home.shows({ id }, 'ready');
    await home.client.write(id, { text: '1111', enter: true });
    await home.shows({ id }, '3333');
  }
});
