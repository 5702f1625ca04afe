// The rules by which Windows' processes get parents, sessions, groups and markers, on tables written by hand.

import { describe, expect, test } from 'vitest';
import { processesOf } from '../../src/daemon/terminals/process-ownership.ts';
import { ProcessSnapshot } from '../../src/platform/windows/process-snapshot.ts';

const CONSOLE = 900;
const KEEPER = { pid: 4, creator: 0, name: 'node', console: 0 };

/** By default a process is on the console, and started at the time of its pid. */
const on = (pid, creator, name, rest = {}) => ({ pid, creator, name, console: CONSOLE, ...rest });

function sourceOf(table) {
  const all = () => table.map((one) => ({ startTime: BigInt(one.pid), executable: one.name, ...one }));
  const at = (pid) => all().find((one) => one.pid === pid);
  return {
    now: () => BigInt(Math.max(...all().map(({ startTime }) => Number(startTime))) + 1),
    readProcessTable: () => all().map(({ pid, creator, startTime, name }) => ({ pid, creator, startTime, name })),
    readLaunchJobs: () =>
      [...new Set(table.flatMap(({ jobs = [] }) => jobs))].map((marker) => ({
        marker,
        members: new Set(table.filter(({ jobs }) => jobs?.includes(marker)).map(({ pid }) => pid)),
      })),
    factsOf: (pid) => (at(pid)?.isDenied ? 'denied' : at(pid)),
    isEnding: (pid) => at(pid)?.isEnding ?? false,
    argumentsOf: (pid) => at(pid)?.argv,
    environmentOf: (pid) => at(pid)?.environment,
  };
}

const snapshotOf = (...table) => new ProcessSnapshot(sourceOf([KEEPER, ...table]));
const listOf = (snapshot) => snapshot.pids().map((pid) => snapshot.entryOf(pid));
const foregroundAmong = (...table) => snapshotOf(...table).jobControlOf(table[0].pid)?.foreground.pid;
const column = (snapshot, key, ...pids) => pids.map((pid) => snapshot.find(pid)[key]);

describe('a parent', () => {
  test('that started after its child is none, so a kill does not end a stranger', () => {
    const snapshot = snapshotOf(
      on(20, 4, 'pwsh', { jobs: [7] }),
      on(12, 20, 'stranger', { console: 0 }),
      on(24, 20, 'child', { console: 0 }),
    );
    const launch = { pid: 20, markers: [7], cgroupMembers: [], known: [], isAlive: true };
    expect(processesOf(listOf(snapshot), launch).map(({ pid }) => pid)).toEqual([20, 24]);
  });

  test('may have started in the same tick', () => {
    const snapshot = snapshotOf(on(12, 20, 'node', { startTime: 20n }), on(20, 4, 'cmd'));
    expect(snapshot.find(12)).toMatchObject({ parent: 20, session: 20 });
    expect(snapshot.childrenOf(20).map(({ pid }) => pid)).toEqual([12]);
  });

  test('that cannot be opened is read from the table', () => {
    const snapshot = snapshotOf(on(8, 4, 'sshd', { isDenied: true }), on(12, 8, 'cmd'));
    expect(snapshot.find(12).parent).toBe(8);
    expect(snapshot.find(8)).toMatchObject({ name: 'sshd', commandLine: 'sshd', session: 8, markers: [] });
  });
});

describe('markers', () => {
  test('come from the innermost job that a process is in, and from its environment', () => {
    const snapshot = snapshotOf(
      on(8, 4, 'pwsh', { jobs: [7], environment: 'A=1\0BERTH_LAUNCH=7' }),
      on(12, 0, 'shed', { jobs: [7, 9], environment: 'A=1' }),
      on(16, 0, 'outside', { environment: 'BERTH_LAUNCH=5' }),
    );
    expect(column(snapshot, 'markers', 8, 12, 16)).toEqual([[7], [9], [5]]);
    expect(column(snapshot, 'isFromKeeper', 12, 16)).toEqual([true, false]);
  });

  test('are read again for a process that is newer than the list of jobs', () => {
    const table = [KEEPER, on(8, 4, 'a', { jobs: [7], console: 0 }), on(12, 8, 'b', { jobs: [7], console: 0 })];
    const snapshot = new ProcessSnapshot(sourceOf(table));
    snapshot.find(8);
    table.splice(2, 1, on(12, 0, 'stranger', { startTime: 50n, console: 0 }), on(16, 0, 'c', { jobs: [7] }));
    expect(column(snapshot, 'markers', 12, 16)).toEqual([[], [7]]);
  });

  test('cannot be shed by exiting: such a process is not found, though a kill still waits for it', () => {
    const snapshot = snapshotOf(on(8, 4, 'node', { isEnding: true }));
    expect([snapshot.find(8), snapshot.entryOf(8).pid]).toEqual([undefined, 8]);
  });

  test('are not guessed when the jobs cannot be listed', () => {
    const readLaunchJobs = () => {
      throw new Error('no room');
    };
    expect(() => new ProcessSnapshot({ ...sourceOf([KEEPER]), readLaunchJobs }).find(4)).toThrow('no room');
  });
});

