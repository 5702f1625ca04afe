// The prompts that wait for a terminal's coding agent. They go through the log, so they are still sent after their
// sender has gone, after a person has answered a dialog, and after the daemon has restarted.

import { KiB } from '../../../common/bytes.ts';
import { batched } from '../../../platform/batched.ts';
import type { QueuedPrompt } from '../../../protocol/agents.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { AgentJournal } from '../../agents/agent-journal.ts';
import { isUnsent, PromptObserver, type SavedPrompt } from '../../agents/prompt-observer.ts';
import { type RetryableCall, type TokenRef, tokensOf } from '../../base/principal.ts';
import { SerialQueue } from '../../base/serial-queue.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import type { Note } from '../../keepers/notes.ts';
import type { Launch } from '../../launch/launch.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { isPassing, nextBatch } from './delivery-rules.ts';
import { enterPrompt, progressOf, takesPastes } from './prompt-input.ts';
import { readinessOf } from './readiness.ts';

const RETRY_MS = 500;
const MAX_PROMPTS = 64;
const MAX_TEXT_LENGTH = 120 * KiB;
const AGENT_ENDED = 'The agent ended before it took this.';
const ACCESS_ENDED = "Its sender's sign-in or token ended before the agent took this.";

type Delivery = NonNullable<Note['delivery']>;

/** The id that the sender gave. `retryable` has put the actor's before it. */
const requestIdOf = ({ id, actor }: SavedPrompt): string => id.slice(actor.id.length + 1);

