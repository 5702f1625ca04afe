// Calls that may need a person's approval. A call that is still pending at its timeout continues in the background,
// so that it runs as soon as it is approved. Waiting for that approval, or repeating the call, collects its result.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../client/client.ts';
import { randomId } from '../client/transport.ts';
import { BerthError } from '../protocol/errors.ts';
import { awaitingApproval, denied, notApproved, preparingWorktree, type ToolResult } from './results.ts';

/** The first attempt is short and never cancelled: its result names the approval that a cancellation withdraws. */
const FIRST_MS = 1000;
const BACKGROUND_MS = 2000;
/** An identical call that comes this long after the result is treated as a new call. */
const JOIN_MS = 10 * 60_000;
const RETRY_MS = 300;
const MAX_CALLS = 64;
const UNDER_WAY = ['running', 'working'];
const UNFINISHED = [...UNDER_WAY, 'needs_secret', 'needs_input', 'fullscreen'];

export interface CallContext {
  signal: AbortSignal;
  /** Sets the message of the call's progress notifications. */
  setProgress(message: string): void;
}

export interface Attempt {
  client: Client;
  request: { requestId: string; timeoutMs: number };
  signal?: AbortSignal;
}

/** Makes one attempt. The request's id ensures that repeated attempts are carried out once. */
export type SendAttempt = (attempt: Attempt) => Promise<ToolResult>;

interface PendingCall {
  /** Identifies an identical call. Undefined once such a call would count as new. */
  key: string | undefined;
  requestId: string;
  send: SendAttempt;
  /** The ids of the approvals that the call has needed, the latest last. */
  approvals: string[];
  /** Set once the call runs in the background: its first result that is not "pending". */
  settled?: Promise<ToolResult>;
  settledAt?: number;
  /** Why the terminal cannot run the call yet. */
  blockedReason?: string;
}

function withTimeout<T>(promise: Promise<T>, ms: number, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, undefined);
    const cancel = (): void => reject(new BerthError('cancelled', 'The call was cancelled.'));
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel, { once: true });
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** The request is stored on its host, where a person may have approved it during the outage. */
function rethrowAsInterrupted(error: BerthError): never {
  if (!['host_unreachable', 'host_not_found', 'terminal_not_found'].includes(error.code)) throw error;
  throw new BerthError('host_interrupted', `This may or may not have been done. ${error.message}`);
}

export class PendingCalls {
  private readonly calls = new Set<PendingCall>();

  constructor(
    private readonly client: Client,
    private readonly background: Client,
  ) {}

  /**
   * Two calls count as identical if their `call` objects are equal. With `inOneRequest` the first attempt takes the
   * whole wait, and the caller withdraws its approval after a cancellation.
   */
  async run(
    call: object,
    send: SendAttempt,
    waitMs: number,
    context: CallContext,
    { inOneRequest = false } = {},
  ): Promise<ToolResult> {
    const deadline = performance.now() + waitMs;
    const key = JSON.stringify(call);
    const joined = [...this.calls].find(
      (one) => one.key === key && performance.now() - (one.settledAt ?? performance.now()) < JOIN_MS,
    );
    if (joined) {
      const { settledAt } = joined;
      const answer = await this.follow(joined, deadline, context);
      const age = settledAt && Math.round((performance.now() - settledAt) / 1000);
      const outcome =
        answer.data.outcome === 'denied'
          ? `ended ${age} s ago without running`
          : `ran when it was approved, ${age} s ago`;
      const note = `This is the earlier call, which ${outcome}. The same call again is a new one.`;
      return settledAt ? { ...answer, next: [note, answer.next].filter(Boolean).join(' ') } : answer;
    }
    for (const done of this.calls) if (done.settledAt) done.key = undefined;

    const pending: PendingCall = { key, requestId: randomId(), send, approvals: [] };
    const first = await (inOneRequest
      ? this.attempt(pending, this.client, waitMs, context.signal)
      : this.attempt(pending, this.client, Math.min(waitMs, FIRST_MS)));
    if (UNDER_WAY.includes(`${first.data.outcome}`) && performance.now() < deadline)
      return this.rejoin(pending, deadline - performance.now(), context);
    if (first.data.outcome !== 'pending_approval') return first;
    this.calls.add(pending);
    pending.settled = this.retryUntilSettled(pending);
    pending.settled.catch(() => {});
    const oldest = [...this.calls].find(({ settledAt }) => settledAt);
    if (oldest && this.calls.size > MAX_CALLS) this.calls.delete(oldest);
    return this.follow(pending, deadline, context).catch(async (error) => {
      if (context.signal.aborted && this.calls.delete(pending))
        await this.client.withdraw(pending.approvals.at(-1) ?? '');
      throw error;
    });
  }

