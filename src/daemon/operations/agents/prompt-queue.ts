// The prompts that wait for a terminal's coding agent. The one that it was started with goes through the log, so it is
// still sent after a person has answered a first dialog, or after the daemon has restarted.

import { batched } from '../../../platform/batched.ts';
import type { AgentJournal } from '../../agents/agent-journal.ts';
import { PromptObserver } from '../../agents/prompt-observer.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { SerialQueue } from '../../base/serial-queue.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { enterPrompt } from './prompt-input.ts';
import { readinessOf } from './readiness.ts';

const RETRY_MS = 1000;

export class PromptQueue {
  /** Each job is one prompt, until its answer is there. */
  readonly turns = new SerialQueue();
  /** Sends the first prompt if the agent is ready for it. Resolves to true once none is left to send. */
  readonly deliver = batched(() => this.sendQueued());
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly journal: AgentJournal,
  ) {
    terminal.on('launch', (launch) => void launch.replayed().then(() => this.retry()));
  }

  async add(text: string, { id, actor }: RetryableCall): Promise<void> {
    const launch = this.terminal.running();
    // The request has been sent again, and other prompts may have followed this one.
    if (launch.observer(InputHistory).request(id)) return;
    await launch.handle.note({ actor, prompt: { id, queued: text } });
    await launch.catchUp();
    this.retry();
  }

  private retry(): void {
    const { launch, isRunning } = this.terminal;
    clearTimeout(this.timer);
    if (!isRunning || !launch?.observer(PromptObserver).state.queued) return;
    // A person's control or draft may be in the way for a while.
    this.timer = setTimeout(
      () =>
        this.deliver()
          .catch(() => {})
          .finally(() => this.retry()),
      RETRY_MS,
    );
  }

  private async sendQueued(): Promise<boolean> {
    const { terminal } = this;
    const launch = terminal.running();
    const { queued } = launch.observer(PromptObserver).state;
    if (!queued) return true;
    const { id, text, actor } = queued;
    const hasBegun = launch.observer(InputHistory).request(id) !== undefined;
    if (!hasBegun && !((await readinessOf(terminal)) === 'ready' && (await hasSettled(terminal)))) return false;
    await this.turns.run(() => enterPrompt(terminal, text, { id, actor, cancelled: new AbortController().signal }));
    this.journal.prompted(terminal, id, text, actor);
    return true;
  }
}
