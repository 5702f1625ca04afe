// `down`: ends the terminals that `up` has started, each before those that it came after. It goes by their records, so
// it works whatever has become of the file.

import { BerthError } from '../../../protocol/errors.ts';
import { DEFAULT_WAIT_MS } from '../../../protocol/limits.ts';
import type { DownRequest, ProjectResult } from '../../../protocol/projects.ts';
import type { Origins } from '../../agents/origins.ts';
import type { TerminationGate } from '../../approvals/termination-gate.ts';
import type { EventLog } from '../../base/event-log.ts';
import type { Call } from '../../base/principal.ts';
import type { Membership } from '../../keepers/label.ts';
import { noProjectError, type Projects, unknownEntryError } from '../../projects/projects.ts';
import { isRestorable } from '../../restore/interruption-rules.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { workspaceWithin } from '../../terminals/workspaces.ts';
import { survivorsOf, type TerminalKiller } from '../killer.ts';
import { Progress } from './progress.ts';

export interface DownDependencies {
  registry: Registry;
  projects: Projects;
  killer: TerminalKiller;
  terminations: TerminationGate;
  origins: Origins;
  events: EventLog;
}

/** An entry, with the terminals that were started for it, oldest first. */
interface Started extends Pick<Membership, 'name' | 'after'> {
  terminals: Terminal[];
}

/** Groups that can end together, in order. Terminals from different texts of the file may even form a cycle. */
export function endingOrder<One extends Pick<Membership, 'name' | 'after'>>(all: One[]): One[][] {
  if (all.length === 0) return [];
  const needed = all.filter(({ name }) => all.some(({ after }) => after.includes(name)));
  if (needed.length === all.length) return [all];
  return [all.filter((one) => !needed.includes(one)), ...endingOrder(needed)];
}

function startedIn(root: string, terminals: Terminal[]): Started[] {
  const byName = new Map<string, Started>();
  for (const terminal of terminals) {
    const { project } = terminal.record;
    if (project?.root !== root) continue;
    const { name, after } = project;
    byName.set(name, { name, after, terminals: [...(byName.get(name)?.terminals ?? []), terminal] });
  }
  return [...byName.values()];
}

/** An ended terminal counts if a restore would bring it back, or if it has left a process behind. */
async function leftToEnd({ terminals }: Started): Promise<Terminal[]> {
  const isLeft = async (terminal: Terminal): Promise<boolean> =>
    terminal.isRunning || isRestorable(terminal.record) || (await survivorsOf(terminal)).length > 0;
  const verdicts = await Promise.all(terminals.map(isLeft));
  return terminals.filter((_, index) => verdicts[index]);
}

/** A name that was never started is no mistake if the file has it. */
async function select(
  projects: Projects,
  root: string,
  all: Started[],
  names: string[],
  fence: string | null,
): Promise<Started[]> {
  if (names.length === 0) return all;
  const listed = (await projects.at(root, fence).catch(() => undefined))?.entries.keys() ?? [];
  const known = [...new Set([...listed, ...all.map(({ name }) => name)])];
  return [...new Set(names)].map((name) => {
    if (!known.includes(name)) throw unknownEntryError(root, name, known);
    return all.find((one) => one.name === name) ?? { name, after: [], terminals: [] };
  });
}

/** It goes on if the caller goes away, since the caller may run in one of these terminals. */
export async function down(
  { registry, projects, killer, terminations, origins, events }: DownDependencies,
  directory: string,
  { names = [], requestId, timeoutMs = DEFAULT_WAIT_MS }: DownRequest,
  call: Call,
): Promise<ProjectResult> {
  const { profile, scope } = call;
  const visible = registry.all({ ...scope, profile });
  const roots = new Set(visible.flatMap(({ record }) => record.project?.root ?? []));
  const fence = await projects.fenceAt(directory, scope);
  const root = await projects.files.rootOf(directory, fence, roots);
  if (root === undefined) throw noProjectError(directory);
  const selected = await select(projects, root, startedIn(root, visible), names, fence);
  const own = await origins.ofCall(call);
  const callers = selected.filter(({ terminals }) => own && terminals.includes(own));
  const order = [...endingOrder(selected.filter((one) => !callers.includes(one))), callers];

  const place = { workspace: await workspaceWithin(root, fence), profile };
  const progress = new Progress(events, place, { root, requestId });
  const fail = (name: string, error: unknown): void =>
    progress.set(name, { state: 'failed', error: BerthError.from(error).toJSON() });
  for (const { name, terminals } of order.flat())
    progress.set(name, { state: 'waiting', terminal: terminals.at(-1)?.record.id ?? null });

  // An agent's requests are all made first, so that a person sees them together.
  const permitted = new Map<string, Terminal[]>();
  async function permit(one: Started): Promise<void> {
    const left = await leftToEnd(one);
    await Promise.all(left.map((terminal) => terminations.permitEnding(terminal, 'kill', call, timeoutMs)));
    if (left.length > 0) permitted.set(one.name, left);
    else progress.set(one.name, { state: 'stopped' });
  }
  await Promise.all(selected.map((one) => permit(one).catch((error) => fail(one.name, error))));

  async function end(name: string): Promise<void> {
    const terminals = permitted.get(name);
    if (!terminals) return;
    progress.set(name, { state: 'ending' });
    await Promise.all(terminals.map((terminal) => killer.kill(terminal, {})));
    progress.set(name, { state: 'ended' });
  }
  for (const group of order) await Promise.all(group.map(({ name }) => end(name).catch((error) => fail(name, error))));
  return progress.result;
}
