// Real agents take uploaded images as attachments, and send them to the model.

import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { crc32, deflateSync } from 'node:zlib';
import { describe, expect } from 'vitest';
import { Home } from '../support/home.ts';
import { test as base } from './fixture.ts';

/** Noise, so that a large image is also a large file. */
function png(side) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex');
  const chunk = (kind, data) => {
    const body = Buffer.concat([Buffer.from(kind), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.of(0), randomBytes(3 * side)]));
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.of(8, 2, 0, 0, 0)])),
    chunk('IDAT', deflateSync(Buffer.concat(rows))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

describe.for(['home', 'a home', "o'brien home"])('with berth in %j', (name) => {
  const test = base.extend({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    home: async ({}, use) => {
      const home = new Home(name);
      await use(home);
      await home.dispose();
    },
  });

  test.for(['claude', 'codex'])('%s attaches uploads', async (kind, { home, agents: { model, project } }) => {
    const { client } = home;
    const sent = () => JSON.stringify(model.requests.findLast(({ tools }) => tools?.length > 0));
    const images = () => sent().match(/"type":"(input_)?image"/g)?.length;
    const answers = (message) =>
      expect.poll(() => client.agentAnswer('fix'), { timeout: 20_000 }).toMatchObject({ message });
    await home.berth(['setup', kind, '--yes']);
    writeFileSync(home.path('Screen shot 1.png'), png(1400));
    writeFileSync(home.path('図.png'), png(50));
    writeFileSync(home.path('log.txt'), 'the words of the log\n');
    await home.berth(['agent', 'start', kind, '--name', 'fix', '--timeout', '5m'], { cwd: project });
    expect(await home.berth(['upload', 'fix', 'Screen shot 1.png', 'log.txt', '図.png'])).toMatchObject({ code: 0 });
    await client.write('fix', { text: 'SAY 1', enter: true });
    await answers('Paragraph 1 of 1.');
    expect(images()).toBe(2);
    expect(sent()).toContain(kind === 'claude' ? 'the words of the log' : '/log.txt');

    const texts = async (...sides) => {
      const uploads = await client.upload(
        'fix',
        sides.map((side) => new File([png(side)], 'image.png')),
      );
      return uploads.map(({ text }) => text).join(' ');
    };
    await client.message('fix', `NOTE one\n\nLook at these. ${await texts(1400, 60)}`);
    await answers('Notes: one');
    expect(images()).toBe(4);
    const answer = await client.askAgent('fix', { text: `NOTE two\nAnd this. ${await texts(1400)}` });
    expect([answer.message, images()]).toEqual(['Notes: one two', 5]);

    const { approval } = await client.askAgent('fix', { text: 'SHELL touch made.txt' });
    for (const text of [await texts(1400), `NOTE three\nAnd this. ${await texts(60)}`])
      await client.queuePrompt('fix', { text });
    expect((await home.berth(['upload', 'fix', 'log.txt'])).stderr).toContain('is showing a dialog');
    await client.approve(approval);
    await answers('Notes: one two three');
    expect(images()).toBe(7);
  });
});
