// Files that git stores through a filter, as Git LFS and git-crypt do.
// git compares the content of a file that is as new as its index, which most files of a new checkout are. The daemon's
// git runs no filter, so it takes each such file for changed.

import { lstat } from 'node:fs/promises';
import { platform } from '../../platform/index.ts';
import { type Git, type QuestionOptions, succeeded } from './git.ts';

const WITH_FILTER = ':(exclude,attr:!filter)';
/** An entry of `git ls-files -z --debug`. */
const ENTRY = /([^\0]*)\0 {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+)\t.*\n/g;

async function isAsIndexed(root: string, [, path = '', ...fields]: RegExpMatchArray): Promise<boolean> {
  const file = Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  const found = await lstat(file, { bigint: true }).catch(() => undefined);
  if (!found) return false;
  const times = [found[platform.gitCtime], found.mtimeNs].flatMap((ns) => [ns / 1_000_000_000n, ns % 1_000_000_000n]);
  // With times in whole seconds, a file may have changed again in the same one.
  return times[1] !== 0n && `${[...times, BigInt.asUintN(32, found.size)]}` === `${fields}`;
}

/** Those that seem changed, but have the size and, to the nanosecond, the times in the index. The paths are in latin1. */
export async function untouchedFilteredFiles(git: Git, root: string, options?: QuestionOptions): Promise<string[]> {
  const result = await git.ask(root, ['ls-files', '-z', '--debug', '--modified', '--', WITH_FILTER], options);
  const paths: string[] = [];
  for (const entry of succeeded(result, root).stdout.toString('latin1').matchAll(ENTRY))
    if (await isAsIndexed(root, entry)) paths.push(entry[1] ?? '');
  return paths;
}
