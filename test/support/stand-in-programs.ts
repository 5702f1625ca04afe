// Shell scripts in the place of system programs that a test must not really run.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readOrEmpty } from '../../src/platform/files.ts';

/** Each records its call, and then runs its script. */
export function standIns(home, scripts) {
  const [bin, log] = [join(home.root, 'bin'), join(home.root, 'calls')];
  mkdirSync(bin, { recursive: true });
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\necho "${name} $*" >>${log}\n${script}\n`, { mode: 0o755 });
  return { PATH: `${bin}:${process.env.PATH}`, calls: () => readOrEmpty(log).split('\n').filter(Boolean) };
}
