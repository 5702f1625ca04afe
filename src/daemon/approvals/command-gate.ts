// Every command of an agent is checked here: an exec, a terminal's program, or a line entered at a prompt.

import { isWithin } from '../../common/host-paths.ts';
import { realPathOf } from '../../platform/real-path.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Tokens } from '../access/tokens.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { KnownActor, RetryableCall } from '../base/principal.ts';
import type { IsOthersProcess } from '../shell-analysis/signals.ts';
import { type ApprovalVerdict, judge } from '../shell-analysis/verdict.ts';
import type { ApprovalReason, Approvals, StoredApproval } from './approvals.ts';
import type { Grants } from './grants.ts';
import type { Intent } from './intent.ts';

export interface Permit {
  /** The approval's id or the rule that allowed the command, for the journal. */
  approval: string;
  /** Starts the command by `work` and spends the approval, or throws if a person has cancelled that meanwhile. */
  use<T>(work: () => Promise<T>): Promise<T>;
  /** To be called once the command is known to have started. */
  spend(): void;
}

function refusal({ id, state, answeredBy, denial }: StoredApproval): BerthError {
  if (state === 'pending')
    return new BerthError(
      'pending_approval',
      `This waits for a person, who can allow it with: berth approve ${id}`,
      id,
    );
  const cause =
    state === 'denied'
      ? `${answeredBy?.name} denied this${denial ? `: ${denial}` : '.'}`
      : `The request for approval ${state === 'expired' ? 'expired unanswered' : 'was withdrawn'}.`;
  return new BerthError('approval_denied', cause, id);
}

export class CommandGate {
  constructor(
    private readonly config: ConfigFile,
    private readonly approvals: Approvals,
    private readonly grants: Grants,
    private readonly tokens: Tokens,
    /** Tells which processes an agent may not signal unasked. */
    private readonly othersProcesses: (agent: KnownActor) => IsOthersProcess | undefined,
  ) {}

  /** Whether a person has already been asked about this. */
  wasAsked(intent: Intent, call: RetryableCall): boolean {
    return this.approvals.earlier(intent, call.id) !== undefined;
  }

  /** Whether the agent may type anything into the terminal while the command that started at `during` runs. */
  allowsTyping(terminal: string, agent: string, during: string | null): boolean {
    return this.config.settings.approvals.typing === 'auto' || this.grants.letsType(terminal, agent, during);
  }

  judge(intent: Intent, shell: string): ApprovalVerdict {
    const { config, grants, tokens } = this;
    const { command: line, cwd, actor, othersShell } = intent;
    // A run's own fence may be narrower than the terminal's workspace, or be another worktree.
    const fence = tokens.get(actor.id)?.workspace;
    const location = {
      cwd: realPathOf(cwd),
      workspace: fence && isWithin(fence, intent.workspace) ? fence : intent.workspace,
      realPathOf,
    };
    const subject = {
      line,
      shell,
      env: Object.keys(intent.env),
      location,
      othersShell,
      isOthers: this.othersProcesses(actor),
    };
    return judge(subject, { ...config.settings.approvals, grants: grants.rules(intent) });
  }

  /** `shell` names the shell that will read the line. */
  async permitCommand(intent: Intent, shell: string, call: RetryableCall): Promise<Permit> {
    const { approvals } = this;
    for (;;) {
      const verdict = this.judge(intent, shell);
      let asked = approvals.earlier(intent, call.id);
      if (verdict.decision !== 'ask' && asked?.state === 'pending') {
        approvals.abandon(asked);
        asked = undefined;
      }
      if (verdict.decision === 'deny')
        throw new BerthError('approval_denied', `The deny list refuses this: ${verdict.reason}.`);
      if (verdict.decision === 'ask') {
        const { reason, isIrreversible: irreversible, always: rules } = verdict;
        asked ??= approvals.ask(intent, { reason, irreversible, rules }, call.id);
      } else if (!asked) return { approval: verdict.by, use: (work) => work(), spend() {} };
      const approved = await this.answerTo(asked, call);
      if (approved) return this.permitFor(approved);
    }
  }

  /** Asks for something that no tier or grant allows. Once it is approved, returns the function that spends the approval. */
  async permitOnce(intent: Intent, why: ApprovalReason, call: RetryableCall): Promise<() => void> {
    const { approvals } = this;
    for (;;) {
      const asked = approvals.earlier(intent, call.id) ?? approvals.ask(intent, why, call.id);
      const approved = await this.answerTo(asked, call);
      if (approved) return () => approvals.spend(approved.id);
    }
  }

  /** Resolves once a person has made the typing grant. */
  async permitTyping(intent: Intent, reason: string, call: RetryableCall): Promise<void> {
    const { approvals } = this;
    const why: ApprovalReason = { reason, irreversible: false, rules: undefined };
    await this.answerTo(approvals.earlier(intent, call.id) ?? approvals.ask(intent, why, call.id), call);
  }

  private permitFor(approved: StoredApproval): Permit {
    const spend = (): void => this.approvals.spend(approved.id);
    return {
      approval: approved.id,
      spend,
      use: (work) =>
        this.approvals.whileStarting(approved, async (current) => {
          if (current.state !== 'approved') throw refusal(current);
          const result = await work();
          spend();
          return result;
        }),
    };
  }

  /** Returns the approval, or nothing if another request has used it. Throws unless it was approved in time. */
  private async answerTo(asked: StoredApproval, call: RetryableCall): Promise<StoredApproval | undefined> {
    const { approvals } = this;
    const left = Number.isFinite(call.deadline) ? Math.max(1, call.deadline - performance.now()) : 0;
    const item = await approvals.untilAnswered(asked, left, call.cancelled);
    const isOurs = item.state !== 'pending' && approvals.claim(item, call.id);
    if (item.state !== 'approved') throw refusal(item);
    return isOurs ? item : undefined;
  }
}
