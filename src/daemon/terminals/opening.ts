// Opening a terminal.

import { randomInt } from 'node:crypto';
import { basename } from 'node:path';
import type { Grid } from '../../protocol/grid.ts';
import { nameSchema, type OpenRequest } from '../../protocol/schemas.ts';
import { maskCredentials } from '../journal/masking.ts';
import { accountEnvironment, callerEnvironment } from './environment.ts';
import { assertConfigured, assertRoom, DEFAULT_UMASK, launch } from './launching.ts';
import { checkDirectory, checkProgram, checkSize, chooseShell, workspaceOf } from './preflight.ts';
import type { Identity, Label } from './records.ts';
import type { Registry } from './registry.ts';
import { recoverHarness } from './restarting.ts';
import type { Terminal } from './terminal.ts';

const DEFAULT_GRID: Grid = { cols: 120, rows: 40 };
/** Without characters that are easily taken for others. */
const ID_CHARACTERS = 'abcdefghjkmnpqrstuvwxyz23456789';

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

function runsTheSame({ command }: OpenRequest, { record }: Terminal): boolean {
  return !command || JSON.stringify(command) === JSON.stringify(record.command);
}

function findReusable(registry: Registry, request: OpenRequest): Terminal | undefined {
  const { name, requestId } = request;
  const repeated = requestId && registry.all().find(({ record }) => record.requestId === requestId);
  if (repeated || !name) return repeated || undefined;
  const named = registry.runningNamed(name);
  return named && runsTheSame(request, named) ? named : undefined;
}

export async function openTerminal(
  registry: Registry,
  request: OpenRequest,
  cancelled: AbortSignal,
  exec?: Identity['exec'],
): Promise<Terminal> {
  const existing = findReusable(registry, request);
  if (existing) return existing;
  if (request.name) registry.assertNameFree(request.name);
  const stopped = request.name ? registry.lookUp(request.name) : undefined;
  if (stopped?.record.harness?.resume && runsTheSame(request, stopped)) {
    await recoverHarness(registry, stopped, request);
    return stopped;
  }
  assertConfigured(registry);
  const account = accountEnvironment();
  const env = { ...callerEnvironment(request), ...request.env };
  const cwd = await checkDirectory(request.cwd ?? env.HOME ?? account.HOME);
  const shell = await chooseShell(env.SHELL, account.SHELL);
  const command = request.command ?? (exec ? [shell, '-c', exec.line] : [shell, '-l']);
  const [program = ''] = command;
  checkSize(command, env);
  await checkProgram(program, cwd, env.PATH ?? '');
  const workspace = await workspaceOf(cwd);

  return registry.admissions.run(() => {
    const reusable = findReusable(registry, request);
    if (reusable) return reusable;
    const createdAt = new Date().toISOString();
    const label: Label = {
      ...{ id: newId(), epoch: 1, workspace, cwd, shell: !request.command && !exec, createdAt, launchedAt: createdAt },
      // An exec's line is stored as the journal stores it.
      ...(exec
        ? { command: command.map(maskCredentials), exec: { ...exec, line: maskCredentials(exec.line) } }
        : { command }),
      name: request.name ?? defaultName(registry, exec ? 'exec' : request.command ? program : workspace),
      harness: request.harness,
      profile: request.profile ?? 'default',
      context: request.context ?? {},
      sizePolicy: request.sizePolicy ?? null,
      requestId: request.requestId ?? null,
    };
    registry.assertNameFree(label.name);
    assertRoom(registry, label);
    const { grid = DEFAULT_GRID, umask = DEFAULT_UMASK } = request;
    return launch(registry, { label, command, env, grid, umask, agentSocket: env.SSH_AUTH_SOCK }, cancelled);
  });
}
