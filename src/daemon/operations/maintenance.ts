// What is done for terminals as time passes: control lapses, idle screens are parked, and old terminals are forgotten.

import type { Logger } from 'pino';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import { TypeAheadGuard } from '../commands/type-ahead.ts';
import { isRestorable, mayRunAgain } from '../restore/interruption-rules.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import type { TerminalKiller } from './killer.ts';
import { screensToPark } from './parking-rule.ts';

/** It can be restored, or a system shutdown may be under way. */
function isKept(record: TerminalRecord): boolean {
  return isRestorable(record) || (mayRunAgain(record) && !record.kill && record.ending?.isSignalled === true);
}

export class TerminalMaintenance {
  constructor(
    private readonly registry: Registry,
    private readonly killer: TerminalKiller,
    private readonly config: ConfigFile,
    private readonly log: Logger,
  ) {}

  /** Run once a second. */
  tick(): void {
    const idleTimeoutMs = milliseconds(this.config.settings.idle_timeout);
    for (const terminal of this.registry.all()) {
      this.attempt('review', terminal, () => this.review(terminal));
      this.attempt('end', terminal, () => this.end(terminal, idleTimeoutMs));
    }
    this.park();
    this.expire();
  }

  private attempt(name: string, { record }: Terminal, task: () => Promise<unknown> | undefined): void {
    const warn = (error: unknown): void => this.log.warn({ err: error, terminal: record.id }, `${name} failed`);
    try {
      task()?.catch(warn);
    } catch (error) {
      warn(error);
    }
  }

  private review({ control, features, launch }: Terminal): undefined {
    launch?.tick();
    control.review();
    features.get(TypeAheadGuard).review();
  }

  private park(): void {
    const { park_after, limits } = this.config.settings;
    const live = this.registry.all().flatMap((terminal) => {
      const { launch, isRunning, features } = terminal;
      if (!launch || launch.isParked) return [];
      const monitor = features.get(StatusMonitor);
      // Its status and last line go into the checkpoint, so that a list need not wake it.
      const isBusy = launch.isBusy || monitor.isOutdated;
      if (isBusy && !launch.isBusy && !monitor.isUpdatePending)
        this.attempt('summarize', terminal, () => monitor.summarize());
      return { terminal, ...launch.screenUse, isRunning, isBusy, hasViewers: features.get(ViewerSet).size > 0 };
    });
    for (const { terminal } of screensToPark(live, milliseconds(park_after), limits.live_screens))
      this.attempt('park', terminal, () => terminal.launch?.park());
  }

  /** Finishes a kill that failed or was interrupted, and ends a terminal past the user's idle timeout. */
  private end(terminal: Terminal, idleTimeoutMs: number): Promise<unknown> | undefined {
    const {
      launch,
      record: { kill },
    } = terminal;
    if (terminal.lifecycle.jobs > 0) return;
    if (kill && !kill.isDone) return this.killer.kill(terminal, kill);
    if (!terminal.isRunning || !launch || idleTimeoutMs === Number.POSITIVE_INFINITY) return;
    // Output that has yet to arrive or be parsed is activity too.
    const isUnused = terminal.features.get(ViewerSet).size === 0 && launch.handle.isReachable && !launch.hasBacklog;
    return isUnused && terminal.quietMs > idleTimeoutMs ? this.killer.kill(terminal, {}) : undefined;
  }

  private expire(): void {
    const { registry, config } = this;
    const { exited_terminals: most, exited_retention: retention } = config.settings.limits;
    const endedAt = ({ record }: Terminal): number => Date.parse(record.endedAt ?? '');
    const ended = registry
      .all()
      .filter(({ isRunning, lifecycle, record }) => !isRunning && lifecycle.jobs === 0 && !isKept(record));
    // Hidden execs are counted apart, so that no number of them evicts a terminal that someone can see.
    const counts = { hidden: 0, listed: 0 };
    for (const terminal of ended.sort((a, b) => endedAt(b) - endedAt(a))) {
      const kind = terminal.record.exec?.visible === false ? 'hidden' : 'listed';
      if (++counts[kind] > most || Date.now() - endedAt(terminal) > milliseconds(retention)) registry.remove(terminal);
    }
  }
}
