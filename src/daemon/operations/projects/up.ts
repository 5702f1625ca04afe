// `up`: starts what a berth.toml lists and is missing, each terminal as soon as all that it comes after is ready.
// All that it has done is in the terminals' records, so a request that is sent again goes on where the last one stopped.

import { randomUUID } from 'node:crypto';
import { BerthError } from '../../../protocol/errors.ts';
import type { ProjectResult, UpRequest } from '../../../protocol/projects.ts';
import type { EventLog } from '../../base/event-log.ts';
import { type AccessScope, type Call, type RetryableCall, retryable } from '../../base/principal.ts';
import { launchKey } from '../../keepers/label.ts';
import { dependenciesOf, type Entry } from '../../projects/definition.ts';
import { membershipOf, terminalOfEntry } from '../../projects/membership.ts';
import { type Project, type Projects, unknownEntryError } from '../../projects/projects.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { workspaceWithin } from '../../terminals/workspaces.ts';
import { read } from '../read.ts';
import type { EntryStarter } from './entry-starter.ts';
import { Progress, type StepChange } from './progress.ts';
import { describeWait, endedError, hasSucceeded, untilReady } from './readiness.ts';

const LAST_LINES = 15;
const MAX_LINE_LENGTH = 500;

export interface UpDependencies {
  registry: Registry;
  projects: Projects;
  starter: EntryStarter;
  events: EventLog;
}

/** The named entries and all that they come after. Each follows its dependencies, and otherwise keeps the file's order. */
function selectEntries({ entries, root }: Project, names: string[]): Map<string, Entry> {
  const selected = new Map<string, Entry>();
  function add(name: string): void {
    const entry = entries.get(name);
    if (!entry) throw unknownEntryError(root, name, [...entries.keys()]);
    if (selected.has(name)) return;
    entry.after.forEach(add);
    selected.set(name, entry);
  }
  (names.length > 0 ? names : [...entries.keys()]).forEach(add);
  return selected;
}

async function failureOf(error: unknown, terminal: Terminal | undefined): Promise<StepChange> {
  const reading = terminal && (await read(terminal, { history: 10 * LAST_LINES }).catch(() => undefined));
  const lines = reading?.text.split('\n').filter(Boolean) ?? [];
  const lastLines = lines.slice(-LAST_LINES).map((line) => line.slice(0, MAX_LINE_LENGTH));
  return { state: 'failed', error: BerthError.from(error).toJSON(), lastLines };
}

async function remarksOn(terminal: Terminal, name: string, entry: Entry, changed: boolean): Promise<string | null> {
  const status = entry.agent ? await terminal.features.get(StatusMonitor).latest() : undefined;
  const remarks = [
    terminal.record.name !== name && `its terminal is named ${terminal.record.name}`,
    status?.state.endsWith('blocked') && 'it waits for you',
    changed && 'berth.toml has changed since it started',
  ];
  return remarks.filter(Boolean).join('; ') || null;
}

class UpRun {
  private readonly scope: AccessScope;
  /** Whether each entry has become ready. */
  private readonly outcomes = new Map<string, Promise<boolean>>();
  /** The launches that had ended when this run began. One that ends later has had its turn, and is not started again. */
  private readonly endedBefore = new Set<string>();

  constructor(
    private readonly dependencies: UpDependencies,
    private readonly project: Project,
    private readonly selected: Map<string, Entry>,
    private readonly progress: Progress,
    private readonly request: UpRequest,
    private readonly call: Call,
  ) {
    this.scope = { ...call.scope, profile: call.profile };
  }

  async run(): Promise<void> {
    const { selected, progress, outcomes } = this;
    for (const name of selected.keys()) progress.set(name, { state: 'waiting' });
    // A terminal that is being ended is missing, and one that is being restarted is not.
    await Promise.all(Array.from(selected.keys(), (name) => this.terminalOf(name)?.lifecycle.run(() => {})));
    for (const name of selected.keys()) {
      const terminal = this.terminalOf(name);
      if (terminal && !terminal.isRunning) this.endedBefore.add(launchKey(terminal.record));
    }
    for (const [name, entry] of selected) outcomes.set(name, this.bringUp(name, entry));
    await Promise.all(outcomes.values());
    // One that was ready may have failed while the others started.
    for (const { name, state } of progress.result.terminals) {
      const terminal = this.terminalOf(name);
      if ((state === 'started' || state === 'running') && terminal && !terminal.isRunning && !hasSucceeded(terminal))
        progress.set(name, await failureOf(endedError(terminal), terminal));
    }
  }

