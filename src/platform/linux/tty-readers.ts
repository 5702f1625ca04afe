// Tells from a process's current system call whether it waits for its tty. Yama's ptrace rules can hide that.

import type { TtyFacts } from '../../protocol/keeper.ts';
import { linkOrEmpty, readOrEmpty } from '../files.ts';
import type { TtyReading } from '../platform.ts';
import { processAndDescendants, readProc } from './procfs.ts';

const CALLS =
  process.arch === 'x64'
    ? { read: ['0'], select: ['23', '270'], epoll: ['232', '281', '441'] }
    : { read: ['63'], select: ['72'], epoll: ['22', '441'] };

export function readsTerminal(root: number, { foregroundGroup: group, canonical: isCanonical }: TtyFacts): TtyReading {
  const members = processAndDescendants(root).filter((pid) => readProc(pid)?.group === group);
  const verdicts = members.map((pid) => isReading(pid, isCanonical));
  return (['yes', 'unknown', 'perhaps', 'no'] as const).find((verdict) => verdicts.includes(verdict)) ?? 'unknown';
}

export function isReading(pid: number, isCanonical: boolean | undefined): TtyReading {
  const [call = '', fd = ''] = readOrEmpty(`/proc/${pid}/syscall`).split(' ');
  const channel = readOrEmpty(`/proc/${pid}/wchan`);
  const isTty = (number: number): boolean => /^\/dev\/(pts\/|tty$)/.test(linkOrEmpty(`/proc/${pid}/fd/${number}`));
  if (CALLS.read.includes(call)) return isTty(Number(fd)) ? 'yes' : 'no';
  // A first argument of 1 means that select watches descriptor 0 alone.
  if (CALLS.select.includes(call) && Number(fd) === 1 && isTty(0)) return 'yes';
  if (CALLS.epoll.includes(call)) {
    const watched = readOrEmpty(`/proc/${pid}/fdinfo/${Number(fd)}`).matchAll(/^tfd: +(\d+) events: +\w*[13579bdf] /gm);
    // A program that draws reads keys all along, whether or not it waits for one.
    return Array.from(watched).some(([, number]) => isTty(Number(number))) ? (isCanonical ? 'yes' : 'perhaps') : 'no';
  }
  if (/nanosleep|do_wait|pipe|sigsuspend/.test(channel) || call.startsWith('running')) return 'no';
  return call === '' ? 'unknown' : 'perhaps';
}
