// A tty's size in cells and in pixels. Node tells only the first.

import type { Grid } from '../protocol/grid.ts';
import type { Size } from '../protocol/images.ts';
import { systemCall } from './posix/libc.ts';

const TIOCGWINSZ = process.platform === 'linux' ? 0x5413 : 0x40087468;
const ioctl = systemCall('int ioctl(int fd, unsigned long request, ...)');

/** `cell` is undefined if whoever set the size gave no pixels. */
export function windowSizeOf(fd: number): Grid & { cell: Size | undefined } {
  const window = new Uint16Array(4);
  ioctl(fd, TIOCGWINSZ, 'void *', window);
  const [rows = 0, cols = 0, across = 0, down = 0] = window;
  const cell = { width: Math.floor(across / cols), height: Math.floor(down / rows) };
  return { cols, rows, cell: Object.values(cell).every((side) => side >= 1 && side <= 1000) ? cell : undefined };
}