  private terminalOf(name: string): Terminal | undefined {
    return terminalOfEntry(this.dependencies.registry, { root: this.project.root, name }, this.scope);
  }

  private async bringUp(name: string, entry: Entry): Promise<boolean> {
    const { progress, request } = this;
    const project = membershipOf(this.project, name, entry);
    // Each entry has its own wait for an approval, and its own listeners to the signal.
    const callNow = (): RetryableCall =>
      retryable(
        { ...this.call, cancelled: AbortSignal.any([this.call.cancelled]) },
        { requestId: `${request.requestId} ${name}`, timeoutMs: request.timeoutMs },
      );
    const { id } = callNow();
    const usable = (): Terminal | undefined => {
      const found = this.terminalOf(name);
      return found && (found.record.requestId === id || !this.endedBefore.has(launchKey(found.record)))
        ? found
        : undefined;
    };
    let terminal = usable();
    try {
      if (!terminal && this.isDoneAlready(name, entry, project.digest)) {
        progress.set(name, { state: 'done', terminal: this.terminalOf(name)?.record.id, message: 'it ran earlier' });
        return true;
      }
      const failed = terminal ? undefined : await this.firstFailed(project.after);
      if (failed !== undefined) {
        progress.set(name, { state: 'skipped', message: `it comes after ${failed}` });
        return false;
      }
      this.call.cancelled.throwIfAborted();
      const { callerEnv, cleanEnv, umask } = request;
      const start = { entry, project, caller: { callerEnv, cleanEnv, umask }, last: this.terminalOf(name) };
      terminal = usable() ?? (await this.dependencies.starter.start(start, callNow()));
      const { id: terminalId, requestId, project: started = project, epoch, readyEpoch } = terminal.record;
      const [isOurs, changed] = [requestId === id, started.digest !== project.digest];
      // How to wait for it, and when to end it, can change without a restart.
      if (!isOurs) terminal.update({ project: { ...project, digest: started.digest } });
      if (isOurs || entry.oneshot || (entry.ready && readyEpoch !== epoch))
        progress.set(name, { state: 'starting', terminal: terminalId, message: describeWait(entry) });
      // An agent that was there before may be at work.
      if (isOurs || !entry.agent) await untilReady(terminal, entry, callNow());
      const state = !terminal.isRunning ? 'done' : isOurs ? 'started' : 'running';
      const message = await remarksOn(terminal, name, entry, changed);
      progress.set(name, { state, terminal: terminalId, changed, message });
      return true;
    } catch (error) {
      if (!this.call.cancelled.aborted)
        progress.set(name, { ...(await failureOf(error, terminal)), terminal: terminal?.record.id ?? null });
      return false;
    }
  }

  private async firstFailed(names: string[]): Promise<string | undefined> {
    const areReady = await Promise.all(names.map((name) => this.outcomes.get(name)));
    return names.findLast((_, index) => !areReady[index]);
  }

  /** A one-shot command that has succeeded is not run again under the terminals that come after it. */
  private isDoneAlready(name: string, { oneshot }: Entry, digest: string): boolean {
    const last = this.terminalOf(name);
    if (!oneshot || !last || !hasSucceeded(last) || last.record.project?.digest !== digest) return false;
    const followers = [...this.selected].filter(
      ([other, entry]) => !entry.oneshot && dependenciesOf(this.selected, other).includes(name),
    );
    const areAllRunning = followers.length > 0 && followers.every(([other]) => this.terminalOf(other)?.isRunning);
    return areAllRunning && !this.request.names?.includes(name);
  }
}

/** `project` must be confirmed. What goes wrong with a terminal is in the result. */
export async function up(
  dependencies: UpDependencies,
  project: Project,
  { requestId = randomUUID(), ...request }: UpRequest,
  call: Call,
): Promise<ProjectResult> {
  const { root } = project;
  const selected = selectEntries(project, request.names ?? []);
  const fence = await dependencies.projects.fenceAt(root, call.scope);
  const place = { workspace: await workspaceWithin(root, fence), profile: call.profile };
  const progress = new Progress(dependencies.events, place, { root, requestId });
  await new UpRun(dependencies, project, selected, progress, { ...request, requestId }, call).run();
  call.cancelled.throwIfAborted();
  return progress.result;
}
