// Asks Windows about processes. Only the memory of this user's own is read.

import { CONSTANTS, STRUCTS } from './abi.ts';
import { addressOf, growingAnswer, statusFailure } from './answers.ts';
import { splitArguments } from './arguments.ts';
import {
  decodeConsoleHost,
  decodeEnvironment,
  decodeProcessTable,
  programName,
  spanAt,
  trimDirectory,
  wordAt,
} from './decoding.ts';
import type { ProcessFacts } from './process-snapshot.ts';
import { userOf } from './security.ts';
import { apiCall, CURRENT_PROCESS, failure, type Handle, lastError, openProcess, withHandle } from './win32.ts';

const querySystem = apiCall(
  'ntdll',
  'uint32_t NtQuerySystemInformation(int kind, void *answer, uint32_t length, void *written)',
);
const queryProcess = apiCall(
  'ntdll',
  'uint32_t NtQueryInformationProcess(intptr_t process, int kind, void *answer, uint32_t length, void *written)',
);
const getTimes = apiCall(
  'kernel32',
  'int GetProcessTimes(intptr_t process, void *creation, void *exit, void *kernel, void *user)',
);
const getImageName = apiCall(
  'kernel32',
  'int QueryFullProcessImageNameW(intptr_t process, uint32_t flags, void *path, void *length)',
);
const readMemory = apiCall(
  'kernel32',
  'int ReadProcessMemory(intptr_t process, intptr_t address, void *bytes, size_t length, void *read)',
);
const wait = apiCall('kernel32', 'uint32_t WaitForSingleObject(intptr_t handle, uint32_t milliseconds)');
const equalSid = apiCall('advapi32', 'int EqualSid(intptr_t first, intptr_t second)');

const { PROCESS_BASIC_INFORMATION: BASIC, RTL_USER_PROCESS_PARAMETERS: PARAMETERS, PEB } = STRUCTS;
const QUERY = CONSTANTS.PROCESS_QUERY_LIMITED_INFORMATION | CONSTANTS.SYNCHRONIZE;
const MAX_PATH_LENGTH = 32_768;
const MAX_ENVIRONMENT_BYTES = 4 * 1024 * 1024;

const withTableAnswer = growingAnswer();

export function readProcessTable(): ReturnType<typeof decodeProcessTable> {
  return withTableAnswer((answer) => {
    const status = querySystem(CONSTANTS.SystemProcessInformation, answer, answer.length, null);
    if (status === CONSTANTS.STATUS_INFO_LENGTH_MISMATCH) return undefined;
    if (status !== 0) throw statusFailure('NtQuerySystemInformation', status);
    return decodeProcessTable(answer, addressOf(answer));
  });
}

/** Undefined if it has gone. It throws if that cannot be told. */
function withProcess<Result>(pid: number, use: (process: Handle) => Result): Result | 'denied' | undefined {
  // Every pid is a multiple of 4. Windows ignores the low bits, and would open a neighbour.
  if (!(pid > 0 && pid < 2 ** 32 && pid % 4 === 0)) return undefined;
  const process = openProcess(QUERY, 0, pid);
  const error = process === 0 ? lastError() : 0;
  if (error === CONSTANTS.ERROR_ACCESS_DENIED) return 'denied';
  if (error !== 0 && error !== CONSTANTS.ERROR_INVALID_PARAMETER) throw failure('OpenProcess', error);
  // One that has exited can be opened for as long as anyone holds it.
  return withHandle(process, () => (wait(process, 0) === CONSTANTS.WAIT_OBJECT_0 ? undefined : use(process)));
}

function queryWord(process: Handle, kind: number): number | undefined {
  const answer = new BigInt64Array(1);
  return queryProcess(process, kind, answer, answer.byteLength, null) === 0 ? Number(answer[0]) : undefined;
}

function basicsOf(process: Handle): Buffer {
  const answer = Buffer.allocUnsafeSlow(BASIC.size);
  const status = queryProcess(process, CONSTANTS.ProcessBasicInformation, answer, answer.length, null);
  if (status !== 0) throw statusFailure('NtQueryInformationProcess', status);
  return answer;
}

function startTimeOf(process: Handle): bigint {
  const [creation, unused] = [new BigInt64Array(1), new BigInt64Array(1)];
  if (!getTimes(process, creation, unused, unused, unused)) throw failure('GetProcessTimes');
  return creation[0] ?? 0n;
}

let imagePath: Buffer | undefined;

