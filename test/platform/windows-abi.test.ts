// windows-abi.json holds what clang made of MinGW-w64's headers, and of phnt's for what Microsoft does not document.
//
// To make the record anew, install Debian's clang and mingw-w64-common, check out github.com/winsiderss/phnt, and run
// this file with BERTH_PHNT_SOURCE set to that folder and with `--update`.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONSTANTS, STRUCTS } from '../../src/platform/windows/abi.ts';
import record from './windows-abi.json' with { type: 'json' };

const HEADERS = ['winsock2', 'ws2tcpip', 'windows', 'winternl', 'ntstatus', 'iphlpapi', 'sddl', 'aclapi'];

/** phnt as a whole needs Microsoft's own SDK, so only these definitions are read from it. */
const UNDOCUMENTED = `DIRECTORY_QUERY RTL_MAX_DRIVE_LETTERS KTHREAD_STATE KWAIT_REASON PROCESSINFOCLASS CURDIR
  RTL_DRIVE_LETTER_CURDIR RTL_USER_PROCESS_PARAMETERS PROCESS_BASIC_INFORMATION SYSTEM_THREAD_INFORMATION
  SYSTEM_PROCESS_INFORMATION OBJECT_DIRECTORY_INFORMATION`.split(/\s+/);

/** What the code takes for granted without a name. */
const ASSUMED = {
  'sizeof(HANDLE)': 8,
  'sizeof(FILETIME)': 8,
  'offsetof(TOKEN_USER, User.Sid)': 0,
  'sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE <= 128': 1,
  'sizeof(SECURITY_ATTRIBUTES)': 24,
  'offsetof(SECURITY_ATTRIBUTES, lpSecurityDescriptor)': 8,
  'sizeof(PROCESS_INFORMATION)': 24,
  'offsetof(PROCESS_INFORMATION, dwProcessId)': 16,
  'sizeof(OVERLAPPED)': 32,
  'offsetof(OVERLAPPED, Offset)': 16,
  'offsetof(OVERLAPPED, hEvent)': 24,
};

/** Where the headers write a name otherwise than berth does. */
const HEADER_NAMES = {
  TOKEN_ELEVATION: 'TokenElevation',
};

const readAll = (folder, ending) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('\n');

const layoutOf = (struct, members) =>
  members.map(([member, value]) => [
    member === 'size' ? `sizeof(${struct})` : `offsetof(${struct}, ${member})`,
    +value,
  ]);

/** berth's numbers, by the C expression that each stands for. */
const USED = [
  ...Object.entries(STRUCTS).flatMap(([struct, members]) => layoutOf(struct, Object.entries(members))),
  ...Object.entries({ ...CONSTANTS, ...ASSUMED }),
];

/** The numbers and layouts that a file names for itself. Some are berth's own choices, which no header has. */
const code = readAll(join(import.meta.dirname, '../../src/platform/windows'), '.ts');
const DECLARED = [
  ...Array.from(code.matchAll(/^(?:export )?const ([A-Z_\d]+) = (0x[\da-f]+|\d+);/gm), ([, name, value]) => [
    HEADER_NAMES[name] ?? name,
    Number(value),
  ]),
  ...[...code.matchAll(/^const ([A-Z_\d]+) = \{ ((?:\w+: \d+,? )+)\};/gm)].flatMap(([, struct, members]) =>
    layoutOf(
      struct,
      Array.from(members.matchAll(/(\w+): (\d+)/g), (match) => match.slice(1)),
    ),
  ),
];

test("every size, offset and constant is the one recorded from Windows' headers", () => {
  const checked = [...USED, ...DECLARED.filter(([expression]) => expression in record.values)];
  expect(checked).toEqual(checked.map(([expression]) => [expression, record.values[expression]]));
});

const source = process.env.BERTH_PHNT_SOURCE;

/** Reads the values from the assembly, so that nothing need run on the target. */
function compile(arch) {
  const phnt = readAll(source, '.h');
  const definitionOf = (name) =>
    new RegExp(`^#define ${name} .*|^typedef (struct|enum) _${name}\\s*\\{[^]*?^\\}.*`, 'm').exec(phnt)[0];
  const prelude = [
    ...HEADERS.map((header) => `#include <${header}.h>`),
    '#define offsetof __builtin_offsetof',
    'namespace phnt {',
    ...UNDOCUMENTED.map(definitionOf),
  ].join('\n');
  const flags = ['-target', `${arch}-w64-mingw32`, '-isystem', '/usr/share/mingw-w64/include', '-nostdinc++', '-w'];
  const clang = (input, ...args) =>
    execFileSync('clang', [...flags, ...args, '-o', '-', '-x', 'c++', '-'], {
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
  const known = new Set(clang(prelude, '-E', '-dD').match(/\w+/g));
  const declared = DECLARED.filter(([expression]) => known.has(/[A-Z]\w+/.exec(expression)[0]));
  const expressions = [...new Set([...USED, ...declared].map(([expression]) => expression))].sort();
  const list = expressions.map((expression) => `(unsigned)(${expression})`).join(', ');
  const values = clang(`${prelude}\nunsigned long long values[] = { ${list} }; }`, '-S').match(
    /(?<=\.(quad|xword)\s)\d+/g,
  );
  return Object.fromEntries(expressions.map((expression, index) => [expression, Number(values[index])]));
}

test.runIf(source)('the record is what the headers give for both architectures', { timeout: 120_000 }, async () => {
  const values = compile('x86_64');
  expect(compile('aarch64')).toEqual(values);
  await expect(`${JSON.stringify({ ...record, values }, null, 2)}\n`).toMatchFileSnapshot('windows-abi.json');
});
