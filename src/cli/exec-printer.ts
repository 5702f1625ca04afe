// Prints an exec's output as it comes: a pipe's bytes as they are, and what was drawn on a terminal as lines of text.

import type { ExecChunk } from '../client/exec-streams.ts';
import { CSI } from '../screen/ansi.ts';
import type { LineStream } from '../screen/line-stream.ts';
import { cut } from '../screen/widths.ts';
import { windowWidth } from './table.ts';

/** Lines that are still on screen wait this long, so that a flood is not searched for them piece by piece. */
const FLUSH_MS = 100;

function write(stream: NodeJS.WriteStream, data: string | Uint8Array): Promise<unknown> | undefined {
  return data.length > 0 ? new Promise((resolve) => stream.write(data, resolve)) : undefined;
}

export class ExecPrinter {
  private lines: LineStream | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** On a terminal, the unfinished line is shown too, and erased before the next. */
  private showsUnfinished = false;

  /** `Lines` is passed in so that an exec on pipes loads no emulator. */
  constructor(private readonly Lines: typeof LineStream | undefined) {}

  print({ stream, bytes, grid }: ExecChunk): Promise<unknown> | undefined {
    if (stream !== 'tty') return write(process[stream], bytes);
    this.lines ??= this.Lines && new this.Lines(grid);
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
    return this.show(this.lines?.add(bytes, grid) ?? '');
  }

  async end(): Promise<void> {
    clearTimeout(this.timer);
    await this.show(this.lines?.end() ?? '');
  }

  private flush(): void {
    this.timer = undefined;
    const text = this.lines?.flush() ?? '';
    const unfinished = process.stdout.isTTY ? cut(this.lines?.unfinished ?? '', windowWidth() - 1) : '';
    void this.show(text, unfinished);
  }

  private show(text: string, unfinished = ''): Promise<unknown> | undefined {
    const erasure = this.showsUnfinished ? `\r${CSI}K` : '';
    this.showsUnfinished = unfinished !== '';
    return write(process.stdout, erasure + text + unfinished);
  }
}
