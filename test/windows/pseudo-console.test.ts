// What a pseudo-console takes from the keeper, and which host it runs on.

import { expect, test } from 'vitest';
import { platform } from '../../src/platform/index.ts';
import { loadBundledHost } from '../../src/platform/windows/pseudo-console.ts';
import { apiCall } from '../../src/platform/windows/win32.ts';
import { eventually } from '../support/eventually.ts';
import { isWine } from '../support/wine.ts';

const getFlags = apiCall('kernel32', 'int GetHandleInformation(intptr_t, void *)');
const countHandles = () =>
  Array.from({ length: 2048 }, (_, at) => getFlags(4 * at + 4, new Uint32Array(1))).filter(Boolean).length;

/** The bundled host holds its program back until it is told what the terminal is. */
function run(file, ...args) {
  return new Promise((resolve) => {
    let text = '';
    const output = (bytes) => {
      text += Buffer.from(bytes);
      if (Buffer.from(bytes).includes('\x1b[c')) pty.write(Buffer.from('\x1b[?62;22c'));
    };
    const launch = { file, args, env: process.env, cwd: process.cwd(), cols: 80, rows: 24 };
    const pty = platform.openPty(launch, { output, exit: ({ code }) => resolve({ code, text }) });
  });
}

test('a console leaves no handle behind, whether its program exits or cannot start', async () => {
  const COUNT = 10;
  const both = async () => {
    expect(await run('cmd', '/c', 'exit -1')).toMatchObject({ code: 0xffffffff });
    await expect(run('C:\\no such.exe')).rejects.toMatchObject({ code: 'program_not_executable' });
  };
  await both();
  const before = countHandles();
  for (let round = 0; round < COUNT; round++) await both();
  // Windows' threads may keep a few.
  await eventually(() => expect(countHandles() - before).toBeLessThan(COUNT));
});

test('the bundled library has the calls that berth makes', () => {
  expect(Object.entries(loadBundledHost()).flatMap(([name, call]) => (call ? name : []))).toHaveLength(4);
});

test('a program runs on the bundled host', async ({ skip }) => {
  skip(isWine, 'Wine lacks the console driver that it needs.');
  const query = `(Get-CimInstance Win32_Process -Filter 'ParentProcessId = ${process.pid}').Path`;
  expect((await run('powershell', '-NoProfile', '-c', `${query} | Split-Path -Leaf`)).text).toContain(
    'OpenConsole.exe',
  );
});
