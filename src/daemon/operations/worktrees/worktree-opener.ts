// Opens a terminal in a branch's worktree, which it first makes and sets up if that is needed.
// Each next step follows from git's state and the last step's terminal, so any request or daemon can go on with the work.

import { basename, join } from 'node:path';
import { BerthError } from '../../../protocol/errors.ts';
import { nameSchema, type OpenRequest } from '../../../protocol/schemas.ts';
import type { Permit } from '../../approvals/command-gate.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { type Worktree, worktreesOf } from '../../git/checkouts.ts';
import type { Git } from '../../git/git.ts';
import { copyIncluded, includedFiles } from '../../git/included-files.ts';
import {
  assertBranchName,
  markUnprepared,
  planWorktree,
  unmarkIfUnmade,
  unmarkUnprepared,
  unpreparedBranches,
  worktreesFolderOf,
} from '../../git/new-worktree.ts';
import { forgetWorktree } from '../../git/removal.ts';
import type { SummaryCache } from '../../git/summary-cache.ts';
import { commandFor } from '../../projects/membership.ts';
import type { Projects } from '../../projects/projects.ts';
import { quoteWords } from '../../shell-analysis/quotes.ts';
import type { Registry } from '../../terminals/registry.ts';
import { Terminal } from '../../terminals/terminal.ts';
import type { TerminalOpener } from '../opener.ts';
import type { Step, Steps, WorktreePermits } from './permits.ts';
import { isHalfMade, type Repositories, type Repository } from './repositories.ts';
import { failureError, hasSucceeded, isSetup, preparingError, unlist, untilEnded } from './step-terminals.ts';

/** Most checkouts end within this time. By then, a slow one is past the part in which it would disturb another. */
const CHECKOUT_MS = 1500;

interface Dependencies {
  git: Git;
  registry: Registry;
  opener: TerminalOpener;
  repositories: Repositories;
  permits: WorktreePermits;
  projects: Projects;
  summaries: SummaryCache;
}

interface Job {
  repository: Repository;
  branch: string;
  request: OpenRequest;
  call: RetryableCall;
}

/** The worktree's path once it is ready, the terminal of a step, or the steps that an agent has to be allowed. */
type Progress = string | Terminal | Steps;

const stepKeyOf = ({ repository, branch }: Job): string => `worktree ${branch} of ${repository.path}`;

function programIn(worktree: string, { command, env }: OpenRequest): Step | undefined {
  return command && { worktree, command, env };
}

/** During a rebase, git shows a worktree without its branch. */
function worktreeOf({ repository, branch }: Job, worktrees: Worktree[]): Worktree | undefined {
  const usual = join(worktreesFolderOf(repository.path), branch);
  return worktrees.find((one) => one.branch === branch) ?? worktrees.find((one) => !one.branch && one.path === usual);
}

export class WorktreeOpener {
  /** Who has yet to learn how a step has ended. Anyone else runs a failed step again. */
  private readonly waiters = new WeakMap<Terminal, Set<string>>();

  constructor(private readonly dependencies: Dependencies) {}

  /** Without `worktree`, it is the plain opener. */
  async open(request: OpenRequest, call: RetryableCall): Promise<Terminal> {
    const { git, opener, repositories, permits, summaries } = this.dependencies;
    const { worktree: branch } = request;
    if (branch === undefined) return opener.open(request, call);
    const repository = await repositories.around(request.cwd, call.scope);
    await assertBranchName(git, branch);
    const cwd = await this.prepare({ repository, branch, request, call });
    const program = programIn(cwd, request);
    const terminal = await opener.open({ ...request, cwd }, call, undefined, program && permits.take(program, call));
    await summaries.update(new Set([cwd]), false);
    return terminal;
  }

  private async prepare(job: Job): Promise<string> {
    const { repositories, permits } = this.dependencies;
    const { repository, branch, request, call } = job;
    for (;;) {
      const progress = await repositories.inTurn(repository, () => this.advance(job));
      if (typeof progress === 'string') return progress;
      if (progress instanceof Terminal) {
        if (request.waitForSetup ?? true) await untilEnded(progress, call.deadline - performance.now(), call.cancelled);
        if (progress.isRunning) throw preparingError(progress, branch);
      } else {
        const inside = progress.checkout ? undefined : progress.setup?.worktree;
        const where = { workspace: inside ?? repository.workspace, cwd: inside ?? repository.directory };
        await permits.ask(progress, { ...where, profile: call.profile, name: request.name ?? null }, call);
      }
    }
  }

  private async advance(job: Job): Promise<Progress> {
    const { git, registry, repositories } = this.dependencies;
    const { repository, branch, call } = job;
    call.cancelled.throwIfAborted();
    const last = registry.all().findLast(({ record }) => record.key === stepKeyOf(job));
    if (last?.isRunning) return this.awaited(last, call);
    if (last && !hasSucceeded(last) && this.wasAwaited(last, call)) {
      await unmarkIfUnmade(git, repository.path, branch);
      throw await failureError(last, branch);
    }
    const worktrees = await worktreesOf(git, repository.path);
    const worktree = worktreeOf(job, worktrees);
    if (!worktree) return this.checkOut(job, worktrees);
    if (isHalfMade(worktree))
      throw new BerthError(
        'worktree_unfinished',
        `git has not finished the checkout in ${worktree.path}. If it was interrupted, remove that worktree by force (--force).`,
      );
    if (worktree.isMissing) {
      await forgetWorktree(git, repository.path, worktree.path);
      return this.advance(job);
    }
    await repositories.assertLinked(repository, worktree);
    const { path } = worktree;
    if (path === repository.path || !(await unpreparedBranches(git, repository.path)).includes(branch)) return path;
    const finished = last && isSetup(last) && hasSucceeded(last) ? last : undefined;
    const setup = finished ? undefined : await this.setUp(job, path);
    if (!setup) await this.markPrepared(job, finished);
    return setup ?? path;
  }

