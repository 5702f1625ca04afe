// Starts, prompts and interrupts coding agents.

import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentDefinition } from '../../../agents/definition.ts';
import type { AgentAnswer, AskRequest, QueuePromptRequest, StartAgentRequest } from '../../../protocol/agents.ts';
import { describeExit } from '../../../protocol/attention.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { AgentCallers } from '../../agents/agent-callers.ts';
import type { AgentJournal } from '../../agents/agent-journal.ts';
import type { OriginRequests } from '../../agents/origin-requests.ts';
import { PromptObserver } from '../../agents/prompt-observer.ts';
import type { CommandGate } from '../../approvals/command-gate.ts';
import { intentAt } from '../../approvals/intent.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import { quoteWords } from '../../shell-analysis/quotes.ts';
import type { AgentCatalog } from '../../status/agent-catalog.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { checkInputBox } from '../input/message.ts';
import type { WorktreeOpener } from '../worktrees/worktree-opener.ts';
import { awaitAnswer } from './agent-answer.ts';
import { interruptAgent } from './interruption.ts';
import { enterPrompt } from './prompt-input.ts';
import { PromptQueue } from './prompt-queue.ts';
import { readinessOf } from './readiness.ts';

const POLL_MS = 100;
/** A program that was started just now has yet to be recognised. */
const RECOGNITION_MS = 2000;
const MAX_WAITING_PROMPTS = 16;

interface Dependencies {
  catalog: AgentCatalog;
  opener: WorktreeOpener;
  gate: CommandGate;
  callers: AgentCallers;
  journal: AgentJournal;
  requests: OriginRequests;
}

/** An agent would run such a line itself, or change its own permissions, and nobody would be asked. */
function assertIsPrompt({ name, ownCommand }: AgentDefinition, text: string, { actor }: RetryableCall): void {
  if (actor.kind === 'agent' && ownCommand?.test(text.trim()))
    throw new BerthError(
      'forbidden',
      `${name} would take this for a command of its own, which only a person can give. Start the prompt with a word.`,
    );
}

/** An agent's own command has a person's rights, and would get around the approval that `ask` needs. */
function assertIsPerson({ viaAgent }: RetryableCall): void {
  if (viaAgent)
    throw new BerthError('forbidden', 'Only a person can do this. An agent prompts another with: berth agent ask');
}

/** Resolves once the agent is ready, has taken its first prompt or is blocked, or to false when the time is up. */
export async function untilAgentStarted(terminal: Terminal, hasPrompt: boolean, call: RetryableCall): Promise<boolean> {
  for (; performance.now() < call.deadline; await sleep(POLL_MS, undefined, { signal: call.cancelled })) {
    const readiness = await readinessOf(terminal);
    const { name, id, exit } = terminal.record;
    if (exit)
      throw new BerthError(
        'terminal_exited',
        `${name} ${describeExit(exit)} before it was ready. See why with: berth read ${id}`,
      );
    if (readiness === 'blocked') return true;
    if (hasPrompt ? await terminal.features.get(PromptQueue).tryToDeliver(call) : readiness === 'ready') return true;
  }
  return false;
}

export class AgentDriver {
  constructor(private readonly dependencies: Dependencies) {}

  /** The program that starts an agent. It throws if the caller may not give the agent this prompt. */
  programOf(kind: string, prompt: string | undefined, call: RetryableCall): string {
    const { catalog } = this.dependencies;
    const agent = catalog.find(kind);
    const [program] = agent?.programs ?? [];
    if (!agent || program === undefined) {
      const kinds = catalog.all.filter(({ programs }) => programs.length > 0).map((one) => one.kind);
      throw new BerthError('invalid_request', `There is no agent "${kind}". Give one of: ${kinds.join(', ')}`);
    }
    if (prompt !== undefined) assertIsPrompt(agent, prompt, call);
    return program;
  }

  /** Returns when the agent is ready or has taken its prompt, when it is blocked, or when the time is up. */
  async start({ kind, args = [], prompt, ...request }: StartAgentRequest, call: RetryableCall): Promise<Terminal> {
    const { opener } = this.dependencies;
    const program = this.programOf(kind, prompt, call);
    const terminal = await opener.open({ ...request, command: [program, ...args], harness: {} }, call);
    if (prompt !== undefined && terminal.record.requestId !== call.id)
      throw new BerthError(
        'name_taken',
        `${terminal.record.name} is already running. Choose another name, or prompt it with: berth agent ask`,
      );
    if (prompt !== undefined && terminal.isRunning) await terminal.features.get(PromptQueue).add(prompt, call);
    await untilAgentStarted(terminal, prompt !== undefined, call);
    return terminal;
  }

