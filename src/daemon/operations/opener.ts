// Opening a terminal.

import { basename } from 'node:path';
import { maskArguments, maskCredentials } from '../../common/credentials.ts';
import { resourcesOfOpener } from '../../platform/opener-resources.ts';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Grid } from '../../protocol/grid.ts';
import type { OpenRequest } from '../../protocol/schemas.ts';
import type { Profiles } from '../access/profiles.ts';
import type { Origins } from '../agents/origins.ts';
import type { CommandGate, Permit } from '../approvals/command-gate.ts';
import { newId } from '../base/ids.ts';
import type { RetryableCall, Scope, WorkspaceRef } from '../base/principal.ts';
import type { Git } from '../git/git.ts';
import type { Label, TerminalDefinition } from '../keepers/label.ts';
import { fixedByRequest } from '../logins/login-rules.ts';
import { terminalOfEntry } from '../projects/membership.ts';
import { isCmd } from '../shell-analysis/powershell.ts';
import { quoteWords } from '../shell-analysis/quotes.ts';
import { automaticName, freeName } from '../terminals/names.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { runsSameCommand, variableNames } from '../terminals/unstored-values.ts';
import { workspaceInReach } from '../terminals/workspaces.ts';
import { callerEnvironment, NO_PAGER } from './environment.ts';
import { checkDirectory, checkProgram, checkShares, checkSize, chooseShell } from './preflight.ts';
import { heldLabelOf, type TerminalRestarter } from './restarter.ts';
import type { RunEnvironments } from './run-environment.ts';
import { DEFAULT_UMASK, type Spawner } from './spawner.ts';

const DEFAULT_GRID: Grid = { cols: 120, rows: 40 };

/** Only `up` gives `project`. That then stands in for the name, so no other terminal is taken for the entry's. */
type Opening = OpenRequest & Pick<TerminalDefinition, 'project'>;

/** Finds the terminal with the requested name in this workspace, unless it runs another command. */
function findByName(registry: Registry, { name, command }: OpenRequest, place: WorkspaceRef): Terminal | undefined {
  const named = name ? registry.holderOf(name, place) : undefined;
  return named && (!command || runsSameCommand(command, named.record, heldLabelOf(named))) ? named : undefined;
}

function findRepeated(
  registry: Registry,
  { key, takeKey }: OpenRequest,
  { id, actor }: RetryableCall,
  scope: Scope,
): Terminal | undefined {
  const hasKey = ({ record, opener }: Terminal): boolean =>
    key !== undefined && !takeKey && record.key === key && opener.id === actor.id;
  return registry.all(scope).findLast((terminal) => terminal.record.requestId === id || hasKey(terminal));
}

/** An agent's request may decide what runs only through what a person is shown, or has given to its run. */
function restrictAgentRequest(
  environments: RunEnvironments,
  request: OpenRequest,
  { actor }: RetryableCall,
): OpenRequest {
  if (actor.kind !== 'agent') return request;
  if (request.harness?.resume)
    throw new BerthError('forbidden', 'Only a person can give a line that resumes a terminal.');
  return { ...request, callerEnv: environments.of(actor.id, request) };
}

export interface OpenerDependencies {
  registry: Registry;
  spawner: Spawner;
  restarter: TerminalRestarter;
  gate: CommandGate;
  origins: Origins;
  environments: RunEnvironments;
  profiles: Profiles;
  git: Git;
}

export class TerminalOpener {
  constructor(private readonly dependencies: OpenerDependencies) {}

  /** Throws if the request's program is not on its PATH, so that no slow work is done for it in vain. */
  async assertInstalled(given: OpenRequest, cwd: string, call: RetryableCall): Promise<void> {
    const request = restrictAgentRequest(this.dependencies.environments, given, call);
    checkShares(request, call.scope.workspace);
    const { PATH = '' } = system.mergeVariables(callerEnvironment(request), request.env ?? {});
    await checkProgram(request.command?.[0] ?? '', cwd, { PATH });
  }

