// `restart`: starts a terminal's program again.

import { codeOf } from '../../protocol/errors.ts';
import type { RestartRequest } from '../../protocol/schemas.ts';
import type { Profiles } from '../access/profiles.ts';
import { harnessOf } from '../agents/harness.ts';
import { EVERYWHERE } from '../base/principal.ts';
import type { HeldLabel } from '../keepers/label.ts';
import { automaticName, hasAutomaticName } from '../terminals/names.ts';
import type { Registry } from '../terminals/registry.ts';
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
import { DEFAULT_UMASK, type Spawner } from './spawner.ts';

const MAX_EARLIER_LAUNCHES = 100;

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
  ) {}

  /** For a harness, this runs the resume line even after a failed recovery. */
  restart(terminal: Terminal, caller: RestartRequest): Promise<void> {
    return terminal.lifecycle.run(() => this.relaunch(terminal, caller, false));
  }

  /** Opening a stopped harness brings it back, once. Anything else is left as it is. */
  recoverHarness(terminal: Terminal, caller: RestartRequest & SuppliedValues): Promise<void> {
    return terminal.lifecycle.run(async () => {
      const harness = harnessOf(terminal);
      if (harness?.state !== 'stopped' || !harness.resume || harness.needsResume) return;
      await this.relaunch(terminal, caller, true).catch((error) => {
        // Whoever opens it next may bring the values.
        if (codeOf(error) !== 'values_missing') terminal.update({ recoveryFailed: true });
        throw error;
      });
    });
  }

  /** While the keeper still has the last launch, its environment is used again. Otherwise the caller's is. */
  private async relaunch(
    terminal: Terminal,
    caller: RestartRequest & SuppliedValues,
    isRecovery: boolean,
  ): Promise<void> {
    const { registry, spawner, killer, profiles } = this;
    const { record } = registry.find(terminal.record.id, EVERYWHERE);
    const { command: first, resume, env: given } = relaunchSpecFor(terminal, caller);
    const context = caller.context ?? contextOf(record, heldLabelOf(terminal));
    const callers = callerEnvironment({ ...caller, cleanEnv: caller.cleanEnv || record.cleanEnv });
    const held = terminal.launch?.handle.held;
    const isExec = record.exec && record.command[1] === '-c' && record.command[2] === record.exec.line;
    const env = { ...(heldLabelOf(terminal)?.original.env ?? { ...callers, ...(isExec && NO_PAGER) }), ...given };
    const umask = held?.launch.umask ?? caller.umask ?? DEFAULT_UMASK;
    // A harness that a login shell started may be only on a login shell's PATH.
    const command = resume ? [await chooseShell(env.SHELL), ...(first[1] === '-l' ? ['-l'] : []), '-c', resume] : first;
    checkSize(command, env);
    spawner.assertConfigured();
    profiles.ensure(record.profile);
    // A name that is taken refuses the restart before anything is ended.
    nameOnRestart(registry, terminal);
    await checkDirectory(record.cwd);
    await checkProgram(command[0] ?? '', record.cwd, env.PATH ?? '');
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
          variables: variableNames(caller.env, last.variables),
          name: nameOnRestart(registry, terminal),
          command: first,
          harness: last.harness && { resume },
          // The first command can still be masked only if a resume line runs in its place.
          isMasked: Boolean(resume && last.isMasked),
          earlierMarkers,
          context,
          epoch: last.epoch + 1,
          launchedAt: new Date().toISOString(),
          isRecovery,
        };
        spawner.assertWithinLimit(label);
        return spawner.spawn({ label, command, env, grid: terminal.grid, umask, callerEnv: callers });
      });
    });
  }
}
