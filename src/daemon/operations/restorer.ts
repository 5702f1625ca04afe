// `restore`: brings back one terminal that a reboot, a lost keeper or `berth shutdown` has ended.

import { maskArguments } from '../../common/credentials.ts';
import { platform } from '../../platform/index.ts';
import { BerthError, codeOf } from '../../protocol/errors.ts';
import type { Restored, RestoreRequest } from '../../protocol/restore.ts';
import { type Environment, storableEnvironmentWithPath } from '../base/environment.ts';
import { historyOf } from '../commands/history-file.ts';
import type { JournalStore } from '../commands/journal-store.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import { isRestorable, runsShell } from '../restore/interruption-rules.ts';
import type { SavedScreens } from '../restore/saved-screens.ts';
import { quoteWords } from '../shell-analysis/quotes.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import type { TerminalRecord } from '../terminals/records.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { callerEnvironment } from './environment.ts';
import type { LoginPath } from './login-path.ts';
import type { TerminalRestarter } from './restarter.ts';
import { shellRestorationOf } from './shell-restoration.ts';

interface Dependencies {
  restarter: TerminalRestarter;
  loginPath: LoginPath;
  keepers: KeeperPool;
  catalog: AgentCatalog;
  journal: JournalStore;
  screens: SavedScreens;
  movedTo(terminal: string): string | null;
}

/** Only the names that the terminal had. An agent chose those of its own, so it gets no value that a person did not give. */
function variablesFor({ variables = [], opener, id }: TerminalRecord, request: RestoreRequest): Environment {
  const available = Object.entries({ ...(opener?.kind !== 'agent' && request.callerEnv), ...request.env });
  const env = Object.fromEntries(available.filter(([variable]) => variables.includes(variable)));
  const missing = variables.filter((variable) => !Object.hasOwn(env, variable));
  if (missing.length === 0) return env;
  const flags = missing.map((variable) => quoteWords(['--env', `${variable}=VALUE`])).join(' ');
  throw new BerthError(
    'values_missing',
    `It needs the ${missing.length > 1 ? 'values' : 'value'} of ${missing.join(', ')}, which berth does not store. Start it with: berth restore ${id} ${flags}`,
  );
}

export class TerminalRestorer {
  constructor(private readonly dependencies: Dependencies) {}

  isRestorable({ record }: Terminal): boolean {
    return isRestorable(record) && !this.dependencies.movedTo(record.id);
  }

  /** What goes wrong with the terminal is in the answer, so that a caller can go on to the next. */
  restore(terminal: Terminal, request: RestoreRequest): Promise<Restored> {
    return terminal.lifecycle.run(async () => {
      const { id, name, workspace, profile, command, cwd, agentRun } = terminal.record;
      const result: Restored = {
        ...{ terminal: id, name, workspace, profile, outcome: 'unneeded', cwd, command: quoteWords(command) },
        action: runsShell(terminal.record) ? 'shell' : 'program',
        ...{
          typed: null,
          agent: agentRun ? { kind: agentRun.kind, conversation: null } : null,
          notes: [],
          error: null,
        },
      };
      if (!this.isRestorable(terminal))
        return { ...result, notes: [terminal.isRunning ? 'It is running.' : 'It was not interrupted.'] };
      try {
        await this.bringBack(terminal, request, result);
        return { ...result, name: terminal.record.name, outcome: request.dryRun ? 'planned' : 'restored' };
      } catch (error) {
        const outcome = codeOf(error) === 'values_missing' ? 'skipped' : 'failed';
        return { ...result, outcome, notes: [], error: BerthError.from(error).toJSON() };
      }
    });
  }

  /** Fills `result` in as it goes, so that a failure shows how far the plan had come. */
  private async bringBack(terminal: Terminal, request: RestoreRequest, result: Restored): Promise<void> {
    const { restarter, catalog, journal, screens } = this.dependencies;
    const { record } = terminal;
    const shell = runsShell(record) ? await shellRestorationOf(record, catalog, journal) : undefined;
    const { cwd } = shell?.shellState ?? record;
    Object.assign(result, { cwd, typed: shell?.line?.text ?? null });
    const caller = {
      ...request,
      env: variablesFor(record, await restarter.withProjectValues(terminal, request)),
      callerEnv: await this.inheritedBy(record, request),
    };
    const restoration = {
      cwd,
      line: shell?.line,
      screen: screens.newest(record),
      hidesScreen: Boolean(record.agentRun || record.harness),
    };
    const plan = await restarter.plan(terminal, caller, restoration);
    const { id, run, note } = shell ? { ...shell, note: undefined } : plan.resumption;
    result.command = quoteWords(maskArguments(plan.command));
    result.agent = run && { kind: run.kind, conversation: id ?? null };
    result.notes = [...(shell?.notes ?? []), ...(note ? [note] : [])];
    if (!shell && !run && record.ending?.isSignalled === false)
      result.notes.push('It exited just before berth went down, so it may have finished.');
    if (record.opener?.kind === 'agent') result.notes.push('An agent opened it, so it gets only your basic variables.');
    this.assertNotRunning(record);
    if (request.dryRun) return;
    const history = shell && historyOf(journal, record.id);
    await restarter.start(terminal, { ...plan, history }, { shellState: shell?.shellState ?? null, agentRun: run });
  }

  private async inheritedBy(
    { opener, shell }: TerminalRecord,
    request: RestoreRequest,
  ): Promise<Environment | undefined> {
    const { callerEnv } = request;
    const needsPath = callerEnv && !callerEnv.PATH && !shell;
    const PATH = needsPath ? await this.dependencies.loginPath.of(callerEnvironment(request)) : undefined;
    const env = callerEnv && { ...callerEnv, ...(PATH && { PATH }) };
    // The restorer's environment may hold keys that the agent never had.
    return env && opener?.kind === 'agent' ? storableEnvironmentWithPath(env) : env;
  }

  private assertNotRunning({ id, name, pid, marker }: TerminalRecord): void {
    if (platform.readProcess(pid)?.markers.includes(marker))
      throw new BerthError(
        'terminal_running',
        `The program of ${name} has outlived its terminal, as the process ${pid}. End that, or run berth kill ${id} and berth restart ${id}`,
      );
    // It may hold the launch of a restore whose daemon died before it had stored that.
    if ([...this.dependencies.keepers.links.values()].some(({ isReachable, pid }) => !isReachable && pid > 0))
      throw new BerthError(
        'keeper_unreachable',
        'A keeper is not answering, and may hold this terminal. Try again shortly.',
      );
  }
}