  /** `line` makes it the fresh terminal of an exec. `allowed` is for an agent's command that has already been judged. */
  async open(
    given: Opening,
    call: RetryableCall,
    line?: TerminalDefinition['exec'],
    allowed?: Permit,
  ): Promise<Terminal> {
    const { registry, spawner, restarter, gate, origins, environments, profiles, git } = this.dependencies;
    const { actor } = call;
    const request = restrictAgentRequest(environments, given, call);
    const { profile = call.profile, name } = request;
    const { project } = given;
    if (call.rank !== 'owner' && profile !== (call.scope.profile ?? profile))
      throw new BerthError('forbidden', `This caller is fenced to the profile ${call.scope.profile}.`);
    const scope = { ...call.scope, profile };
    const repeated = findRepeated(registry, request, call, scope);
    if (repeated) return repeated;
    const account = system.accountVariables();
    const inherited = callerEnvironment(request);
    const env = system.mergeVariables(inherited, line ? NO_PAGER : {}, request.env ?? {});
    const directory = request.cwd ?? scope.workspace ?? env.HOME ?? account.HOME;
    const ofDirectory = await workspaceInReach(git, directory, scope);
    // A project's terminals stay together, wherever each of them starts.
    const { workspace, worktreeOf } = project ? await workspaceInReach(git, project.root, scope) : ofDirectory;
    const place = { workspace, profile };
    const findSame = (): Terminal | undefined =>
      project ? terminalOfEntry(registry, project, scope) : findByName(registry, request, place);
    const existing = findSame();
    if (existing?.isRunning) return existing;
    if (name) registry.assertNameFree(name, place, scope);
    if (existing?.record.harness?.resume && actor.kind === 'person') {
      await restarter.recoverHarness(existing, request);
      return existing;
    }
    spawner.assertConfigured();
    checkShares(request, scope.workspace);
    const cwd = await checkDirectory(directory);
    const shell = await chooseShell(env.SHELL, account.SHELL);
    const command = request.command ?? (line ? [shell, '-c', line.line] : [shell, '-l']);
    const [program = ''] = command;
    checkSize(command, env);
    const file = await checkProgram(program, cwd, env);
    profiles.ensure(profile);

    let exec = line;
    let permit: Permit | undefined;
    // A plain login shell needs no approval, since the agent chooses nothing that it runs.
    if (actor.kind === 'agent' && (line || request.command || Object.keys(request.env ?? {}).length > 0)) {
      exec ??= { line: quoteWords(command), visible: true, tty: true };
      spawner.assertWithinLimit({ ...place, opener: actor });
      const intent = {
        ...place,
        actor,
        terminal: null,
        name: name ?? project?.name ?? null,
        command: exec.line,
        cwd,
        env: request.env ?? {},
      };
      // A plain name such as `npm` may stand for a batch file, whose arguments cmd reads.
      const reader = line ? basename(shell) : isCmd(file) ? file : 'sh';
      permit = allowed ?? (await gate.permitCommand({ ...intent, kind: 'command', during: null }, reader, call));
    }

    const openedFrom = (await origins.ofCall(call))?.record.id;
    const terminal = await registry.admissions.run(() => {
      const sameName = findSame();
      const reusable = findRepeated(registry, request, call, scope) ?? (sameName?.isRunning ? sameName : undefined);
      if (reusable) return reusable;
      const createdAt = new Date().toISOString();
      const isShell = !request.command && !line;
      const running = (): TerminalDefinition[] => registry.running(place).map(({ record }) => record);
      const chosenName = project ? freeName(project.name, running()) : name;
      const isNamedForWorkspace = isShell || request.worktree !== undefined;
      const label: Label = {
        id: newId('t'),
        epoch: 1,
        ...place,
        worktreeOf,
        cwd,
        shell: isShell,
        createdAt,
        launchedAt: createdAt,
        command,
        // The journal takes this line from the keeper's label.
        exec: exec && {
          ...exec,
          line: maskCredentials(line?.line ?? quoteWords(maskArguments(command))),
          approval: permit?.approval,
        },
        variables: variableNames(request.env),
        cleanEnv: request.cleanEnv,
        name:
          chosenName ??
          automaticName({ ...place, command, shell: isNamedForWorkspace, exec: line }, registry.recordsIn(place)),
        isNameAutomatic: chosenName === undefined,
        project,
        harness: request.harness,
        fixedVariables: fixedByRequest(request),
        opener: actor,
        viaAgent: call.viaAgent,
        openedFrom,
        key: request.key,
        context: request.context ?? {},
        sizePolicy: request.sizePolicy ?? null,
        requestId: call.id,
        resources: resourcesOfOpener(call.peer),
      };
      profiles.ensure(profile);
      registry.assertNameFree(label.name, place, scope);
      spawner.assertWithinLimit(label);
      const { grid = DEFAULT_GRID, umask = DEFAULT_UMASK } = request;
      const start = (): Promise<Terminal> =>
        spawner.spawn({ label, command, env, grid, umask, callerEnv: callerEnvironment(request) }, call.cancelled);
      return permit ? permit.use(start) : start();
    });
    permit?.spend();
    return terminal;
  }
}
