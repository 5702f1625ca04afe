// `diff`: the changes in the checkout that a terminal is in. It shows files that were never on a screen, so it needs
// what running `git diff` there would.

import { isWithin, pathBelow } from '../../common/host-paths.ts';
import type { Diff, DiffRequest } from '../../protocol/diff.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { CommandGate } from '../approvals/command-gate.ts';
import type { Intent } from '../approvals/intent.ts';
import type { RetryableCall } from '../base/principal.ts';
import { baseOf } from '../git/branch-base.ts';
import { type Checkout, checkoutOf } from '../git/checkouts.ts';
import { changedFiles } from '../git/diff/changed-files.ts';
import type { Git } from '../git/git.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { TerminalDescriber } from './describer.ts';

/**
 * The folder of a checkout that a caller may see, relative to its root. `fence` is the caller's workspace, and
 * `workspace` that of a terminal which they can reach. The terminal may have moved to any other checkout since.
 */
export function visibleFolder(root: string, fence: string | null, workspace: string): string | undefined {
  if (fence === null || isWithin(root, fence)) return '';
  if (isWithin(fence, root)) return isWithin(workspace, root) ? pathBelow(fence, root) : undefined;
  return root === workspace ? '' : undefined;
}

export class TerminalDiffer {
  constructor(
    private readonly git: Git,
    private readonly describer: TerminalDescriber,
    private readonly gate: CommandGate,
  ) {}

  async diff(terminal: Terminal, request: DiffRequest, call: RetryableCall): Promise<Diff> {
    const { git } = this;
    const { id, name, cwd, workspace } = await this.describer.describe(terminal);
    const checkout = await checkoutOf(git, cwd);
    if (!checkout)
      throw new BerthError('not_a_repository', `${name} is in ${cwd}, which is gone or is not in a git checkout.`);
    const { root, branch } = checkout;
    const fence = call.scope.workspace;
    const folder = visibleFolder(root, fence, workspace);
    if (folder === undefined || (fence !== null && !(await this.ownsItsRepository(checkout))))
      throw new BerthError('forbidden', `${name} is in a repository outside your workspace, ${fence}.`);

    const compare = async (): Promise<Diff> => {
      const base = await baseOf(git, checkout);
      const changes = await changedFiles(git, { root, base: base.commit, folder }, request);
      return { terminal: id, root, branch, base, ...changes };
    };
    const { actor } = call;
    if (actor.kind === 'person') return compare();
    const intent: Intent = {
      ...terminal.subject,
      ...{ kind: 'command', actor, name, command: 'git diff', cwd, env: {}, during: null },
    };
    return (await this.gate.permitCommand(intent, 'sh', call)).use(compare);
  }

  /** Anyone can write a `.git` file that names another repository, whose files would then all show as deleted. */
  private async ownsItsRepository({ root, repository }: Checkout): Promise<boolean> {
    if (repository !== root) return true;
    const common = await this.git.path(root, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
    if (common === undefined) return false;
    // A submodule's repository is elsewhere, and names its checkout.
    return isWithin(common, root) || (await this.git.path(common, ['rev-parse', '--show-toplevel'])) === root;
  }
}
