// `restart`: starts a terminal's program again.

import { system } from '../../platform/system.ts';
import { codeOf } from '../../protocol/errors.ts';
import type { RestartRequest } from '../../protocol/schemas.ts';
import type { Profiles } from '../access/profiles.ts';
import { harnessOf } from '../agents/harness.ts';
import { TranscriptFollower } from '../agents/transcript-follower.ts';
import type { Environment } from '../base/environment.ts';
import { EVERYWHERE } from '../base/principal.ts';
import type { HeldLabel, Label } from '../keepers/label.ts';
import { valuesInFile } from '../projects/membership.ts';
import type { Projects } from '../projects/projects.ts';
import { isExec } from '../restore/interruption-rules.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { automaticName, hasAutomaticName } from '../terminals/names.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Restoration, RestoreState } from '../terminals/restore-state.ts';
import type { Terminal } from '../terminals/terminal.ts';
import {
  contextOf,
  isMasked,
  type RelaunchSpec,
  relaunchSpecOf,
  type SuppliedValues,
  variableNames,
} from '../terminals/unstored-values.ts';
import { callerEnvironment, NO_PAGER } from './environment.ts';
import type { TerminalKiller } from './killer.ts';
import { checkDirectory, checkProgram, checkSize, chooseShell } from './preflight.ts';
import { type ProgramResumption, programResumptionOf } from './resumption.ts';
import { DEFAULT_UMASK, type Spawner, type SpawnPlan } from './spawner.ts';

const MAX_EARLIER_LAUNCHES = 100;

export interface LaunchPlan extends Omit<SpawnPlan, 'label' | 'grid'> {
  /** The terminal's own command and resume line, which `command` may replace for this launch. */
  first: string[];
  resume: string | undefined;
  resumption: ProgramResumption;
  restoration: Restoration | undefined;
  context: Environment;
  /** The variables that the caller gives. */
  given: Environment | undefined;
}

export function heldLabelOf({ launch }: Terminal): HeldLabel | undefined {
  return launch?.handle.label;
}

/** Throws `values_missing` if the keeper no longer has what was kept off the disk, and it has not been supplied. */
export function relaunchSpecFor(terminal: Terminal, supplied: SuppliedValues): RelaunchSpec {
  const { record } = terminal;
  return relaunchSpecOf({ ...record, isMasked: isMasked(record) }, heldLabelOf(terminal), supplied);
}

/** An automatic name is free once its terminal has exited. If another has it by now, this one gets the next. */
function nameOnRestart(registry: Registry, terminal: Terminal): string {
  const { record } = terminal;
  const neighbours = registry.recordsIn(record).filter(({ id }) => id !== record.id);
  const isTaken = neighbours.some(({ name, state }) => name === record.name && state === 'running');
  const name = isTaken && hasAutomaticName(record) ? automaticName(record, neighbours) : record.name;
  registry.assertNameFree(name, record, record, terminal);
  return name;
}

export class TerminalRestarter {
  constructor(
    private readonly registry: Registry,
    private readonly spawner: Spawner,
    private readonly killer: TerminalKiller,
    private readonly profiles: Profiles,
    private readonly catalog: AgentCatalog,
    private readonly projects: Projects,
  ) {}

  /** Adds the values that a project's terminal has lost with its keeper, from the project's file. */
  async withProjectValues<Request extends SuppliedValues>(terminal: Terminal, request: Request): Promise<Request> {
    const { project } = terminal.record;
    if (!project || heldLabelOf(terminal)) return request;
    const { env, wholeCommand } = await valuesInFile(this.projects, project);
    return { ...request, wholeCommand, env: { ...env, ...request.env } };
  }

  /** For a harness, this resumes its agent even after a failed recovery. */
  restart(terminal: Terminal, caller: RestartRequest): Promise<void> {
    return terminal.lifecycle.run(async () => this.start(terminal, await this.plan(terminal, caller)));
  }

  /** Opening a stopped harness brings it back, once. Anything else is left as it is. */
  recoverHarness(terminal: Terminal, caller: RestartRequest & SuppliedValues): Promise<void> {
    return terminal.lifecycle.run(async () => {
      const harness = harnessOf(terminal);
      const { agentRun } = terminal.record;
      if (harness?.state !== 'stopped' || !(harness.resume || agentRun?.conversation) || harness.needsResume) return;
      try {
        const plan = await this.plan(terminal, caller);
        if (plan.resume || plan.resumption.command) await this.start(terminal, plan, { isRecovery: true });
      } catch (error) {
        // Whoever opens it next may bring the values.
        if (codeOf(error) !== 'values_missing') terminal.update({ recoveryFailed: true });
        throw error;
      }
    });
  }

