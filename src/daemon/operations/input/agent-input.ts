// An agent's `write` and `keys`. At a shell's prompt they are held, and a line that is entered takes exec's path.
// Anywhere else they reach only the program for which they were permitted.

import { setTimeout as sleep } from 'node:timers/promises';
import { maskCredentials } from '../../../common/credentials.ts';
import { system } from '../../../platform/system.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Written } from '../../../protocol/schemas.ts';
import { assertNoDialogFor } from '../../agents/dialog-guard.ts';
import type { CommandGate } from '../../approvals/command-gate.ts';
import { type ForegroundProgram, findForegroundProgram } from '../../approvals/foreground-program.ts';
import { intentAt } from '../../approvals/intent.ts';
import { isOnlyEndingKeys, type TerminationGate } from '../../approvals/termination-gate.ts';
import type { Call, RetryableCall } from '../../base/principal.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import type { Journal } from '../../commands/journal.ts';
import { TypeAheadGuard } from '../../commands/type-ahead.ts';
import type { Draft } from '../../shell-analysis/line-editor.ts';
import { EMPTY_DRAFT, edit } from '../../shell-analysis/line-editor.ts';
import { InputHistory } from '../../terminals/input-history.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import type { PromptSubmitter } from '../exec/prompt-submitter.ts';
import { DraftObserver } from './draft-observer.ts';
import { assertUnchanged, sendScript } from './script-writer.ts';
import type { Script } from './scripts.ts';

/** The time for a shell to show its prompt, at its start or after a command. */
const PROMPT_MS = 10_000;
const POLL_MS = 10;
const HISTORY_LINES = 200;
const MAX_UNFINISHED_LENGTH = 4096;

