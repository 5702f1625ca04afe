// Puts an exec's line to a terminal's prompt, if the shell is at one and nobody is typing there.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { maskCredentials } from '../../../common/credentials.ts';
import { platform } from '../../../platform/index.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Paths } from '../../../protocol/paths.ts';
import { PASTE_END, PASTE_START } from '../../../screen/ansi.ts';
import type { CommandGate, Permit } from '../../approvals/command-gate.ts';
import { intentAt } from '../../approvals/intent.ts';
import type { RetryableCall } from '../../base/principal.ts';
import { commandsOf } from '../../commands/command-observer.ts';
import { shellOf } from '../../commands/replacement-shell.ts';
import { isPowerShell } from '../../shell-analysis/powershell.ts';
import { dialectOf } from '../../shell-analysis/shells.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { lateHooks, lineForNushell } from './nushell.ts';
import { keysForPowerShell } from './powershell.ts';
import type { ShellPrompt } from './prompt-readiness.ts';
import { POLL_MS, PROMPT_MS, untilReady } from './prompt-readiness.ts';
import { lineForHookedShell, lineWithMarks, START_INSERTING } from './shell-lines.ts';

/** nushell takes a paste as text in any mode, and has no Ctrl-U among vi's keys. */
function keysFor(line: string, { shell, pastes, mayBeInCommandMode }: ShellPrompt): Buffer {
  const before = mayBeInCommandMode && shell !== 'nu' ? START_INSERTING : '';
  return Buffer.from(`${before}${pastes ? PASTE_START + line + PASTE_END : line}\r`);
}

/** A shell's process may be named for its runtime, as PowerShell's is when `dotnet` runs it. */
function shellNameOf(terminal: Terminal): string {
  const name = platform.processName(shellOf(terminal).pid) ?? '';
  const [launched = ''] = terminal.record.command;
  return !dialectOf(name) && isPowerShell(launched) ? launched : name || 'sh';
}

function alreadyRun(): BerthError {
  return new BerthError('no_command', 'This request has run, and later commands have displaced it. See: berth journal');
}

async function isSubmitted(terminal: Terminal, id: string): Promise<boolean> {
  const launch = terminal.readable();
  await launch.replayed();
  return commandsOf(launch).wasSubmitted(id);
}

async function untilHooked(terminal: Terminal, cancelled: AbortSignal): Promise<ShellPrompt> {
  const { state } = commandsOf(terminal.running());
  for (let polls = 0; state.phase === 'unhooked'; polls++) {
    if (polls * POLL_MS >= PROMPT_MS)
      throw new BerthError(
        'terminal_busy',
        `nushell in ${terminal.record.name} has not loaded berth's hooks, so nothing was run. See: berth read`,
      );
    await sleep(POLL_MS, undefined, { signal: cancelled });
  }
  return untilReady(terminal, cancelled);
}

export class PromptSubmitter {
  constructor(
    private readonly gate: CommandGate,
    private readonly paths: Paths,
  ) {}

  /** Gets permission for an agent's line. Nobody is asked about a line that could not be run now anyway. */
  async permit(terminal: Terminal, line: string, call: RetryableCall): Promise<Permit | undefined> {
    if (call.actor.kind !== 'agent' || (await isSubmitted(terminal, call.id))) return undefined;
    for (;;) {
      const intent = intentAt(terminal, line, call);
      if (!this.gate.wasAsked(intent, call)) {
        terminal.input.assertOpenTo(call.actor);
        await untilReady(terminal, call.cancelled);
      }
      const permit = await this.gate.permitCommand(intent, shellNameOf(terminal), call);
      // The approval is for one directory, and the shell may have changed directory meanwhile.
      if (intentAt(terminal, line, call).cwd === intent.cwd) return permit;
      permit.spend();
    }
  }

  /** Returns the position where the command starts. A repeated request rejoins its command and does not run it again. */
  async submit(
    terminal: Terminal,
    line: string,
    permit: Permit | undefined,
    call: RetryableCall,
    stream?: boolean,
  ): Promise<{ start: number }> {
    const { id, actor, viaAgent, cancelled } = call;
    const { control, input } = terminal;
    const launch = terminal.readable();
    const commands = commandsOf(launch);
    const { state } = commands;
    const send = async (generation: number): Promise<void> => {
      if (await isSubmitted(terminal, id)) return;
      if (actor.kind === 'agent' && !permit) throw alreadyRun();
      input.assertOpenTo(actor);
      const isApproved = permit !== undefined;
      const sender = { kind: 'line', actor, viaAgent, number: 0, generation, isApproved } as const;
      let prompt = await untilReady(terminal, cancelled);
      if (prompt.shell === 'nu' && state.phase === 'unhooked') {
        const { line: loading, standIn } = await lateHooks(terminal, this.paths);
        await input.send({ ...sender, writer: `hooks ${id}`, note: { standIn } }, keysFor(loading, prompt));
        prompt = await untilHooked(terminal, cancelled);
      }
      const nonce =
        state.phase === 'unhooked' || state.historyNumber === 'late' ? randomBytes(8).toString('hex') : undefined;
      const bytes = this.keysToRun(terminal, line, nonce, prompt);
      const note = { actor, exec: { id, line: maskCredentials(line), nonce, approval: permit?.approval, stream } };
      cancelled.throwIfAborted();
      const enter = async (): Promise<void> => {
        const outcome = await input.send({ ...sender, writer: `exec ${id}`, note }, bytes);
        if (outcome === 'closed') throw terminal.exitedError();
        if (outcome === 'duplicate') throw alreadyRun();
        await launch.until(() => commands.wasSubmitted(id) || control.generation !== generation);
      };
      await (permit ? permit.use(enter) : enter());
    };
    if (!(await isSubmitted(terminal, id)))
      await control.during(actor, (generation) => input.senders.run(() => send(generation)));
    permit?.spend();
    return { start: commands.startedBy(id)?.start ?? launch.position };
  }

  /** With a nonce, the line prints its own marks. */
  private keysToRun(terminal: Terminal, line: string, nonce: string | undefined, prompt: ShellPrompt): Buffer {
    const { shell } = prompt;
    if (isPowerShell(shell)) return keysForPowerShell(terminal, line, this.paths);
    if (nonce) return keysFor(lineWithMarks(line, nonce, shell), prompt);
    return keysFor(
      shell === 'nu' ? lineForNushell(terminal, line, this.paths) : lineForHookedShell(line, shell),
      prompt,
    );
  }
}
