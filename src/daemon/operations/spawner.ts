// Has a keeper start a terminal's program, for the first time or again.

import { randomBytes, randomInt } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { maskCredentials } from '../../common/credentials.ts';
import { MARKER_CEILING, MARKER_VARIABLE } from '../../platform/launch-marker.ts';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { LaunchSpec } from '../../protocol/keeper.ts';
import { loginOf } from '../../protocol/login.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { Turns } from '../access/turns.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { bytes } from '../base/config/file.ts';
import type { Limits } from '../base/limits.ts';
import { OWNER } from '../base/owner.ts';
import { historyFileFor } from '../commands/history-file.ts';
import { removeNonceFiles, withHooks, writeHistoryFile, writeNonceFile } from '../commands/shell-integration.ts';
import type { HeldLabel, Label, TerminalDefinition } from '../keepers/label.ts';
import { LaunchHandle } from '../keepers/launch-handle.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import { loginAtLaunch } from '../logins/launch-login.ts';
import type { Logins } from '../logins/logins.ts';
import { pointAgentLink, removeAgentLink } from '../logins/ssh-agent-link.ts';
import { isPowerShell, keepingExitCode } from '../shell-analysis/powershell.ts';
import type { Registry } from '../terminals/registry.ts';
import type { RestoreState } from '../terminals/restore-state.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { AGENT_DEFAULTS, identityEnvironment } from './environment.ts';
import { stdinSocket } from './exec/stdin-protocol.ts';
import { abandonLaunch } from './killer.ts';

const PIPED = fileURLToPath(new URL('./piped.js', import.meta.url));
export const DEFAULT_UMASK = 0o022;

export interface SpawnPlan {
  label: Label & RestoreState;
  /** The command that is run. The label's command is the one that is shown and stored. */
  command: string[];
  env: Record<string, string>;
  grid: Grid;
  umask: number;
  /** The environment of whoever asks now, for the values of their login. */
  callerEnv: Record<string, string>;
  /** The commands that a shell has under Up, oldest first. */
  history?: string[];
}

export interface SpawnerDependencies {
  registry: Registry;
  keepers: KeeperPool;
  limits: Limits;
  turns: Turns;
  logins: Logins;
  config: ConfigFile;
  paths: Paths;
}

/** An exec's own line gets its exit code back from PowerShell. A `pwsh -c` that the caller has spelled out is left alone. */
function commandToRun({ command, label }: SpawnPlan): string[] {
  const [shell = '', flag, line = ''] = command;
  const isExecLine = isPowerShell(shell) && flag === '-c' && label.exec?.line === maskCredentials(line);
  return isExecLine ? [shell, flag, keepingExitCode(line)] : command;
}

export class Spawner {
  constructor(private readonly dependencies: SpawnerDependencies) {}

  assertWithinLimit(identity: Pick<TerminalDefinition, 'workspace' | 'profile' | 'opener'>): void {
    const { registry, limits } = this.dependencies;
    const { workspace, opener } = identity;
    const inWorkspace = registry.running(identity);
    limits.assertWithinLimit(
      'terminals',
      registry.running().length,
      identity,
      (most) => `This host already runs ${most} terminals`,
    );
    limits.assertWithinLimit(
      'terminals_per_workspace',
      inWorkspace.length,
      identity,
      (most) => `${workspace} already has ${most} running terminals`,
    );
    if (opener?.kind !== 'agent') return;
    const inRun = registry.running().filter((one) => one.opener.id === opener.id);
    limits.assertWithinLimit(
      'terminals_per_run',
      inRun.length,
      identity,
      (most) => `This run already has ${most} running terminals`,
    );
  }

  assertConfigured(): void {
    const { config } = this.dependencies;
    if (config.problem)
      throw new BerthError(
        'invalid_config',
        `${config.problem}\nMend the file to start terminals. Running ones are not affected.`,
      );
  }

  async spawn(plan: SpawnPlan, cancelled?: AbortSignal): Promise<Terminal> {
    const { registry, keepers, paths, config, turns, logins } = this.dependencies;
    const { label, grid, umask } = plan;
    const original = { command: plan.command, env: plan.env };
    const nonce = randomBytes(16).toString('hex');
    const stdin = label.exec?.stdin && label.epoch === 1 ? stdinSocket(paths.run, label.id) : '';
    const login = loginAtLaunch(paths, label, plan.env, plan.callerEnv);
    const started = { command: commandToRun(plan), env: login.env };
    const piped =
      label.exec?.tty === false
        ? { ...started, command: [process.execPath, PIPED, stdin, ...started.command] }
        : undefined;
    const wrapped = piped ?? withHooks(paths, label.id, started);
    const withNonce = wrapped && writeNonceFile(paths, label.id, nonce, wrapped, piped ? undefined : login.given);
    if (piped && !withNonce)
      throw new BerthError(
        'storage_failed',
        `Cannot write to ${paths.run}: the disk is full, or the daemon has no file descriptor left. Run it on a tty, or see: berth doctor`,
      );
    const history =
      withNonce && historyFileFor(system.shellNameOf(plan.command[0] ?? '', plan.env), plan.history ?? []);
    if (history) writeHistoryFile(paths, label.id, history);
    const cwd = label.restoration?.cwd ?? label.cwd;
    const {
      command: [file = '', ...args],
      env: given,
    } = withNonce ?? started;
    const heldLabel: HeldLabel = { ...label, nonce, original, isHooked: Boolean(withNonce && !piped) };
    // The marker is also set as a resource limit, so it is too large to restrict anything.
    const marker = randomInt(2 ** 40, MARKER_CEILING);
    const env = {
      ...AGENT_DEFAULTS,
      ...given,
      ...identityEnvironment({ ...label, cwd }, paths),
      [MARKER_VARIABLE]: `${marker}`,
    };
    const description: LaunchSpec = {
      file,
      args,
      cwd,
      env,
      ...grid,
      umask,
      marker,
      resources: label.resources,
    };
    const { held_output, pending_input } = config.settings.limits;
    const limits = { outputBytes: bytes(held_output), inputBytes: bytes(pending_input) };

    const link = await keepers.current(label.resources);
    cancelled?.throwIfAborted();
    if (login.agent) pointAgentLink(paths, label.id, login.agent);
    else removeAgentLink(paths, label.id);
    if (label.epoch === 1 && label.opener?.id === OWNER.id) logins.opened(loginOf(plan.callerEnv));
    // What an agent chose to run stays its own when a person restarts it. A login shell is nobody's choice.
    if (label.opener?.kind === 'agent' && (label.epoch === 1 || !label.shell)) turns.begin(marker, label.opener);
    try {
      const handle = await LaunchHandle.spawn(link, { launch: description, label: heldLabel, limits }, abandonLaunch);
      if (!cancelled?.aborted) return registry.adopt(handle);
      await abandonLaunch(handle.held);
      handle.release();
      throw cancelled.reason;
    } catch (error) {
      removeNonceFiles(paths, label.id);
      if (label.epoch === 1) removeAgentLink(paths, label.id);
      throw error;
    }
  }
}
