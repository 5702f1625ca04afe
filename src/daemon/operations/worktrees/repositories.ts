// The repository that a request is about, and the terminals in its worktrees.

import { isWithin } from '../../../common/host-paths.ts';
import { BerthError } from '../../../protocol/errors.ts';
import { LOCAL_HOST } from '../../../protocol/names.ts';
import type { WorktreeInfo } from '../../../protocol/worktrees.ts';
import type { AccessScope } from '../../base/principal.ts';
import { SerialQueue } from '../../base/serial-queue.ts';
import { locate, type Worktree, worktreesOf } from '../../git/checkouts.ts';
import type { Git } from '../../git/git.ts';
import { unpreparedBranches } from '../../git/new-worktree.ts';
import type { SummaryCache } from '../../git/summary-cache.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { workspaceInReach } from '../../terminals/workspaces.ts';
import { checkDirectory } from '../preflight.ts';

export interface Repository {
  /** Its main checkout, or itself if it is bare. */
  path: string;
  /** The directory that the request names, and its workspace. */
  directory: string;
  workspace: string;
  /** The top of the checkout that this directory is in. A bare repository's is in none. */
  checkout: string | undefined;
}

/** git holds this lock while it makes a checkout. */
export function isHalfMade({ lock }: Worktree): boolean {
  return lock === 'initializing';
}

export class Repositories {
  private readonly queues = new Map<string, SerialQueue>();

  constructor(
    private readonly git: Git,
    private readonly registry: Registry,
    private readonly summaries: SummaryCache,
  ) {}

  /** It throws unless the caller reaches all the repository's worktrees. */
  async around(cwd: string | undefined, scope: AccessScope): Promise<Repository> {
    const { git } = this;
    const given = cwd ?? scope.workspace;
    if (!given) throw new BerthError('invalid_request', 'Name a directory in the repository with --cwd.');
    const { workspace } = await workspaceInReach(git, given, scope);
    const directory = await checkDirectory(given);
    const { code, stderr } = await git.ask(directory, ['rev-parse', '--git-dir']);
    if (code !== 0 && stderr.includes('not a git repository (or any'))
      throw new BerthError('not_a_repository', `${directory} is not in a git repository.`);
    const [{ path }] = await worktreesOf(git, directory);
    if (scope.workspace !== null && scope.repository !== path)
      throw new BerthError('forbidden', `You are limited to ${scope.workspace}, without its repository's worktrees.`);
    const root = (await locate(git, directory))?.root;
    return { path, directory, workspace, checkout: root && isWithin(directory, root) ? root : undefined };
  }

  /** A repository's list can name any directory. That counts only if it names the repository too. */
  async assertLinked(repository: Repository, { path }: Worktree): Promise<void> {
    const found = await locate(this.git, path);
    if (found?.root !== path || found.repository !== repository.path)
      throw new BerthError(
        'git_failed',
        `git lists ${path} as a worktree of ${repository.path}, but it does not lead back there. See: git worktree repair`,
      );
  }

  /** Runs the changes to a repository's worktrees one at a time. git fails if two meet. */
  inTurn<T>({ path }: Repository, job: () => Promise<T>): Promise<T> {
    const queue = this.queues.get(path) ?? new SerialQueue();
    this.queues.set(path, queue);
    return queue.run(job).finally(() => queue.jobs === 0 && this.queues.delete(path));
  }

  /** Those that were opened in a directory or below it. */
  terminalsIn(root: string, scope?: AccessScope): Terminal[] {
    return this.registry.all(scope).filter(({ record }) => isWithin(record.cwd, root));
  }

  async list(cwd: string | undefined, scope: AccessScope): Promise<WorktreeInfo[]> {
    const { git, summaries } = this;
    const { path: repository } = await this.around(cwd, scope);
    const worktrees = (await worktreesOf(git, repository)).filter(({ isBare }) => !isBare);
    const [unprepared] = await Promise.all([
      unpreparedBranches(git, repository),
      summaries.update(new Set(worktrees.flatMap(({ path, isMissing }) => (isMissing ? [] : path))), true),
    ]);
    return worktrees.map((worktree) => {
      const { path, branch, lock, isMissing } = worktree;
      const summary = summaries.summaryAt(path);
      const inner = worktrees.filter((other) => other !== worktree && isWithin(other.path, path));
      const terminals = this.terminalsIn(path, scope).flatMap(({ isRunning, record: { id, name, cwd } }) =>
        isRunning && !inner.some((other) => isWithin(cwd, other.path)) ? { id, name } : [],
      );
      const isUnprepared = isHalfMade(worktree) || unprepared.includes(branch ?? '');
      const state = isMissing ? 'missing' : isUnprepared ? 'unprepared' : lock === null ? 'ready' : 'locked';
      const changed = !isMissing && summary?.repository === repository ? summary.changed : null;
      return { host: LOCAL_HOST, path, repository, branch, changed, state, terminals };
    });
  }
}
