// The one place where input enters a terminal, from a viewer, a script or an agent.
// Approval, audit and control are applied here, in that order, and nowhere else.

import { randomUUID } from 'node:crypto';
import { toBytes } from '../../common/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { InputOutcome, TtyFacts } from '../../protocol/keeper.ts';
import type { Actor } from '../../protocol/schemas.ts';
import type { KnownActor } from '../base/principal.ts';
import { SerialQueue } from '../base/serial-queue.ts';
import type { KeeperInput } from '../keepers/launch-handle.ts';
import type { Note, TypingNote } from '../keepers/notes.ts';
import type { Launch } from '../launch/launch.ts';
import type { Control } from './control.ts';
import { mayType } from './control-rules.ts';
import type { TerminalRecord } from './records.ts';

const CTRL_C = 0x03;
/** The note for an answer to a prompt: a line was entered, and not for a shell. */
const ANSWER_NOTE: TypingNote = {
  enters: true,
  cancels: false,
  endsInText: false,
  toShell: false,
  toOwnShell: false,
  isReplaced: false,
};

export interface InputDetails extends Pick<KeeperInput, 'writer' | 'number' | 'isUnhurried' | 'note'> {
  /** `keys` are typed, a `line` is an exec's, and a `report` comes from a viewer's terminal, such as a focus change. */
  kind: 'keys' | 'line' | 'report';
  actor: KnownActor;
  /** The coding agent whose own command sends this, with the actor's rights. */
  viaAgent?: Actor;
  /** The bytes end inside a sequence or a paste. */
  continues?: boolean;
  /** The control generation under which the request began. By default it is the current one. */
  generation?: number;
  /** The actor keeps a free terminal for a while, as someone at a keyboard does. */
  keepsControl?: boolean;
  /** An agent's input must have been judged, and approved if that was needed. */
  isApproved?: boolean;
  /** A person answers a dialog that no agent may answer, so an agent's control is not in the way. */
  isDialogAnswer?: boolean;
}

/** Is called just before input is sent. What it returns is added to the input's note in the log. */
export type InputListener = (input: InputDetails, bytes: Uint8Array) => Note | undefined;

/** Throws if what is run in the terminal could not be recorded. */
export type AuditCheck = (terminal: string) => void;

interface InputTarget {
  readonly record: TerminalRecord;
  running(): Launch;
}

export class TerminalInput {
  /** Scripted input goes through this, so that two writes do not interleave. */
  readonly senders = new SerialQueue();
  /** By the wall clock, by `performance.now()`, and by the log's clock. */
  lastTyped = { time: 0, tick: Number.NEGATIVE_INFINITY, logTime: 0 };
  private lastInput: Pick<InputDetails, 'actor' | 'viaAgent'> | undefined;
  private readonly listeners: InputListener[] = [];

  constructor(
    private readonly terminal: InputTarget,
    private readonly control: Control,
    private readonly audit: AuditCheck,
  ) {}

  get sinceTypedMs(): number {
    return performance.now() - this.lastTyped.tick;
  }

  /** The agent that sent the last input or, before there is any, opened the terminal. */
  get lastAgent(): Actor | undefined {
    const { lastInput } = this;
    if (!lastInput) return this.terminal.record.viaAgent;
    return lastInput.actor.kind === 'agent' ? lastInput.actor : lastInput.viaAgent;
  }

  listen(listener: InputListener): void {
    this.listeners.push(listener);
  }

  /** Throws if this actor's input would be refused now. Use it to fail before asking a person or waiting. */
  assertOpenTo(actor: KnownActor): void {
    this.control.assertMayType(actor);
    this.audit(this.terminal.record.id);
  }

  /** Throws at once if the input is refused. The promise resolves when the keeper has room for more. */
  send(input: InputDetails, bytes: Uint8Array): Promise<InputOutcome> {
    const launch = this.terminal.running();
    const { kind, actor, writer, number, isUnhurried, continues = false, generation = this.control.generation } = input;
    if (kind !== 'report') this.admit(input, generation, bytes);
    // Nobody typed a report, so one from a viewer without control is dropped without an error.
    else if (!mayType(this.control.holder, actor)) return Promise.resolve('superseded');
    if (kind !== 'report') this.lastInput = input;
    if (kind === 'keys') this.noteTyping(launch);
    let { note } = input;
    for (const listener of this.listeners) {
      const addition = listener(input, bytes);
      if (addition) note = { ...note, actor, ...addition };
    }
    return launch.handle.write({ writer, number, generation, continues, isUnhurried, note }, bytes);
  }

  /**
   * A person's answer to a prompt that an agent has asked them about. It needs no control, since the agent has that.
   * It is written only if the tty is still as it was at the prompt, and the result says whether it was.
   */
  async answer(actor: KnownActor, bytes: Uint8Array, tty: TtyFacts, secret: string | undefined): Promise<boolean> {
    const launch = this.terminal.running();
    // Whatever was typed at the prompt before would become the start of the answer.
    await launch.handle.flushInput();
    const isWritten = await launch.handle.writeIf(tty, bytes, { secret, note: { actor, typing: ANSWER_NOTE } });
    if (isWritten) this.noteTyping(launch);
    return isWritten;
  }

  /** Sends a report that the program has subscribed to, such as a change of colour scheme. */
  async notify(report: string): Promise<void> {
    await this.senders.run(() => {
      const input = { writer: randomUUID(), number: 0, generation: this.control.generation, continues: false };
      return this.terminal.running().handle.write(input, toBytes(report));
    });
  }

  private admit(
    { actor, keepsControl, isApproved, isDialogAnswer }: InputDetails,
    generation: number,
    bytes: Uint8Array,
  ): void {
    if (actor.kind === 'agent' && !isApproved)
      throw new BerthError('forbidden', "An agent's input has to be judged first. Use write, keys or exec.");
    // Ctrl-C starts nothing, and must be able to stop whatever is filling the disk.
    if (bytes.length !== 1 || bytes[0] !== CTRL_C) this.audit(this.terminal.record.id);
    if (!(isDialogAnswer && this.control.holder?.kind === 'agent')) this.control.assertStill(actor, generation);
    if (keepsControl) this.control.typed(actor);
  }

  private noteTyping({ clock }: Launch): void {
    this.lastTyped = { time: Date.now(), tick: performance.now(), logTime: clock.now() };
  }
}
