// Opening a terminal, and starting one anew.

import { randomInt } from 'node:crypto';
import { basename } from 'node:path';
import { MARKER_VARIABLE } from '../../platform/marks.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { Launch } from '../../protocol/keeper.ts';
import { type Caller, nameSchema, type OpenRequest } from '../../protocol/schemas.ts';
import { bytes } from '../config/file.ts';
import { refuse } from '../limits.ts';
import { pointAgentLink, removeAgentLink } from './agent-link.ts';
import { abandonLaunch, endLaunch } from './ending.ts';
import { accountEnvironment, callerEnvironment, identityEnvironment } from './environment.ts';
import { checkDirectory, checkProgram, checkSize, chooseShell, workspaceOf } from './preflight.ts';
import type { Identity, Label } from './records.ts';
import type { Registry } from './registry.ts';
import { launchKey, type Terminal } from './terminal.ts';

const DEFAULT_GRID: Grid = { cols: 120, rows: 40 };
const DEFAULT_UMASK = 0o022;
/** Without characters that are easily taken for others. */
const ID_CHARACTERS = 'abcdefghjkmnpqrstuvwxyz23456789';

interface Plan {
  label: Label;
  env: Record<string, string>;
  grid: Grid;
  umask: number;
  agentSocket: string | undefined;
}

function newId(): string {
  return `t${Array.from({ length: 7 }, () => ID_CHARACTERS[randomInt(ID_CHARACTERS.length)]).join('')}`;
}

/** A shell is named after its workspace, any other program after itself. */
function defaultName(registry: Registry, source: string): string {
  const stem = nameSchema.safeParse([...basename(source)].slice(0, 48).join('')).data ?? 'shell';
  const taken = new Set(registry.all().flatMap(({ record }) => (record.state === 'exited' ? [] : record.name)));
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return name;
}

function assertRoom(registry: Registry, { workspace }: Identity): void {
  const { services } = registry;
  const { terminals, terminals_per_workspace: perWorkspace } = services.config.settings.limits;
  const running = registry.running();
  if (running.length >= terminals) refuse(services, 'terminals', `This host already runs ${terminals} terminals`);
  if (running.filter(({ record }) => record.workspace === workspace).length >= perWorkspace) {
    refuse(services, 'terminals_per_workspace', `${workspace} already has ${perWorkspace} running terminals`);
  }
}

function assertConfigured({ services: { config } }: Registry): void {
  if (config.problem)
    throw new BerthError(
      'invalid_config',
      `${config.problem}\nMend the file to start terminals. Running ones are not affected.`,
    );
}

async function launch(registry: Registry, plan: Plan, cancelled?: AbortSignal): Promise<Terminal> {
  const { paths, config } = registry.services;
  const { label, grid, umask } = plan;
  const [file = '', ...args] = label.command;
  // Too large to matter as the resource limit that it also serves as.
  const marker = randomInt(2 ** 40, 2 ** 48);
  const env = { ...plan.env, ...identityEnvironment(label, paths), [MARKER_VARIABLE]: `${marker}` };
  const description: Launch = { file, args, cwd: label.cwd, env, ...grid, umask, marker };
  const { held_output, pending_input } = config.settings.limits;
  const limits = { outputBytes: bytes(held_output), inputBytes: bytes(pending_input) };
  const key = launchKey(label);

  const link = await registry.keepers.current();
  cancelled?.throwIfAborted();
  pointAgentLink(paths, label.id, plan.agentSocket);
  try {
    const held = await link.call('spawn', { key, launch: description, label, limits });
    if (!cancelled?.aborted) return registry.adopt(link, held);
    await abandonLaunch(held);
    throw cancelled.reason;
  } catch (error) {
    // A keeper that was only slow would still start it.
    link.send('release', { key });
    if (label.epoch === 1) removeAgentLink(paths, label.id);
    throw error;
  }
}

function findReusable(registry: Registry, { name, command, requestId }: OpenRequest): Terminal | undefined {
  const repeated = requestId && registry.all().find(({ record }) => record.requestId === requestId);
  if (repeated || !name) return repeated || undefined;
  const named = registry.runningNamed(name);
  return !command || JSON.stringify(command) === JSON.stringify(named?.record.command) ? named : undefined;
}

export async function openTerminal(
  registry: Registry,
  request: OpenRequest,
  cancelled: AbortSignal,
): Promise<Terminal> {
  const existing = findReusable(registry, request);
  if (existing) return existing;
  if (request.name) registry.assertNameFree(request.name);
  assertConfigured(registry);
  const account = accountEnvironment();
  const env = { ...callerEnvironment(request), ...request.env };
  const cwd = await checkDirectory(request.cwd ?? env.HOME ?? account.HOME);
  const command = request.command ?? [await chooseShell(env.SHELL, account.SHELL), '-l'];
  const [program = ''] = command;
  checkSize(command, env);
  await checkProgram(program, cwd, env.PATH ?? '');
  const workspace = await workspaceOf(cwd);

  return registry.admissions.run(() => {
    const reusable = findReusable(registry, request);
    if (reusable) return reusable;
    const label: Label = {
      ...{
        id: newId(),
        epoch: 1,
        workspace,
        cwd,
        command,
        shell: !request.command,
        createdAt: new Date().toISOString(),
      },
      name: request.name ?? defaultName(registry, request.command ? program : workspace),
      profile: request.profile ?? 'default',
      context: request.context ?? {},
      sizePolicy: request.sizePolicy ?? null,
      requestId: request.requestId ?? null,
    };
    registry.assertNameFree(label.name);
    assertRoom(registry, label);
    const { grid = DEFAULT_GRID, umask = DEFAULT_UMASK } = request;
    return launch(registry, { label, env, grid, umask, agentSocket: env.SSH_AUTH_SOCK }, cancelled);
  });
}

/** While the keeper still has the last launch, its environment is used again. Otherwise the caller's is. */
export function restartTerminal(registry: Registry, terminal: Terminal, caller: Caller): Promise<void> {
  return terminal.lifecycle.run(async () => {
    const { id, name, cwd, command } = registry.find(terminal.record.id).record;
    const callers = callerEnvironment(caller);
    const { env, umask } = terminal.pipeline?.held.launch ?? { env: callers, umask: caller.umask ?? DEFAULT_UMASK };
    assertConfigured(registry);
    registry.assertNameFree(name, terminal);
    await checkDirectory(cwd);
    await checkProgram(command[0] ?? '', cwd, env.PATH ?? '');
    terminal.isRestarting = true;
    try {
      if (terminal.isRunning) await endLaunch(terminal, {});
      await registry.admissions.run(() => {
        const { workspace, profile, shell, context, sizePolicy, requestId, createdAt, epoch, name } = terminal.record;
        const label = {
          id,
          name,
          workspace,
          profile,
          cwd,
          command,
          shell,
          context,
          sizePolicy,
          requestId,
          createdAt,
          epoch: epoch + 1,
        };
        registry.assertNameFree(name, terminal);
        assertRoom(registry, label);
        return launch(registry, { label, env, grid: terminal.grid, umask, agentSocket: callers.SSH_AUTH_SOCK });
      });
    } finally {
      terminal.isRestarting = false;
      terminal.audience.refresh();
    }
  });
}
