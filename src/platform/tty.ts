// What the command line needs of the terminal that it runs in, beyond what Node gives.

import type { ChildProcess } from 'node:child_process';
import type { ReadStream } from 'node:tty';
import type { Size } from '../protocol/images.ts';

export interface RunningPager {
  /** Its standard input is a pipe. It exits with 126 or 127, or emits ENOENT, if it cannot be run. */
  child: ChildProcess;
  end(): void;
}

/** `input` is always the stream that reads the terminal. */
export interface Tty {
  /** Until `restore`, bytes pass unchanged in both directions. */
  makeRaw(input: ReadStream): void;
  restore(input: ReadStream): void;
  /** Leaves raw mode for another program. The function that it returns goes back. */
  lend(input: ReadStream): () => void;
  /** In pixels. It is left out where only the terminal itself can tell. */
  cellSize?(): Promise<Size | undefined>;
  /** The command line of the pager for a user who has chosen none. With `stays`, it waits at the end of the text. */
  defaultPager(stays: boolean): string;
  /** As a job, where there are jobs, it alone gets Ctrl-C and it cannot be suspended. */
  startPager(line: string, asJob: boolean): RunningPager;
}
