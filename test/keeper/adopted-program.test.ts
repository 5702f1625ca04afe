// The exit of a program that is not our child is noticed, and its code is either the true one or unknown.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { describeExit } from '../../src/daemon/launch/log-reader.ts';
import { statusOf } from '../../src/daemon/status/verdict.ts';
import { platform } from '../../src/platform/index.ts';
import { processHandles } from '../../src/platform/linux/pidfd.ts';
import { systemCall } from '../../src/platform/posix/libc.ts';
import { eventually } from '../support/eventually.ts';

const dup = systemCall('int dup(int fd)');

test.for([
  ['exit 0', { code: 0, signal: 0 }],
  ['exit 5', { code: 5, signal: 0 }],
  ['kill -9 $$', { code: 0, signal: 9 }],
])('the end of one that nobody reaps is seen: %s', async ([line, exit]) => {
  const parent = spawn('sh', ['-c', `exec 3<&0; sh -c 'read x <&3; ${line}' & echo $!; exec sleep 600`]);
  onTestFinished(() => void parent.kill());
  const pid = Number(await once(parent.stdout, 'data'));
  const handle = processHandles.open(pid);
  onTestFinished(() => closeSync(handle));
  await eventually(() => expect(platform.processName(parent.pid)).toBe('sleep'));
  expect([processHandles.hasExited(handle), processHandles.exitOf(handle, pid)]).toEqual([false, undefined]);
  parent.stdin.write('\n');
  while (!processHandles.hasExited(handle)) await processHandles.waitForAny([handle]);
  await eventually(() => expect(processHandles.exitOf(handle, pid)).toEqual(exit));
});

test('on a system with no handles on processes, its last output comes and its code is unknown', async () => {
  const launch = { file: 'sh', args: ['-c', 'read x; echo bye; exit 3'], cwd: '/', env: {}, cols: 80, rows: 24 };
  const first = platform.openPty(launch, { output() {}, exit() {} });
  await first.started;
  const inherited = { pid: first.pid, path: first.path, descriptors: [dup(first.descriptors[0])] };
  first.close();

  let printed = '';
  const exit = await new Promise((resolve) => {
    const output = (bytes) => {
      printed += Buffer.from(bytes);
    };
    const adopted = platform.openPty(inherited, { output, exit: resolve });
    expect(adopted.isRunning).toBe(true);
    adopted.write(Buffer.from('\n'));
  });
  expect([printed.trim(), describeExit(exit)]).toEqual(['bye', { cause: 'unknown', code: null, signal: null }]);
  const record = { state: 'exited', exit: describeExit(exit), kill: null };
  expect(statusOf({ record })).toMatchObject({ state: 'done', message: 'Ended, but its exit code is unknown' });
});

test('a PTY that is paused as it opens, as one with a full log is, stops reading', async () => {
  let reads = 0;
  const launch = { file: 'yes', args: [], cwd: '/', env: { PATH: process.env.PATH }, cols: 80, rows: 24 };
  const pty = platform.openPty(launch, { output: () => reads++, exit() {} });
  onTestFinished(() => pty.close());
  pty.setPaused(true);
  await pty.started;
  // It sleeps only once nobody takes its output.
  await eventually(() => expect(platform.isRunnable(pty.pid)).toBe(false));
  expect(reads).toBeLessThanOrEqual(1);
});
