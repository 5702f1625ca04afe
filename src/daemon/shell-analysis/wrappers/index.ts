// Programs that run another command, and what each of them would run. Nothing here judges.

import { isCmd } from '../powershell.ts';
import { dialectOf } from '../shells.ts';
import { programName, type Word } from '../words.ts';
import { LAUNCHERS } from './launchers.ts';
import { NODE_PACKAGES } from './node-packages.ts';
import { PROJECT_TOOLS } from './projects.ts';
import { REMOTE_RUNNERS } from './remote.ts';
import { REPEATERS } from './repeaters.ts';
import { BUILTINS, shell } from './shell.ts';
import { TOOLCHAINS } from './toolchains.ts';
import { AS_ANOTHER_USER } from './users.ts';
import type { Wrapped } from './wrapped.ts';

export type { Wrapped };

const WRAPPERS = {
  ...BUILTINS,
  ...AS_ANOTHER_USER,
  ...LAUNCHERS,
  ...REPEATERS,
  ...REMOTE_RUNNERS,
  ...PROJECT_TOOLS,
  ...NODE_PACKAGES,
  ...TOOLCHAINS,
};
const BY_NAME = new Map(
  Object.entries(WRAPPERS).flatMap(([names, unwrap]) => names.split(' ').map((name) => [name, unwrap] as const)),
);

/** What a command would run in its turn: nothing, unless its program is a wrapper. */
export function unwrap([program, ...args]: Word[]): Wrapped[] {
  const name = programName(program?.text ?? '');
  const dialect = dialectOf(name) ?? (isCmd(program?.text ?? '') ? 'opaque' : undefined);
  return dialect ? shell(dialect, args) : (BY_NAME.get(name)?.(args) ?? []);
}
