// Keeps a terminal's status up to date, and publishes its changes. It reads the screen only after output,
// so a parked terminal stays parked.

import { EventEmitter } from 'node:events';
import type { AgentDefinition, StyleAt } from '../../agents/definition.ts';
import { lastMessageOf } from '../../agents/screen-rules.ts';
import { platform } from '../../platform/index.ts';
import type { TtyFacts } from '../../protocol/keeper.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { Screen } from '../../screen/screen.ts';
import { isModeSet, Mode } from '../../screen/state.ts';
import type { EventLog } from '../base/event-log.ts';
import type { Scheduler, Steps } from '../base/scheduler.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { noteReplacementShell } from '../commands/replacement-shell.ts';
import type { Launch } from '../launch/launch.ts';
import { InputHistory } from '../terminals/input-history.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { AgentCatalog } from './agent-catalog.ts';
import { type AgentSummary, summarizeAgent } from './agent-summary.ts';
import { foregroundJobOf, type JobProcess } from './foreground-job.ts';
import type { ScreenSummary } from './screen-summary.ts';
import { screenText, summarize } from './screen-summary.ts';
import { StatusObserver, summaryOf } from './status-observer.ts';
import { draftInBox, hasTextInBox } from './unentered-text.ts';
import { SETTLE_MS, UpdateTimer } from './update-timer.ts';
import type { Status } from './verdict.ts';
import { BOX_MISSING_MS, isNews, statusOf } from './verdict.ts';

/** A program may turn echo off a moment after it has printed its prompt. */
const RECHECK_MS = 1000;
/** An agent that draws without a pause may be in the middle of a frame whenever its screen is read. */
const MAX_DRAWING_MS = 1000;
/** The longest that a slow keeper or a long replay may delay a list. */
const MAX_WAIT_MS = 1000;

export interface MonitorDependencies {
  catalog: AgentCatalog;
  /** Describes the oldest pending request of an agent that runs in this terminal. */
  pendingRequest(): string | undefined;
  /** Whether a person's viewer shows the terminal now. */
  isInView(): boolean;
  events: EventLog;
  scheduler: Scheduler;
  paths: Paths;
}

export interface CurrentStatus {
  status: Status;
  tty: TtyFacts | undefined;
  isKeeperReachable: boolean;
}

/** If the clock has been set back, `maybe_blocked` comes early rather than an hour late. */
function boxMissingMs({ boxMissingSince }: Partial<ScreenSummary> = {}): number | undefined {
  return boxMissingSince === undefined ? undefined : Math.abs(Date.now() - boxMissingSince);
}

interface MonitorEvents {
  /** The screen has been summarized anew. */
  summarized: [];
  /** A moment has passed since output or input, and the summary is current. */
  settled: [];
}

export class StatusMonitor extends EventEmitter<MonitorEvents> {
  /** The result came while a window showed it, and nobody has used that window since. */
  private isReadUnconfirmed = false;
  private readonly updateTimer = new UpdateTimer(() => void this.update(true));
  private recheckTimer: NodeJS.Timeout | undefined;
  /** Since when every look at the screen has found half of a frame. */
  private drawingSince: number | undefined;

  constructor(
    private readonly terminal: Terminal,
    private readonly dependencies: MonitorDependencies,
  ) {
    super();
    terminal.on('launch', (launch) => {
      launch.on('progress', () => this.updateTimer.afterOutput()).on('mark', () => this.scheduleUpdate());
      launch.observer(StatusObserver).onSignal = (): void => this.scheduleUpdate();
    });
    // Before its viewers are sent away, since they see the end.
    terminal.prependListener('ended', () => this.publish(undefined));
    terminal.input.listen(({ kind, actor }) => {
      if (kind === 'keys' && actor.kind === 'person') this.markRead();
      this.scheduleUpdate();
      return undefined;
    });
  }

  /** Whether the screen may have changed since it was last summarized. */
  get isOutdated(): boolean {
    const { launch } = this.terminal;
    return launch !== undefined && launch.observer(StatusObserver).state.summarizedAt !== launch.state.screenPosition;
  }

