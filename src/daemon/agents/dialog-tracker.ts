// Makes the dialog that a coding agent shows a request for approval. The request lasts until the dialog changes or
// someone presses a key in it, so its id stands for exactly what was shown. Only its command is stored, masked.

import { EventEmitter } from 'node:events';
import { maskCredentials } from '../../common/credentials.ts';
import { unmistakable } from '../../common/text.ts';
import type { Approval } from '../../protocol/requests.ts';
import type { Actor } from '../../protocol/schemas.ts';
import type { EventLog } from '../base/event-log.ts';
import { newId } from '../base/ids.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { hasSettled } from '../commands/shell-idle.ts';
import type { StatusMonitor } from '../status/monitor.ts';
import { summaryOf } from '../status/status-observer.ts';
import { InputHistory } from '../terminals/input-history.ts';
import type { DialogRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { denyingKeys, digestOf, type JudgedDialog, judgeDialog } from './dialog-rules.ts';
import type { TranscriptFollower } from './transcript-follower.ts';

/** A dialog that is still there this long after a key has not been closed by it, or has been asked again. */
const KEY_EFFECT_MS = 1000;
const KEPT_CLOSED = 8;
/** A dialog does not expire, but every request has to say when it does. */
const LIFE_MS = 365 * 86_400_000;

/** It emits `change` when a request opens or closes. */
export class DialogTracker extends EventEmitter<{ change: [] }> {
  /** The latest requests that are over, oldest first, for whoever asks what became of them. */
  private closed: Approval[] = [];
  private lastShown: JudgedDialog | undefined;
  /** Of the dialog that a key has just been pressed in. */
  private answeredDigest: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly monitor: StatusMonitor,
    private readonly transcript: TranscriptFollower,
    private readonly events: EventLog,
  ) {
    super();
    this.setMaxListeners(0);
    monitor.on('summarized', () => this.review());
    monitor.on('settled', () => this.review());
    terminal.on('ended', () => this.review());
  }

  /** The dialog that the pending request is for. */
  get dialog(): JudgedDialog | undefined {
    const shown = summaryOf(this.terminal)?.dialog;
    const isTracked = shown && this.terminal.record.dialog?.digest === digestOf(shown);
    return isTracked ? judgeDialog(shown, this.transcript.recent?.all ?? []) : undefined;
  }

  get pending(): Approval | undefined {
    const { dialog: record } = this.terminal.record;
    const dialog = record && this.dialog;
    return record && dialog && this.describe(record, dialog);
  }

  find(id: string): Approval | undefined {
    return this.terminal.record.dialog?.id === id ? this.pending : this.closed.find((request) => request.id === id);
  }

  /** Closes the pending request as a person has answered it. */
  answered(state: 'approved' | 'denied', by: Actor): Approval | undefined {
    return this.close({ state, answeredBy: by, answeredAt: new Date().toISOString() });
  }

  review(): void {
    const { terminal } = this;
    const { launch, isRunning } = terminal;
    if (isRunning && (!launch || launch.isReplaying)) return;
    const shown = isRunning ? summaryOf(terminal)?.dialog : undefined;
    const digest = shown && digestOf(shown);
    const typedAt = launch?.observer(InputHistory).typedAt ?? 0;
    const tracked = terminal.record.dialog;
    if (tracked && (tracked.digest !== digest || tracked.typedAt !== typedAt)) this.close({ state: 'withdrawn' });
    if (digest !== this.answeredDigest) this.answeredDigest = undefined;
    if (!digest || terminal.record.dialog) return;
    if (this.answeredDigest) this.timer ??= setTimeout(() => this.checkIfAskedAgain(), KEY_EFFECT_MS / 4);
    else this.open({ id: newId('d'), digest, typedAt, createdAt: new Date().toISOString() });
  }

  /** On a busy machine an agent may take long to act on a key, so time alone does not tell. */
  private async checkIfAskedAgain(): Promise<void> {
    const { terminal } = this;
    const isDue = terminal.isRunning && terminal.input.sinceTypedMs >= KEY_EFFECT_MS;
    const hasReacted = isDue && (await hasSettled(terminal).catch(() => false));
    await this.monitor.summarize();
    this.timer = undefined;
    if (hasReacted) this.answeredDigest = undefined;
    this.review();
  }

  private open(record: DialogRecord): void {
    this.terminal.update({ dialog: record });
    this.emit('change');
    // The transcript may have the command in full.
    void this.transcript.catchUp().then(() => {
      const { pending } = this;
      if (pending?.id !== record.id) return;
      this.lastShown = this.dialog;
      this.publish('approval.requested', pending);
    });
  }

  private close(outcome: Partial<Approval>): Approval | undefined {
    const { dialog: record } = this.terminal.record;
    if (!record) return undefined;
    const dialog = this.dialog ?? this.lastShown ?? { question: '', choices: [], irreversible: undefined };
    const request = { ...this.describe(record, dialog), ...outcome };
    this.closed = [...this.closed.slice(1 - KEPT_CLOSED), request];
    [this.answeredDigest, this.lastShown] = [record.digest, undefined];
    this.terminal.update({ dialog: undefined });
    this.publish('approval.resolved', request);
    this.emit('change');
    return request;
  }

  /** Hooks send events elsewhere, so these hold no credential. */
  private publish(type: 'approval.requested' | 'approval.resolved', request: Approval): void {
    const { dialog, ...stored } = maskedDialog(request);
    this.events.publish(type, this.terminal.subject, stored, null, { dialog });
  }

  private describe({ id, createdAt }: DialogRecord, dialog: JudgedDialog): Approval {
    const { record, launch, subject } = this.terminal;
    const { question, detail = '', command = '', choices, irreversible } = dialog;
    return {
      ...subject,
      id,
      kind: 'dialog',
      state: 'pending',
      name: record.name,
      origin: { terminal: record.id, name: record.name },
      actor: { kind: 'agent', name: record.agent?.kind ?? 'agent' },
      createdAt,
      expiresAt: new Date(Date.parse(createdAt) + LIFE_MS).toISOString(),
      command: unmistakable(command),
      cwd: unmistakable(launch ? commandsOf(launch).state.cwd : record.cwd),
      env: {},
      reason: irreversible ?? "it is the agent's own question",
      irreversible: irreversible !== undefined,
      scope: 'making this choice in the dialog that is shown',
      always: null,
      agentAway: false,
      answeredBy: null,
      denial: null,
      dialog: {
        question: unmistakable(question),
        detail: unmistakable(detail),
        choices: choices.map(({ label, effect = null, takesText = false }) => ({
          label: unmistakable(label),
          effect,
          takesText,
        })),
        canDeny: denyingKeys(dialog) !== undefined,
      },
    };
  }
}

/** Returns the request with credentials masked in all that comes from the screen. */
export function maskedDialog({ dialog, command, ...request }: Approval): Approval {
  return {
    ...request,
    command: maskCredentials(command),
    dialog: dialog && {
      ...dialog,
      question: maskCredentials(dialog.question),
      detail: maskCredentials(dialog.detail),
      choices: dialog.choices.map((choice) => ({ ...choice, label: maskCredentials(choice.label) })),
    },
  };
}
