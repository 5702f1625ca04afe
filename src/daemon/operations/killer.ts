// Ends a launch and all that it started. The request is stored first, so the next daemon finishes the job if this one dies.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { platform } from '../../platform/index.ts';
import type { Platform, ProcessEntry } from '../../platform/platform.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { HeldTerminal, TtyFacts } from '../../protocol/keeper.ts';
import type { KillRequest, ProcessInfo } from '../../protocol/schemas.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import { detachedAmong, identifiersOf, identify, processesOf, sparedAmong } from '../terminals/process-ownership.ts';
import type { KillProgress } from '../terminals/records.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { handOverServers } from './shared-servers.ts';

const POLL_MS = 10;
const MAX_POLL_MS = 100;
/** The wait after SIGKILL. A process that outlasts it is stuck in the kernel, or belongs to another user. */
const GIVE_UP_MS = 3000;
/** An abandoned launch is given up by count, since on a busy machine one listing of the processes can take seconds. */
const ABANDON_LOOKS = 30;
/** The time for the last output to be parsed. Only output that is made to be slow takes longer, and its rest is skipped. */
const DRAIN_MS = 3000;

export interface KillResult {
  ended: ProcessInfo[];
  spared: ProcessInfo[];
}

const toProcessInfo = ({ pid, name }: ProcessEntry): ProcessInfo => ({ pid, name });

function signal({ pid }: ProcessEntry, name: Parameters<Platform['signalProcess']>[1]): void {
  try {
    platform.signalProcess(pid, name);
  } catch {
    // It has gone, or is another user's. The next look at the table tells which.
  }
}

interface OwnedProcesses {
  table: readonly ProcessEntry[];
  owned: ProcessEntry[];
  tty?: TtyFacts;
}

async function findOwned(terminal: Terminal, known: string[]): Promise<OwnedProcesses> {
  const { cgroup } = terminal.record;
  const table = await platform.listProcesses();
  const tty = await terminal.probe();
  const facts = { cgroupMembers: cgroup ? platform.cgroupMembers(cgroup) : [], known, isAlive: tty !== undefined };
  return { table, owned: processesOf(table, identifiersOf(terminal.record, facts)), tty };
}

/** What is left of a launch whose program has ended. */
export async function survivorsOf(terminal: Terminal): Promise<ProcessInfo[]> {
  if (terminal.isRunning) return [];
  const { owned } = await findOwned(terminal, terminal.record.kill?.known ?? []);
  return owned.map(toProcessInfo);
}

function untilEnded(terminal: Terminal, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      terminal.off('ended', done);
      resolve();
    };
    const timer = setTimeout(done, terminal.isRunning ? ms : 0);
    terminal.on('ended', done);
  });
}

/** Waits for the exit to be read. The time that its screen takes to wake does not count, since other terminals add to that. */
async function drain(terminal: Terminal): Promise<void> {
  const isQueued = ({ launch, isRunning }: Terminal): boolean =>
    Boolean(isRunning && launch?.isParked && launch.hasBacklog && launch.handle.isReachable);
  do await untilEnded(terminal, DRAIN_MS);
  while (isQueued(terminal));
}

/** Kills a launch whose opener went away before getting the answer. */
export async function abandonLaunch({
  pid,
  launch,
  cgroup,
}: Pick<HeldTerminal, 'pid' | 'launch' | 'cgroup'>): Promise<void> {
  // A process can fork between the listing and its signal, so this repeats until a listing finds nothing.
  for (let look = 1; look <= ABANDON_LOOKS; look++) {
    const table = await platform.listProcesses();
    const members = cgroup ? platform.cgroupMembers(cgroup) : [];
    const owned = processesOf(table, {
      pid,
      markers: [launch.marker],
      cgroupMembers: members,
      known: [],
      isAlive: false,
    });
    if (owned.length === 0) return;
    for (const entry of owned) signal(entry, 'SIGKILL');
    await sleep(Math.min(look * POLL_MS, MAX_POLL_MS));
  }
}

export class TerminalKiller {
  constructor(
    private readonly registry: Registry,
    private readonly config: ConfigFile,
    private readonly log: Logger,
  ) {}

  kill(terminal: Terminal, request: KillRequest & { graceMs?: number }): Promise<KillResult> {
    return terminal.lifecycle.run(() => this.endLaunch(terminal, request));
  }

