import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { on, test } from '../support/fleet.ts';
import { eventually, isAlive } from '../support/home.ts';
import { freePort } from '../support/relay.ts';

test('each way that adding a host can fail says which it is, and what to do', async ({ home, fleet }) => {
  const box = fleet.home();
  const { target, config, folder, bin, port } = await fleet.sshd(box);
  const add = async (ssh = [], flags = []) =>
    (await home.berth(['host', 'add', 'box', target, ...flags, '--', '-F', config, ...ssh])).stderr;
  const wrongKeys = join(folder, 'wrong');
  writeFileSync(wrongKeys, `[127.0.0.1]:${port} ${readFileSync(join(folder, 'other.pub'))}`);
  expect(await add(['-o', 'UserKnownHostsFile=/dev/null'])).toMatch(
    /host key of \S+ is not known. Check and accept it once, with: ssh -F/,
  );
  expect(await add(['-o', `UserKnownHostsFile=${wrongKeys}`])).toMatch(/host key of \S+ has changed/);
  expect(await add(['-o', 'PubkeyAuthentication=no'])).toMatch(/login to \S+ failed: .*Permission denied.*ssh-copy-id/);
  expect(await add(['-p', `${await freePort()}`])).toMatch(/ssh cannot reach \S+: .*Connection refused/);
  expect(await add([], ['--command', "printf '\\nberth-link 99\\n'; cat; :"])).toMatch(/not compatible with this one/);
  expect(await add([], ['--command', `echo "berth: unknown command 'stdio'" >&2; exit 2; :`])).toMatch(
    /not compatible/,
  );

  // Its own .profile decides what a login shell finds, wherever this machine keeps node and berth.
  renameSync(join(bin, 'berth'), box.path('berth'));
  writeFileSync(box.path('.profile'), `PATH=/nowhere`);
  expect(await add([], ['--command', 'no-such-berth'])).toMatch(/cannot run "no-such-berth"|is not on the PATH/);
  mkdirSync(box.path('tools'));
  renameSync(box.path('berth'), box.path('tools/berth'));
  writeFileSync(box.path('.profile'), `PATH=${box.path('tools')}:${join(process.execPath, '..')}:/usr/bin:/bin`);
  const advice = await add();
  expect(advice).toContain(`berth is at ${box.path('tools/berth')} on ${target}, but it or node is not on the PATH`);
  expect((await home.client.hosts()).map(({ name }) => name)).toEqual(['local']);

  const [, command] = /--command '(.*)'/.exec(advice);
  expect(await add([], ['--command', `printf 'Welcome to the box'; ${command}`])).toBe('');
  await fleet.until('box', 'online');
  expect((await home.berth(['host', 'add', 'box', 'elsewhere'])).stderr).toContain('There is a host "box"');
  expect(await home.berth(['host', 'add', 'local', target])).toMatchObject({ code: 2 });
});

test('a machine without berth is told from one that has it elsewhere', async () => {
  const { explainMissing } = await import('../../src/daemon/hosts/link/ssh-errors.ts');
  const explain = (found) => explainMissing({ target: 'box', command: 'berth' }, found).message;
  expect(explain('Welcome\nfound /usr/bin/node\n')).toMatch(/^berth is not installed on box/);
  expect(explain('found /opt/bin/berth\n')).toMatch(/but no node to run it/);
});

test('a stopped host stays stopped, keeps its last known terminals, and opens nothing', async ({ home, fleet }) => {
  home.configure('[hosts]\noffline_after = "1ms"');
  const box = await fleet.bySsh();
  const terminal = on('box', await box.open('echo $((6 * 7))th-line; exec cat', { name: 'kept' }));
  await eventually(async () =>
    expect(await home.client.list()).toMatchObject([{ id: terminal.id, lastLine: '42th-line' }]),
  );
  const { daemon } = await box.client.stopDaemon();
  await eventually(async () => expect((await fleet.until('box', 'offline')).problem).toContain('was told to stop'));
  expect((await home.berth(['list'])).stdout).toMatch(/box\/kept +box\/t\w+ +offline .*42th-line/);
  expect(await home.json(['open', '--host', 'box', '--detach'])).toMatchObject({
    error: { code: 'host_unreachable', message: expect.stringMatching(/^box is offline.*berth host reconnect box/) },
  });
  expect(isAlive(daemon.pid)).toBe(false);
  expect((await home.berth(['host', 'reconnect', 'box'])).stdout).toContain('box is online, with 1 running terminal');

  await box.sshd.stop();
  await home.berth(['daemon', 'restart']);
  expect((await fleet.until('box', 'offline')).lastSeenAt).not.toBeNull();
  expect(await home.client.list()).toMatchObject([
    { id: terminal.id, name: 'kept', hostState: 'offline', lastLine: '' },
  ]);
  const files = readdirSync(home.dir).filter((name) => name.startsWith('berth.db'));
  expect(files.filter((name) => readFileSync(join(home.dir, name)).includes('42th-line'))).toEqual([]);
  await home.berth(['host', 'remove', 'box']);
  expect([await home.client.list(), isAlive(terminal.pid)]).toEqual([[], true]);
});