  get isUpdatePending(): boolean {
    return this.updateTimer.isPending;
  }

  /** The coding agent that ran here when the screen was last summarized. */
  get agent(): AgentDefinition | undefined {
    return this.dependencies.catalog.find(summaryOf(this.terminal)?.agent?.kind);
  }

  async summarize(): Promise<void> {
    const { launch, record, isRunning } = this.terminal;
    if (!launch || !this.isOutdated) return;
    const job = isRunning && !commandsOf(launch).isShellBack ? await foregroundJobOf(record.pid) : [];
    await launch.withScreen((screen) => this.summarizeScreen(launch, screen, job)).catch(() => {});
    this.emit('summarized');
  }

  /** Returns the status from the evidence at hand, without asking the keeper. */
  status(tty: TtyFacts | undefined): Status {
    const { record, launch } = this.terminal;
    const { agent } = this;
    const { signals, summary, sentSignal, outputAt, lastCommand } = launch?.observer(StatusObserver).state ?? {};
    return statusOf({
      signals,
      summary,
      sentSignal,
      outputAt,
      lastCommand,
      record,
      tty,
      reading: tty && (() => platform.readsTerminal(record.pid, tty)),
      commands: launch && commandsOf(launch).state,
      app: agent && (agent.app ?? agent.kind),
      request: this.dependencies.pendingRequest(),
      typedAt: this.typedAt,
      boxMissingMs: boxMissingMs(summary),
    });
  }

  /** Asks the keeper and reads the screen first, as far as that can be done in a moment. */
  async current(): Promise<CurrentStatus> {
    const { terminal } = this;
    const probed = await this.probeInTime();
    const tty = probed === 'late' || !terminal.isRunning ? undefined : probed;
    const isKeeperReachable = probed !== 'late' && (terminal.launch?.handle.isReachable ?? false);
    return { status: isKeeperReachable ? this.publish(tty) : this.status(tty), tty, isKeeperReachable };
  }

  /** Like `current`, but first reads all that the program has printed, however long that takes. */
  async latest(): Promise<Status> {
    const { terminal } = this;
    if (terminal.isRunning) await terminal.readable().catchUp();
    await this.summarize();
    return this.publish(await terminal.probe());
  }

  /** Brings the summary up to date, unless that takes more than a moment. */
  async summarizeInTime(): Promise<void> {
    if (this.isOutdated) await this.probeInTime();
  }

  /** The end of a coding agent's last message, as far as the screen shows it. */
  async lastMessage(): Promise<string> {
    const text = await this.terminal.readable().withScreen(screenText);
    const { agent } = this;
    return ((agent && this.dependencies.catalog.match(() => lastMessageOf(agent, text))) ?? '').trim();
  }

  /** Whether a coding agent's input box has text in it. Undefined if the rules know of no such box here. */
  hasTextInBox({ emulator }: Screen): boolean | undefined {
    const boxes = this.agent?.inputBoxes ?? [];
    return this.dependencies.catalog.match(() => hasTextInBox(emulator, boxes));
  }

  draftInBox(screen: Screen): string | undefined {
    const boxes = this.agent?.inputBoxes ?? [];
    return this.dependencies.catalog.match(() => draftInBox(screen, boxes));
  }

  /** A person has looked at the terminal. */
  markRead(): void {
    const { terminal } = this;
    this.isReadUnconfirmed = false;
    if (!terminal.record.isUnread) return;
    terminal.update({ isUnread: false });
    this.dependencies.events.publish('status.read', terminal.subject, { name: terminal.record.name });
  }

  /** A person no longer looks. If they were away all along, a result that came meanwhile is unread after all. */
  lookedAway(wasAway: boolean): void {
    const { terminal, dependencies } = this;
    const unread = this.isReadUnconfirmed && wasAway && !dependencies.isInView();
    if (unread) terminal.update({ isUnread: true });
    if (unread || !wasAway) this.isReadUnconfirmed = false;
    const { name, status } = terminal.record;
    if (unread || status === 'blocked' || status === 'maybe_blocked')
      dependencies.events.publish('status.unattended', terminal.subject, { name, state: status });
  }