  /** Hangs up; after the grace sends SIGTERM, and after half as long again SIGKILL. The caller holds `lifecycle`. */
  async endLaunch(terminal: Terminal, request: KillRequest & { graceMs?: number }): Promise<KillResult> {
    const { record } = terminal;
    const { grace, spare } = this.config.settings.kill;
    const { keepDetached = false, graceMs = milliseconds(grace) } = request;
    const requestedAt = record.kill?.requestedAt ?? new Date().toISOString();
    let progress: KillProgress = { requestedAt, keepDetached, known: record.kill?.known ?? [], isDone: false };
    terminal.update({ kill: progress });

    const signalled = new Map<string, { entry: ProcessEntry; with: NodeJS.Signals }>();
    const spared = new Map<string, ProcessEntry>();
    const shared: string[] = [];
    let startedAt: number | undefined;
    let giveUpAt = Number.POSITIVE_INFINITY;
    for (let pause = POLL_MS; ; pause = Math.min(2 * pause, MAX_POLL_MS)) {
      const checkedAt = performance.now();
      const { table, owned, tty } = await findOwned(terminal, progress.known);
      const exemptions = { helpers: spare, keepDetached, foregroundGroup: tty?.foregroundGroup, shared };
      // Once it has been judged, a process keeps its verdict: losing its parent to this kill does not make it detached.
      const isNew = (entry: ProcessEntry): boolean =>
        !progress.known.includes(identify(entry)) && !spared.has(identify(entry));
      const judge = (): ProcessEntry[] => {
        for (const entry of sparedAmong(owned, record.pid, exemptions))
          if (isNew(entry)) spared.set(identify(entry), entry);
        return owned.filter((entry) => !spared.has(identify(entry)));
      };
      const unspared = judge();
      const detached = detachedAmong(owned, record.pid, exemptions.foregroundGroup).filter(isNew);
      shared.push(...(await handOverServers(() => this.registry.all(), table, unspared, detached)));
      const targets = judge();
      if (targets.length === 0) break;

      // Both times count from a signal, so a busy machine neither shortens the grace nor gives up before SIGKILL.
      if (startedAt === undefined && !platform.capabilities.signals) terminal.launch?.handle.hangUp();
      startedAt ??= performance.now();
      const elapsed = performance.now() - startedAt;
      if (checkedAt > giveUpAt) {
        const names = targets.map(({ name, pid }) => `${name} (pid ${pid})`).join(', ');
        throw new BerthError(
          'kill_failed',
          `These would not end: ${names}. They may be another user's, or stuck in the kernel. berth keeps trying.`,
        );
      }
      const known = [...new Set([...progress.known, ...targets.map(identify)])];
      if (known.length > progress.known.length) {
        progress = { ...progress, known };
        terminal.update({ kill: progress });
      }
      const due = elapsed < graceMs ? 'SIGHUP' : elapsed < 1.5 * graceMs ? 'SIGTERM' : 'SIGKILL';
      for (const entry of targets) {
        if (signalled.get(identify(entry))?.with !== due) signal(entry, due);
        signalled.set(identify(entry), { entry, with: due });
      }
      if (due === 'SIGKILL') giveUpAt = Math.min(giveUpAt, performance.now() + GIVE_UP_MS);
      await sleep(pause);
    }

    await drain(terminal);
    if (terminal.launch?.hasBacklog) terminal.launch.skipOutput();
    await drain(terminal);
    if (terminal.isRunning) {
      throw new BerthError(
        'keeper_unreachable',
        `The processes of ${record.name} have ended, but its keeper has yet to report the exit. Try again shortly.`,
      );
    }
    if (record.cgroup) platform.removeCgroup(record.cgroup);
    terminal.update({ kill: { ...progress, known: [], isDone: true } });
    // Spared processes are logged, since a restart or an idle timeout has no response to list them in.
    if (spared.size > 0)
      this.log.info({ terminal: record.id, spared: Array.from(spared.values(), toProcessInfo) }, 'processes spared');
    return {
      ended: Array.from(signalled.values(), ({ entry }) => toProcessInfo(entry)),
      spared: Array.from(spared.values(), toProcessInfo),
    };
  }
}
