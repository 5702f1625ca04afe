// Stores how each program ended, drops the ends that berth outlives, and turns the rest into `lost` when the keeper goes.

import type { EventLog } from '../base/event-log.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { launchKey } from '../keepers/label.ts';
import type { Launch } from '../launch/launch.ts';
import { UNKNOWN_EXIT } from '../launch/log-reader.ts';
import { StatusObserver } from '../status/status-observer.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Ending } from '../terminals/restore-state.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { inputBefore } from './end-evidence.ts';
import { endingOf, isOutlived, KEY_MS, runsShell, type SignsOfLife, wasInterrupted } from './interruption-rules.ts';

const LEAVES_SHELL = /(?:^|[;&|]\s*)(?:exit|logout|bye)\b/;

function endingOfProgram(terminal: Terminal, launch: Launch): Ending | undefined {
  const { exit, kill } = terminal.record;
  if (!exit || kill) return undefined;
  const { last: endedAt, state: clock } = launch.clock;
  const isShell = runsShell(terminal.record);
  const command = commandsOf(launch).state.recent.at(-1);
  const line = command?.entry.command ?? '';
  const promptAt = launch.observer(StatusObserver).state.lastCommand?.endedAt ?? 0;
  // fish and nushell mark the end of `exit` before they leave.
  const wasLeft = isShell && exit.cause !== 'signaled' && LEAVES_SHELL.test(line) && endedAt - promptAt < KEY_MS;
  // Only keys at its latest prompt, such as Ctrl-D, can have ended a shell.
  const from = isShell && !line.startsWith('exec ') ? promptAt : 0;
  const input = inputBefore(terminal, launch, from, endedAt);
  // The code of a shell that is left by a key is that of its last command, and says nothing of a signal to itself.
  const isLeftByKey = isShell && input.sinceKeyMs !== undefined && exit.code === command?.entry.exitCode;
  const evidence = { ...exit, ...input, wasLeft, ...(isLeftByKey && { code: 0 }) };
  return endingOf(evidence, new Date(endedAt - clock.setBackMs).toISOString());
}

export class Interruptions {
  constructor(
    private readonly registry: Registry,
    private readonly events: EventLog,
  ) {}

  watch(terminal: Terminal): void {
    terminal.on('ended', () => {
      const ending = terminal.launch && endingOfProgram(terminal, terminal.launch);
      if (ending) terminal.update({ ending });
    });
    terminal.on('closed', () => this.keeperGone(terminal));
  }

  /** Run once a second. `usedAt` is the time of a request that no system shutdown would bring. */
  tick(usedAt = 0): void {
    const held = this.registry.all().filter(({ launch }) => launch?.handle.isReachable);
    this.dropOutlived(held, Date.now(), usedAt);
  }

  private dropOutlived(terminals: Terminal[], aliveAt: number, usedAt: number): void {
    let signs: SignsOfLife | undefined;
    const isOver = (ending: Ending | null | undefined): boolean => {
      if (!ending) return false;
      signs ??= this.signsOfLife(aliveAt, usedAt);
      return isOutlived(ending, signs);
    };
    for (const terminal of terminals) {
      const { ending, shellState, agentRun } = terminal.record;
      if (isOver(ending)) terminal.update({ ending: null });
      if (shellState && isOver(shellState.command?.ending)) terminal.update({ shellState: { cwd: shellState.cwd } });
      if (isOver(agentRun?.ending)) terminal.update({ agentRun: null });
    }
  }

  private signsOfLife(aliveAt: number, usedAt: number): SignsOfLife {
    const all = this.registry.all();
    // A hook may run an exec because of the shutdown itself.
    const launches = all.map(({ record }) => (record.exec?.visible === false ? 0 : Date.parse(record.launchedAt)));
    const typedAt = Math.max(...all.map(({ input }) => input.lastTyped.time));
    return { aliveAt, usedAt: Math.max(usedAt, ...launches), typedAt };
  }

  /** This is called again at each start of a daemon, for every terminal that has no keeper. */
  private keeperGone(terminal: Terminal): void {
    const { id, name, epoch, state } = terminal.record;
    if (!this.registry.byId(id) || state !== 'exited') return;
    this.dropOutlived([terminal], 0, 0);
    if (!wasInterrupted(terminal.record)) return;
    const exit = UNKNOWN_EXIT;
    this.events.publish('terminal.lost', terminal.subject, { name, epoch, exit }, `lost ${launchKey(terminal.record)}`);
    terminal.update({ state: 'lost', exit, kill: null });
  }
}
