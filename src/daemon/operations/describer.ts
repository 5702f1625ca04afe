// A terminal as the API reports it. Nothing here wakes a parked one.

import { setImmediate } from 'node:timers/promises';
import { platform } from '../../platform/index.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { Actor, TerminalInfo } from '../../protocol/schemas.ts';
import { harnessOf } from '../agents/harness.ts';
import { publicActor } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import type { Journal } from '../commands/journal.ts';
import { directoryOfProcess, isAtPowerShellPrompt } from '../commands/replacement-shell.ts';
import type { PortTracker } from '../ports/port-tracker.ts';
import { RecordingObserver } from '../recordings/recording-observer.ts';
import { isRestorable } from '../restore/interruption-rules.ts';
import { startsPowerShell } from '../shell-analysis/powershell.ts';
import { programRunByPowerShell } from '../status/foreground-job.ts';
import { type CurrentStatus, StatusMonitor } from '../status/monitor.ts';
import { summaryOf } from '../status/status-observer.ts';
import { dialogOf, isNews } from '../status/verdict.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { shownTitle } from '../terminals/titles.ts';
import { isMasked } from '../terminals/unstored-values.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import type { Site } from '../web/site.ts';
import type { GitSummaries } from './git-summaries.ts';

const MAX_COMMAND_LENGTH = 500;

export function controllerOf({ control: { holder } }: Terminal): Actor | null {
  return holder ? publicActor(holder) : null;
}

/** An agent that berth has resumed may not say which conversation it has, and one that has ended says nothing. */
function agentOf({ record: { agent, agentRun }, isRunning }: Terminal): TerminalInfo['agent'] {
  const known = isRunning ? agent : (agentRun ?? agent);
  const resumed = agentRun?.kind === known?.kind && agentRun?.isUnconfirmed ? agentRun.conversation : undefined;
  return known ? { kind: known.kind, conversation: (known.conversation ?? resumed)?.id ?? null } : null;
}

function directoryOf(terminal: Terminal): string | undefined {
  return terminal.isRunning ? directoryOfProcess(terminal, terminal.record.pid) : undefined;
}

function lastDirectoryOf({ record }: Terminal): string {
  return record.shellState?.cwd ?? record.cwd;
}

type Current = CurrentStatus & { program?: TerminalInfo['foreground'] };

/** At PowerShell's prompt, its children are in the background. */
async function currentOf(terminal: Terminal): Promise<Current> {
  const current = await terminal.features.get(StatusMonitor).current();
  const { record } = terminal;
  if (current.tty && isAtPowerShellPrompt(terminal))
    return { ...current, tty: { ...current.tty, foregroundGroup: record.pid } };
  if (!startsPowerShell(record.command) || current.tty?.foregroundGroup !== record.pid) return current;
  return { ...current, program: await programRunByPowerShell(record.pid) };
}

export class TerminalDescriber {
  /** `movedTo` returns the terminal that has replaced this one on another host. */
  constructor(
    private readonly journal: Journal,
    private readonly site: Site,
    private readonly ports: PortTracker,
    private readonly git: GitSummaries,
    private readonly movedTo: (terminal: string) => string | null,
  ) {}

  async describe(terminal: Terminal): Promise<TerminalInfo> {
    return this.infoOf(terminal, await currentOf(terminal), directoryOf(terminal));
  }

  /** Brings `git` up to date for the descriptions that follow, as far as a moment's wait allows. */
  updateGit(terminal: Terminal, isFresh = false): Promise<void> {
    return this.git.cache.update(new Set([directoryOf(terminal) ?? lastDirectoryOf(terminal)]), isFresh);
  }

  /** Each description is made only when it is taken, so that a long list need not be in memory twice. */
  async describeAll(terminals: Terminal[], isFresh = false): Promise<Iterable<TerminalInfo>> {
    const asking = Promise.all(terminals.map(currentOf));
    // The directories are read while the keepers answer.
    await setImmediate();
    const directories = terminals.map(directoryOf);
    const distinct = new Set(terminals.map((terminal, index) => directories[index] ?? lastDirectoryOf(terminal)));
    const [statuses] = await Promise.all([asking, this.git.cache.update(distinct, isFresh)]);
    return this.infosOf(terminals, statuses, directories);
  }

