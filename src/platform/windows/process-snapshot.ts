// Describes processes as berth sees them on every system. A snapshot asks Windows only for what a question needs, and
// only once, so it is for one question or a few in a row.

import { markerIn } from '../launch-marker.ts';
import type { ProcessEntry } from '../platform.ts';
import type { ProcessRow } from './decoding.ts';
import { type JobControl, jobControlAmong } from './job-control.ts';

export interface ProcessFacts extends ProcessRow {
  executable?: string;
  /** The pid of its console's host. It is 0 if it has no console, and undefined if the system does not tell which. */
  console: number | undefined;
}

export interface LaunchJob {
  marker: number;
  members: Set<number>;
}

/** What a snapshot asks of Windows. */
export interface ProcessSource {
  /** A FILETIME that is no later than the start of any process which is yet to start. */
  now(): bigint;
  readProcessTable(): ProcessRow[];
  readLaunchJobs(): LaunchJob[];
  factsOf(pid: number): ProcessFacts | 'denied' | undefined;
  isEnding(pid: number, startTime: bigint): boolean;
  argumentsOf(pid: number): string[] | undefined;
  environmentOf(pid: number): string | undefined;
}

export class ProcessSnapshot {
  private readonly facts = new Map<number, ProcessFacts | undefined>();
  private readonly memberships = new Map<number, LaunchJob[]>();
  private readonly controls = new Map<number, JobControl | undefined>();
  private rows: Map<number, ProcessRow> | undefined;
  private jobs: { list: LaunchJob[]; readAt: bigint } | undefined;

  constructor(private readonly source: ProcessSource) {}

  pids(): number[] {
    return [...this.table().keys()];
  }

  factsOf(pid: number): ProcessFacts | undefined {
    if (!this.facts.has(pid)) {
      const facts = this.source.factsOf(pid);
      const row = facts === 'denied' ? this.table().get(pid) : undefined;
      this.facts.set(pid, facts === 'denied' ? row && { ...row, console: 0 } : facts);
    }
    return this.facts.get(pid);
  }

  /** Also describes a process that is on its way out. */
  entryOf(pid: number): ProcessEntry | undefined {
    const facts = this.factsOf(pid);
    if (!facts) return undefined;
    const jobs = this.jobsOf(facts);
    const control = this.jobControlOf(pid);
    const claimed = markerIn(this.source.environmentOf(pid) ?? '');
    return {
      pid,
      parent: this.parentOf(facts)?.pid ?? 0,
      group: control?.groupOf(pid) ?? pid,
      session: control?.session ?? pid,
      startTime: `${facts.startTime}`,
      name: facts.name,
      commandLine: this.source.argumentsOf(pid)?.join(' ').trim() ?? facts.name,
      ignoresHangup: false,
      markers: [...new Set([...jobs.map(({ marker }) => marker), ...claimed])],
      isFromKeeper: jobs.length > 0,
    };
  }

  /** A process loses its markers as it exits. It must then count as gone, and not as one that has none. */
  find(pid: number): ProcessEntry | undefined {
    const entry = this.entryOf(pid);
    return entry && !this.source.isEnding(pid, BigInt(entry.startTime)) ? entry : undefined;
  }

  childrenOf(pid: number): ProcessEntry[] {
    const parent = this.factsOf(pid);
    const children = parent ? this.neighboursOf(parent).filter((one) => this.parentOf(one) === parent) : [];
    return children.flatMap((child) => this.find(child.pid) ?? []);
  }

  /** That of the console which the process is on, if any. */
  jobControlOf(pid: number): JobControl | undefined {
    const facts = this.factsOf(pid);
    const console = facts && this.consoleOf(facts);
    if (!console) return undefined;
    if (!this.controls.has(console)) {
      const members = this.neighboursOf(facts)
        .filter((one) => this.consoleOf(one) === console)
        .map((one) => ({ ...one, parent: this.parentOf(one)?.pid ?? 0 }));
      this.controls.set(
        console,
        jobControlAmong(members, (parent, child) => this.isLauncher(parent, child)),
      );
    }
    return this.controls.get(console);
  }

  private table(): Map<number, ProcessRow> {
    this.rows ??= new Map(this.source.readProcessTable().map((row) => [row.pid, row]));
    return this.rows;
  }

  /** Windows keeps the pid of a parent that has gone, and soon gives it to another process. */
  private parentOf({ pid, creator, startTime }: ProcessFacts): ProcessFacts | undefined {
    const parent = creator === pid ? undefined : this.factsOf(creator);
    return parent && parent.startTime <= startTime ? parent : undefined;
  }

  /** Jobs nest when a keeper is started from inside a terminal. Only the innermost, which is the smallest, counts. */
  private jobsOf({ pid, startTime }: ProcessFacts): LaunchJob[] {
    const known = this.memberships.get(pid);
    if (known) return known;
    // A list tells nothing of a process that is newer, even if its pid is there.
    if (!this.jobs || startTime >= this.jobs.readAt) {
      const readAt = this.source.now();
      this.jobs = { readAt, list: this.source.readLaunchJobs().sort((a, b) => a.members.size - b.members.size) };
    }
    const all = this.jobs.list.filter(({ members }) => members.has(pid));
    const jobs = all.filter(({ members }) => members.size === all[0]?.members.size);
    this.memberships.set(pid, jobs);
    return jobs;
  }

  /** Those that may be its children or share its console. A launch's job is much quicker to read than the whole table. */
  private neighboursOf(facts: ProcessFacts): ProcessFacts[] {
    const pids = new Set([facts.pid, ...(this.jobsOf(facts)[0]?.members ?? this.pids())]);
    return [...pids].flatMap((pid) => this.factsOf(pid) ?? []);
  }

  /** Where the system does not tell, a process is taken to be on its parent's console unless it begins a launch. */
  private consoleOf(facts: ProcessFacts): number {
    if (facts.console !== undefined) return facts.console;
    const parent = this.parentOf(facts);
    const isInherited = parent && this.jobsOf(parent)[0]?.marker === this.jobsOf(facts)[0]?.marker;
    return (isInherited && this.consoleOf(parent)) || facts.pid;
  }

  /** A launcher has the name of the program that it starts from another folder, and hands its arguments on. */
  private isLauncher(parent: ProcessFacts, child: ProcessFacts): boolean {
    if (parent.name !== child.name || parent.executable === child.executable) return false;
    const [given, passed] = [parent, child].map(({ pid }) => this.source.argumentsOf(pid)?.slice(1).join('\0'));
    return given !== undefined && given === passed;
  }
}