function imageOf(process: Handle): string | undefined {
  imagePath ??= Buffer.allocUnsafeSlow(2 * MAX_PATH_LENGTH);
  const length = Uint32Array.of(MAX_PATH_LENGTH);
  return getImageName(process, 0, imagePath, length)
    ? imagePath.toString('utf16le', 0, 2 * (length[0] ?? 0))
    : undefined;
}

/** Wine does not tell which console a process has, but its parameters show whether it has one. */
function consoleOf(process: Handle, pid: number): number | undefined {
  const answer = queryWord(process, CONSTANTS.ProcessConsoleHostProcess);
  if (answer !== undefined) return decodeConsoleHost(answer);
  return withParameters(pid, (parameters) => wordAt(parameters, PARAMETERS.ConsoleHandle) > 0) ? undefined : 0;
}

export function factsOf(pid: number): ProcessFacts | 'denied' | undefined {
  return withProcess(pid, (process) => {
    const executable = imageOf(process);
    // The kernel's own processes have no file, and only the table names them.
    if (executable === undefined) return 'denied';
    return {
      pid,
      creator: wordAt(basicsOf(process), BASIC.InheritedFromUniqueProcessId),
      startTime: startTimeOf(process),
      name: programName(executable),
      executable,
      console: consoleOf(process, pid),
    };
  });
}

/** Whether the process with this pid and start has begun to exit, or has gone. */
export function isEnding(pid: number, startTime: bigint): boolean {
  const isRunning = (process: Handle): boolean =>
    startTimeOf(process) === startTime && basicsOf(process).readUInt32LE(BASIC.ExitStatus) === CONSTANTS.STATUS_PENDING;
  return !withProcess(pid, isRunning);
}

let ownUser: Buffer | undefined;

function isOwn(process: Handle): boolean {
  ownUser ??= userOf(CURRENT_PROCESS);
  const user = userOf(process);
  return Boolean(user && ownUser && equalSid(wordAt(user, 0), wordAt(ownUser, 0)));
}

/** Undefined unless it runs, and as this user. */
export function startOfOwnProcess(pid: number): bigint | undefined {
  const start = withProcess(pid, (process) => (isOwn(process) ? startTimeOf(process) : undefined));
  return start === 'denied' ? undefined : start;
}

function bytesAt(process: Handle, address: number, length: number): Buffer | undefined {
  const bytes = Buffer.allocUnsafeSlow(length);
  return length > 0 && readMemory(process, address, bytes, length, null) ? bytes : undefined;
}

/** Reads the RTL_USER_PROCESS_PARAMETERS of a process. For a 32-bit one, they are as it was started. */
function withParameters<Result>(pid: number, use: (parameters: Buffer, process: Handle) => Result): Result | undefined {
  // Security software takes it for an attack if a program asks to read the system's processes.
  if (startOfOwnProcess(pid) === undefined) return undefined;
  return withHandle(openProcess(QUERY | CONSTANTS.PROCESS_VM_READ, 0, pid), (process) => {
    const pointer = bytesAt(process, wordAt(basicsOf(process), BASIC.PebBaseAddress) + PEB.ProcessParameters, 8);
    const parameters = pointer && bytesAt(process, wordAt(pointer, 0), PARAMETERS.EnvironmentSize + 8);
    return parameters && use(parameters, process);
  });
}

function textIn(process: Handle, parameters: Buffer, at: number): string | undefined {
  const { address, length } = spanAt(parameters, at);
  return bytesAt(process, address, length)?.toString('utf16le');
}

export function argumentsOf(pid: number): string[] | undefined {
  const line = withParameters(pid, (parameters, process) => textIn(process, parameters, PARAMETERS.CommandLine));
  return line === undefined ? undefined : splitArguments(line);
}

/** Variables as `NAME=value`, with a NUL between them. */
export function environmentOf(pid: number): string | undefined {
  const block = withParameters(pid, (parameters, process) => {
    const length = Math.min(Math.max(wordAt(parameters, PARAMETERS.EnvironmentSize), 0), MAX_ENVIRONMENT_BYTES);
    return bytesAt(process, wordAt(parameters, PARAMETERS.Environment), length);
  });
  return block && decodeEnvironment(block);
}

export function workingDirectoryOf(pid: number): string | undefined {
  const path = withParameters(pid, (parameters, process) =>
    // A 32-bit process changes only its other copy of the parameters.
    queryWord(process, CONSTANTS.ProcessWow64Information)
      ? undefined
      : textIn(process, parameters, PARAMETERS['CurrentDirectory.DosPath']),
  );
  return path && trimDirectory(path);
}
