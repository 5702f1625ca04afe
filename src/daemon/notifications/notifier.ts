// Tells people what needs them: in their windows, or on the desktop if they have none, and on their devices.

import type { Logger } from 'pino';
import { batched } from '../../platform/batched.ts';
import type { Config } from '../../protocol/config.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { EventLog } from '../base/event-log.ts';
import { Backlog, SETTLE_MS } from './backlog.ts';
import { type Cause, notificationsOf } from './causes.ts';
import type { Desktop } from './desktop.ts';
import type { PushDevices } from './push/devices.ts';
import type { WaitingList } from './waiting-list.ts';
import type { Windows } from './windows.ts';

interface Dependencies {
  waiting: WaitingList;
  windows: Windows;
  desktop: Desktop;
  devices: PushDevices;
  config: ConfigFile;
  events: EventLog;
  log: Logger;
}

const RELEVANT_EVENTS = /^(status|approval|input|host)\.|^terminal\.(removed|moved|exited|restarted)/;
/** The pause before a review, so that a burst of events costs only one. */
const PAUSE_MS = SETTLE_MS / 2;
/** For this long after a daemon starts, windows may still be on their way back. */
const RECONNECT_SECONDS = 3;

export class Notifier {
  private readonly backlog = new Backlog();
  private readonly review = batched(() => this.tell());
  private timer: NodeJS.Timeout | undefined;
  private settings: Config['notify'] | undefined;

  constructor(private readonly dependencies: Dependencies) {
    dependencies.windows.on('added', () => this.scheduleReview(0));
    dependencies.events.on('event', (event) => {
      if (!RELEVANT_EVENTS.test(event.type)) return;
      this.backlog.follow(event, performance.now());
      dependencies.devices.follow(event, performance.now());
      this.scheduleReview(PAUSE_MS);
    });
  }

  /** Run once a second, for what is over a limit and for new settings. */
  tick(): void {
    const { config, devices } = this.dependencies;
    devices.followSettings();
    const isDue = !this.backlog.isEmpty || devices.isDue(performance.now());
    if (isDue || this.settings !== config.settings.notify) this.scheduleReview(0);
  }

  private scheduleReview(ms: number): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.review().catch((error) => this.dependencies.log.error({ err: error }, 'notifications failed'));
    }, ms);
  }

  private async tell(): Promise<void> {
    const { waiting, windows, devices, config } = this.dependencies;
    const isStarting = process.uptime() < RECONNECT_SECONDS;
    // While the settings differ from these, every tick reviews. So devices get their first review once the start is over.
    if (!isStarting) this.settings = config.settings.notify;
    const isForWindows = windows.size > 0 || !(this.backlog.isEmpty || isStarting);
    const isForDevices = !(devices.isEmpty || isStarting);
    if (!isForWindows && !isForDevices) return;
    const now = performance.now();
    const causes = await waiting.causes();
    if (isForWindows) this.tellWindows(causes, now);
    if (isForDevices) devices.update(causes, now);
    if (this.backlog.isSettling(now) || devices.isSettling(now)) this.scheduleReview(PAUSE_MS);
  }

  private tellWindows(causes: Cause[], now: number): void {
    const { windows, desktop, config } = this.dependencies;
    const { terminal: method, title, desktop: usesDesktop } = config.settings.notify;
    windows.showWaiting(title ? causes : []);
    const due = this.backlog.take(causes, now);
    if (method !== 'off') windows.notify(due, method);
    if (usesDesktop && !windows.hasOwner) for (const notification of notificationsOf(due)) desktop.notify(notification);
  }
}
