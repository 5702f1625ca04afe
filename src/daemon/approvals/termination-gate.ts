// An agent ends, signals or removes a terminal that it did not open only with approval, whatever the tier.
// The request is for a command, in the words that a person would use to do the same.

import { system } from '../../platform/system.ts';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError } from '../../protocol/errors.ts';
import { type Call, type KnownActor, type RetryableCall, retryable } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { quoteWords } from '../shell-analysis/quotes.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { CommandGate } from './command-gate.ts';

/** The keys that signal a program or end its input: plain, under kitty's protocol and under modifyOtherKeys. */
const ENDING_KEYS: [name: string, pattern: RegExp][] = [
  ['C-c', /\x03|\x1b\[(99[\d:]*;5[\d:;]*u|27;5;99~)/],
  ['C-d', /\x04|\x1b\[(100[\d:]*;5[\d:;]*u|27;5;100~)/],
  ['C-z', /\x1a|\x1b\[(122[\d:]*;5[\d:;]*u|27;5;122~)/],
  ['C-\\', /\x1c|\x1b\[(92[\d:]*;5[\d:;]*u|27;5;92~)/],
];

interface Termination {
  /** The `berth` verb, and the arguments that follow the terminal's name. */
  verb: string[];
  allows: string;
  /** The start time of the command or launch that it applies to. The approval does not cover a later one. */
  during: string;
}

function startOfCommand(terminal: Terminal): string {
  return commandsOf(terminal.running()).open?.entry.startedAt ?? terminal.record.launchedAt;
}

function runsCommandOf(terminal: Terminal, { id }: KnownActor): boolean {
  return commandsOf(terminal.running()).open?.actor.id === id;
}

function endingKeysIn(terminal: Terminal, keys: string, actor: KnownActor): string[] {
  if (terminal.opener.id === actor.id || runsCommandOf(terminal, actor)) return [];
  return ENDING_KEYS.filter(([, pattern]) => pattern.test(keys)).map(([name]) => name);
}

/** Whether the input is one ending key. Approval for that key is enough, and no typing grant is needed. */
export function isOnlyEndingKeys(terminal: Terminal, keys: string, actor: KnownActor): boolean {
  return keys.length === 1 && endingKeysIn(terminal, keys, actor).length > 0;
}

export class TerminationGate {
  constructor(private readonly gate: CommandGate) {}

  async permitEnding(terminal: Terminal, verb: 'kill' | 'remove', call: Call, timeoutMs?: number): Promise<void> {
    if (!terminal.control.needsApprovalToEnd(call.actor)) return;
    const { name, launchedAt } = terminal.record;
    if (verb === 'remove' && terminal.isRunning)
      throw new BerthError('terminal_running', `${name} is still running, so it cannot be removed.`);
    const allows =
      verb === 'kill' ? `closing ${name}, which ends all that runs in it` : `forgetting ${name} and its output`;
    await this.askAndSpend(terminal, { verb: [verb], allows, during: launchedAt }, call, timeoutMs);
  }

  async permitSignal(terminal: Terminal, signal: string, call: Call): Promise<void> {
    if (!terminal.control.needsApprovalToEnd(call.actor)) return;
    await terminal.running().catchUp();
    const { name, pid } = terminal.record;
    // While a builtin or a loop runs, the shell itself gets the signal, and only an interrupt leaves it standing.
    const sparesShell = /^((SIG)?INT|2)$/i.test(signal) || ((await terminal.probe())?.foregroundGroup ?? pid) !== pid;
    // Without signals, a hang-up closes the whole console.
    const closesConsole = !system.capabilities.signals && /^((SIG)?HUP|1)$/i.test(signal);
    if (sparesShell && !closesConsole && runsCommandOf(terminal, call.actor)) return;
    const allows = `sending this signal once to what runs in ${name}`;
    await this.askAndSpend(terminal, { verb: ['signal', signal], allows, during: startOfCommand(terminal) }, call);
  }

  /** For keys that would reach a program. Returns the function that uses their approval up, if they need one. */
  async permitEndingKeys(terminal: Terminal, keys: string, call: RetryableCall): Promise<(() => void) | undefined> {
    const names = endingKeysIn(terminal, keys, call.actor);
    if (names.length === 0) return undefined;
    const allows = `one write to ${terminal.record.name} with these keys in it, which can end what runs there`;
    return this.ask(terminal, { verb: ['keys', ...names], allows, during: startOfCommand(terminal) }, call);
  }

  private ask(terminal: Terminal, { verb, allows, during }: Termination, call: RetryableCall): Promise<() => void> {
    const { name, cwd } = terminal.record;
    const running = terminal.launch && commandsOf(terminal.launch).open?.entry.command;
    const command = quoteWords(['berth', ...verb.toSpliced(1, 0, name)]);
    const reason = `${describeActor(terminal.opener)} opened ${name}${running ? `, and it runs: ${running}` : ''}`;
    return this.gate.permitOnce(
      { ...terminal.subject, kind: 'command', actor: call.actor, name, command, cwd, env: {}, during },
      { reason, allows, irreversible: false, rules: undefined },
      call,
    );
  }

  /** A route that takes no time limit does not wait: the first call after the approval uses it. */
  private async askAndSpend(terminal: Terminal, termination: Termination, call: Call, timeoutMs = 1): Promise<void> {
    const spend = await this.ask(terminal, termination, retryable(call, { timeoutMs }));
    terminal.control.needsApprovalToEnd(call.actor);
    spend();
  }
}
