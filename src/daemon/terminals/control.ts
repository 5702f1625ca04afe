// One terminal's controller. Input goes to the keeper with the generation under which it was accepted.
// Displacing a controller raises the generation, so the keeper drops whatever input of theirs is still in flight.

import { EventEmitter } from 'node:events';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import type { EventLog, EventSubject } from '../base/event-log.ts';
import { type KnownActor, publicActor } from '../base/principal.ts';
import type { Launch } from '../launch/launch.ts';
import type { ControlState } from './control-rules.ts';
import { type Hold, hasLapsed, mayEnd, mayManage, mayTake, mayType } from './control-rules.ts';
import type { TerminalRecord } from './records.ts';

type Cause = Hold['by'] | 'yield' | 'lapse' | 'end';

export interface ControlDependencies {
  config: ConfigFile;
  events: EventLog;
  /** Whether this person has a viewer on the terminal. */
  isAttached(actor: KnownActor): boolean;
  /** For how long this agent has had no connection. */
  absenceMs(agent: string): number;
  isRunAlive(agent: string): boolean;
}

interface ControlledTerminal {
  readonly record: TerminalRecord;
  readonly subject: EventSubject;
  readonly opener: KnownActor;
  readonly launch: Launch | undefined;
  running(): Launch;
  update(changes: Partial<TerminalRecord>): void;
}

export class Control extends EventEmitter<{ change: []; taken: [KnownActor] }> {
  private state: ControlState;
  private typedAt = performance.now();
  private attachedAt = performance.now();
  /** The controller's one-shot requests that are under way. */
  private requests = new Set<object>();
  private lastHolder: KnownActor | undefined;

  constructor(
    private readonly terminal: ControlledTerminal,
    private readonly dependencies: ControlDependencies,
  ) {
    super();
    this.setMaxListeners(0);
    this.state = terminal.record.control ?? { generation: 0 };
  }

  get holder(): KnownActor | undefined {
    this.review();
    return this.state.hold?.actor;
  }

  /** The keeper's generation may be higher, if the daemon's could not be stored. */
  get generation(): number {
    return Math.max(this.state.generation, this.terminal.launch?.handle.held.generation ?? 0);
  }

  assertMayType(actor: KnownActor): void {
    if (!mayType(this.holder, actor)) throw this.refusal(actor);
  }

  /** Throws if control has changed hands since a request was accepted under `generation`. */
  assertStill(actor: KnownActor, generation: number): void {
    if (generation !== this.generation || !mayType(this.holder, actor)) throw this.refusal(actor);
  }

  assertMayManage(actor: KnownActor): void {
    const { holder, terminal } = this;
    if (mayManage(holder, terminal.opener, actor)) return;
    if (holder) throw this.refusal(actor);
    throw new BerthError(
      'not_controller',
      `You neither opened ${terminal.record.name} nor control it. Leave it, unless you were asked to take it over.`,
    );
  }

  /** Throws if the actor may not end the terminal even with an approval. */
  needsApprovalToEnd(actor: KnownActor): boolean {
    const verdict = mayEnd(this.holder, this.terminal.opener, actor);
    if (verdict === 'refused') throw this.refusal(actor);
    return verdict === 'ask';
  }

  /** A free terminal goes to whoever types. */
  typed(actor: KnownActor): void {
    if (this.state.hold?.actor.id !== actor.id) this.assertMayType(actor);
    this.typedAt = performance.now();
    if ((this.state.hold?.by ?? 'request') === 'request') this.change('typing', { hold: { actor, by: 'typing' } });
  }

  /** Holds a free terminal for as long as the job runs, which is given the generation to send its input with. */
  async during<T>(actor: KnownActor, job: (generation: number) => Promise<T>): Promise<T> {
    this.assertMayType(actor);
    if (!this.state.hold) this.change('request', { hold: { actor, by: 'request' } });
    const request = {};
    this.requests.add(request);
    try {
      return await job(this.generation);
    } finally {
      const wasLast = this.requests.delete(request) && this.requests.size === 0;
      if (wasLast && this.state.hold?.by === 'request') this.change('request', {});
    }
  }

