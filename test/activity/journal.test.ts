import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect } from 'vitest';
import { time } from '../../src/cli/times.ts';
import { maskCredentials } from '../../src/common/credentials.ts';
import { eventually, test } from '../support/home.ts';
import { sharing } from '../support/sharing.ts';
import { PREFIX } from '../support/window.ts';

const commands = (rows) => rows.map(({ command }) => command);

test.for([
  ['API_TOKEN=abc make deploy', 'API_TOKEN=*** make deploy'],
  ['export AWS_SECRET_ACCESS_KEY="a b" PGPASSWORD=\'c\'; ls', 'export AWS_SECRET_ACCESS_KEY=*** PGPASSWORD=***; ls'],
  [
    'curl -H "Authorization: Bearer abc.def" -H \'X-Api-Key: k\' url',
    'curl -H "Authorization: Bearer ***" -H \'X-Api-Key: ***\' url',
  ],
  ['git clone https://me:p@ss@host/x.git', 'git clone https://me:***@host/x.git'],
  ['curl -u me:pw "http://h:80/?access_token=t&page=2"', 'curl -u me:*** "http://h:80/?access_token=***&page=2"'],
  ['tool --password pw --api-key=k -e "DB_PASS=a b"', 'tool --password *** --api-key=*** -e "DB_PASS=***"'],
  ['curl -d \'{"password": "pw"}\'; mysql -uroot -ppw', 'curl -d \'{"password": "***"}\'; mysql -uroot -p***'],
  [
    "TOKEN='$ecret' GITHUB_TOKEN2=a DBPASS=b BYPASS=1 EMPTY_TOKEN= x",
    'TOKEN=*** GITHUB_TOKEN2=*** DBPASS=*** BYPASS=1 EMPTY_TOKEN= x',
  ],
  [
    'curl -H "Authorization: ApiKey k" -H "Authorization: Bearer $T"',
    'curl -H "Authorization: ApiKey ***" -H "Authorization: Bearer $T"',
  ],
  [
    'get https://u:p/w@h https://tokentokentokentoken@h/x http://h:80/@me',
    'get https://u:***@h https://***@h/x http://h:80/@me',
  ],
  [
    'aws configure set aws_secret_access_key k; docker login -u me -p pw',
    'aws configure set aws_secret_access_key ***; docker login -u me -p ***',
  ],
  ['echo "export TOKEN=t" "next one"', 'echo "export TOKEN=***" "next one"'],
  ['set -gx GH_TOKEN abc', 'set -gx GH_TOKEN ***'],
  [`echo ghp_${'a'.repeat(36)} AKIA${'A'.repeat(16)} sk-ant-${'b'.repeat(30)}`, 'echo *** *** ***'],
  ['TOKEN=$OTHER make MONKEY=1 --token-file f --password-stdin x; ssh -p 22 git@host:a; mkdir -p tokens'],
])('credentials are masked in %s', ([line, masked = line]) => expect(maskCredentials(line)).toBe(masked));

test('times are read in the local zone, and a date that is not one is refused', () => {
  const now = new Date();
  expect(time('yesterday')).toBe(new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1).toISOString());
  expect([time('2026-03-31'), time('2026-03-31 14:05')]).toEqual(
    [new Date(2026, 2, 31), new Date(2026, 2, 31, 14, 5)].map((date) => date.toISOString()),
  );
  expect(Math.round((now - Date.parse(time('2h'))) / 60_000)).toBe(120);
  for (const wrong of ['2026-02-30', '01/02/2026', 'soon']) expect(() => time(wrong)).toThrow('Give a time');
});