  private *infosOf(
    terminals: Terminal[],
    statuses: Current[],
    directories: (string | undefined)[],
  ): Iterable<TerminalInfo> {
    for (const [index, terminal] of terminals.entries())
      yield this.infoOf(terminal, statuses[index] as Current, directories[index]);
  }

  private infoOf(terminal: Terminal, current: Current, directory: string | undefined): TerminalInfo {
    const { status, tty, isKeeperReachable: keeperReachable } = current;
    const { record, launch, isRunning, grid } = terminal;
    const viewers = terminal.features.get(ViewerSet);
    const { id, name, workspace, profile, command, shell, state, pid, epoch, exit, createdAt, endedAt } = record;
    const foregroundName = tty && platform.processName(tty.foregroundGroup);
    const summary = summaryOf(terminal);
    const running = launch && commandsOf(launch).open?.entry;
    const unread = Boolean(record.isUnread) && isNews(record, status);
    const { kind, name: openerName } = terminal.opener;
    const since = record.statusSince ?? endedAt ?? record.launchedAt;
    const { ports, listeners } = this.ports.of(terminal);
    const cwd = (tty && directory) ?? lastDirectoryOf(terminal);
    // No spreads: V8 adds each key after a spread slowly, and a list may have thousands of these.
    return {
      id,
      name,
      host: LOCAL_HOST,
      workspace,
      worktreeOf: record.worktreeOf,
      profile,
      command,
      shell,
      state,
      pid,
      epoch,
      exit,
      createdAt,
      endedAt,
      cols: grid.cols,
      rows: grid.rows,
      hostState: 'online',
      movedTo: this.movedTo(id),
      cwd,
      sequence: launch?.position ?? 0,
      sizePolicy: viewers.sizePolicy,
      title: shownTitle(launch?.state.title ?? '', workspace),
      status: { state: status.state, source: status.source, message: status.message, since, unread },
      agent: agentOf(terminal),
      ports,
      listeners,
      git: this.git.of(terminal, cwd),
      lastLine: summary?.lastLine ?? '',
      lastLines: summary?.lastLines ?? [],
      runningCommand: running
        ? { command: running.command.slice(0, MAX_COMMAND_LENGTH), startedAt: running.startedAt, actor: running.actor }
        : null,
      dialog: isRunning ? dialogOf(summary, status, tty) : null,
      url: this.site.urlOf(id),
      harness: harnessOf(terminal),
      withheld: { isMasked: isMasked(record), variables: record.variables ?? [] },
      recording: launch?.observer(RecordingObserver).id ?? null,
      auditBlocked: this.journal.isBlocked(id),
      controller: controllerOf(terminal),
      openedBy: publicActor(terminal.opener),
      startedBy: { kind, name: openerName, terminal: record.openedFrom ?? null },
      key: record.key,
      project: record.project && { root: record.project.root, name: record.project.name },
      context: record.context,
      viewers: viewers.size,
      watchers: viewers.actors.map(publicActor),
      inView: viewers.presence.isInView,
      viewedBy: viewers.presence.names,
      hidden: record.exec?.visible === false,
      keeperAlive: isRunning || launch !== undefined,
      keeperReachable,
      handOvers: record.handOvers,
      childAlive: isRunning && (tty !== undefined || !keeperReachable),
      foreground: tty ? (current.program ?? { pid: tty.foregroundGroup, name: foregroundName ?? '' }) : null,
      parked: launch?.isParked ?? false,
      screenReset: launch?.state.screenReset ?? false,
      activeAt: new Date(terminal.activeAt).toISOString(),
      restorable: isRestorable(record) && !this.movedTo(id),
      killRequestedAt: record.kill?.requestedAt ?? null,
    };
  }
}
