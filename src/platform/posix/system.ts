// What Linux and macOS have in common, and needs no native code.

import { existsSync } from 'node:fs';
import type { System } from '../platform.ts';

const TERMINFO_FOLDERS = ['/usr/share/terminfo', '/lib/terminfo', '/etc/terminfo', '/usr/lib/terminfo'];

export const posixSystem = {
  name: process.platform,
  fallbackShell: '/bin/sh',
  standardPath: '/usr/local/sbin:/usr/local/bin:/opt/homebrew/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  shellsFile: '/etc/shells',
  ptyDevice: '/dev/ptmx',
  isOnNetwork: (): boolean => false,
  machineDirectory: (shared: string): string => shared,
  hasTerminfo(terminal: string): boolean {
    // A folder is named after the first letter, or on macOS after its code.
    const initials = [terminal[0], terminal.charCodeAt(0).toString(16)];
    return TERMINFO_FOLDERS.some((folder) =>
      initials.some((initial) => existsSync(`${folder}/${initial}/${terminal}`)),
    );
  },
} satisfies Partial<System>;
