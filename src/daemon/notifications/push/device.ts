// Keeps one device up to date: sends what is due, in order, and tries again after a failure.

import type { PushMessage } from '../../../protocol/push.ts';
import type { Channel, Failure } from './channel.ts';
import { DeviceState, type Situation, type Told } from './device-state.ts';

const RETRY_MS = { first: 5000, most: 300_000 };
const TEST_MESSAGE: PushMessage = {
  show: { tag: 'test', title: 'berth', body: 'Notifications reach this device.', route: '#/overview', isUrgent: false },
  remove: [],
};

export interface DeviceListener {
  /** What it has been told may have changed. */
  told(told: Told): void;
  failed(failure: Failure): void;
}

export class Device {
  readonly state: DeviceState;
  /** Why the last push failed, if it did. */
  problem: string | null = null;
  private isSending = false;
  private hasMissedUpdate = false;
  private failures = 0;
  private retryAt = 0;

  constructor(
    private readonly channel: Channel,
    told: Told | undefined,
    private readonly listener: DeviceListener,
  ) {
    this.state = new DeviceState(told);
  }

  /** Whether it needs an update although nothing may have happened. */
  isDue(now: number): boolean {
    return !this.isWaiting(now) && (this.hasMissedUpdate || this.state.hasBacklog || this.hasRemovals);
  }

  isSettling(now: number): boolean {
    return now >= this.retryAt && this.state.isSettling(now);
  }

  /** What comes while a slow service is waited for is merged into the next update. */
  async update(situation: Situation, hasText: boolean, now: number): Promise<void> {
    this.hasMissedUpdate = this.isWaiting(now);
    if (this.hasMissedUpdate) return;
    const { state } = this;
    const count = situation.causes.length;
    this.isSending = true;
    try {
      for (const announcement of state.review(situation, hasText, now)) {
        const isSettled = this.retryAt <= now && (await this.send({ show: announcement.notification, count }));
        if (!isSettled) state.retry(announcement, now);
      }
      if (this.hasRemovals && this.retryAt <= now) await this.send({ count });
      this.listener.told(state.told);
    } finally {
      this.isSending = false;
    }
  }

  async test(): Promise<string | null> {
    this.noteOutcome(await this.channel.send(TEST_MESSAGE));
    return this.problem;
  }

  private isWaiting(now: number): boolean {
    return this.isSending || now < this.retryAt;
  }

  private get hasRemovals(): boolean {
    return this.state.ended.length > 0 && this.channel.canRemoveAlone;
  }

  /** Returns false if it is worth trying again. */
  private async send(message: Omit<PushMessage, 'remove'>): Promise<boolean> {
    const failure = await this.channel.send({ ...message, remove: this.state.ended });
    this.noteOutcome(failure);
    if (failure?.kind === 'temporary') return false;
    this.state.ended = [];
    return true;
  }

  private noteOutcome(failure: Failure | undefined): void {
    this.problem = failure?.problem ?? null;
    this.failures = failure?.kind === 'temporary' ? this.failures + 1 : 0;
    const pauseMs = Math.max(RETRY_MS.first * 2 ** (this.failures - 1), failure?.retryAfterMs ?? 0);
    this.retryAt = this.failures === 0 ? 0 : performance.now() + Math.min(pauseMs, RETRY_MS.most);
    if (failure) this.listener.failed(failure);
  }
}