  /** Returns undefined if this run has no pending call for that approval. */
  collect(approval: string, waitMs: number, context: CallContext): Promise<ToolResult> | undefined {
    const pending = [...this.calls].find(({ approvals }) => approvals.includes(approval));
    return pending && this.follow(pending, performance.now() + waitMs, context);
  }

  private async attempt(pending: PendingCall, client: Client, ms: number, signal?: AbortSignal): Promise<ToolResult> {
    const request = { requestId: pending.requestId, timeoutMs: Math.max(1, Math.ceil(ms)) };
    const answer = await pending.send({ client, request, signal }).catch((thrown): ToolResult => {
      const { code, approval, terminal, message } = BerthError.from(thrown);
      if (code === 'worktree_preparing') return preparingWorktree(terminal ?? '');
      if (code === 'pending_approval') return awaitingApproval(approval ?? '');
      if (code === 'approval_denied') return denied(approval ?? null, message);
      throw thrown;
    });
    const { outcome, approval } = answer.data;
    if (outcome === 'pending_approval' && pending.approvals.at(-1) !== approval) pending.approvals.push(`${approval}`);
    return answer;
  }

  /** Repeating the request also resends the parts that were kept off the disk, which a new daemon lacks. */
  private async retryUntilSettled(pending: PendingCall): Promise<ToolResult> {
    try {
      while (this.calls.has(pending)) {
        const answer = await this.attempt(pending, this.background, BACKGROUND_MS).catch((error) =>
          this.recoverFrom(pending, error),
        );
        if (answer && answer.data.outcome !== 'pending_approval') return answer;
      }
      throw new BerthError('cancelled', 'The call was cancelled.');
    } finally {
      pending.settledAt = performance.now();
    }
  }

  /** A person often controls the terminal when they approve, above all if they approve in it. The command then waits. */
  private async recoverFrom(pending: PendingCall, error: BerthError): Promise<ToolResult | undefined> {
    if (error.code === 'host_unreachable' || error.code === 'host_interrupted') return sleep(RETRY_MS, undefined);
    if (error.code === 'host_not_found') rethrowAsInterrupted(error);
    if (error.code !== 'not_controller' && error.code !== 'terminal_busy') throw error;
    const { id, kind, state, denial, expiresAt } = await this.background.approval(pending.approvals.at(-1) ?? '');
    if (state !== 'pending' && state !== 'approved') return notApproved(id, state, denial);
    const isLive = Date.parse(expiresAt) > Date.now();
    if (kind !== 'command' || !isLive) throw error;
    pending.blockedReason = error.message;
    return sleep(RETRY_MS, undefined);
  }

  private async follow(pending: PendingCall, deadline: number, context: CallContext): Promise<ToolResult> {
    const latest = (): string => pending.approvals.at(-1) ?? '';
    const settledIn = (ms: number): Promise<ToolResult | undefined> =>
      withTimeout(pending.settled as Promise<ToolResult>, Math.max(0, ms), context.signal).catch((error) => {
        if (!context.signal.aborted) this.calls.delete(pending);
        throw error;
      });
    context.setProgress(`Waiting for a person: berth approve ${latest()}`);
    let answer = await settledIn(deadline - performance.now());
    // The call may have been approved a moment ago, and be running.
    const isAnswered =
      !answer && (await this.client.approval(latest()).catch(rethrowAsInterrupted)).state !== 'pending';
    if (isAnswered) answer = await settledIn(2 * BACKGROUND_MS);
    if (!answer) return awaitingApproval(latest(), isAnswered ? pending.blockedReason : undefined);
    this.calls.delete(pending);
    // A command that was unfinished when the call settled may have finished since.
    const isOpen = UNFINISHED.includes(`${answer.data.outcome}`);
    return isOpen ? this.rejoin(pending, Math.max(FIRST_MS, deadline - performance.now()), context) : answer;
  }

  private rejoin(pending: PendingCall, ms: number, { signal, setProgress }: CallContext): Promise<ToolResult> {
    setProgress('It is running');
    return this.attempt(pending, this.client, ms, signal).catch((error) =>
      error.code === 'host_not_found' ? rethrowAsInterrupted(error) : Promise.reject(error),
    );
  }
}
