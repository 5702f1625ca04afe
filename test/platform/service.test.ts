// `berth service`, against stand-ins for systemctl, loginctl and launchctl.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterEach, describe, expect, vi } from 'vitest';
import { launchAgent } from '../../src/platform/darwin/launch-agent.ts';
import { userUnit } from '../../src/platform/linux/user-unit.ts';
import { test } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { standIns } from '../support/stand-in-programs.ts';

const UNITS = '.config/systemd/user';
/** It starts what the unit says, with the unit's variables and no others. */
const SYSTEMCTL = `[ $2 = restart ] || exit 0
value() { sed -n "s/^$1=//p" "$HOME/${UNITS}/$unit"; }
unit=$3
eval "exec setsid env -i $(value Environment) $(value ExecStart)" >>"$BERTH_HOME/daemon.log" 2>&1 &`;
const ODD = '50% <é> & $HOME';

afterEach(() => vi.unstubAllEnvs());

describe.runIf(process.platform === 'linux')('a systemd unit', () => {
  test('takes over the daemon, is checked by doctor, and is removed, and no terminal ends', async ({ home }) => {
    const { PATH, calls } = standIns(home, { systemctl: SYSTEMCTL, loginctl: 'exit 1' });
    const berth = (...args) => home.json(args, { env: { PATH } });
    const check = async () => (await berth('doctor')).find(({ name }) => name === 'service');
    const { id, pid } = await home.open('cat');

    const { file } = await berth('service', 'install');
    expect((await home.client.status()).build.foreground).toBe(true);
    expect(await check()).toEqual({ name: 'service', result: 'ok', detail: file });
    writeFileSync(file, 'ExecStart=/gone/node');
    expect(await check()).toMatchObject({ result: 'warn' });

    expect(await berth('service', 'remove')).toEqual({ file, installed: false });
    expect(readdirSync(home.path(UNITS))).toEqual([]);
    expect(await home.client.get(id)).toMatchObject({ pid, state: 'running' });
    const unit = basename(file);
    expect(calls().flatMap((call) => /^systemctl --user (?!show)(.*)/.exec(call)?.[1] ?? [])).toEqual([
      ...['daemon-reload', `enable ${unit}`, `restart ${unit}`],
      ...[`disable --now ${unit}`, 'daemon-reload'],
    ]);
  });

  test('is not written where there is no user manager', async ({ home }) => {
    const { PATH } = standIns(home, { systemctl: 'echo Failed to connect to bus >&2; exit 1' });
    const { code, stderr } = await home.berth(['service', 'install'], { env: { PATH } });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Failed to connect to bus\n.*berth daemon run\n$/)]);
    expect(existsSync(home.path(UNITS))).toBe(false);
  });

  test('passes systemd-analyze, with odd characters in its paths', ({ home, skip }) => {
    need('systemd-analyze', skip);
    mkdirSync(home.path(ODD));
    const node = home.path(`${ODD}/node`);
    symlinkSync(process.execPath, node);
    const { text } = userUnit({ name: 'berth', command: [node, `/${ODD}/"berth"`], env: { BERTH_HOME: `/${ODD}` } });
    expect(text).toContain('"/50%% <é> & $$HOME/\\"berth\\""');
    writeFileSync(home.path('berth.service'), text);
    const env = { ...home.env, XDG_RUNTIME_DIR: home.work };
    const verdict = spawnSync('systemd-analyze', ['--user', 'verify', home.path('berth.service')], { env });
    expect([verdict.status, `${verdict.stderr}`.match(/.*berth.*/g)]).toEqual([0, null]);
  });
});

describe('a launchd agent', () => {
  const definition = { name: 'berth', command: ['/node', ODD], env: { BERTH_HOME: ODD }, log: '/log' };

  test('is a property list that keeps odd characters', ({ skip }) => {
    need('python3', skip);
    const parse = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
    expect(JSON.parse(execFileSync('python3', ['-c', parse], { input: launchAgent(definition).text }))).toMatchObject({
      Label: 'berth',
      ProgramArguments: ['/node', ODD],
      EnvironmentVariables: { BERTH_HOME: ODD },
      RunAtLoad: true,
      KeepAlive: { Crashed: true },
    });
  });

  test.for(['gui', 'user'])('is loaded into the domain %s, in place of an earlier one', async (kind, { home }) => {
    const { PATH, calls } = standIns(home, { launchctl: `case "$*" in "print ${kind}/"*) ;; print*) exit 113; esac` });
    vi.stubEnv('PATH', PATH);
    const agent = launchAgent(definition);
    await agent.enable();
    const domain = `${kind}/${process.getuid()}`;
    expect(calls().filter((call) => !call.includes(' print '))).toEqual([
      `launchctl bootout ${domain}/berth`,
      `launchctl enable ${domain}/berth`,
      `launchctl bootstrap ${domain} ${agent.file}`,
    ]);
  });
});
