// The answers are laid out by the record of Windows' headers, and not by the numbers that the code reads them with.

import { describe, expect, test } from 'vitest';
import { splitArguments } from '../../src/platform/windows/arguments.ts';
import * as decoding from '../../src/platform/windows/decoding.ts';
import record from './windows-abi.json' with { type: 'json' };

const { values } = record;
const BASE = 0x7ff6_1234_0000;

/** A number is 32 bits, a bigint 64, and an array is bytes. A string is a UNICODE_STRING, whose text goes at the end. */
function answerWith(structs: [struct: string, at: number, members: object][]): Buffer {
  const answer = Buffer.alloc(8192);
  let textAt = 4096;
  for (const [struct, start, members] of structs) {
    for (const [member, value] of Object.entries(members)) {
      const at = start + values[`offsetof(${struct}, ${member})`];
      if (typeof value === 'number') answer.writeUInt32LE(value, at);
      else if (typeof value === 'bigint') answer.writeBigInt64LE(value, at);
      else if (Array.isArray(value)) answer.set(value, at);
      else {
        answer.writeBigInt64LE(BigInt(BASE + textAt), at + values['offsetof(UNICODE_STRING, Buffer)']);
        answer.writeUInt16LE(2 * value.length, at);
        textAt += answer.write(value, textAt, 'utf16le');
      }
    }
  }
  return answer;
}

describe('a command line', () => {
  test.each([
    ['x  a\tb ', ['x', 'a', 'b']],
    ['x "two words" "" é', ['x', 'two words', '', 'é']],
    ['x a"b c"d', ['x', 'ab cd']],
    [String.raw`x \\server\share\ "C:\a b\\" c`, ['x', '\\\\server\\share\\', 'C:\\a b\\', 'c']],
    [String.raw`x \"a \\\"b`, ['x', '"a', '\\"b']],
    ['x "a""b c" d', ['x', 'a"b c', 'd']],
    ['x a""b c', ['x', 'ab', 'c']],
    ['x "never closed', ['x', 'never closed']],
    ['x a\nb', ['x', 'a\nb']],
    [String.raw`"C:\Program Files\" a`, ['C:\\Program Files\\', 'a']],
    [String.raw`"berth-keeper C:\a b" keeper.cjs`, ['berth-keeper C:\\a b', 'keeper.cjs']],
    [' a', ['', 'a']],
  ])('%j is split as the C library does', (line, words) => {
    expect(splitArguments(line)).toEqual(words);
  });
});

test.each([
  ['C:\\Program Files\\PowerShell\\7\\PWSH.EXE', 'pwsh'],
  ['python3.12.exe', 'python3.12'],
  ['more.com', 'more.com'],
])('%s is named %s', (path, name) => {
  expect(decoding.programName(path)).toBe(name);
});

test('a directory keeps its last backslash only at a root', () => {
  const roots = ['C:\\', '\\\\server\\share\\'];
  expect(roots.map(decoding.trimDirectory)).toEqual(roots);
  expect(roots.map((root) => decoding.trimDirectory(`${root}a b\\`))).toEqual(roots.map((root) => `${root}a b`));
});

test('an environment ends at its empty entry', () => {
  const block = Buffer.from('=C:=C:\\\0A=1\0\0BERTH_LAUNCH=7\0\0', 'utf16le');
  expect(decoding.decodeEnvironment(block)).toBe('=C:=C:\\\0A=1');
});

test("only an answer that is flagged as a console's host names one", () => {
  expect([4000, 4001, 4002, 0].map(decoding.decodeConsoleHost)).toEqual([0, 4000, 0, 0]);
});

test('a FILETIME is rounded down to a millisecond of Unix time', () => {
  const time = Date.UTC(2026, 0, 2);
  expect(decoding.toMilliseconds(BigInt(time - Date.UTC(1601, 0, 1)) * 10_000n + 9999n)).toBe(time);
});

