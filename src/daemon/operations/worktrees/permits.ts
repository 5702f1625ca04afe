// An agent's start in a new worktree runs up to three commands: git with the repository's hooks, the setup, and its
// program. They are judged as one line, so that a person is asked once.

import type { CommandGate, Permit } from '../../approvals/command-gate.ts';
import type { Intent } from '../../approvals/intent.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { quoteWords } from '../../shell-analysis/quotes.ts';

/** Long enough for a slow setup. */
const LIFE_MS = 60 * 60_000;
const RULES = ['grant', 'allowlist', 'auto'];

/** One command, and the worktree that it is for. */
export interface Step {
  worktree: string;
  command: string[];
  env?: Record<string, string>;
}

export interface Steps {
  checkout?: Step;
  setup?: Step;
  program?: Step;
}

function lineOf({ checkout, setup, program }: Steps): string {
  const inside = [setup, program].flatMap((step) => (step ? [step.command] : []));
  const before = checkout ? [checkout.command, ...(inside.length > 0 ? [['cd', checkout.worktree]] : [])] : [];
  return [...before, ...inside].map(quoteWords).join(' && ');
}

const keyOf = ({ actor }: RetryableCall, { worktree, command, env = {} }: Step): string =>
  JSON.stringify([actor.id, worktree, command, env]);

export class WorktreePermits {
  /** The approval of each step that is allowed and has not started. A new daemon asks again. */
  private readonly allowed = new Map<string, { approval: string; expiresAt: number }>();

  constructor(private readonly gate: CommandGate) {}

  /** Resolves once the steps are allowed. */
  async ask(
    steps: Steps,
    where: Pick<Intent, 'workspace' | 'profile' | 'cwd' | 'name'>,
    call: RetryableCall,
  ): Promise<void> {
    const { checkout, setup, program } = steps;
    const what = { kind: 'command', command: lineOf(steps), env: program?.env ?? {} } as const;
    const intent = { ...where, ...what, actor: call.actor, terminal: null, during: null };
    const { approval, use } = await this.gate.permitCommand(intent, 'sh', call);
    await use(async () => {});
    const now = performance.now();
    for (const [key, { expiresAt }] of this.allowed) if (expiresAt < now) this.allowed.delete(key);
    // Without a person's word, the program is left to the rules of its own workspace.
    for (const step of [checkout, setup, RULES.includes(approval) ? undefined : program])
      if (step) this.allowed.set(keyOf(call, step), { approval, expiresAt: now + LIFE_MS });
  }

  /** Each step's permit can be taken once. */
  take(step: Step, call: RetryableCall): Permit | undefined {
    const { approval = '', expiresAt = 0 } = this.allowed.get(keyOf(call, step)) ?? {};
    this.allowed.delete(keyOf(call, step));
    return expiresAt > performance.now() ? { approval, use: (work) => work(), spend() {} } : undefined;
  }
}
