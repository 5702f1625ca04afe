// A command replaces a daemon that is stale, or that could not give a terminal its opener's niceness and limits.

import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { compareVersions, isStale, restrictsOpener } from '../../src/client/staleness.ts';
import { BerthError } from '../../src/protocol/errors.ts';
import { KEEPER_VERSION } from '../../src/protocol/keeper.ts';
import { resolvePaths } from '../../src/protocol/paths.ts';
import { VERSION } from '../../src/protocol/version.ts';
import { BERTH, DIST, newerBuild, test } from '../support/home.ts';

const shell = async (home, line) =>
  (await promisify(execFile)('bash', ['-c', line], { env: home.env, cwd: home.work })).stdout.trim();
const berth = `${process.execPath} ${BERTH}`;

/** The build breaks long lines, even inside a string. */
const QUOTED_VERSION = new RegExp([...`"${VERSION}"`].join('(?:\\\\\\n)?').replaceAll('.', '\\.'), 'g');

/** A copy of this build that calls itself `version`. */
function install(home, version) {
  const command = newerBuild(home, KEEPER_VERSION);
  const dist = dirname(command);
  for (const path of readdirSync(dist).flatMap((name) => (/\.c?js$/.test(name) ? join(dist, name) : [])))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(QUOTED_VERSION, `"${version}"`));
  return { berth: `${process.execPath} ${command}`, dist };
}

test('a daemon is stale if it is older, or as old and its files are not known to be intact', () => {
  const ordered = ['0.9.0', '0.10.0-beta.2', '0.10.0-beta.10', '0.10.0', '1.0.0'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
  const verdicts = (version) =>
    [{ intact: true }, { intact: false }, undefined].map((build) => isStale({ version, build }, '1.0.0'));
  expect(['0.9.0', '1.0.0', '1.0.1'].map(verdicts)).toEqual([
    [true, true, true],
    [false, true, true],
    [false, false, false],
  ]);
});

test('two openers that each have what the other lacks do not keep replacing the daemon', () => {
  const having = (niceness, hard) => ({ niceness, limits: { nofile: { soft: 1, hard } } });
  const [niced, limited, free] = [having(5, null), having(0, 100), having(0, null)];
  expect(restrictsOpener(niced, () => [], limited)).toBe(true);
  expect(restrictsOpener(niced, () => [limited], limited)).toBe(false);
  expect(restrictsOpener(niced, () => [free], free)).toBe(true);
  expect(restrictsOpener(free, () => [], niced)).toBe(false);
});

test("installations side by side leave each other alone, until the daemon's own is removed", async ({ home }) => {
  const other = install(home, VERSION);
  await shell(home, `${other.berth} open -d --name kept -- cat`);
  const { daemon } = await home.client.status();
  expect(await home.json(['status'])).toMatchObject({
    daemon,
    build: { file: join(other.dist, 'daemon.js'), intact: true },
  });

  const { token } = await home.guest();
  rmSync(dirname(other.dist), { recursive: true });
  expect(await home.json(['status'], { env: { BERTH_TOKEN: token } })).toMatchObject({ daemon });
  const lists = await Promise.all([home.json(['list']), home.json(['list'])]);
  expect(lists).toMatchObject([[{ name: 'kept', state: 'running' }], [{ name: 'kept', state: 'running' }]]);
  // The keeper starts the next one from the new installation too.
  await home.killDaemon();
  expect(await home.client.status()).toMatchObject({ build: { file: join(DIST, 'daemon.js'), intact: true } });
});

test('a newer command replaces the daemon, and an older one only by daemon restart', async ({ home }) => {
  const newer = install(home, '99.0.0');
  const terminal = await home.open('exec cat');
  // A client that is waiting starts a daemon of its own as soon as there is none.
  const waiting = home.shows(terminal, 'done');
  expect(JSON.parse(await shell(home, `${newer.berth} status --json`)).version).toBe('99.0.0');
  rmSync(join(newer.dist, 'keeper.js'));
  expect(await home.json(['doctor'])).toContainEqual(expect.objectContaining({ name: 'build', result: 'fail' }));
  expect(await home.json(['daemon', 'restart'])).toMatchObject({ version: VERSION, build: { intact: true } });

  const { daemon } = await home.client.status();
  writeFileSync(join(newer.dist, 'daemon.js'), 'throw new Error("broken")');
  await expect(shell(home, `${newer.berth} daemon restart`)).rejects.toThrow('could not start');
  expect(await home.client.status()).toMatchObject({ daemon });
  await home.client.write(terminal.id, { text: 'done\n' });
  await waiting;
});

test("a terminal has its opener's niceness and limits, whoever came first, and keeps them on restart", async ({
  home,
}) => {
  const SHOW = 'echo "<$(nice) $(ulimit -Sn) $(ulimit -Hn) $(ulimit -St) $(ulimit -Ss)>"';
  writeFileSync(home.path('show'), `${SHOW}; exec cat`);
  const shown = async (name) => (await home.shows({ id: name }, '<.*>')).match;
  const openers = [
    ['first', 'ulimit -n 500; ulimit -t 900', 'nice -n 7'],
    ['plain', 'ulimit -Sn 777', ''],
    ['last', 'ulimit -n 300; ulimit -Ss 4000', 'nice -n 3'],
  ];
  const expected = {};
  for (const [name, limits, nice] of openers) {
    const lines = await shell(
      home,
      `${limits}; ${nice} ${berth} open -d --name ${name} -- bash show; ${nice} bash -c '${SHOW}'; :`,
    );
    expected[name] = lines.split('\n').at(-1);
    expect(await shown(name)).toBe(expected[name]);
  }
  const { daemon, keepers } = await home.client.status();
  expect([getPriority(daemon.pid), keepers.length]).toEqual([getPriority(), 2]);
  await home.berth(['restart', 'last']);
  expect(await shown('last')).toBe(expected.last);
});

test('a uid with no passwd entry and no HOME can use berth', async ({ home, skip }) => {
  const unknown = () => {
    throw new Error('ENOENT');
  };
  expect(() => resolvePaths({ env: {}, homeDirectory: unknown, uid: 1 })).toThrow('Set HOME or BERTH_HOME');
  const as = 'unshare --user --map-user=54321 --map-group=54321 env -u HOME';
  await shell(home, `${as} true`).catch(() => skip('no user namespace can be made here'));
  expect(await shell(home, `${as} ${berth} exec -- 'id -u'`)).toBe('54321');
  expect(await shell(home, `${as} ${berth} open -d -- cat; ${as} ${berth} list`)).toContain('running');
});

test('running out of descriptors has its own code, with the remedy', async ({ home }) => {
  const { daemon } = await home.client.status();
  await shell(home, `prlimit --pid ${daemon.pid} --nofile=3:`);
  const { error } = await home.json(['list']);
  await shell(home, `prlimit --pid ${daemon.pid} --nofile=1000:`);
  expect(error).toMatchObject({ code: 'out_of_descriptors', message: expect.stringContaining(`kill ${daemon.pid}`) });
  for (const code of ['EMFILE', 'ENFILE'])
    expect(BerthError.from(Object.assign(new Error('open'), { code }))).toMatchObject({
      code: 'out_of_descriptors',
      message: expect.stringContaining('limit on open files'),
    });
});
