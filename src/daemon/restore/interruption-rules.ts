// Tells a program that was interrupted from one that ended. Pure.
// A system shutdown signals programs before it ends berth, and some of them exit with 0. So nobody can tell at the exit
// itself: it is stored as an `Ending`, and what happens to berth afterwards decides.

import { constants } from 'node:os';
import { isInteractiveShell } from '../../agents/recognition.ts';
import { CONTROL_C_EXIT } from '../../protocol/capabilities.ts';
import type { Exit } from '../../protocol/schemas.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { Ending } from '../terminals/restore-state.ts';

/** systemd gives a unit 90 seconds to stop, and berth may be the last to go. */
export const SHUTDOWN_MS = 120_000;
/** A program that ends this soon after a key was told to quit. */
export const KEY_MS = 5000;
/** A program may clean up for this long after Ctrl-C or `berth signal`. */
const CLEAN_UP_MS = 30_000;
/** Someone may still be typing when a shutdown begins. */
const LATE_KEY_MS = 2000;
const SHUTDOWN_SIGNALS = ['SIGHUP', 'SIGTERM', 'SIGKILL'];
/** Windows' codes for a process that a logoff has told to close, has terminated, or has kept from starting. */
const SHUTDOWN_CODES = [CONTROL_C_EXIT, 0x40010004, 0xc000026b];

/** The times count back from the end. Each is undefined if there was no such input. */
export interface EndEvidence extends Pick<Exit, 'code' | 'signal'> {
  /** A shell was told to `exit`. It then passes on the code of its last command. */
  wasLeft?: boolean;
  sinceKeyMs?: number;
  /** Only if Ctrl-C was the last key. */
  sinceCancelMs?: number;
  sinceSignalMs?: number;
}

/** Shells, and programs that clean up first, report a signal as 128 plus its number. */
function signalOf({ code, signal }: EndEvidence): string | undefined {
  return signal ?? Object.entries(constants.signals).find(([, number]) => code === 128 + number)?.[0];
}

/** Returns undefined for an end that is no interruption, whatever follows: someone asked for it, or it was a crash. */
export function endingOf(evidence: EndEvidence, at: string): Ending | undefined {
  const { wasLeft, sinceKeyMs = Infinity, sinceCancelMs = Infinity, sinceSignalMs = Infinity } = evidence;
  const signal = signalOf(evidence);
  if (wasLeft || sinceSignalMs < CLEAN_UP_MS) return undefined;
  if (signal) return SHUTDOWN_SIGNALS.includes(signal) ? { at, isSignalled: true } : undefined;
  if (sinceKeyMs < KEY_MS || sinceCancelMs < CLEAN_UP_MS) return undefined;
  return { at, isSignalled: SHUTDOWN_CODES.includes(evidence.code ?? 0) };
}

/** The latest signs that the machine was not going down, by the wall clock. */
export interface SignsOfLife {
  /** berth ran. */
  aliveAt: number;
  /** A terminal was started, or berth was told to shut down. */
  usedAt: number;
  typedAt: number;
}

/** Whether berth went on for too long after an end for a system shutdown to have been its cause. */
export function isOutlived({ at, isSignalled }: Ending, { aliveAt, usedAt, typedAt }: SignsOfLife): boolean {
  const endedAt = Date.parse(at);
  if (aliveAt - endedAt > SHUTDOWN_MS) return true;
  return !isSignalled && (usedAt > endedAt || typedAt - endedAt > LATE_KEY_MS);
}

/** Whether it is the fresh terminal of an `exec`. A program that an agent has opened has an `exec` too. */
export function isExec({ exec, command }: TerminalRecord): boolean {
  return exec !== undefined && command[1] === '-c' && command[2] === exec.line;
}

/** Nobody would see a hidden exec, and one on pipes has lost the caller that fed it. */
export function mayRunAgain({ exec }: TerminalRecord): boolean {
  return !exec || (exec.visible && exec.tty);
}

/** The verdict on an exited terminal whose keeper has gone. */
export function wasInterrupted(record: TerminalRecord): boolean {
  const { isShutDown, kill, ending } = record;
  if (!mayRunAgain(record)) return false;
  if (isShutDown) return true;
  return !kill && Boolean(ending && (ending.isSignalled || !isExec(record)));
}

/** An interrupted terminal is `lost`. Killing it says that it is not wanted back. */
export function isRestorable(record: TerminalRecord): boolean {
  return record.state === 'lost' && !record.kill && mayRunAgain(record);
}

/** Whether its program is a shell at whose prompt people work. */
export function runsShell({ shell, command, harness }: TerminalRecord): boolean {
  return !harness?.resume && (shell || isInteractiveShell({ name: '', argv: command }));
}