describe('berth journal', () => {
  const test = sharing(async ({ home }) => {
    const terminal = await home.shell({ name: 'one' });
    for (const command of ['echo 100%_Done', '=1+"2"', 'TOKEN=hunter2 true'])
      await home.client.exec({ terminal: 'one', command });
    await home.client.exec({ command: 'TOKEN=hunter2 false', cwd: '/' });
    const found = async (...flags) => commands(await home.json(['journal', ...flags]));
    return { terminal, found };
  });

  test('lists the newest first, and filters by outcome, terminal, actor, time and workspace', async ({
    shared: { found },
  }) => {
    expect(await found()).toEqual(['TOKEN=*** false', 'TOKEN=*** true', '=1+"2"', 'echo 100%_Done']);
    expect(await found('--failed')).toEqual(['TOKEN=*** false', '=1+"2"']);
    expect(await found('--terminal', 'one', '--failed', '--actor', 'person', '--since', '1h')).toEqual(['=1+"2"']);
    expect(await found('--workspace', '/')).toEqual(['TOKEN=*** false']);
    expect([await found('--actor', 'agent'), await found('--until', 'yesterday')]).toEqual([[], []]);
  });

  test('finds text as it is written, in any case', async ({ shared: { found } }) => {
    expect([await found('--text', 'NE'), await found('--text', 'zq')]).toEqual([['echo 100%_Done'], []]);
    expect(await Promise.all(['0%_d', '%', '+"2'].map((text) => found('--text', text)))).toEqual([
      ['echo 100%_Done'],
      ['echo 100%_Done'],
      ['=1+"2"'],
    ]);
  });

  test('pages', async ({ shared: { home, found } }) => {
    const [, second] = await home.json(['journal', '--limit', '2']);
    expect(await found('--limit', '1', '--before', `${second.id}`)).toEqual(['=1+"2"']);
  });

  test('exports CSV that holds no formula, and JSON lines', async ({ shared: { home } }) => {
    expect((await home.berth(['journal', '--format', 'csv'])).stdout.split('\r\n')[3]).toContain(
      `,"'=1+""2""","exited",127,,"exec"`,
    );
    expect(
      (await home.berth(['journal', '--format', 'jsonl'])).stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(await home.client.journal());
  });

  test('stores no credential', async ({ shared: { home } }) => {
    expect(
      execFileSync('sh', ['-c', 'cat berth.db* daemon.log'], { cwd: home.dir, encoding: 'latin1' }).includes('hunter2'),
    ).toBe(false);
  });

  test('follows new rows, and keeps them once their terminal is removed', async ({
    shared: { home, terminal, found },
  }) => {
    const following = home.window(['journal', '--follow', '--failed'], { cols: 120 });
    await following.shows('TOKEN=*** false');
    for (const command of ['echo fine', 'ls /absent']) await home.client.exec({ terminal: 'one', command });
    await following.shows('ls /absent');
    expect(following.screen.rows().filter(Boolean)).toHaveLength(3);
    await home.client.kill(terminal.id);
    await home.client.remove(terminal.id);
    expect(await found('--terminal', 'one')).toHaveLength(5);
  });
});

test('a daemon kill in mid-command, and commands while none runs, give exactly one row each', async ({ home }) => {
  const terminal = await home.shell();
  const waiting = 'until [ -e go ]; do sleep 0.02; done; (exit 3)';
  await home.client.write(terminal.id, { text: `${waiting}\rtouch next\r` });
  await eventually(async () =>
    expect(await home.client.journal()).toMatchObject([{ outcome: 'running', endedAt: null }]),
  );
  await home.killDaemon();
  await home.berth(['daemon', 'stop']);
  writeFileSync(home.path('go'), '');
  await eventually(() => home.file('next'));
  await home.client.wait(terminal.id, { prompt: true });
  await home.killDaemon();
  expect(await home.client.journal()).toMatchObject([
    { command: 'touch next', exitCode: 0 },
    { command: waiting, exitCode: 3 },
  ]);
});

test('an outcome that was not seen is unknown', async ({ home }) => {
  const [killed, lost] = [await home.shell(), await home.shell()];
  for (const { id } of [killed, lost])
    await home.client.exec({ terminal: id, command: 'exec sleep 600', timeoutMs: 1 });
  await eventually(async () => expect(await home.client.journal()).toHaveLength(2));
  await home.client.kill(killed.id);
  await home.killDaemonAndKeepers();
  await eventually(async () =>
    expect(await home.client.journal()).toMatchObject(Array(2).fill({ outcome: 'unknown', exitCode: null })),
  );
});

test('a database of the first schema is migrated whole', async ({ home }) => {
  const terminal = await home.open('cat');
  await home.berth(['daemon', 'stop']);
  const database = new DatabaseSync(join(home.dir, 'berth.db'));
  const later =
    'journal_trigrams journal journal_text recordings hooks profiles tokens turns approvals grants input_requests site hosts broker gateway_key placements';
  for (const table of later.split(' ')) database.exec(`DROP TABLE ${table}`);
  database.exec(
    'ALTER TABLE events DROP workspace; ALTER TABLE events DROP profile; ALTER TABLE events DROP host; PRAGMA user_version = 1',
  );
  database.close();
  await home.client.exec({ command: 'true' });
  expect([commands(await home.client.journal()), (await home.client.get(terminal.id)).createdAt]).toEqual([
    ['true'],
    terminal.createdAt,
  ]);
});

describe('when rows cannot be written', () => {
  async function block(home) {
    const terminal = await home.shell();
    const database = new DatabaseSync(join(home.dir, 'berth.db'), { timeout: 10_000 });
    database.exec('BEGIN IMMEDIATE');
    await home.client.exec({ terminal: terminal.id, command: 'echo first' });
    return { terminal, unlock: () => database.close() };
  }

  test('input is refused with the remedy, the rest goes on, and it recovers by itself, across a daemon kill', async ({
    home,
  }) => {
    home.configure('park_after = "0ms"');
    const { terminal, unlock } = await block(home);
    await eventually(async () => expect((await home.client.get(terminal.id)).parked).toBe(true));
    await home.killDaemon();
    const refusal = { code: 'journal_unavailable', message: expect.stringMatching(/locked.*Free some disk space/) };
    await expect(home.client.write(terminal.id, { text: 'x' })).rejects.toMatchObject(refusal);
    await expect(home.client.exec({ terminal: terminal.id, command: 'true' })).rejects.toMatchObject(refusal);
    await home.client.signal(terminal.id, 'WINCH');
    expect([await home.text(terminal), (await home.client.get(terminal.id)).auditBlocked]).toEqual([
      expect.stringContaining('\nfirst'),
      true,
    ]);
    unlock();
    await eventually(() => home.client.exec({ terminal: terminal.id, command: 'echo second' }));
    expect(commands(await home.client.journal())).toEqual(['echo second', 'echo first']);
  });

  test('a person overrides the block with one key, which is journalled later', async ({ home }) => {
    const { terminal, unlock } = await block(home);
    const window = await home.attach(terminal);
    await window.type('dropped');
    await window.shows('input is blocked');
    await window.type(`${PREFIX}oecho typed on\r`);
    await home.shows(terminal, '^typed on$');
    unlock();
    await eventually(async () =>
      expect(commands(await home.client.journal())).toEqual([
        'echo typed on',
        expect.stringContaining('overridden'),
        'echo first',
      ]),
    );
  });

  test('on_failure = "warn" only warns, and shutdown says which rows are missing', async ({ home }) => {
    home.configure('[journal]\non_failure = "warn"');
    const { terminal, unlock } = await block(home);
    expect(await home.berth(['exec', '--in', terminal.id, 'echo second'])).toMatchObject({
      stdout: 'second\n',
      stderr: expect.stringContaining('cannot be written'),
    });
    expect(await home.berth(['shutdown'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Missing.* echo first\nMissing.* echo second\n$/),
    });
    unlock();
  });

  test('a full disk gives up the reserve, so the command that frees it runs and is journalled', async ({
    home,
    skip,
  }) => {
    try {
      execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m,mode=700', 'tmpfs', home.dir], { stdio: 'pipe' });
    } catch {
      skip('no small file system can be mounted here');
    }
    try {
      const terminal = await home.shell();
      expect(() => writeFileSync(join(home.dir, 'hog'), Buffer.alloc(9e6))).toThrow('ENOSPC');
      for (const command of ['echo full', `rm ${home.dir}/hog`])
        expect(await home.client.exec({ terminal: terminal.id, command })).toMatchObject({ exitCode: 0 });
      expect(await home.client.journal()).toHaveLength(2);
    } finally {
      rmSync(join(home.dir, 'hog'), { force: true });
      await home.berth(['shutdown', '--force']);
      execFileSync('umount', ['--lazy', home.dir]);
    }
  });
});
