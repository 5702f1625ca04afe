// The program of a PTY that another process has started. It is not our child, so no signal tells of its exit.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgramExit } from '../../protocol/keeper.ts';
import { UNOBSERVED_EXIT } from '../../protocol/keeper.ts';
import { sessionOf } from './libc.ts';

/** Descriptors that each name one process. Not every system has them. */
export interface ProcessHandles {
  open(pid: number): number | undefined;
  hasExited(handle: number): boolean;
  /** Resolves when one of them has exited, and may do so sooner. */
  waitForAny(handles: number[]): Promise<unknown>;
  /** Undefined if the system does not tell. */
  exitOf(handle: number, pid: number): ProgramExit | undefined;
}

export interface AdoptedProgramOptions {
  pid: number;
  handle: number | undefined;
  handles: ProcessHandles | undefined;
  /** For a program with no handle. A tty has no foreground group once the leader of its session has ended. */
  hasLeftTty(): boolean;
  onExit(exit: ProgramExit): void;
}

/** How often a program that has no handle is looked at. */
const POLL_MS = 100;

export class AdoptedProgram {
  private static readonly watched = new Set<AdoptedProgram>();

  constructor(private readonly options: AdoptedProgramOptions) {
    if (AdoptedProgram.watched.add(this).size === 1) setImmediate(() => AdoptedProgram.watchAll(options.handles));
  }

  /** One wait serves them all. A keeper adopts only as it starts, so none joins a wait that has begun. */
  private static async watchAll(handles: ProcessHandles | undefined): Promise<void> {
    const { watched } = AdoptedProgram;
    while (watched.size > 0) {
      const open = [...watched].flatMap(({ options }) => options.handle ?? []);
      await (handles && open.length === watched.size ? handles.waitForAny(open) : sleep(POLL_MS));
      for (const program of watched) if (program.hasExited && watched.delete(program)) program.report();
    }
  }

  /** It asks the system each time, since the pid is free for another process as soon as this is true. */
  get hasExited(): boolean {
    const { pid, handle, handles, hasLeftTty } = this.options;
    return handles && handle !== undefined ? handles.hasExited(handle) : hasLeftTty() || sessionOf(pid) !== pid;
  }

  private report(): void {
    const { pid, handle, handles, onExit } = this.options;
    const exit = handle === undefined ? undefined : handles?.exitOf(handle, pid);
    // An error in one listener must not end the watch for all.
    queueMicrotask(() => onExit(exit ?? UNOBSERVED_EXIT));
  }
}
