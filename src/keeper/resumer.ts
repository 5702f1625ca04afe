// Continues a terminal's own program when it suspends itself, since no shell is above it to do so.
//
// SIGSTOP stops it, which its parent is told of. SIGTSTP does not: the kernel discards that in a group with no shell.
// The program has then put the tty back into canonical mode, and may wait for SIGCONT for ever. Nobody is told of
// that, or of a stop further down in its group, so both are looked for after input.
//
// Otherwise only a process that is seen to have stopped itself is continued. So a stop from outside holds.

import { platform } from '../platform/index.ts';
import type { Pty } from '../platform/platform.ts';

const POLL_MS = 250;
const POLLS_AFTER_INPUT = 20;
/** For this many polls after input, any stop counts as the program's own: one that another thread sent cannot be identified. */
const POLLS_AT_ANY_STOP = 4;
/** The signal is repeated, since the first may come before the program waits for it. */
const POLLS_THAT_SIGNAL = [2, 6, 16];
/** After this many quiet ticks, a terminal is checked only once in this many, which keeps an idle keeper cheap. */
const QUIET_TICKS = 5;

export class Resumer {
  private pollsLeft = 0;
  private timer: NodeJS.Timeout | undefined;
  /** How many polls ago the program left raw mode. Undefined if it has not been seen in that mode. */
  private canonicalPolls: number | undefined;

  /** What the last tick found. */
  private selfStopped: number | undefined;
  private logEnd = 0;
  private quietTicks = 0;

  /** `isHeld` says whether the program was stopped through berth. It then stays so. */
  constructor(
    private readonly pty: Pty,
    private readonly isHeld: () => boolean,
  ) {}

  /** Call this before anything that may make the program suspend itself. */
  watch(): void {
    if (!this.timer) this.canonicalPolls = undefined;
    if (this.canonicalPolls !== 0 && this.pty.mode()?.canonical === false) this.canonicalPolls = 0;
    this.pollsLeft = POLLS_AFTER_INPUT;
    this.timer ??= setInterval(() => this.poll(), POLL_MS);
  }

  /** The program has stopped. Only its parent is told, so the stop of an adopted one is found by `tick`. */
  stopped(): void {
    if (platform.hasStoppedItself(this.pty.pid) !== false) this.resume();
  }

  /** It waits for a second tick, since a parent such as a tracer may be about to continue the process itself. */
  tick(logEnd: number): void {
    const last = this.selfStopped;
    this.quietTicks = logEnd === this.logEnd ? this.quietTicks + 1 : 0;
    this.logEnd = logEnd;
    if (last === undefined && this.quietTicks > QUIET_TICKS && this.quietTicks % QUIET_TICKS !== 0) return;
    this.selfStopped = this.pty.isRunning ? platform.findSelfStopped(this.pty.pid) : undefined;
    if (last !== undefined && last === this.selfStopped) this.resume();
  }

  private poll(): void {
    const facts = this.pty.facts();
    if (!facts || --this.pollsLeft <= 0) {
      clearInterval(this.timer);
      this.timer = undefined;
    }
    // Any other job has a shell above it.
    if (facts?.foregroundGroup !== this.pty.pid) {
      this.canonicalPolls = undefined;
      return;
    }
    if (!facts.canonical) this.canonicalPolls = 0;
    else if (this.canonicalPolls !== undefined) this.canonicalPolls++;
    const { isStopped, catchesContinue } = platform.jobControlOf(this.pty.pid);
    const mayWait = catchesContinue && facts.echo && POLLS_THAT_SIGNAL.includes(this.canonicalPolls ?? 0);
    if (isStopped ? this.pollsLeft >= POLLS_AFTER_INPUT - POLLS_AT_ANY_STOP : mayWait) this.resume();
  }

  private resume(): void {
    if (this.isHeld() || !this.pty.isRunning) return;
    try {
      process.kill(-this.pty.pid, 'SIGCONT');
    } catch {
      // It has just ended, or has become another user's.
    }
  }
}
