// Removes a worktree: ends its terminals, takes its checkout away, and keeps its branch.

import { setTimeout as sleep } from 'node:timers/promises';
import { isWithin, pathBelow } from '../../../common/host-paths.ts';
import { BerthError } from '../../../protocol/errors.ts';
import { LOCAL_HOST } from '../../../protocol/names.ts';
import type { RemovedWorktree, RemoveWorktreeRequest } from '../../../protocol/worktrees.ts';
import type { Origins } from '../../agents/origins.ts';
import type { CommandGate } from '../../approvals/command-gate.ts';
import type { Intent } from '../../approvals/intent.ts';
import { canAccess, type RetryableCall } from '../../base/principal.ts';
import { type Worktree, worktreesOf } from '../../git/checkouts.ts';
import type { Git } from '../../git/git.ts';
import { unmarkUnprepared } from '../../git/new-worktree.ts';
import { assertMovable, emptyTrash, moveToTrash, workAtRisk } from '../../git/removal.ts';
import type { SummaryCache } from '../../git/summary-cache.ts';
import { quoteWords } from '../../shell-analysis/quotes.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import type { TerminalKiller } from '../killer.ts';
import { isHalfMade, type Repositories, type Repository } from './repositories.ts';

/** The time for a caller whose own terminal is in the worktree to print the answer. */
const ANSWER_MS = 500;

interface Dependencies {
  git: Git;
  registry: Registry;
  killer: TerminalKiller;
  gate: CommandGate;
  origins: Origins;
  repositories: Repositories;
  summaries: SummaryCache;
}

/** Why a worktree may not be removed, even by force. `all` starts with the main one. */
function obstacleTo(worktree: Worktree, all: Worktree[]): string | undefined {
  const { path, lock } = worktree;
  const inner = all.find((other) => other !== worktree && !other.isMissing && isWithin(other.path, path));
  if (worktree === all[0]) return `${path} is the repository's main checkout.`;
  if (inner) return `${path} has another worktree in it, ${inner.path}. Remove that first.`;
  if (lock === null || isHalfMade(worktree)) return undefined;
  return `${path} is locked${lock && ` (${lock})`}. Unlock it with: ${quoteWords(['git', 'worktree', 'unlock', path])}`;
}

export class WorktreeRemover {
  constructor(private readonly dependencies: Dependencies) {}

  async remove(request: RemoveWorktreeRequest, call: RetryableCall): Promise<RemovedWorktree> {
    const { git, repositories, origins, summaries } = this.dependencies;
    const repository = await repositories.around(request.cwd, call.scope);
    const own = await origins.ofCall(call);
    const callers = [call.peer ?? [], own?.record.pid ?? []].flat();
    const { path, branch } = await this.removable(repository, request, callers);
    const asked = this.terminalsOf(path, call);
    if (call.actor.kind === 'agent') await this.permit(repository, path, asked, request, call);
    const ended = await repositories.inTurn(repository, async () => {
      const byPath = { ...request, worktree: path };
      // An approval may have taken long.
      if (call.actor.kind === 'agent') await this.removable(repository, byPath);
      const terminals = this.terminalsOf(path, call);
      const running = terminals.filter(({ isRunning }) => isRunning);
      const unasked = running.find((one) => one.control.needsApprovalToEnd(call.actor) && !asked.includes(one));
      if (unasked)
        throw new BerthError('terminal_running', `${unasked.record.name} has just been opened in ${path}. Try again.`);
      const others = terminals.filter((one) => one !== own);
      await Promise.all(others.map((one) => this.end(one)));
      // A program may have saved something as it ended.
      await moveToTrash(git, repository.path, await this.removable(repository, byPath));
      await Promise.all(others.map((one) => this.forget(one)));
      if (branch) await unmarkUnprepared(git, repository.path, branch).catch(() => {});
      return running;
    });
    summaries.forget(path);
    const left = await emptyTrash(repository.path, path);
    if (left.length > 0) call.warn(`Some files could not be deleted. They are in ${left.join(' and ')}.`);
    if (own && ended.includes(own)) void sleep(ANSWER_MS).then(() => this.end(own).then(() => this.forget(own)));
    const terminals = ended.map(({ record: { id, name } }) => ({ id, name }));
    return { host: LOCAL_HOST, path, repository: repository.path, branch, terminals };
  }

  /** Finds the worktree, and throws unless it can be removed now. */
  private async removable(
    repository: Repository,
    { worktree: name, force }: RemoveWorktreeRequest,
    callers: number[] = [],
  ): Promise<Worktree> {
    const { git, repositories } = this.dependencies;
    const all = await worktreesOf(git, repository.path);
    const worktree = all.find(({ branch, path }) => name === branch || pathBelow(name, path) === '');
    if (!worktree)
      throw new BerthError(
        'worktree_not_found',
        `${repository.path} has no worktree of "${name}". See which there are with: berth worktree list`,
      );
    const obstacle = obstacleTo(worktree, all);
    if (obstacle) throw new BerthError('worktree_unremovable', obstacle);
    if (!worktree.isMissing) await repositories.assertLinked(repository, worktree);
    await assertMovable(worktree, callers);
    const work = !force && (await workAtRisk(git, repository.path, worktree));
    if (work)
      throw new BerthError(
        'uncommitted_work',
        `${worktree.branch ?? worktree.path} has ${work}. Save that work, or discard it by removing the worktree anyway (--force).`,
      );
    return worktree;
  }

  /** Those of every profile, since all lose their directory. */
  private terminalsOf(path: string, { scope }: RetryableCall): Terminal[] {
    const terminals = this.dependencies.repositories.terminalsIn(path);
    if (scope.workspace !== null && terminals.some((one) => one.isRunning && !canAccess(scope, one.subject)))
      throw new BerthError('forbidden', `A terminal that you cannot reach runs in ${path}. Ask a person to remove it.`);
    return terminals;
  }

  /** It is judged as the git command is. To end a terminal that the agent did not open, a person is always asked. */
  private async permit(
    { workspace, directory: cwd }: Repository,
    path: string,
    terminals: Terminal[],
    { force }: RemoveWorktreeRequest,
    call: RetryableCall,
  ): Promise<void> {
    const { gate } = this.dependencies;
    const { actor, profile } = call;
    const command = quoteWords(['git', 'worktree', 'remove', ...(force ? ['--force'] : []), path]);
    const intent: Intent = {
      kind: 'command',
      workspace,
      profile,
      actor,
      terminal: null,
      name: null,
      command,
      cwd,
      env: {},
      during: null,
    };
    const names = terminals.flatMap(({ control, record }) => (control.needsApprovalToEnd(actor) ? record.name : []));
    if (names.length === 0 || gate.judge(intent, 'sh').decision === 'deny')
      return (await gate.permitCommand(intent, 'sh', call)).use(async () => {});
    const reason = `it ends ${names.join(', ')}, which the agent did not open`;
    const allows = `removing this worktree${force ? ' with its uncommitted work' : ''}, and ending its terminals`;
    const why = { reason, allows, irreversible: Boolean(force), rules: undefined };
    (await gate.permitOnce({ ...intent, during: terminals.at(-1)?.record.launchedAt ?? null }, why, call))();
  }

  private async end(terminal: Terminal): Promise<void> {
    if (terminal.record.state !== 'lost') await this.dependencies.killer.kill(terminal, {});
  }

  /** Without its directory, it could be neither restarted nor restored. */
  private forget(terminal: Terminal): Promise<void> {
    return terminal.lifecycle.run(() => this.dependencies.registry.remove(terminal));
  }
}
