// Output that never pauses is summarized less often, and the keeper may send it late.

import { expect } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { test } from '../support/shared-daemon.ts';

const SPINNER = `
  let frames = 0;
  process.stdin.setRawMode(true).on('data', (reply) => {
    clearInterval(spinner);
    process.stdout.write(/^\\x1b\\[\\?[\\d;]+c$/.test(reply) ? '\\nContinue? [y/N] ' : '\\nwrong');
  });
  const spinner = setInterval(() => process.stdout.write(++frames === 150 ? '\\x1b[c' : '\\r' + frames), 20);`;

test('an unwatched spinner gets the reply to its query, and the question after it is announced', async ({ home }) => {
  const listening = new AbortController();
  const states = [];
  void (async () => {
    for await (const { type, data } of home.client.events(listening))
      if (type === 'status.changed') states.push(data.state);
  })().catch(() => {});
  await home.open('', { command: [process.execPath, '-e', SPINNER] });
  await eventually(() => expect(states).toContain('blocked'));
  listening.abort();
});
