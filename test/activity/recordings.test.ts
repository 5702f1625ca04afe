import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { CORPUS, hasCorpus } from '../support/corpus.ts';
import { eventually } from '../support/home.ts';
import { Reference } from '../support/reference.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

/** Throws unless the file is valid UTF-8 and every line is whole. */
function readCast(path) {
  const [header, ...events] = new TextDecoder('utf-8', { fatal: true })
    .decode(readFileSync(path))
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { header, events, of: (code) => events.filter((event) => event[1] === code).map((event) => event[2]) };
}

isolatedTest(
  'a recording starts from a snapshot, has resizes and markers but no input or marks, and rows link to it',
  async ({ home }) => {
    const terminal = await home.shell({ name: 'dev' });
    await home.client.exec({ terminal: 'dev', command: 'echo before' });
    const { id, path } = await home.json(['record', 'start', 'dev']);
    expect(await home.json(['record', 'start', 'dev'])).toMatchObject({ id, state: 'recording' });
    await home.client.resize('dev', { cols: 100, rows: 30 });
    const command = String.raw`read -s x; printf '\346\227'; sleep 0.05; printf '\245\377\n'`;
    await home.client.exec({ terminal: 'dev', command });
    await home.client.write('dev', { text: 'hunter2', enter: true });
    await home.client.wait('dev', { prompt: true });
    expect(await home.json(['record', 'stop', 'dev'])).toMatchObject({ id, state: 'stopped', truncated: false });

    const cast = readCast(path);
    expect([cast.header, cast.of('r'), cast.of('m'), cast.of('i')]).toMatchObject([
      { version: 2, width: 80, height: 24 },
      ['100x30'],
      [command],
      [],
    ]);
    const player = new Reference({ cols: 80, rows: 24 });
    for (const [, code, data] of cast.events)
      code === 'o' ? player.write(data) : code === 'r' && player.terminal.resize(100, 30);
    expect(player.rows().join('\n').trimEnd()).toBe(await home.text(terminal));
    expect(player.text()).toMatch(/^before$.*^日\ufffd$/ms);
    expect(readFileSync(path, 'utf8')).not.toMatch(/hunter2|\]6973/);
    expect((await home.client.journal()).map(({ recording }) => recording)).toEqual([
      { id, at: cast.events.find((event) => event[1] === 'm')[0] },
      null,
    ]);
    expect((await home.berth(['record', 'export', id])).stdout).toBe(readFileSync(path, 'utf8'));
    expect((await home.berth(['record', 'play', 'dev'])).stdout).toContain('日');

    home.configure('[recordings]\nretention = "1ms"');
    await eventually(async () => expect([await home.client.recordings(), existsSync(path)]).toEqual([[], false]));
  },
);

isolatedTest('daemon kills leave no hole and no repeat', async ({ home }) => {
  home.configure('[limits]\nheld_output = "256 KiB"');
  const flood =
    'n=0; until [ -e stop ]; do seq -f "%070.0f" $((n + 1)) $((n + 200)); n=$((n + 200)); sleep 0.005; done; echo "last $n"';
  const terminal = await home.open(`read go; ${flood}`);
  const { path } = await home.client.record(terminal.id, true);
  await home.client.keys(terminal.id, ['Enter']);
  for (const delay of [30, 400, 0, 250, 700]) await sleep(delay).then(() => home.killDaemon());
  writeFileSync(home.path('stop'), '');
  await home.ends(terminal);
  await home.killDaemon();
  await home.client.read(terminal.id);
  const text = readCast(path).of('o').join('');
  const numbers = text.match(/\d{70}/g).map(Number);
  expect([`last ${numbers.length}\r\n`, numbers.findIndex((number, i) => number !== i + 1)]).toEqual([
    /last.*/s.exec(text)[0],
    -1,
  ]);
  expect(await home.client.recordings()).toMatchObject([{ state: 'stopped', truncated: false }]);
});

