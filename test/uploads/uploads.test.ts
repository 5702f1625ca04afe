import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { eventually } from '../support/home.ts';
import { test as base } from '../support/shared-daemon.ts';

const LARGE = randomBytes(1_200_000);
const folderOf = (home) => join(home.dir, 'uploads');
const stored = (home) => (existsSync(folderOf(home)) ? readdirSync(folderOf(home)) : []);
const fileOf = (size) => new File([LARGE.subarray(0, size)], 'a.bin');

/** Begins an upload that never gets its second part. Gives the unfinished file. */
async function begin(home, id) {
  const before = stored(home);
  await new Promise((resolve) => {
    const slice = (start, end) =>
      start === 0 ? fileOf().slice(start, end) : { arrayBuffer: () => new Promise(resolve) };
    void home.client.upload(id, [{ name: 'a.bin', size: LARGE.length, slice }]);
  });
  const folder = join(
    folderOf(home),
    stored(home).find((name) => !before.includes(name)),
  );
  return join(folder, readdirSync(folder)[0]);
}

const test = base.extend({
  home: async ({ home }, use) => {
    await use(home);
    rmSync(folderOf(home), { recursive: true, force: true });
  },
});

test('upload makes new private files, and types their paths without an Enter', async ({ home }) => {
  const shell = await home.shell();
  const name = '$(touch ran) it.bin';
  writeFileSync(home.path(name), LARGE);
  writeFileSync(home.path('empty'), '');
  await home.client.write(shell.id, { text: 'cat ' });
  const { code, stdout } = await home.berth(['upload', shell.id, name, 'empty', name]);
  const paths = stdout.trim().split('\n');
  expect([code, ...paths.map((path) => basename(path))]).toEqual([
    0,
    '_touch_ran_it.bin',
    'empty',
    '_touch_ran_it.bin',
  ]);
  expect([paths[0], dirname(paths[0])].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(stored(home)).toHaveLength(3);
  await home.client.write(shell.id, { text: '>joined; echo "is $?"', enter: true });
  await home.shows(shell, 'is 0');
  expect(readFileSync(home.path('joined')).equals(Buffer.concat([LARGE, LARGE]))).toBe(true);
  expect(await home.berth(['upload', shell.id, 'empty', '.'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('. is a folder'),
  });
});

test('it needs control, and a terminal that runs', async ({ home }) => {
  const { id } = await home.open('cat');
  const { token } = await home.client.createToken({ person: 'other', scope: 'exec' });
  await connect({ home: home.dir, token }).take(id);
  await expect(home.client.upload(id, [fileOf(1)])).rejects.toMatchObject({ code: 'not_controller' });
  await home.client.kill(id);
  await expect(home.client.upload(id, [fileOf(1)])).rejects.toMatchObject({ code: 'terminal_exited' });
  expect(stored(home)).toEqual([]);
});

test('a file and the total are bounded, unfinished files included, and a refusal keeps none', async ({ home }) => {
  home.configure('[limits]\nupload_size = "1200 KB"\nupload_total = "1300 KB"\n');
  const { id } = await home.open('cat');
  await expect(home.client.upload(id, [fileOf(1), new File([LARGE, 'x'], 'big')])).rejects.toThrow(
    'big is too large: a file may be 1200 KB at most',
  );
  expect(stored(home)).toEqual([]);
  await begin(home, id);
  await expect(home.client.upload(id, [fileOf(100_001)])).rejects.toMatchObject({ code: 'limit_reached' });
  await home.client.upload(id, [fileOf(100_000)]);
});

test('cancelling leaves nothing', async ({ home }) => {
  const { id } = await home.open('cat');
  const cancel = new AbortController();
  const onProgress = ({ sent }) => sent > 1 && cancel.abort();
  await expect(
    home.client.upload(id, [fileOf(1), fileOf()], { signal: cancel.signal, onProgress }),
  ).rejects.toMatchObject({ code: 'cancelled' });
  expect(stored(home)).toEqual([]);
});

test('an upload goes on under the next daemon, which removes what has expired', async ({ home }) => {
  const { id } = await home.open('cat');
  const [old, recent] = await home.client.upload(id, [fileOf(1), fileOf(1)]);
  const abandoned = await begin(home, id);
  const foreign = join(folderOf(home), 'mine');
  mkdirSync(foreign);
  const age = (path, minutes) => utimesSync(path, 0, Date.now() / 1000 - 60 * minutes);
  age(dirname(old.path), 24 * 60 + 1);
  age(dirname(recent.path), 23 * 60);
  age(foreign, 48 * 60);
  age(abandoned, 6);
  const slice = (start, end) => ({
    async arrayBuffer() {
      if (end === LARGE.length) await home.killDaemon();
      return fileOf().slice(start, end).arrayBuffer();
    },
  });
  const [{ path }] = await home.client.upload(id, [{ name: 'a.bin', size: LARGE.length, slice }]);
  expect(readFileSync(path).equals(LARGE)).toBe(true);
  const left = [dirname(path), dirname(recent.path), foreign].map((one) => basename(one));
  await eventually(() => expect(stored(home).sort()).toEqual(left.sort()));
});
