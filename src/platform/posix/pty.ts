// A program on a pseudo-terminal: one that this process starts, or one that it adopts from a process that has died.

import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { KiB, MiB } from '../../common/bytes.ts';
import { codeOf } from '../../protocol/errors.ts';
import { DEFAULT_CELL, type Size } from '../../protocol/images.ts';
import type { LaunchSpec, ProgramExit, TtyFacts } from '../../protocol/keeper.ts';
import { UNOBSERVED_EXIT } from '../../protocol/keeper.ts';
import type { InheritedPty, Pty, PtyListener, TtyMode } from '../platform.ts';
import { windowSizeOf } from '../window-size.ts';
import type { ProcessHandles } from './adopted-program.ts';
import { AdoptedProgram } from './adopted-program.ts';
import { forkOnPty, loadNative } from './fork.ts';
import { systemCall, tcgetpgrp } from './libc.ts';
import type { Adjuster } from './resource-adjustment.ts';

/** What differs between the systems. */
export interface PtyTraits extends Adjuster {
  /** Offsets into `struct termios`, the flag ICANON, and TCIFLUSH. */
  termios: { localFlagsAt: number; canonical: number; endOfFileAt: number; inputQueue: number };
  processHandles?: ProcessHandles;
}

const tcgetattr = systemCall('int tcgetattr(int fd, void *termios)');
const tcflush = systemCall('int tcflush(int fd, int queue)');

const MAX_PIXELS = 0xffff;
const ECHO = 0x8;

/** How long output is still taken from a background job that outlives the program. */
const EXIT_GRACE_MS = 50;
/** Far more than a PTY holds, so only such a job can reach it. */
const MAX_DRAIN_BYTES = MiB;

const commonBuffer = Buffer.allocUnsafe(64 * KiB);
const termios = Buffer.alloc(128);

export class PosixPty implements Pty {
  readonly pid: number;
  readonly path: string;
  readonly started: Promise<void> = Promise.resolve();
  private master: number;
  /** Held open so that the master never reads end-of-file while the program lives, whatever it closes. */
  private slave = -1;
  /** Lets a process that adopts the PTY follow the program. */
  private processHandle: number | undefined;
  private readonly adopted: AdoptedProgram | undefined;
  private readonly buffer: Uint8Array;
  private reader: ReadStream | undefined;
  private hasExited = false;
  private isPaused = false;

  constructor(
    source: LaunchSpec | InheritedPty,
    private readonly listener: PtyListener,
    private readonly traits: PtyTraits,
  ) {
    const onExit = (exit: ProgramExit): void => this.finish(exit);
    const { processHandles } = traits;
    this.buffer = listener.buffer ?? commonBuffer;
    if ('descriptors' in source) {
      ({ pid: this.pid, path: this.path } = source);
      [this.master = -1, this.processHandle] = source.descriptors;
      const hasLeftTty = (): boolean => this.master >= 0 && tcgetpgrp(this.master) <= 0;
      const program = { pid: this.pid, handle: this.processHandle, handles: processHandles, hasLeftTty, onExit };
      if (this.master < 0) queueMicrotask(() => onExit(UNOBSERVED_EXIT));
      else this.adopted = new AdoptedProgram(program);
    } else {
      ({
        pid: this.pid,
        master: this.master,
        path: this.path,
        started: this.started,
      } = forkOnPty(source, traits, onExit));
      this.setWindow(source.cols, source.rows);
      this.processHandle = processHandles?.open(this.pid);
    }
    if (this.master >= 0) this.startReading();
  }

  get isRunning(): boolean {
    return !this.hasExited && this.master >= 0 && !this.adopted?.hasExited;
  }

  get descriptors(): number[] {
    return this.master < 0 ? [] : [this.master, this.processHandle ?? []].flat();
  }

  private startReading(): void {
    try {
      this.slave = openSync(this.path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
    } catch {
      // Without it the terminal still works, as long as its program keeps it open.
    }
    const callback = (length: number): boolean => {
      this.listener.output(this.buffer.subarray(0, length));
      // A stream that is paused in the same tick as it was resumed starts reading all the same.
      return !this.isPaused;
    };
    this.reader = new ReadStream(this.master, { onread: { buffer: this.buffer, callback } } as object);
    this.reader.on('end', () => this.drain() && this.close()).on('error', () => this.close());
    this.reader.resume();
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    if (paused) this.reader?.pause();
    else this.reader?.resume();
  }

  write(bytes: Uint8Array): number {
    try {
      return this.master < 0 ? bytes.length : writeSync(this.master, bytes);
    } catch (error) {
      return codeOf(error) === 'EAGAIN' ? 0 : bytes.length;
    }
  }

  resize(cols: number, rows: number): void {
    // The PTY itself remembers the cell, so a keeper that adopts it knows that too.
    this.setWindow(cols, rows, windowSizeOf(this.master).cell);
  }

  setCellSize(cell: Size): void {
    const { cols, rows } = windowSizeOf(this.master);
    this.setWindow(cols, rows, cell);
  }

  private setWindow(cols: number, rows: number, { width, height } = DEFAULT_CELL): void {
    const [across, down] = [Math.min(cols * width, MAX_PIXELS), Math.min(rows * height, MAX_PIXELS)];
    if (this.master >= 0) loadNative().native.resize(this.master, cols, rows, across, down);
  }

  signal(name: string, group: number | undefined): void {
    process.kill(group === undefined ? this.pid : -group, name);
  }

  mode(): TtyMode | undefined {
    if (!this.isRunning || tcgetattr(this.master, termios) !== 0) return undefined;
    const flags = termios.readUInt32LE(this.traits.termios.localFlagsAt);
    return {
      echo: (flags & ECHO) !== 0,
      canonical: (flags & this.traits.termios.canonical) !== 0,
      endOfFile: termios.readUInt8(this.traits.termios.endOfFileAt),
    };
  }

  facts(): (TtyFacts & TtyMode) | undefined {
    const mode = this.mode();
    return mode && { ...mode, foregroundGroup: tcgetpgrp(this.master) };
  }

  /** On the slave: flushing the master would destroy output. */
  flushInput(): void {
    if (this.slave >= 0) tcflush(this.slave, this.traits.termios.inputQueue);
  }

  close(): void {
    this.closeSlave();
    this.reader?.destroy();
    this.reader = undefined;
    this.master = -1;
  }

  private closeSlave(): void {
    if (this.slave >= 0) closeSync(this.slave);
    this.slave = -1;
  }

  drain(maxBytes = MAX_DRAIN_BYTES): boolean {
    try {
      for (let total = 0; this.master >= 0; ) {
        const length = readSync(this.master, this.buffer);
        if (length === 0) break;
        this.listener.output(this.buffer.subarray(0, length));
        total += length;
        if (total > maxBytes) return false;
      }
      return true;
    } catch (error) {
      return codeOf(error) !== 'EAGAIN';
    }
  }

  private finish(exit: ProgramExit): void {
    this.hasExited = true;
    this.closeSlave();
    const report = (): void => {
      this.drain();
      this.close();
      if (this.processHandle !== undefined) closeSync(this.processHandle);
      this.listener.exit(exit);
    };
    if (this.drain()) report();
    else setTimeout(report, EXIT_GRACE_MS);
  }
}
