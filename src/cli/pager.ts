// Chooses the user's pager, and runs it. The text reaches it through a pipe, and is never written to disk.

import { once } from 'node:events';
import { basename } from 'node:path';
import { printable } from '../common/text.ts';
import { ownTty } from '../platform/own-tty.ts';
import { BerthError, codeOf } from '../protocol/errors.ts';

export interface Pager {
  name: string;
  /** A shell command line, as `PAGER` is. */
  command: string;
  /** Any other pager may show a colour as `^[[31m`. */
  showsColor: boolean;
}

/** On the command line, these count over `LESS`. A pager that starts at the end must not quit on getting there. */
const LESS_FLAGS = { start: '-R -F -X', end: '-R -+F -+e +G' };
const COLOR_PAGERS = ['bat', 'batcat', 'delta', 'moar', 'moor', 'more', 'ov'];
/** The program's name, after any variables that are set for it. */
const PROGRAM = /^(?:\w+=\S*\s+)*(?:"([^"]+)"|(\S+))/;
const SHELL_OPERATOR = /[|&;<>#\n]/;

const NOT_FOUND = 127;
const CANNOT_RUN = [126, NOT_FOUND];
const SIGNALLED = 128;

/** `PAGER=cat` is how people turn paging off. */
export function wantsPager({ PAGER }: NodeJS.ProcessEnv): boolean {
  return PAGER?.trim() !== 'cat';
}

/** `from` is where the pager starts, if it can be told. From the start, less quits by itself if all fits the window. */
export function choosePager(env: NodeJS.ProcessEnv, from: keyof typeof LESS_FLAGS): Pager {
  const command = (wantsPager(env) && env.PAGER?.trim()) || ownTty.defaultPager(from === 'end');
  const [, quoted, plain = command] = PROGRAM.exec(command) ?? [];
  const name = basename(quoted ?? plain, '.exe');
  if (SHELL_OPERATOR.test(command)) return { name, command, showsColor: false };
  if (name === 'less') return { name, command: `${command} ${LESS_FLAGS[from]}`, showsColor: true };
  return { name, command, showsColor: COLOR_PAGERS.includes(name) };
}

interface RunOptions {
  /**
   * Runs the pager as a job of its own, which cannot be suspended. Ctrl-C then reaches neither this process nor a script
   * that started it. Aborting the signal ends the job.
   */
  job?: AbortSignal;
}

/** Resolves when the pager has ended. It starts at once, also if the text is still on its way. */
export async function runPager(pager: Pager, text: string | Promise<string>, { job }: RunOptions = {}): Promise<void> {
  const { child, end } = ownTty.startPager(pager.command, job !== undefined);
  let failure: unknown;
  // A pager may quit without reading all.
  child.stdin?.on('error', () => {});
  Promise.resolve(text).then(
    (all) => child.stdin?.end(all),
    (error) => {
      failure = error;
      child.stdin?.end();
      if (child.exitCode === null) end();
    },
  );

  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  job?.addEventListener('abort', end);
  const exit = once(child, 'exit').catch((error) => (codeOf(error) === 'ENOENT' ? [NOT_FOUND] : Promise.reject(error)));
  const [code] = await exit.finally(() => {
    process.off('SIGINT', ignore);
    job?.removeEventListener('abort', end);
  });

  if (failure) throw failure;
  const name = printable(pager.name);
  if (CANNOT_RUN.includes(code))
    throw new BerthError('program_not_found', `Cannot run the pager ${name}. Install it, or set PAGER to another.`);
  if (!job?.aborted && code > 0 && code < SIGNALLED)
    throw new BerthError('launch_failed', `The pager ${name} exited with code ${code}.`);
}
