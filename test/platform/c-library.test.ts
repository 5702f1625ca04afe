import { expect, test } from 'vitest';
import { cLibraryProblem } from '../../src/platform/linux/c-library.ts';

const maps = (file) => `7f1c5000-7f1c6000 r-xp 00014000 00:2f 1835 ${file}\n7ffd1000-7ffd2000 rw-p 0 00:00 0 [stack]\n`;

test.each(['/lib/ld-musl-x86_64.so.1', '/lib/ld-musl-aarch64.so.1', '/usr/lib/x86_64-linux-musl/libc.so'])(
  'a Node that has loaded %s is refused',
  (file) => expect(cLibraryProblem(maps(file))).toMatch(/needs glibc.*musl/),
);

test.each(['/usr/lib/x86_64-linux-gnu/libc.so.6', '/home/musl/node_modules/koffi/musl_x64/koffi.node'])(
  'one that has loaded %s is not',
  (file) => expect(cLibraryProblem(maps(file))).toBeUndefined(),
);
