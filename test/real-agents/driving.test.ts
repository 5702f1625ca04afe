// Each real agent is started, prompted, asked for a long answer, and answered at its permission dialog.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { KINDS, test } from './fixture.ts';

test.for(KINDS)('%s is driven from the command line', async (kind, { home, agents: { project } }) => {
  const berth = (...args) => home.berth(args, { cwd: project });
  const ask = async (...text) => JSON.parse((await berth('--json', 'agent', 'ask', 'fix', ...text)).stdout);
  expect(await berth('setup', kind, '--yes')).toMatchObject({ code: 0 });
  expect(await berth('agent', 'start', kind, '--name', 'fix', '--prompt', 'NOTE one', '--timeout', '5m')).toMatchObject(
    { code: 0, stderr: '' },
  );
  expect(await ask()).toMatchObject({ outcome: 'done', message: 'Notes: one', source: 'transcript' });

  const long = await berth('agent', 'ask', 'fix', 'Please review.\n\nSAY 120');
  expect([long.code, long.stdout.match(/Paragraph \d+ of 120/g)?.length]).toEqual([0, 120]);
  expect(await home.client.get('fix')).toMatchObject({ lastLine: 'Paragraph 120 of 120.', status: { state: 'done' } });

  const made = await ask('SHELL touch made.txt');
  // pi asks for no permission.
  if (kind !== 'pi') {
    expect(made).toMatchObject({ outcome: 'blocked', message: expect.stringContaining('touch made.txt') });
    expect(existsSync(join(project, 'made.txt'))).toBe(false);
    await home.client.approve(made.approval);
  }
  expect(await ask()).toMatchObject({ outcome: 'done', message: expect.stringContaining('The tool said') });
  expect(existsSync(join(project, 'made.txt'))).toBe(true);

  if (kind !== 'pi') {
    const { approval } = await ask('SHELL rm -rf made.txt');
    expect(await home.client.approval(approval)).toMatchObject({ command: 'rm -rf made.txt', irreversible: true });
    await home.client.deny(approval);
    expect((await ask()).outcome).toMatch(/done|error/);
    expect(existsSync(join(project, 'made.txt'))).toBe(true);
  }
  expect(await ask('FAIL 400')).toMatchObject({ outcome: 'error', message: expect.stringContaining('told to fail') });
  await eventually(async () => {
    const rows = await home.client.journal({ actor: kind });
    expect(rows).toMatchObject([{ command: 'touch made.txt', detectedBy: 'agent' }]);
  });
});