isolatedTest(
  'when its storage fails a recording stops with the reason, and the terminal goes on',
  async ({ home, skip }) => {
    const folder = join(home.dir, 'recordings');
    mkdirSync(folder);
    try {
      execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', folder], { stdio: 'pipe' });
    } catch {
      skip('no small file system can be mounted here');
    }
    try {
      const terminal = await home.open('read go; seq 200000; echo finished; cat');
      const { path } = await home.client.record(terminal.id, true);
      await home.client.keys(terminal.id, ['Enter']);
      await home.shows(terminal, 'finished');
      expect(await home.client.recordings()).toMatchObject([
        { state: 'stopped', truncated: true, reason: expect.stringContaining('no space') },
      ]);
      await eventually(() => readCast(path));
    } finally {
      execFileSync('umount', ['--lazy', folder]);
    }
  },
);

test('play reads a file that is cut off, names a bad line, asks nothing and leaves no mode on', async ({ home }) => {
  const start = `\ufeff{"version": 3, "term": {"cols": 80, "rows": 24}}\r\n# a comment\r\n[0.01, "o", "one\\u001b[6n\\u001b[?1000h"]\r\n`;
  writeFileSync(home.path('cut.cast'), `${start}[0.1, "o", "tw`);
  writeFileSync(home.path('bad.cast'), `${start}oops\n[0.1, "o", "two"]\n`);
  const window = home.window(['record', 'play', 'cut.cast']);
  expect((await window.exited).code).toBe(0);
  expect([window.screen.text(), window.screen.replies, window.screen.modes().mouse[0]]).toEqual([
    expect.stringMatching(/^one\n.*cut off/s),
    '',
    'NONE',
  ]);
  expect(await home.berth(['record', 'play', 'bad.cast'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('bad.cast, line 4'),
  });
});

test.skipIf(!hasCorpus)("play reads the corpus's files of versions 2 and 3", async ({ home }) => {
  const folder = join(CORPUS, 'casts/asciinema-player');
  for (const path of readdirSync(folder)
    .filter((name) => name.endsWith('.cast'))
    .map((name) => join(folder, name))) {
    const draw = (bytes) => new Reference({ cols: 80, rows: 24 }).write(bytes).state();
    const { code, stdout } = await home.berth(['record', 'play', path]);
    expect([code, draw(stdout)]).toEqual([0, draw(readCast(path).of('o').join(''))]);
  }
});

test('a recording that is fetched just after a daemon crash is whole', async ({ home }) => {
  const terminal = await home.open('read go; seq 150000; echo done; cat');
  const { id } = await home.client.record(terminal.id, true);
  await home.client.write(terminal.id, { text: '\r' });
  await home.shows(terminal, '^done');
  process.kill((await home.client.status()).daemon.pid, 'SIGKILL');
  await home.client.status();
  let cast = '';
  for await (const piece of home.client.cast(id)) cast += piece;
  expect(cast.slice(-100)).toMatch(/done.*\]\n$/);
});

isolatedTest('an export harms no file, and a recording that cannot be deleted harms nothing else', async ({ home }) => {
  const terminal = await home.open('echo shown; cat');
  const record = () => home.client.record(terminal.id, true).then(() => home.client.record(terminal.id, false));
  const [other, { id, path }] = [await record(), await record()];
  const [cast, target] = [readFileSync(path, 'utf8'), home.path('out.cast')];
  const exportTo = (file) => home.berth(['record', 'export', id, '-o', file]);
  expect(await exportTo(path)).toMatchObject({ stderr: expect.stringContaining('itself') });
  expect(await exportTo(target)).toMatchObject({ code: 0 });
  rmSync(path);
  expect(await exportTo(target)).toMatchObject({ code: 1, stderr: expect.stringContaining('is gone') });
  expect([readFileSync(target, 'utf8'), readdirSync(home.work).sort()]).toEqual([cast, ['.profile', 'out.cast']]);

  const { daemon } = await home.client.status();
  mkdirSync(path);
  home.configure('[recordings]\nretention = "1ms"');
  await eventually(() => expect(existsSync(other.path)).toBe(false));
  expect(await home.client.doctor()).toContainEqual({
    name: 'recordings',
    result: 'warn',
    detail: expect.stringContaining(id),
  });
  expect((await home.client.status()).daemon).toEqual(daemon);
});