  take(actor: KnownActor, confirmedName?: string): void {
    this.terminal.running();
    const { holder } = this;
    const { hold, displaced } = this.state;
    const verdict = mayTake(holder, actor);
    if (verdict === 'refused') throw this.refusal(actor);
    if (verdict === 'confirm' && confirmedName !== holder?.name) {
      const question = `${holder?.name} has ${this.terminal.record.name}, and would be interrupted`;
      throw new BerthError('confirmation_required', `${question}. To take it from them, confirm with their name.`);
    }
    const isFromAnother = !mayType(holder, actor);
    // An agent's input may still be queued after its hold has lapsed.
    const followsAgent = actor.kind === 'person' && this.lastHolder?.kind === 'agent';
    const returnsTo = isFromAnother && holder?.kind === 'agent' && hold?.by === 'take' ? holder : displaced;
    this.change('take', { hold: { actor, by: 'take' }, displaced: returnsTo }, isFromAnother || followsAgent);
    this.emit('taken', actor);
    this.review();
  }

  /** Does nothing if it is already free. */
  yield(actor: KnownActor): void {
    this.assertMayType(actor);
    if (this.state.hold) this.release('yield');
  }

  /** Control that was only gained by typing is given up early. */
  lapse(actor: KnownActor): void {
    const { hold } = this.state;
    if (hold?.by === 'typing' && hold.actor.id === actor.id) this.release('lapse');
  }

  /** Takes control from the actor of a token that has ended. A person keeps it, since they may have another token. */
  tokenEnded(token: string): void {
    if (this.state.hold?.actor.id === token) this.change('end', {}, true);
  }

  ended(): void {
    if (this.state.hold) this.change('end', {});
  }

  /** Ends a hold that has lapsed. It is also run once a second. */
  review(): void {
    const { hold, wasAttached } = this.state;
    if (!hold || hold.by === 'request') return;
    const { config, isAttached, absenceMs: agentAbsenceMs } = this.dependencies;
    const { actor } = hold;
    const now = performance.now();
    if (hold.by === 'take' && actor.kind === 'person' && isAttached(actor)) {
      this.attachedAt = now;
      if (!wasAttached) this.save({ ...this.state, wasAttached: true });
    }
    const absenceMs = actor.kind === 'agent' ? agentAbsenceMs(actor.id) : wasAttached ? now - this.attachedAt : 0;
    const { lapse, grace } = config.settings.control;
    const limits = { lapseMs: Math.max(1, milliseconds(lapse)), graceMs: Math.max(1, milliseconds(grace)) };
    if (!hasLapsed(hold, { idleMs: now - this.typedAt, absenceMs }, limits)) return;
    if (this.requests.size > 0) this.change('request', { hold: { actor, by: 'request' } });
    else this.release('lapse');
  }

  private release(cause: Cause): void {
    const { displaced } = this.state;
    const isStillRunning = displaced && this.dependencies.isRunAlive(displaced.id);
    this.change(cause, isStillRunning ? { hold: { actor: displaced, by: 'take' } } : {});
  }

  private change(cause: Cause, next: Omit<ControlState, 'generation'>, dropsInput = false): void {
    const { terminal } = this;
    const before = this.state.hold;
    const after = next.hold;
    const isNewHolder = before?.actor.id !== after?.actor.id;
    if (isNewHolder) this.requests = new Set();
    this.lastHolder = (after ?? before)?.actor;
    // A person's one-shot write is over before anyone could be told of it.
    const announced = (hold: Hold | undefined): Hold | undefined =>
      hold?.by === 'request' && hold.actor.kind === 'person' ? undefined : hold;
    this.save({ ...next, generation: this.generation + Number(dropsInput) });
    if (dropsInput) terminal.launch?.handle.raiseGeneration(this.generation);
    if (announced(before)?.actor.id !== announced(after)?.actor.id) {
      const [controller, earlier] = [after, before].map((hold) => (hold ? publicActor(hold.actor) : null));
      this.dependencies.events.publish('control.changed', terminal.subject, { controller, before: earlier, cause });
    }
    this.emit('change');
  }

  /** A request's hold is not stored, since the request ends with the daemon. */
  private save(state: ControlState): void {
    const persistent = (one: ControlState): string =>
      JSON.stringify(one.hold?.by === 'request' ? { generation: one.generation } : one);
    const hasChanged = persistent(state) !== persistent(this.state);
    this.state = state;
    if (hasChanged) this.terminal.update({ control: JSON.parse(persistent(state)) });
  }

  private refusal(actor: KnownActor): BerthError {
    const holder = this.state.hold?.actor;
    const { name } = this.terminal.record;
    if (!holder || holder.id === actor.id)
      return new BerthError('not_controller', `Control of ${name} was taken meanwhile. Read it, and try again.`);
    const advice =
      actor.kind === 'agent'
        ? 'You can still read it. Wait for control, or use another terminal.'
        : `Take it with: berth take ${this.terminal.record.id}`;
    return new BerthError('not_controller', `${name} is controlled by ${describeActor(holder)}. ${advice}`);
  }
}
