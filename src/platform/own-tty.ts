import { tty as posix } from './posix/tty.ts';
import type { Tty } from './tty.ts';
import { tty as windows } from './windows/console.ts';

export const ownTty: Tty = process.platform === 'win32' ? windows : posix;