  /**
   * Works out the next launch, and throws if it could not start. It changes nothing. While the keeper still has the last
   * launch, its environment is used again. Otherwise the caller's is. The caller holds `lifecycle`.
   */
  async plan(
    terminal: Terminal,
    caller: RestartRequest & SuppliedValues,
    restoration?: Restoration,
  ): Promise<LaunchPlan> {
    const { registry, spawner, catalog } = this;
    if (terminal.record.agent) await terminal.features.get(TranscriptFollower).catchUp();
    const { record } = registry.find(terminal.record.id, EVERYWHERE);
    const spec = relaunchSpecFor(terminal, await this.withProjectValues(terminal, caller));
    const { command: first, resume, env: given } = spec;
    const context = caller.context ?? contextOf(record, heldLabelOf(terminal));
    const callerEnv = callerEnvironment({ ...caller, cleanEnv: caller.cleanEnv || record.cleanEnv });
    const held = terminal.launch?.handle.held;
    const inherited = heldLabelOf(terminal)?.original.env ?? { ...callerEnv, ...(isExec(record) && NO_PAGER) };
    const env = system.mergeVariables(inherited, given ?? {});
    const umask = held?.launch.umask ?? caller.umask ?? DEFAULT_UMASK;
    const resumption = await programResumptionOf(catalog, record, spec, restoration !== undefined);
    const line = resumption.line ?? resume;
    // A harness that a login shell started may be only on a login shell's PATH.
    const command = line
      ? [await chooseShell(env.SHELL), ...(first[1] === '-l' ? ['-l'] : []), '-c', line]
      : (resumption.command ?? first);
    const cwd = restoration?.cwd ?? record.cwd;
    checkSize(command, env);
    spawner.assertConfigured();
    // A name that is taken refuses the restart before anything is ended.
    nameOnRestart(registry, terminal);
    await checkDirectory(
      cwd,
      cwd === record.cwd
        ? 'Create it, or open a new terminal elsewhere.'
        : `Create it, or start the shell where it was opened with: berth restart ${record.id}`,
    );
    await checkProgram(command[0] ?? '', cwd, env);
    return { first, resume, resumption, restoration, context, given: caller.env, command, env, umask, callerEnv };
  }

  /** Ends the current launch, and starts the planned one. The caller holds `lifecycle`. */
  async start(
    terminal: Terminal,
    plan: LaunchPlan,
    changes: Partial<Pick<Label, 'isRecovery' | 'project' | 'requestId' | 'variables'>> & RestoreState = {},
  ): Promise<void> {
    const { registry, spawner, killer, profiles } = this;
    const { first, resume, resumption, restoration = null, context, given, ...launch } = plan;
    profiles.ensure(terminal.record.profile);
    await terminal.restart(async () => {
      if (terminal.isRunning) await killer.endLaunch(terminal, {});
      await registry.admissions.run(() => {
        const {
          keeper,
          pid,
          marker,
          cgroup,
          grid,
          state,
          exit,
          endedAt,
          kill,
          status,
          statusSince,
          agent,
          dialog,
          recoveryFailed,
          handOvers,
          control,
          ...last
        } = terminal.record;
        const earlierMarkers = [...(last.earlierMarkers ?? []), marker].slice(-MAX_EARLIER_LAUNCHES);
        const label = {
          ...last,
          variables: variableNames(given, last.variables),
          name: nameOnRestart(registry, terminal),
          command: first,
          harness: last.harness && { resume },
          // The first command can still be masked only if a resume line runs in its place.
          isMasked: Boolean(resume && last.isMasked),
          earlierMarkers,
          context,
          epoch: last.epoch + 1,
          launchedAt: new Date().toISOString(),
          isRecovery: false,
          isResumed: resumption.command !== undefined,
          isShutDown: false,
          ending: null,
          shellState: null,
          agentRun: resumption.run,
          restoration,
          ...changes,
        };
        spawner.assertWithinLimit(label);
        return spawner.spawn({ ...launch, label, grid: terminal.grid });
      });
    });
  }
}