describe('a session', () => {
  test("is the program's on its console, orphans included, and another elsewhere", () => {
    const snapshot = snapshotOf(
      on(8, 4, 'pwsh'),
      on(16, 12, 'orphan'),
      on(20, 8, 'hidden', { console: 800 }),
      on(24, 20, 'node', { console: 800 }),
      on(28, 8, 'detached', { console: 0 }),
    );
    expect(column(snapshot, 'session', 8, 16, 20, 24, 28)).toEqual([8, 8, 20, 20, 28]);
    expect(snapshot.jobControlOf(28)).toBeUndefined();
  });

  test('follows parents within a launch where consoles are not told', () => {
    const untold = { console: undefined };
    const snapshot = snapshotOf(
      on(8, 4, 'node', untold),
      on(12, 8, 'cmd', { ...untold, jobs: [7] }),
      on(16, 12, 'ping', { ...untold, jobs: [7] }),
    );
    expect(column(snapshot, 'session', 8, 12, 16)).toEqual([8, 12, 12]);
  });

  test('is read from the job alone, without the table', () => {
    const source = sourceOf([KEEPER, on(8, 4, 'pwsh', { jobs: [7] }), on(12, 8, 'vim', { jobs: [7] })]);
    const snapshot = new ProcessSnapshot({ ...source, readProcessTable: () => expect.unreachable() });
    expect(snapshot.find(12)).toMatchObject({ session: 8, group: 12 });
  });
});

describe('the foreground', () => {
  const shell = on(8, 4, 'pwsh');

  test.each([
    ['an idle shell', [], 8],
    ["a shell's child", [on(12, 8, 'vim')], 12],
    ['the newest of several', [on(12, 8, 'server'), on(16, 8, 'vim')], 16],
    ["the program behind npm's shim", [on(12, 8, 'cmd'), on(16, 12, 'node')], 16],
    ['a nested shell', [on(12, 8, 'cmd')], 12],
    ['an agent, and not the shell of its tool', [on(12, 8, 'claude'), on(16, 12, 'bash'), on(20, 16, 'git')], 12],
    ['no console host', [on(12, 8, 'conhost'), on(16, 8, 'openconsole')], 8],
    ['nothing on another console or on none', [on(12, 8, 'a', { console: 800 }), on(16, 8, 'b', { console: 0 })], 8],
    ['no orphan under PowerShell', [on(16, 12, 'server')], 8],
    ["the orphan that MSYS's exec leaves under bash", [on(12, 8, 'bash'), on(20, 16, 'sleep')], 20],
  ])('is %s', (_, others, pid) => {
    expect(foregroundAmong(shell, ...others)).toBe(pid);
  });

  test('is a launcher while the shell that it stands for is idle', () => {
    const launcher = on(8, 4, 'bash', { executable: 'bin\\bash.exe', argv: ['bash', '-l'] });
    const real = on(12, 8, 'bash', { executable: 'usr\\bin\\bash.exe', argv: ['usr\\bin\\bash', '-l'] });
    expect(foregroundAmong(launcher, real)).toBe(8);
    expect(foregroundAmong(launcher, real, on(16, 12, 'vim'))).toBe(16);
    expect(foregroundAmong(launcher, { ...real, argv: ['bash'] })).toBe(12);
    expect(foregroundAmong(launcher, { ...real, executable: launcher.executable })).toBe(12);
  });

  test('has in its group all that could read the console, but not the shells that wait', () => {
    const snapshot = snapshotOf(
      shell,
      on(12, 8, 'python'),
      on(16, 8, 'cmd'),
      on(20, 16, 'node'),
      on(24, 20, 'git'),
      on(32, 28, 'hook'),
    );
    expect(column(snapshot, 'group', 8, 12, 16, 20, 24, 32)).toEqual([8, 20, 16, 20, 20, 20]);
  });
});
