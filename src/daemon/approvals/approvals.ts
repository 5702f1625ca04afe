// What agents have asked to run, or to type into. The daemon runs nothing on its own when one is approved:
// the agent's request, which is waiting or is sent again, finds it by its fingerprint and uses it up.
// So values that must not be stored stay with the agent, and a run that is gone starts nothing.

import { createHash } from 'node:crypto';
import { maskArguments, maskCredentials } from '../../common/credentials.ts';
import { unmistakable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { type Approval, type ApproveRequest, approvalSchema } from '../../protocol/requests.ts';
import type { Actor } from '../../protocol/schemas.ts';
import { type PendingRequestDependencies, PendingRequests } from '../access/pending-requests.ts';
import type { Presence } from '../access/presence.ts';
import { type Principal, publicActor } from '../base/principal.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';
import type { GrantRule } from '../shell-analysis/rules.ts';
import { describeRule, widen } from '../shell-analysis/verdict.ts';
import type { Grants } from './grants.ts';
import type { Intent } from './intent.ts';

/** Longer than a client takes to reconnect. */
const AWAY_MS = 2000;

/** Why it is asked, and what "always" would grant. */
export interface ApprovalReason {
  reason: string;
  irreversible: boolean;
  rules: GrantRule[] | undefined;
  /** What approving it allows, if that is not the usual for its kind. */
  allows?: string;
}

export interface StoredApproval
  extends Omit<Approval, 'kind' | 'dialog' | 'actor' | 'scope' | 'always' | 'agentAway'>,
    Pick<Intent, 'kind' | 'actor' | 'during'>,
    Pick<ApprovalReason, 'allows'> {
  rules: GrantRule[] | undefined;
  fingerprint: string;
  /** Its command is masked or its variables have no values, so it cannot be judged as it is stored. */
  isAbridged: boolean;
  /** The id of the request that asked. After the answer, it is the request that has received the answer, if any. */
  request: string | null;
  isSpent: boolean;
}

function fingerprintOf({ kind, actor, terminal, command, cwd, env, during }: Intent): string {
  const dependencies = [kind, actor.id, terminal, command, cwd, Object.entries(env).sort(), during];
  return createHash('sha256').update(JSON.stringify(dependencies)).digest('hex');
}

function holdsCredential({ words }: GrantRule): boolean {
  return maskArguments(words).some((word, index) => word !== words[index]);
}

function scopeOf({ kind, name, during, allows }: StoredApproval): string {
  if (allows) return allows;
  if (kind === 'command') return 'running this once, and answering its prompts';
  return `typing anything into ${name}, unjudged, until ${during ? 'this command' : 'the terminal or the run'} ends`;
}

export class Approvals extends PendingRequests<StoredApproval> {
  protected readonly kind = {
    event: 'approval',
    letter: 'a',
    missing: 'approval_not_found',
    verb: 'approvals',
  } as const;
  private readonly unmasked = new Map<string, Pick<Intent, 'command' | 'env'>>();
  /** Approved, and on their way to a terminal. It is too late to cancel these. */
  private readonly starting = new Set<string>();
  private readonly grants: Grants;
  private readonly presence: Presence;

  constructor(
    store: DocumentStore<StoredApproval>,
    dependencies: PendingRequestDependencies & { grants: Grants; presence: Presence },
  ) {
    super(store, dependencies);
    this.grants = dependencies.grants;
    this.presence = dependencies.presence;
    dependencies.tokens.on('ended', (token) => {
      this.grants.lapse(({ typist }) => typist === token);
      for (const { id, actor } of this.waiting()) if (actor.id === token) this.spend(id);
    });
    dependencies.events.on('event', ({ type, terminal, data }) => {
      // Deferred, or other listeners would get the event that this publishes before the current one.
      if (type === 'command.finished')
        queueMicrotask(() => this.lapse((one) => one.terminal === terminal && one.during === data.startedAt));
      // The request that started it may have ended with the last daemon.
      if (type === 'command.started') queueMicrotask(() => this.spend(`${data.approval}`));
    });
  }

  /** Returns the approvals that have been granted and not yet used, oldest first. */
  waiting(principal?: Principal): StoredApproval[] {
    return this.inState('approved', principal).filter((item) => this.isWaiting(item));
  }

  isFullyKnown({ id, isAbridged }: StoredApproval): boolean {
    return !isAbridged || this.unmasked.has(id);
  }

  /** Shows credentials and values only to those who may decide on it, and to the agent that supplied them. */
  describe(item: StoredApproval, to?: Principal): Approval {
    const { command, env } = (to && to.rank !== 'observe' && this.unmasked.get(item.id)) || item;
    const variables = Object.entries(env).map(([name, value]) => [unmistakable(name), value && unmistakable(value)]);
    const forRun = item.during ? [`typing into ${item.name}, whatever it runs, until the run ends`] : null;
    return approvalSchema.parse({
      ...item,
      command: unmistakable(command),
      cwd: unmistakable(item.cwd),
      reason: unmistakable(item.reason),
      env: Object.fromEntries(variables),
      scope: scopeOf(item),
      agentAway: this.presence.absenceMs(item.actor.id) > AWAY_MS,
      always: item.kind === 'typing' ? forRun : (item.rules?.map(describeRule).map(unmistakable) ?? null),
    });
  }

  /** Finds the approval that is pending for this intent, or whose answer belongs to this request. */
  earlier(intent: Intent, request: string): StoredApproval | undefined {
    const fingerprint = fingerprintOf(intent);
    const found = this.store.all().findLast((item) => {
      if (item.fingerprint !== fingerprint || item.isSpent) return false;
      if (item.state === 'pending') return true;
      return item.state === 'approved' || item.request === null
        ? (item.request ?? request) === request && !this.hasExpired(item)
        : item.request === request;
    });
    if (found?.state === 'pending') this.unmasked.set(found.id, intent);
    return found;
  }

  ask(intent: Intent, { reason, irreversible, rules, allows }: ApprovalReason, request: string): StoredApproval {
    const command = maskCredentials(intent.command);
    const env = Object.fromEntries(Object.keys(intent.env).map((name) => [name, null]));
    const isAbridged = command !== intent.command || Object.keys(env).length > 0;
    const fields = {
      ...intent,
      command,
      env,
      isAbridged,
      irreversible,
      allows,
      reason: maskCredentials(reason),
      // A grant is stored, so it can hold no credential.
      rules: isAbridged || rules?.some(holdsCredential) ? undefined : rules,
      fingerprint: fingerprintOf(intent),
      request,
      isSpent: false,
      denial: null,
    };
    return this.create(fields, (id) => this.unmasked.set(id, intent));
  }

  /** Reserves the answer for this request. Returns false if another request already has it. */
  claim({ id }: StoredApproval, request: string): boolean {
    const item = this.store.get(id);
    if (item?.request === null) this.store.put({ ...item, request });
    return this.store.get(id)?.request === request;
  }

  /** Runs `start` with the approval's current state. The approval cannot be cancelled meanwhile. */
  async whileStarting<T>(item: StoredApproval, start: (current: StoredApproval) => Promise<T>): Promise<T> {
    this.starting.add(item.id);
    try {
      return await start(this.store.get(item.id) ?? item);
    } finally {
      this.starting.delete(item.id);
    }
  }

  /** Marks an approval as used. Until then the same request may use it again, after a crash. */
  spend(id: string): void {
    const item = this.store.get(id);
    if (item?.state !== 'approved' || item.isSpent) return;
    this.store.putBestEffort({ ...item, isSpent: true });
    this.dependencies.events.publish('approval.spent', item, { ...this.describe(item) });
  }

  /** What `approve` would grant for always. */
  preview(item: StoredApproval, prefix: string | undefined): string[] {
    return this.permanentRules(item, prefix).map(describeRule).map(unmistakable);
  }

  approve(item: StoredApproval, { always, prefix, choice, text }: ApproveRequest, by: Actor): StoredApproval {
    this.assertPending(item);
    if (choice !== undefined || text !== undefined)
      throw new BerthError(
        'invalid_request',
        `${item.id} is no agent's dialog, so it has no choices. Approve or deny it.`,
      );
    if (!this.isFullyKnown(item)) {
      const cause =
        'its credentials or variables are not stored, and the agent has not sent them since the daemon started';
      throw new BerthError(
        'invalid_request',
        `${item.id} cannot be shown in full: ${cause}. Look again shortly, or deny it.`,
      );
    }
    const { kind, workspace, profile, terminal, actor } = item;
    const grant = { kind, workspace, profile, grantedBy: publicActor(by) };
    if (kind === 'typing') {
      if (prefix !== undefined) throw new BerthError('invalid_request', 'A typing grant has no prefix.');
      const during = always ? null : item.during;
      const covers = `${actor.name} ${scopeOf({ ...item, during })}`;
      this.grants.add({ ...grant, terminal, covers, typist: actor.id, during });
    } else if (always || prefix !== undefined) {
      for (const rule of this.permanentRules(item, prefix))
        this.grants.add({ ...grant, terminal: null, covers: unmistakable(describeRule(rule)), rule });
    }
    return this.answer(
      item,
      { state: 'approved', request: null, isSpent: kind === 'typing', expiresAt: this.expiry() },
      by,
    );
  }

  deny(item: StoredApproval, reason: string | undefined, by: Actor): StoredApproval {
    this.assertPending(item);
    return this.answer(
      item,
      { state: 'denied', request: null, denial: maskCredentials(reason ?? '').trim() || null },
      by,
    );
  }

  /** Takes an approval back before its command starts. To the agent that is a denial. A grant made with it stays. */
  cancel(item: StoredApproval, by: Actor): StoredApproval {
    if (item.state === 'pending') return this.deny(item, undefined, by);
    if (!this.isWaiting(item) || this.starting.has(item.id)) {
      const situation = item.state === 'approved' ? 'It has started, or can no longer run' : `It is ${item.state}`;
      throw new BerthError('already_answered', `${item.id} cannot be cancelled. ${situation}.`);
    }
    return this.answer(item, { state: 'denied', denial: 'approved at first, and cancelled before it ran' }, by);
  }

  abandon(item: StoredApproval): StoredApproval {
    return item.state === 'pending' ? this.close(item, { state: 'withdrawn' }) : item;
  }

  launchEnded(terminal: string): void {
    this.lapse((one) => one.terminal === terminal);
  }

  protected eventData(item: StoredApproval): [object, object] {
    // Hooks send events elsewhere, so these never hold a value or a credential.
    return [this.describe(item), {}];
  }

  protected release(id: string): void {
    this.unmasked.delete(id);
  }

  private lapse(isOver: (one: { terminal: string | null; during?: string | null }) => boolean): void {
    this.grants.lapse(isOver);
    for (const item of this.pending().filter(isOver)) this.abandon(item);
    for (const { id } of this.waiting().filter(isOver)) this.spend(id);
  }

  private isWaiting(item: StoredApproval): boolean {
    return item.state === 'approved' && !item.isSpent && !this.hasExpired(item);
  }

  private permanentRules({ rules, irreversible }: StoredApproval, prefix: string | undefined): GrantRule[] {
    if (!rules) {
      const cause = irreversible ? 'it is irreversible' : 'it is asked each time, or has parts that must not be stored';
      throw new BerthError('invalid_request', `This cannot be approved for always, since ${cause}. Approve it once.`);
    }
    const widened = prefix === undefined ? rules : widen(rules, prefix);
    if (!widened) throw new BerthError('invalid_request', `No command that is asked for here starts with: ${prefix}`);
    return widened;
  }
}