export class PromptQueue {
  /** Each job is one prompt, until its answer is there. */
  readonly turns = new SerialQueue();
  /** Nothing is sent while one of these jobs runs. */
  readonly exclusive = new SerialQueue();
  private readonly deliver = batched(() => this.exclusive.run(() => this.sendNext()));
  private observer: PromptObserver | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly journal: AgentJournal,
    private readonly hasEnded: (token: TokenRef) => boolean,
  ) {
    terminal.on('launch', (launch) => void this.follow(launch).catch(() => {}));
  }

  async list(): Promise<QueuedPrompt[]> {
    await this.terminal.launch?.replayed();
    return this.queue.map((prompt) => {
      const { text, actor, state, problem = null, sentAt } = prompt;
      const outcome =
        isUnsent(prompt) && !this.terminal.isRunning
          ? { state: 'failed' as const, problem: AGENT_ENDED }
          : { state, problem };
      const time = sentAt === undefined ? null : new Date(sentAt).toISOString();
      return { requestId: requestIdOf(prompt), text, sender: actor.name, sentAt: time, ...outcome };
    });
  }

  async add(text: string, call: RetryableCall, details: Pick<SavedPrompt, 'agentSince'> = {}): Promise<void> {
    const { id, actor } = call;
    const launch = this.terminal.running();
    await launch.replayed();
    if (this.queue.some((one) => one.id === id)) return;
    const held = this.queue.filter(({ state }) => state !== 'delivered');
    if (held.length >= MAX_PROMPTS || held.reduce((sum, one) => sum + one.text.length, text.length) > MAX_TEXT_LENGTH)
      throw new BerthError(
        'limit_reached',
        `The queue of ${this.terminal.record.name} is full. Wait for the agent, or take a message back.`,
      );
    // The first prompt that an agent gives another was approved with the start, and outlasts the sender's run.
    const tokens = actor.kind === 'person' ? tokensOf(call) : [];
    await this.note({ actor, prompt: { id, queued: text, tokens, ...details } });
    this.retry(0);
  }

  /** Resolves to false while the prompt of this call still waits, and throws if it has failed. */
  async tryToDeliver({ id }: RetryableCall): Promise<boolean> {
    await this.deliver();
    const prompt = this.queue.find((one) => one.id === id);
    if (prompt?.state === 'failed') throw new BerthError('prompt_not_taken', `${prompt.problem}`);
    // Another call may have started the agent.
    return prompt ? !isUnsent(prompt) : !this.observer?.hasUnsent;
  }

  async withdraw(requestId: string): Promise<void> {
    await this.exclusive.run(async () => {
      const prompt = this.queue.find((one) => requestIdOf(one) === requestId);
      if (prompt?.state === 'delivered') throw new BerthError('invalid_request', 'The agent already has this message.');
      if (!prompt) return;
      // The log of a program that has ended takes no more notes.
      if (this.terminal.isRunning) await this.mark([prompt], 'withdrawn');
      else this.observer?.forget(prompt.id);
    });
  }

  private get queue(): SavedPrompt[] {
    return this.observer?.queue ?? [];
  }

  /** What the launch before did not deliver is kept as failed, so that its text is not lost. */
  private async follow(launch: Launch): Promise<void> {
    const left = this.queue.filter(({ state }) => state !== 'delivered');
    this.observer = launch.observer(PromptObserver);
    await launch.replayed();
    for (const { id, text, actor, problem, state } of left) {
      const delivery: Delivery = { ids: [id], state: 'failed', problem: state === 'failed' ? problem : AGENT_ENDED };
      await this.note({ actor, prompt: { id, queued: text }, delivery });
    }
    this.retry();
  }

  private async note(note: Note): Promise<void> {
    const launch = this.terminal.running();
    await launch.handle.note(note);
    await launch.catchUp();
  }

  private mark(prompts: SavedPrompt[], state: Delivery['state'], problem?: string): Promise<void> {
    return this.note({ delivery: { ids: prompts.map(({ id }) => id), state, problem } });
  }

  private async failUnsent(isMeant: (prompt: SavedPrompt) => boolean, problem: string): Promise<void> {
    const prompts = this.queue.filter((one) => isUnsent(one) && isMeant(one));
    if (prompts.length > 0) await this.mark(prompts, 'failed', problem);
  }

  private retry(ms = RETRY_MS): void {
    clearTimeout(this.timer);
    if (!this.terminal.isRunning || !this.observer?.hasUnsent) return;
    this.timer = setTimeout(
      () =>
        this.deliver()
          .catch(() => {})
          .finally(() => this.retry()),
      ms,
    );
  }

  private async sendNext(): Promise<void> {
    const { terminal } = this;
    terminal.running();
    if (!this.observer?.hasUnsent) return;
    const isReady = (await readinessOf(terminal)) === 'ready' && (await hasSettled(terminal));
    await this.failUnsent(
      ({ agentSince }) => Boolean(agentSince) && agentSince !== terminal.record.agent?.since,
      AGENT_ENDED,
    );
    await this.failUnsent(({ tokens = [] }) => tokens.some(this.hasEnded), ACCESS_ENDED);
    if (!isReady) return;
    const { agent } = terminal.features.get(StatusMonitor);
    const batch = nextBatch(this.queue, { ownCommand: agent?.ownCommand, takesLines: await takesPastes(terminal) });
    if (this.turns.jobs === 0) await this.turns.run(() => this.send(batch));
  }

  private async send(batch: SavedPrompt[]): Promise<void> {
    const { terminal } = this;
    const [first] = batch;
    if (!first) return;
    const { id, actor } = first;
    const text = batch.map((one) => one.text.trim()).join('\n\n');
    const sender = { id, actor, cancelled: new AbortController().signal };
    try {
      const beforeTyping = (): Promise<void> => this.mark(batch, 'sending');
      await enterPrompt(terminal, text, sender, { beforeTyping });
    } catch (thrown) {
      const error = BerthError.from(thrown);
      const hasBegun = progressOf(terminal, id) !== 'untyped';
      const state = !isPassing(error) ? 'failed' : hasBegun ? 'sending' : 'waiting';
      const now = this.queue.find((one) => one.id === id);
      if (now?.state !== state || now.problem !== error.message) await this.mark(batch, state, error.message);
      return;
    }
    await this.mark(batch, 'delivered');
    this.journal.prompted(terminal, id, text, actor);
  }
}