  /** Prompts go one after another, so that each sender gets the answer to their own. */
  async ask(terminal: Terminal, { text, wait = true }: AskRequest, call: RetryableCall): Promise<AgentAnswer> {
    const { callers, journal } = this.dependencies;
    const { turns, exclusive } = terminal.features.get(PromptQueue);
    const agent = await this.agentIn(terminal, call);
    assertIsPrompt(agent, text, call);
    terminal.input.assertOpenTo(call.actor);
    await this.permit(terminal, call);
    const sender = (await callers.agentBehind(call)) ?? call.actor;
    if (turns.jobs >= MAX_WAITING_PROMPTS)
      throw new BerthError(
        'limit_reached',
        `${MAX_WAITING_PROMPTS} prompts are already waiting for ${terminal.record.name}.`,
      );
    const hasBegun = terminal.running().observer(InputHistory).request(call.id) !== undefined;
    if (!hasBegun) await this.untilReady(terminal, call, () => turns.jobs + exclusive.jobs === 0);
    return turns.run(async () => {
      // An agent's own command gets no answer, and a request that is sent again may already have had one.
      const expectsChange = wait && !hasBegun && !agent.ownCommand?.test(text.trim());
      const earlier = expectsChange ? await terminal.features.get(StatusMonitor).lastMessage() : undefined;
      await enterPrompt(terminal, text, call);
      journal.prompted(terminal, call.id, text, sender);
      if (wait) return awaitAnswer(terminal, call, this.dependencies.requests, { hasTurn: true, earlier });
      return { terminal: terminal.record.id, outcome: 'working', message: '', source: 'screen', approval: null };
    });
  }

  /** A person's prompt, which waits in the daemon for as long as the agent takes. */
  async queue(terminal: Terminal, { text }: QueuePromptRequest, call: RetryableCall): Promise<void> {
    assertIsPerson(call);
    await this.agentIn(terminal, call);
    terminal.input.assertOpenTo(call.actor);
    await terminal.features.get(PromptQueue).add(text, call, { agentSince: terminal.record.agent?.since });
  }

  interrupt(terminal: Terminal, call: RetryableCall): Promise<boolean> {
    assertIsPerson(call);
    return terminal.features.get(PromptQueue).exclusive.run(() => interruptAgent(terminal, call));
  }

  async answer(terminal: Terminal, call: RetryableCall): Promise<AgentAnswer> {
    if (!terminal.record.agent) await this.agentIn(terminal, call);
    return awaitAnswer(terminal, call, this.dependencies.requests);
  }

  private async agentIn(terminal: Terminal, { cancelled }: RetryableCall): Promise<AgentDefinition> {
    const monitor = terminal.features.get(StatusMonitor);
    for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
      terminal.running();
      await monitor.latest();
      if (monitor.agent) return monitor.agent;
      if (Math.min(terminal.input.sinceTypedMs, Date.now() - Date.parse(terminal.record.launchedAt)) > RECOGNITION_MS)
        throw new BerthError(
          'no_agent',
          `No coding agent runs in ${terminal.record.name}. Start one with: berth agent start`,
        );
    }
  }

  /** The approval to start an agent covers prompting it. Any other agent has rights that the sender may lack. */
  private async permit(terminal: Terminal, call: RetryableCall): Promise<void> {
    const { gate } = this.dependencies;
    const { actor } = call;
    const { open: command } = commandsOf(terminal.running());
    const during = command?.entry.startedAt ?? null;
    if (
      actor.kind === 'person' ||
      command?.actor.id === actor.id ||
      gate.allowsTyping(terminal.record.id, actor.id, during)
    )
      return;
    const intent = intentAt(terminal, command?.entry.command || quoteWords(terminal.record.command), call);
    await gate.permitTyping(
      { ...intent, kind: 'typing', during },
      'it wants to prompt a coding agent that it did not start',
      call,
    );
  }

  private async untilReady(terminal: Terminal, call: RetryableCall, isNext: () => boolean): Promise<void> {
    for (; ; await sleep(POLL_MS, undefined, { signal: call.cancelled })) {
      const readiness = await readinessOf(terminal);
      await this.agentIn(terminal, call);
      const isQueued = terminal.running().observer(PromptObserver).hasUnsent;
      if (readiness === 'blocked') await checkInputBox(terminal, 'your prompt was not typed');
      if (readiness === 'ready' && !isQueued && isNext()) return;
      if (performance.now() >= call.deadline)
        throw new BerthError(
          'terminal_busy',
          `${terminal.record.name} is still working on something else, so your prompt was not typed. Ask again later.`,
        );
    }
  }
}