/** A Windows console takes this for a key, which may be Enter or Ctrl-C. */
const KEY_RECORD = /\x1b\[[\d;]*_/;

/** In PSReadLine, Ctrl-O enters a line too. */
function enteringKeysOf({ opaqueShell }: ForegroundProgram): string[] {
  return opaqueShell ? ['\r', '\n', '\x0f'] : ['\r', '\n'];
}

async function destinationOf(terminal: Terminal, call: RetryableCall): Promise<ForegroundProgram | 'prompt'> {
  const launch = terminal.running();
  const commands = commandsOf(launch);
  await launch.catchUp();
  for (const since = performance.now(); commands.state.phase === 'between' && performance.now() - since < PROMPT_MS; )
    await sleep(POLL_MS, undefined, { signal: call.cancelled });
  const tty = await terminal.probe();
  if (!tty) throw terminal.exitedError();
  const program = await findForegroundProgram(terminal, call.actor, tty);
  return commands.isShellBack ? 'prompt' : program;
}

function draftOf(terminal: Terminal, { actor }: Call): Draft {
  return terminal.running().observer(DraftObserver).draftOf(actor, terminal.control.generation) ?? EMPTY_DRAFT;
}

export class AgentInput {
  /** What has been typed into a program since its last Enter, so that a line is seen whole however it is cut. */
  private readonly unfinished = new WeakMap<Terminal, { program: string | undefined; keys: string }>();

  constructor(
    private readonly gate: CommandGate,
    private readonly terminations: TerminationGate,
    private readonly submitter: PromptSubmitter,
    private readonly journal: Journal,
  ) {}

  async send(terminal: Terminal, script: Script, call: RetryableCall): Promise<Written> {
    for (;;) {
      terminal.control.assertMayType(call.actor);
      const destination = await destinationOf(terminal, call);
      const launch = terminal.running();
      const earlier = launch.observer(InputHistory).request(call.id);
      if (earlier?.isHeld || (destination === 'prompt' && !earlier)) return this.enter(terminal, script, call);
      // It was typed into a program that has ended since, and is no line for the shell.
      if (destination === 'prompt') return { bytes: Buffer.byteLength(script.keys), sequence: launch.position };

      if (!earlier) await assertNoDialogFor(terminal, script.keys);
      const begun = this.unfinished.get(terminal);
      const keys = (begun?.program === destination.command?.entry.key ? (begun?.keys ?? '') : '') + script.keys;
      if (!system.capabilities.ttyModes && KEY_RECORD.test(keys))
        throw new BerthError(
          'unsupported',
          'berth cannot judge keys in win32-input-mode. Send them as text or by name.',
        );
      const reason = this.grantNeeded(terminal, destination, keys, script, call);
      if (!reason) return this.type(terminal, destination, keys, script, call);
      const during = destination.command?.entry.startedAt ?? null;
      await this.gate.permitTyping(
        { ...intentAt(terminal, destination.line, call), kind: 'typing', during },
        reason,
        call,
      );
      // The keys were meant for that program. If it has ended meanwhile, they are not to be taken for a shell line.
      if (commandsOf(terminal.running()).open?.start !== destination.command?.start)
        throw new BerthError('screen_changed', `The program in ${terminal.record.name} has ended. Nothing was sent.`);
    }
  }

  private async enter(terminal: Terminal, script: Script, call: RetryableCall): Promise<Written> {
    const launch = terminal.running();
    await this.hold(terminal, script, call);
    const { entered: command } = launch.observer(InputHistory).request(call.id) ?? {};
    const { before, after } = draftOf(terminal, call);
    const written = {
      bytes: Buffer.byteLength(script.keys),
      sequence: launch.position,
      held: before + after || undefined,
    };
    if (script.hold) terminal.control.typed(call.actor);
    if (command === undefined) return written;
    const permit = await this.submitter.permit(terminal, command, call);
    const { start } = await this.submitter.submit(terminal, command, permit, call);
    return { ...written, sequence: start, command: maskCredentials(command) };
  }

  /** The draft goes through the log, so it outlasts the daemon, and a request that is sent again adds nothing to it. */
  private hold(terminal: Terminal, script: Script, call: RetryableCall): Promise<void> {
    return terminal.input.senders.run(async () => {
      const launch = terminal.running();
      const isLogged = (): boolean => launch.observer(InputHistory).request(call.id) !== undefined;
      if (isLogged()) return;
      await assertUnchanged(terminal, script);
      const history = (): (string | null)[] =>
        this.journal.store
          .query({ terminal: terminal.record.id, limit: HISTORY_LINES })
          .filter(({ detectedBy }) => detectedBy !== 'agent' && detectedBy !== 'prompt')
          .map(({ command }) => (command === '' || command.includes('***') ? null : command));
      const { draft, entered } = edit(draftOf(terminal, call), script.keys, history);
      const request = { id: call.id, isHeld: true, entered };
      await launch.handle.note({
        actor: call.actor,
        request,
        draft: { ...draft, generation: terminal.control.generation },
      });
      await launch.until(isLogged);
    });
  }

  private async type(
    terminal: Terminal,
    program: ForegroundProgram,
    keys: string,
    script: Script,
    call: RetryableCall,
  ): Promise<Written> {
    const launch = terminal.running();
    const commands = commandsOf(launch);
    const typeAhead = terminal.features.get(TypeAheadGuard);
    const isNew = !launch.observer(InputHistory).request(call.id);
    const takesLines = program.isShell || program.opaqueShell !== undefined;
    const spendLines = isNew && takesLines ? await this.permitLines(terminal, program, keys, call) : undefined;
    const spendKeys = isNew ? await this.terminations.permitEndingKeys(terminal, script.keys, call) : undefined;
    const guard = async (): Promise<void> => {
      if (commands.state.phase === 'running') await typeAhead.arm();
      await assertNoDialogFor(terminal, script.keys);
      const now = await destinationOf(terminal, call);
      const isSame = now !== 'prompt' && now.command?.start === program.command?.start;
      const isUnarmed = commands.state.phase === 'running' && !typeAhead.isArmed;
      if (isSame && !this.grantNeeded(terminal, now, keys, script, call)) return isUnarmed ? guard() : undefined;
      throw new BerthError(
        'screen_changed',
        `The program in ${terminal.record.name} ended or changed, so the rest of this input was not sent. Read the terminal.`,
      );
    };
    const written = await sendScript(terminal, script, call, { guard, isApproved: true });
    spendLines?.();
    spendKeys?.();
    const rest = keys.slice(1 + Math.max(...[...enteringKeysOf(program), '\x03'].map((end) => keys.lastIndexOf(end))));
    this.unfinished.set(terminal, { program: program.command?.entry.key, keys: rest.slice(-MAX_UNFINISHED_LENGTH) });
    return written;
  }

  private grantNeeded(
    terminal: Terminal,
    program: ForegroundProgram,
    keys: string,
    script: Script,
    { actor }: RetryableCall,
  ): string | undefined {
    const during = program.command?.entry.startedAt ?? null;
    // Ending keys get an approval of their own.
    if (isOnlyEndingKeys(terminal, script.keys, actor)) return undefined;
    if (this.gate.allowsTyping(terminal.record.id, actor.id, during)) return undefined;
    return program.reason ?? program.escapes(keys);
  }

  /** A typing grant does not cover lines that every tier asks about. This is a best effort: the shell's editing keys are unknown. */
  private async permitLines(
    terminal: Terminal,
    program: ForegroundProgram,
    keys: string,
    call: RetryableCall,
  ): Promise<(() => void) | undefined> {
    const end = Math.max(...enteringKeysOf(program).map((key) => keys.lastIndexOf(key)));
    const lines = keys.slice(0, Math.max(0, end));
    const intent = intentAt(terminal, lines.replace(/\r\n?/g, '\n').replace(/\x1b\[[0-?]*[@-~]/g, ''), call);
    // The agent may leave a shell that it started itself.
    if (program.command?.actor.id === call.actor.id) intent.othersShell = undefined;
    if (program.opaqueShell)
      return end < 0 ? undefined : (await this.gate.permitCommand(intent, program.opaqueShell, call)).spend;
    const verdict = this.gate.judge(intent, 'sh');
    const isAlwaysChecked =
      verdict.decision === 'deny' || (verdict.decision === 'ask' && (verdict.isIrreversible || verdict.endsShell));
    return isAlwaysChecked ? (await this.gate.permitCommand(intent, 'sh', call)).spend : undefined;
  }
}
