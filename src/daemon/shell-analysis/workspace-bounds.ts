// Whether a line stays within the workspace: where its shell is, where it moves to, and where its options point.

import { posix, win32 } from 'node:path';
import { isWindowsPath, isWithin } from '../../common/host-paths.ts';
import type { Action } from './actions.ts';
import { namedPaths } from './path-options.ts';
import { isLiteral } from './words.ts';

export interface ShellLocation {
  cwd: string;
  workspace: string;
  /** Follows the links in a path, which need not exist. */
  realPathOf?(path: string): string;
}

const NOT_A_FILE = /^\/dev\/(null|stdout|stderr)$/;
/** The most paths that are looked up on disk for one line. Any more count as outside. */
const MAX_PATHS = 1024;
const UNKNOWN = '';

/** Programs differ on whether `link/..` is resolved by its text or through the link, so both are checked. */
function leadsOutside(from: string, path: string, { workspace, realPathOf = posix.normalize }: ShellLocation): boolean {
  if (isWindowsPath(workspace)) {
    const resolved = win32.resolve(from, path);
    // Merely to follow the links on a share would connect to its server. `C:x` starts from a directory that is not known.
    return (
      /^([a-z]:(?![\\/])|\/)/i.test(path) ||
      !isWithin(resolved, workspace) ||
      !isWithin(realPathOf(resolved), workspace)
    );
  }
  const joined = posix.isAbsolute(path) ? path : `${from}/${path}`;
  return [joined, posix.normalize(joined)].some((one) => !isWithin(realPathOf(one), workspace));
}

/** Each action, with the directories that it may start in. */
function* withDirectories(actions: Action[], cwd: string): Generator<[Action, string[]]> {
  // A `cd` may fail, or be in a subshell, so the next may start from where the line did.
  let directories = [cwd];
  for (const action of actions) {
    yield [action, directories];
    const { kind, words } = action;
    if (kind !== 'command' || !/^(cd|chdir|pushd|popd)$/.test(words[0]?.text ?? '')) continue;
    const target = words.slice(1).find(({ text }) => !/^-[-LPe]/.test(text));
    const isKnown = target && isLiteral(target) && !target.pattern && !/^[-+]/.test(target.text);
    const last = directories.at(-1) ?? cwd;
    const { resolve } = isWindowsPath(cwd) ? win32 : posix;
    directories = isKnown ? [cwd, last].map((from) => resolve(from, target.text)) : [UNKNOWN];
  }
}

/** Whether anything in the line may start outside the workspace. */
export function runsOutside(actions: Action[], location: ShellLocation): boolean {
  const all = new Set([...withDirectories(actions, location.cwd)].flatMap(([, directories]) => directories));
  return all.size > MAX_PATHS || [...all].some((one) => one === UNKNOWN || leadsOutside(one, '.', location));
}

/** For each command whose options may point outside the workspace, the positions of those words. */
export function wordsLeadingOutside(actions: Action[], location: ShellLocation): Map<Action, number[]> {
  const found = new Map<Action, number[]>();
  let left = MAX_PATHS;
  for (const [action, directories] of withDirectories(actions, location.cwd)) {
    const paths = action.kind === 'command' ? namedPaths(action.words) : [];
    // With several such options, one may change the directory that the next is relative to.
    const climbing = paths.filter(({ path }) => /^([\\/]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(path.text));
    const isMoved = new Set(climbing.map(({ index }) => index)).size > 1;
    const starts = isMoved ? [...directories, location.workspace] : directories;
    const outside = paths.filter(({ path: { text, isResolved } }) => {
      if (!isResolved || text.startsWith('~') || left-- <= 0) return true;
      return !NOT_A_FILE.test(text) && starts.some((from) => leadsOutside(from, text, location));
    });
    if (outside.length > 0)
      found.set(
        action,
        outside.map(({ index }) => index),
      );
  }
  return found;
}
