// Tells whether a shell still has work to do.

import type { ProcessInfo } from './decoding.ts';

/** macOS does not tell whether a process waits for a child. A shell is taken to wait for those in its own group. */
const SHELL = /^((ba|da|k|mk|t?c|z)?sh|fish|nu)(-[\d.]+)?$/;

export interface RunStates {
  infoOf(pid: number): Pick<ProcessInfo, 'group' | 'fileName'> | undefined;
  childPidsOf(pid: number): number[];
  hasRunningThread(pid: number): boolean;
}

/** Whether a process runs or waits for a core, or is a shell whose subshell in the same group does. */
export function isRunnable(states: RunStates, pid: number, group = pid): boolean {
  const info = states.infoOf(pid);
  if (info?.group !== group) return false;
  if (states.hasRunningThread(pid)) return true;
  return SHELL.test(info.fileName) && states.childPidsOf(pid).some((child) => isRunnable(states, child, group));
}
