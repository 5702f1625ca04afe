// Finds what would make a launch fail before anything is started: after the fork there is only an exit code to go by.

import { constants } from 'node:fs';
import { access, open, realpath, stat } from 'node:fs/promises';
import { basename, delimiter, resolve } from 'node:path';
import { KiB, MiB } from '../../common/bytes.ts';
import { system } from '../../platform/system.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { OpenRequest } from '../../protocol/schemas.ts';
import { assertOwnPath, isOnOtherShare } from '../base/directories.ts';

/** What Linux takes for one argument or variable, and macOS for all together. */
const MAX_STRING_BYTES = 128 * KiB;
const MAX_TOTAL_BYTES = MiB;

const NOT_A_SHELL = /\/(tmux|screen|rbash|git-shell|nologin|false)$/;

type Runnable = 'yes' | 'missing' | 'denied';

async function isRunnable(path: string): Promise<Runnable> {
  try {
    await access(path, constants.X_OK);
    // Windows starts an app from the Store through a link that cannot be followed.
    const stats = await stat(path).catch(() => undefined);
    return !stats || stats.isFile() ? 'yes' : 'denied';
  } catch (error) {
    return codeOf(error) === 'EACCES' ? 'denied' : 'missing';
  }
}

async function interpreterOf(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  const start = await file?.read(Buffer.alloc(256), 0, 256, 0).finally(() => file.close());
  return /^#![ \t]*([^ \t\n\0]+)/.exec(start?.buffer.toString() ?? '')?.[1];
}

/** Returns the directory's real path. */
export async function checkDirectory(
  path: string,
  advice = 'Create it, or choose another directory with --cwd.',
): Promise<string> {
  assertOwnPath(path);
  let problem = 'is not a directory';
  try {
    if ((await stat(path)).isDirectory()) return await access(path, constants.X_OK).then(() => realpath(path));
  } catch (error) {
    problem = codeOf(error) === 'EACCES' ? 'may not be entered' : 'does not exist';
  }
  throw new BerthError('bad_directory', `${path} ${problem}. ${advice}`);
}

/** Looking for the program comes before any approval, so what a request names must not lead to a server. */
export function checkShares({ command = [], env = {} }: OpenRequest, fence: string | null): void {
  const { PATH = '', SHELL = '' } = system.mergeVariables(env);
  const paths = [command[0] ?? '', SHELL, ...PATH.replaceAll('"', '').split(delimiter)];
  const remote = paths.find((path) => path && isOnOtherShare(path, fence));
  if (remote) throw new BerthError('forbidden', `${remote} is on a share outside your workspace, ${fence}.`);
}

/** Returns the file that would run. */
export async function checkProgram(program: string, cwd: string, env: Record<string, string>): Promise<string> {
  const candidates = system.pathsOfProgram(program, cwd, env);
  const verdicts = program === '' ? [] : await Promise.all(candidates.map(isRunnable));
  const found = candidates[verdicts.indexOf('yes')];
  const denied = candidates[verdicts.indexOf('denied')];
  if (!found && denied) {
    throw new BerthError(
      'program_not_executable',
      `${denied} is not an executable file. If it is a program, chmod +x it.`,
    );
  }
  if (!found) {
    const path = basename(program) !== program ? resolve(cwd, program) : undefined;
    // Windows starts a file only if its extension is a program's.
    if (path && (await isRunnable(path)) === 'yes')
      throw new BerthError(
        'program_not_executable',
        `${path} cannot be started by itself. Put the program that runs it first, such as node or pwsh.`,
      );
    const where = path ? `at ${path}` : 'on the PATH';
    const advice = /\s/.test(program)
      ? `Give each argument apart, or run a shell line with: ${basename(system.fallbackShell)} -c LINE`
      : 'Check its name, or give its full path.';
    throw new BerthError('program_not_found', `There is no program "${program}" ${where}. ${advice}`);
  }
  const interpreter = await interpreterOf(found);
  if (interpreter && (await isRunnable(resolve(cwd, interpreter))) !== 'yes') {
    const advice = interpreter.endsWith('\r')
      ? 'Save the script with Unix line endings.'
      : 'Install it, or mend the #! line.';
    throw new BerthError(
      'program_not_found',
      `${found} needs the interpreter ${JSON.stringify(interpreter)}, which cannot be run. ${advice}`,
    );
  }
  return found;
}

export function checkSize(command: string[], env: Record<string, string>): void {
  const sizes = [...command, ...Object.entries(env).map((pair) => pair.join('='))].map(
    (text) => Buffer.byteLength(text) + 1,
  );
  if (sizes.some((size) => size > MAX_STRING_BYTES) || sizes.reduce((sum, size) => sum + size) > MAX_TOTAL_BYTES) {
    throw new BerthError(
      'request_too_large',
      'An argument or variable may take 128 KiB, and all together 1 MiB. Pass the data in a file.',
    );
  }
}

/** Returns the first of these shells that can be run. */
export async function chooseShell(...shells: (string | undefined)[]): Promise<string> {
  for (const shell of shells)
    if (shell && system.isAbsolute(shell) && (await isRunnable(shell)) === 'yes') return shell;
  return system.fallbackShell;
}

/** Returns the preferred shell, and then one of each other kind that is installed. */
export async function installedShells(preferred: string): Promise<string[]> {
  const byName = new Map([[basename(preferred), preferred]]);
  for (const shell of await system.listShells())
    if (!byName.has(basename(shell)) && !NOT_A_SHELL.test(shell) && (await isRunnable(shell)) === 'yes')
      byName.set(basename(shell), shell);
  return [...byName.values()];
}
