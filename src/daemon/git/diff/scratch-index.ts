// A copy of a checkout's index. With untracked files entered in it, one diff has all changes, and finds the renames among
// them. An entry only names a file, so git stores no object, and the repository is not written to.

import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../../protocol/errors.ts';
import { untouchedFilteredFiles } from '../filtered-files.ts';
import { type Git, type Question, type QuestionOptions, succeeded } from '../git.ts';
import type { GitResult } from '../processes.ts';
import type { Change } from './output.ts';

const TIMEOUT_MS = 30_000;

/** With the first two on, git would write into the repository. The others change the format of a patch. */
const SETTINGS = [
  'core.splitIndex=false',
  'index.sparse=false',
  'core.quotePath=false',
  'diff.suppressBlankEmpty=false',
];

async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const { mtimeMs } = await stat(from);
    await copyFile(from, to);
    // git trusts no entry that is as new as its index, since the file may have changed again in the same instant.
    const seconds = Math.floor(mtimeMs / 1000);
    await utimes(to, seconds, seconds);
  } catch (error) {
    // Nothing has ever been added.
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}

export class ScratchIndex {
  private constructor(
    private readonly git: Git,
    private readonly root: string,
    private readonly file: string,
  ) {}

  static async during<T>(git: Git, root: string, job: (index: ScratchIndex) => Promise<T>): Promise<T> {
    const found = await git.ask(root, ['rev-parse', '--path-format=absolute', '--git-path', 'index']);
    const original = succeeded(found, root).stdout.toString().slice(0, -1);
    const folder = await mkdtemp(join(tmpdir(), 'berth-diff-'));
    try {
      const index = new ScratchIndex(git, root, join(folder, 'index'));
      await copyIndex(original, index.file);
      await index.update('--stdin', await untouchedFilteredFiles(git, root, { timeoutMs: TIMEOUT_MS }));
      // A file that was only touched would otherwise count as changed.
      await index.ask(['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh']);
      return await job(index);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  async ask(question: Question, options?: QuestionOptions): Promise<GitResult> {
    const { git, root, file: index } = this;
    return succeeded(
      await git.ask(root, question, { ...options, index, settings: SETTINGS, timeoutMs: TIMEOUT_MS }),
      root,
    );
  }

  /** An entry without a file's times never matches, so git takes the content and the mode from the disk. */
  add(untracked: Change[], anyObject: string): Promise<void> {
    return this.update(
      '--index-info',
      untracked.map(({ path }) => `100644 ${anyObject}\t${path}`),
    );
  }

  /** Makes tracked files look as they are in the base, so that git does not read them. */
  async hide(tracked: Change[]): Promise<void> {
    await this.update(
      '--index-info',
      tracked.map(({ oldMode, oldObject, path }) => `${oldMode ?? 0} ${oldObject}\t${path}`),
    );
    await this.update(
      '--stdin',
      tracked.flatMap(({ oldMode, path }) => (oldMode ? path : [])),
    );
  }

  private async update(how: '--index-info' | '--stdin', records: string[]): Promise<void> {
    if (records.length === 0) return;
    const input = Buffer.from(`${records.join('\0')}\0`, 'latin1');
    await this.ask(['update-index', '-z', ...(how === '--stdin' ? ['--assume-unchanged'] : []), how], { input });
  }
}
