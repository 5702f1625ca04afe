// A pager on the command line's own console.

import { win32 } from 'node:path';
import type { Variables } from '../platform.ts';
import type { RunningPager } from '../tty.ts';
import { CMD, SYSTEM_FOLDER, WINDOWS_FOLDER } from './account.ts';
import { splitArguments } from './arguments.ts';
import { endChild, spawnInJob } from './children.ts';
import { pathsOfProgram } from './command-line.ts';
import { isInstalled } from './programs.ts';
import { apiCall } from './win32.ts';

const getInputPage = apiCall('kernel32', 'uint32_t GetConsoleCP()');
const getOutputPage = apiCall('kernel32', 'uint32_t GetConsoleOutputCP()');
const setInputPage = apiCall('kernel32', 'int SetConsoleCP(uint32_t page)');
const setOutputPage = apiCall('kernel32', 'int SetConsoleOutputCP(uint32_t page)');

const CP_UTF8 = 65_001;
const CMD_SYNTAX = /[|&<>%]/;

/** Git brings a less, but does not put it on the PATH. Windows' own `more` quits at the end of the text. */
export function defaultPager(stays: boolean): string {
  const pathsOf = (program: string): string[] => pathsOfProgram(program, WINDOWS_FOLDER, process.env as Variables);
  const fromGit = pathsOf('git')
    .filter(isInstalled)
    .map((git) => win32.join(git, '../../usr/bin/less.exe'));
  const less = [...pathsOf('less'), ...fromGit].find(isInstalled);
  return less ? `"${less}"` : `"${SYSTEM_FOLDER}\\more.com"${stays ? ' & pause <CON' : ''}`;
}

/** Console programs read a pipe in the console's code page. Returns a function that sets the user's again. */
function switchToUtf8(): () => void {
  const [input, output] = [getInputPage(), getOutputPage()];
  setInputPage(CP_UTF8);
  setOutputPage(CP_UTF8);
  return () => {
    setInputPage(input);
    setOutputPage(output);
  };
}

export function startPager(line: string): RunningPager {
  // cmd's exit code does not tell a missing program from one that failed, so it gets only the lines that need it.
  const command = CMD_SYNTAX.test(line) ? [CMD, '/d', '/c', line] : splitArguments(line);
  const env = { LESSCHARSET: 'utf-8', ...(process.env as Variables), NoDefaultCurrentDirectoryInExePath: '1' };
  const restorePages = switchToUtf8();
  const child = spawnInJob(command, { env, cwd: process.cwd(), stdio: ['pipe', 'inherit', 'inherit'] });
  return { child: child.once('error', restorePages).once('exit', restorePages), end: () => endChild(child) };
}