describe('the process table', () => {
  const process = (at, next, pid, ImageName, threads) => [
    [
      'SYSTEM_PROCESS_INFORMATION',
      at,
      {
        NextEntryOffset: next,
        NumberOfThreads: threads.length,
        CreateTime: 134_000_000_000_000_001n,
        UniqueProcessId: pid,
        InheritedFromUniqueProcessId: 4n,
        ImageName,
      },
    ],
    ...threads.map(([state, reason = 'PageIn'], index) => [
      'SYSTEM_THREAD_INFORMATION',
      at +
        values['offsetof(SYSTEM_PROCESS_INFORMATION, Threads)'] +
        index * values['sizeof(SYSTEM_THREAD_INFORMATION)'],
      { ThreadState: values[state], WaitReason: values[reason] ?? reason },
    ]),
  ];
  const IDLE = ['Waiting', 6];

  test('leaves out the idle process and those that have exited', () => {
    const answer = answerWith([
      ...process(0, 600, 0n, '', [['Running']]),
      ...process(600, 400, 8n, 'gone.exe', []),
      ...process(1000, 0, 12n, 'Été.exe', [IDLE]),
    ]);
    expect(decoding.decodeProcessTable(answer, BASE)).toEqual([
      { pid: 12, creator: 4, startTime: 134_000_000_000_000_001n, name: 'été', isRunnable: false },
    ]);
  });

  test.each(['Running', 'Ready', 'Waiting'])('has a process as runnable if any thread is %s, or paging in', (state) => {
    const [row] = decoding.decodeProcessTable(answerWith(process(0, 0, 8n, 'a.exe', [IDLE, [state]])), BASE);
    expect(row.isRunnable).toBe(true);
  });
});

test('an object directory is read up to its empty entry', () => {
  const size = values['sizeof(OBJECT_DIRECTORY_INFORMATION)'];
  const names = { 0: 'one', 1: 'berth-launch-7-ab', 3: 'left over' };
  const entries = Object.entries(names).map(([index, Name]) => [
    'OBJECT_DIRECTORY_INFORMATION',
    index * size,
    { Name },
  ]);
  expect(decoding.decodeObjectNames(answerWith(entries), BASE)).toEqual(['one', 'berth-launch-7-ab']);
});

test("a job's members count only if the answer had room for more", () => {
  const answer = answerWith([
    ['JOBOBJECT_BASIC_PROCESS_ID_LIST', 0, { NumberOfProcessIdsInList: 2, ProcessIdList: 8n }],
    ['JOBOBJECT_BASIC_PROCESS_ID_LIST', 8, { ProcessIdList: 12n }],
  ]);
  expect(decoding.decodeJobMembers(answer)).toEqual([8, 12]);
  expect(decoding.decodeJobMembers(answer.subarray(0, 24))).toBeUndefined();
});

test.each([
  ['AF_INET', 'TCP', 'dw', [127, 0, 0, 1], [10, 0, 0, 2], '127.0.0.1', '10.0.0.2'],
  [
    'AF_INET6',
    'TCP6',
    'uc',
    [...Array(15).fill(0), 1],
    [...Array(10).fill(0), 255, 255, 10, 0, 0, 2],
    '::1',
    '10.0.0.2',
  ],
])('a TCP table of %s has ports in network order', (family, kind, type, localBytes, remoteBytes, local, remote) => {
  const [table, row] = [`MIB_${kind}TABLE_OWNER_PID`, `MIB_${kind}ROW_OWNER_PID`];
  const second = values[`offsetof(${table}, table)`] + values[`sizeof(${row})`];
  const answer = answerWith([
    [table, 0, { dwNumEntries: 2 }],
    [row, second, { dwState: 5, dwOwningPid: 40, dwLocalPort: [0x1f, 0x90, 9, 9], dwRemotePort: [0xc0, 0x01] }],
    [row, second, { [`${type}LocalAddr`]: localBytes, [`${type}RemoteAddr`]: remoteBytes }],
  ]);
  expect(decoding.decodeTcpTable(answer, values[family]).slice(1)).toEqual([
    { pid: 40, state: 5, local: { address: local, port: 8080 }, remote: { address: remote, port: 49_153 } },
  ]);
});
