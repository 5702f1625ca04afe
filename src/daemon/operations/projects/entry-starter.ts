// Starts the terminal of one entry of a berth.toml.

import { resolve } from 'node:path';
import type { Caller } from '../../../protocol/schemas.ts';
import type { RetryableCall } from '../../base/principal.ts';
import type { Membership } from '../../keepers/label.ts';
import type { Entry } from '../../projects/definition.ts';
import { commandFor } from '../../projects/membership.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import type { AgentDriver } from '../agents/agent-driver.ts';
import { PromptQueue } from '../agents/prompt-queue.ts';
import { survivorsOf } from '../killer.ts';
import type { TerminalOpener } from '../opener.ts';
import { checkDirectory } from '../preflight.ts';
import type { TerminalRestarter } from '../restarter.ts';

export interface EntryStart {
  entry: Entry;
  project: Membership;
  caller: Caller;
  /** The entry's last terminal, which has ended. */
  last: Terminal | undefined;
}

export class EntryStarter {
  constructor(
    private readonly registry: Registry,
    private readonly opener: TerminalOpener,
    private readonly restarter: TerminalRestarter,
    private readonly driver: AgentDriver,
  ) {}

  /** If another request starts it first, that terminal is returned. */
  async start(start: EntryStart, call: RetryableCall): Promise<Terminal> {
    const { prompt } = start.entry;
    const terminal = (await this.startAgain(start, call)) ?? (await this.open(start, call));
    const { requestId, agentRun } = terminal.record;
    // A conversation that is resumed has had its prompt.
    if (prompt !== undefined && terminal.isRunning && requestId === call.id && !agentRun?.isUnconfirmed)
      await terminal.features.get(PromptQueue).add(prompt, call);
    return terminal;
  }

  /** A restart keeps the terminal's viewers, and an agent's conversation. It has no approvals, so it is only for people. */
  private async startAgain(
    { entry: { env }, project, caller, last }: EntryStart,
    call: RetryableCall,
  ): Promise<Terminal | undefined> {
    if (!last || last.record.project?.digest !== project.digest) return undefined;
    if (call.actor.kind === 'agent' || last.opener.kind === 'agent') return undefined;
    const { epoch } = last.record;
    return last.lifecycle.run(async () => {
      if (last.record.epoch !== epoch) return last;
      // Whatever is in the way is either no obstacle to a new terminal, or is reported for that.
      const plan = await this.restarter.plan(last, { ...caller, env }).catch(() => undefined);
      if (!plan) return undefined;
      // Unlike `restart`, this takes the caller's environment, in which they may have mended the cause of a failure.
      const launch = { ...plan, env: { ...plan.callerEnv, ...env }, umask: caller.umask ?? plan.umask };
      await this.restarter.start(last, launch, { project, requestId: call.id, variables: Object.keys(env) });
      return last;
    });
  }

  private async open({ entry, project, caller, last }: EntryStart, call: RetryableCall): Promise<Terminal> {
    const { agent, args = [], prompt, env } = entry;
    const program = agent
      ? { command: [this.driver.programOf(agent, prompt, call), ...args], harness: {} }
      : { command: commandFor(entry.command ?? '') };
    const cwd = resolve(project.root, entry.cwd ?? '.');
    await checkDirectory(cwd, 'Create it, or change cwd in berth.toml.');
    const terminal = await this.opener.open({ ...caller, ...program, cwd, env, project }, call);
    if (last && last !== terminal && call.actor.kind === 'person') await this.forget(last);
    return terminal;
  }

  /** One that has left processes behind stays, so that `down` still finds them. */
  private async forget(replaced: Terminal): Promise<void> {
    if ((await survivorsOf(replaced)).length > 0) return;
    await replaced.lifecycle.run(() => replaced.isRunning || this.registry.remove(replaced));
  }
}