  /** Publishes the status shortly, if it has changed. */
  scheduleUpdate(): void {
    this.updateTimer.soon();
  }

  /** By the log's clock. */
  private get typedAt(): number {
    const { input, launch } = this.terminal;
    return Math.max(input.lastTyped.logTime, launch?.observer(InputHistory).typedAt ?? 0);
  }

  private async update(isFirstCheck: boolean): Promise<void> {
    const { terminal } = this;
    await this.summarize();
    await noteReplacementShell(terminal, this.dependencies.paths);
    this.emit('settled');
    this.publish(await terminal.probe());
    if (this.updateTimer.isSteady) terminal.launch?.deferOutput();
    clearTimeout(this.recheckTimer);
    const wait = isFirstCheck ? RECHECK_MS : BOX_MISSING_MS - (boxMissingMs(summaryOf(terminal)) ?? BOX_MISSING_MS);
    if (wait > 0 && terminal.isRunning)
      this.recheckTimer = setTimeout(() => this.isUpdatePending || this.update(false), wait + 1);
  }

  /** Returns the status, and publishes it if it has changed. */
  private publish(tty: TtyFacts | undefined): Status {
    const { terminal } = this;
    const { record, launch } = terminal;
    const status = this.status(tty);
    const { state, source, message } = status;
    const question = state === 'blocked' ? message : null;
    const observer = launch?.observer(StatusObserver);
    const isUnsettled = launch ? launch.isReplaying : terminal.isRunning;
    // A checkpoint may still hold a question from before the present state.
    const isNewQuestion = state === 'blocked' && (observer?.state.question ?? question) !== question;
    if (isUnsettled || (record.status === state && !isNewQuestion)) return status;
    observer?.published(question);
    const unread = isNews(record, status) && !this.dependencies.isInView();
    this.isReadUnconfirmed = isNews(record, status) && !unread;
    const data = { name: record.name, state, source, before: record.status ?? null, unread };
    terminal.update({ status: state, statusSince: new Date().toISOString(), isUnread: unread });
    // The message is a program's output, so it is sent on but not stored.
    this.dependencies.events.publish('status.changed', terminal.subject, data, null, { message });
    return status;
  }

  private async probeInTime(): Promise<TtyFacts | undefined | 'late'> {
    const { launch, resizer } = this.terminal;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<'late'>((resolve) => {
      timer = setTimeout(resolve, MAX_WAIT_MS, 'late');
    });
    const facts = this.terminal.probe();
    // The last summary will do, if a new one would have to queue.
    const summarize = (): Promise<void> | undefined =>
      resizer.isWorking || this.dependencies.scheduler.isBusy ? undefined : this.summarize();
    if (launch?.isReplaying || this.isOutdated) await Promise.race([launch?.replayed().then(summarize), late]);
    const probed = await Promise.race([facts, late]);
    clearTimeout(timer);
    return probed;
  }

  /** Half of a frame may lack the agent's dialog or input box, so a later update reads the screen. */
  private waitsForFrame(launch: Launch, { settings }: Screen): boolean {
    if (!isModeSet(settings, Mode.synchronized) || launch.sinceOutputMs >= SETTLE_MS) return false;
    this.drawingSince ??= performance.now();
    return performance.now() - this.drawingSince < MAX_DRAWING_MS;
  }

  private *summarizeScreen(launch: Launch, screen: Screen, job: JobProcess[]): Steps {
    const { catalog } = this.dependencies;
    const observer = launch.observer(StatusObserver);
    const { signals, summary: previous } = observer.state;
    if (previous?.agent && this.waitsForFrame(launch, screen)) return;
    this.drawingSince = undefined;
    const findAgent = (text: string, styleAt: StyleAt): AgentSummary | undefined => {
      if (commandsOf(launch).isShellBack) return undefined;
      const app = signals.reports.map(([, report]) => report.app).find(Boolean);
      const clues = { job, app, title: screen.settings.title.text, screen: text, styleAt };
      return catalog.match(() => summarizeAgent(catalog.all, clues, previous?.agent));
    };
    observer.summarized(yield* summarize(screen, findAgent, previous), launch.state.screenPosition);
  }
}