  private async markPrepared({ repository, branch }: Job, setup: Terminal | undefined): Promise<void> {
    await unmarkUnprepared(this.dependencies.git, repository.path, branch);
    if (setup) unlist(setup);
  }

  private async checkOut(job: Job, worktrees: [Worktree, ...Worktree[]]): Promise<Progress> {
    const { git, opener, permits, summaries } = this.dependencies;
    const { repository, branch, request, call } = job;
    const { path, command, base } = await planWorktree(git, repository.directory, branch, worktrees);
    const checkout = { worktree: path, command };
    // What is wrong comes out before anything is made. A program that is no agent may be one that the setup installs.
    const [program] = request.command ?? [];
    if (request.harness && program !== undefined && basename(program) === program)
      await opener.assertInstalled(request, repository.directory, call);
    const setup = repository.checkout && (await this.setupOf(repository.checkout, path, call));
    if (repository.checkout) await includedFiles(git, repository.checkout);
    const permit = permits.take(checkout, call);
    if (call.actor.kind === 'agent' && !permit)
      return { checkout, setup: setup || undefined, program: programIn(path, request) };
    await markUnprepared(git, repository.path, branch, base);
    summaries.forget(path);
    const terminal = await this.start(job, 'checkout', repository.directory, command, permit);
    await untilEnded(terminal, CHECKOUT_MS);
    return terminal;
  }

  /** Returns nothing if there is no setup command. */
  private async setUp(job: Job, path: string): Promise<Progress | undefined> {
    const { git, permits, repositories } = this.dependencies;
    const { repository, request, call } = job;
    const { checkout = path } = repository;
    const [main] = await worktreesOf(git, repository.path);
    // The new worktree itself lacks the files that are not committed.
    const source = checkout === path && !main.isBare ? main.path : checkout;
    const setup = await this.setupOf(source, path, call);
    const permit = setup && permits.take(setup, call);
    if (setup && call.actor.kind === 'agent' && !permit) return { setup, program: programIn(path, request) };
    await copyIncluded(source, path, await includedFiles(git, source));
    if (!setup) return undefined;
    const terminal = await this.start(job, 'setup', path, setup.command, permit);
    // The request may be gone by then.
    void untilEnded(terminal, Number.POSITIVE_INFINITY).then(async () => {
      if (hasSucceeded(terminal)) await repositories.inTurn(repository, () => this.markPrepared(job, terminal));
    });
    return terminal;
  }

  private async setupOf(source: string, worktree: string, { scope }: RetryableCall): Promise<Step | undefined> {
    const { projects } = this.dependencies;
    const project = await projects.at(source, scope.workspace && source);
    const line = project?.setup && (await projects.confirmed(project)).setup;
    return line ? { worktree, command: commandFor(line) } : undefined;
  }

  private async start(
    job: Job,
    kind: 'checkout' | 'setup',
    cwd: string,
    command: string[],
    permit?: Permit,
  ): Promise<Terminal> {
    const { branch, call } = job;
    const { callerEnv, cleanEnv, umask, profile, grid } = job.request;
    const name = nameSchema.safeParse(`${kind}-${branch.replaceAll('/', '-')}`.slice(0, 64)).data;
    const request = {
      callerEnv,
      cleanEnv,
      umask,
      profile,
      grid,
      name,
      cwd,
      command,
      key: stepKeyOf(job),
      takeKey: true,
    };
    const line = {
      line: kind === 'setup' ? `${command.at(-1)}` : quoteWords(command),
      visible: kind === 'setup',
      tty: true,
    };
    const terminal = await this.dependencies.opener.open(request, { ...call, id: `${call.id} ${kind}` }, line, permit);
    if (terminal.record.key !== request.key || (this.waiters.has(terminal) && !terminal.isRunning))
      throw new BerthError(
        'name_taken',
        `The ${kind} of ${branch} cannot start, since ${terminal.record.name} has its place.`,
      );
    return this.awaited(terminal, call);
  }

  /** An agent's tool call has a new id each time that it is repeated. */
  private awaited(terminal: Terminal, { id, actor }: RetryableCall): Terminal {
    const waiters = this.waiters.get(terminal) ?? new Set();
    this.waiters.set(terminal, waiters.add(actor.kind === 'agent' ? actor.id : id));
    return terminal;
  }

  private wasAwaited(terminal: Terminal, { id, actor }: RetryableCall): boolean {
    const isListed = this.waiters.get(terminal)?.delete(actor.kind === 'agent' ? actor.id : id);
    return isListed || Boolean(terminal.record.requestId?.startsWith(`${id} `));
  }
}