test('a viewer on the same machine goes direct, for one terminal, and only while the gateway vouches for it', async ({
  home,
  fleet,
}) => {
  const box = await fleet.bySsh('box', '');
  const [puppet, other] = [on('box', await box.puppet()), await box.puppet()];
  const guest = await home.guest({ name: 'visitor', person: 'visitor' });
  const attachment = guest.attach(puppet.id, { onSnapshot() {}, onOutput() {} });
  home.attachments.push(attachment);
  await attachment.write('x');
  await eventually(() => expect(puppet.input()).toBe('x'));
  expect([attachment.route, (await home.client.get(puppet.id)).controller.name]).toEqual(['direct', 'visitor']);

  const { WebSocket } = await import('ws');
  const enter = async (id, { ticket, socket: path }) => {
    const socket = new WebSocket(`ws+unix:${path}:/api/v1/terminals/${id}/stream?direct=${ticket}`, 'berth.v1');
    return new Promise((resolve) =>
      socket.on('message', () => resolve('in')).on('error', ({ message }) => resolve(message)),
    ).finally(() => socket.terminate());
  };
  const offer = async () => (await guest.on(puppet.id, '/direct', { body: {} })).offer;
  const once = await offer();
  const own = puppet.id.slice('box/'.length);
  expect([await enter(own, once), await enter(own, once), await enter(other.id, await offer())]).toEqual([
    'in',
    ...Array(2).fill('Unexpected server response: 401'),
  ]);

  await home.client.revokeToken('visitor');
  expect(await attachment.closed).toMatchObject({ reason: 'failed', error: { code: 'unauthorized' } });
});

test("a ProxyCommand gets the caller's variables, and after a restart those that are safe to store", async ({
  home,
  fleet,
}) => {
  const { target, config, port } = await fleet.sshd(fleet.home());
  const relay = `const far = net.connect(${port}, '127.0.0.1'); process.stdin.pipe(far).pipe(process.stdout)`;
  const seen = '$AWS_PROFILE,$KRB5CCNAME,$AWS_SESSION_TOKEN,$https_proxy,$BERTH_LAUNCH';
  writeFileSync(home.path('proxy'), `echo "${seen}" >${home.path('seen')}; exec node -e "${relay}"`);
  const env = {
    AWS_PROFILE: 'work',
    KRB5CCNAME: 'KEYRING:persistent:7',
    AWS_SESSION_TOKEN: 'hunter2',
    https_proxy: 'http://me:hunter2@127.0.0.1:1',
    BERTH_LAUNCH: '1',
  };
  const whole = `work,KEYRING:persistent:7,hunter2,${env.https_proxy},\n`;
  const proxy = `ProxyCommand=sh ${home.path('proxy')}`;
  expect(await home.berth(['host', 'add', 'box', target, '--', '-F', config, '-o', proxy], { env })).toMatchObject({
    code: 0,
  });
  expect(home.file('seen')).toBe(whole);

  await home.berth(['daemon', 'restart']);
  await fleet.until('box', 'online');
  expect(home.file('seen')).toBe('work,KEYRING:persistent:7,,,\n');
  for (const file of ['berth.db', 'berth.db-wal'])
    expect(readFileSync(join(home.dir, file), 'latin1')).not.toContain('hunter2');

  await home.berth(['host', 'reconnect', 'box'], { env });
  expect(home.file('seen')).toBe(whole);
});
