// darwin-abi.json holds what clang made of Apple's headers. On a Mac, the installed SDK is checked too.
//
// To make the record anew on any system, check out xnu, libpthread and Libc from github.com/apple-oss-distributions
// into one folder, and run this file with BERTH_APPLE_SOURCE set to that folder and with `--update`.

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CONSTANTS, STRUCTS } from '../../src/platform/darwin/abi.ts';
import record from './darwin-abi.json' with { type: 'json' };

const HEADERS = 'types proc_info sysctl socket un ucred wait signal termios ttycom mman fcntl syslimits'
  .split(' ')
  .map((name) => `sys/${name}.h`)
  .concat('mach/task_special_ports.h');

/** What src/platform/posix/ and window-size.ts take for granted. */
const ASSUMED = {
  'sizeof(struct msghdr) <= 7 * 8': 1,
  'offsetof(struct msghdr, msg_iov)': 2 * 8,
  'offsetof(struct msghdr, msg_iovlen)': 3 * 8,
  'offsetof(struct msghdr, msg_control)': 4 * 8,
  'offsetof(struct msghdr, msg_controllen)': 5 * 8,
  'CMSG_LEN(4)': 16,
  'CMSG_SPACE(4)': 16,
  SCM_RIGHTS: 1,
  'sizeof(struct termios) <= 128': 1,
  ECHO: 8,
  TIOCGWINSZ: 0x40087468,
  'sizeof(struct __siginfo) <= 32 * 4': 1,
  'offsetof(struct __siginfo, si_code)': 2 * 4,
  P_ALL: 0,
  P_PID: 1,
  WNOHANG: 1,
  CLD_CONTINUED: 6,
  F_GETFD: 1,
  F_SETFD: 2,
  FD_CLOEXEC: 1,
  LOCK_SH: 1,
  LOCK_EX: 2,
  LOCK_NB: 4,
  'PROT_READ | PROT_WRITE': 1 | 2,
  MAP_SHARED: 1,
  MAX_CANON: 1024,
  'sizeof(((struct sockaddr_un *)0)->sun_path)': 104,
};

/** berth's numbers, by the C expression that each stands for. */
const USED = {
  ...Object.fromEntries(
    Object.entries(STRUCTS).flatMap(([struct, members]) =>
      Object.entries(members).map(([member, value]) => [
        member === 'size' ? `sizeof(struct ${struct})` : `offsetof(struct ${struct}, ${member})`,
        value,
      ]),
    ),
  ),
  ...CONSTANTS,
  ...ASSUMED,
};

/** Reads the values from the assembly, so that nothing need run on the target. */
function compile(arch, flags = []) {
  const expressions = Object.keys(USED);
  const input = [
    ...HEADERS.map((header) => `#include <${header}>`),
    '#undef offsetof',
    '#define offsetof __builtin_offsetof',
    `long values[] = { ${expressions.join(', ')} };`,
  ].join('\n');
  const args = ['-target', `${arch}-apple-macos13`, ...flags, '-w', '-S', '-o', '-', '-x', 'c', '-'];
  const values = execFileSync('clang', args, { input, encoding: 'utf8' }).match(/(?<=\.quad\s)\d+/g);
  return Object.fromEntries(expressions.map((expression, index) => [expression, Number(values[index])]));
}

test("every size, offset and constant is the one recorded from Apple's headers", () => {
  expect(USED).toEqual(record.values);
});

test.runIf(process.platform === 'darwin').each(['x86_64', 'arm64'])('the installed SDK agrees for %s', (arch) => {
  expect(compile(arch)).toEqual(USED);
});

const source = process.env.BERTH_APPLE_SOURCE;

test.runIf(source)("the record is what Apple's source gives for both architectures", async () => {
  // Apple's build generates these two. They only rename functions.
  const generated = mkdtempSync(join(tmpdir(), 'berth-headers-'));
  onTestFinished(() => rmSync(generated, { recursive: true }));
  mkdirSync(join(generated, 'sys'));
  for (const name of ['_symbol_aliasing.h', '_posix_availability.h']) writeFileSync(join(generated, 'sys', name), '');
  const folders = ['xnu/bsd', 'xnu/osfmk', 'xnu/libkern', 'libpthread/include', 'xnu/EXTERNAL_HEADERS', 'Libc/include'];
  const flags = ['-nostdlibinc', '-DXNU_PLATFORM_MacOSX', `-I${generated}`];
  flags.push(...folders.flatMap((folder) => ['-idirafter', join(source, folder)]));
  const values = compile('x86_64', flags);
  expect(compile('arm64', flags)).toEqual(values);
  await expect(`${JSON.stringify({ ...record, values }, null, 2)}\n`).toMatchFileSnapshot('darwin-abi.json');
});
