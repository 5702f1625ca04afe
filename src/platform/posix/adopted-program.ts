// The program of a PTY that another process has started. It is not our child, so no signal tells of its exit.

import type { ProgramExit } from '../../protocol/keeper.ts';
import { UNOBSERVED_EXIT } from '../../protocol/keeper.ts';
import { sessionOf, tcgetpgrp } from './libc.ts';

/** Descriptors that each name one process. Not every system has them. */
export interface ProcessHandles {
  open(pid: number): number | undefined;
  hasExited(handle: number): boolean;
  /** Resolves when one of them has exited, and may do so sooner. */
  waitForAny(handles: number[]): Promise<unknown>;
  /** Undefined if the system does not tell. */
  exitOf(handle: number, pid: number): ProgramExit | undefined;
}

/** How often a program that has no handle is looked at. */
const POLL_MS = 100;

const watched = new Set<AdoptedProgram>();
let isWatching = false;

export class AdoptedProgram {
  constructor(
    private readonly pid: number,
    private readonly master: number,
    private readonly handle: number | undefined,
    private readonly handles: ProcessHandles | undefined,
    private readonly onExit: (exit: ProgramExit) => void,
  ) {
    watched.add(this);
    if (!isWatching) void AdoptedProgram.watchAll(handles);
  }

  /** One wait serves them all. A keeper adopts only as it starts, so none joins a wait that has begun. */
  private static async watchAll(handles: ProcessHandles | undefined): Promise<void> {
    isWatching = true;
    await new Promise(setImmediate);
    while (watched.size > 0) {
      const open = [...watched].flatMap(({ handle }) => handle ?? []);
      if (handles && open.length === watched.size) await handles.waitForAny(open);
      else await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      for (const program of watched) if (program.hasExited) program.report();
    }
    isWatching = false;
  }

  /** It asks the system each time, since the pid is free for another process as soon as this is true. */
  get hasExited(): boolean {
    if (this.handles && this.handle !== undefined) return this.handles.hasExited(this.handle);
    // A tty has no foreground group once the leader of its session has ended.
    return tcgetpgrp(this.master) <= 0 || sessionOf(this.pid) !== this.pid;
  }

  /** Call this before its descriptors are closed. The exit is reported if it has happened. */
  stopWatching(): void {
    if (watched.has(this) && this.hasExited) this.report();
    watched.delete(this);
  }

  private report(): void {
    const exit = this.handle === undefined ? undefined : this.handles?.exitOf(this.handle, this.pid);
    watched.delete(this);
    queueMicrotask(() => this.onExit(exit ?? UNOBSERVED_EXIT));
  }
}
