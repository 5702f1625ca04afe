// A Windows program gets one line, and splits it into arguments itself. Most do it as the C library does, and cmd does not.

import { win32 } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import type { Variables } from '../platform.ts';
import { CMD } from './account.ts';
import { variable } from './variables.ts';

/** What CreateProcess takes. */
const MAX_LENGTH = 32_766;
const STARTABLE = /^\.(com|exe|bat|cmd)$/i;
const BATCH_FILE = /\.(bat|cmd)[. ]*$/i;
/** berth asks every shell for a login with `-l`, and for a prompt's settings with `-i`. Windows' shells have neither. */
const UNIX_SHELL_FLAG = /^-[li]$/;

/** The paths to try for a program, in order. The current directory is searched only if PATH says so. */
export function pathsOfProgram(program: string, cwd: string, env: Variables): string[] {
  const folders = /[\\/:]/.test(program) ? [''] : (variable(env, 'PATH') ?? '').split(';').filter(Boolean);
  const listed = (variable(env, 'PATHEXT') || '.COM;.EXE;.BAT;.CMD').toLowerCase().split(';');
  const extensions = STARTABLE.test(win32.extname(program)) ? [''] : listed.filter((one) => STARTABLE.test(one));
  return folders.flatMap((folder) =>
    extensions.map((extension) => win32.resolve(cwd, folder.replaceAll('"', ''), program + extension)),
  );
}

export function isBatchFile(file: string): boolean {
  return BATCH_FILE.test(file);
}

/** Backslashes are doubled only before a quote. */
export function quoteArgument(text: string): string {
  if (/^[^\s"]+$/.test(text)) return text;
  return `"${text.replace(/(\\*)("|$)/g, (_, slashes, quote) => `${slashes}${slashes}${quote && '\\"'}`)}"`;
}

/**
 * cmd reads a batch file's arguments as its own syntax. Inside quotes only `%` still means something, and an empty
 * part of `%cd%` after each one keeps it from pairing with the next.
 */
function quoteForBatch(text: string, file: string): string {
  if (/[\r\n]/.test(text))
    throw new BerthError(
      'invalid_request',
      `${file} is a batch file, and so cannot take an argument with a line break.`,
    );
  if (/^[\w#$*+./:?@\\-]+$/.test(text)) return text;
  const quoted = text.replace(/(\\*)("|$)/g, '$1$1$2$2').replaceAll('%', '%%cd:~,%');
  return `"${quoted}"`;
}

/** The one argument after `/c` or `/k` is a line of cmd's own, and is passed as it is. */
function wordsForCmd(args: string[]): string[] {
  const [flag = '', line] = args.slice(-2);
  if (line === undefined || !/^(\/[ck]|-c)$/i.test(flag)) return args.map(quoteArgument);
  if (/[\r\n]/.test(line)) throw new BerthError('invalid_request', 'cmd runs only one line. Join the commands with &.');
  return [...args.slice(0, -2).map(quoteArgument), '/s', flag.replace('-', '/'), `"${line}"`];
}

function wordsOf(file: string, args: string[]): string[] {
  if (isBatchFile(file)) {
    const line = [file, ...args].map((text) => quoteForBatch(text, file)).join(' ');
    return [quoteArgument(CMD), '/e:on', '/v:off', '/d', '/s', '/c', `"${line}"`];
  }
  const name = win32.basename(file).toLowerCase();
  if (!/^(cmd|pwsh|powershell)\.exe$/.test(name)) return [file, ...args].map(quoteArgument);
  const start = args.findIndex((flag) => !UNIX_SHELL_FLAG.test(flag));
  const rest = start < 0 ? [] : args.slice(start);
  return [quoteArgument(file), ...(name === 'cmd.exe' ? wordsForCmd(rest) : rest.map(quoteArgument))];
}

/** `file` is the program's full path. */
export function commandLineOf(file: string, args: string[]): string {
  const line = wordsOf(file, args).join(' ');
  if (line.length <= MAX_LENGTH) return line;
  throw new BerthError(
    'request_too_large',
    'On Windows a command may have 32,766 characters. Pass the data in a file.',
  );
}
