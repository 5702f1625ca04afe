// Passes what an exec's caller sends on to the command's standard input.

import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StdinRequest } from '../../../protocol/activity.ts';
import { BerthError, codeOf } from '../../../protocol/errors.ts';
import type { Paths } from '../../../protocol/paths.ts';
import type { CommandGate } from '../../approvals/command-gate.ts';
import { findForegroundProgram } from '../../approvals/foreground-program.ts';
import { intentAt } from '../../approvals/intent.ts';
import type { RetryableCall } from '../../base/principal.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { type StdinAnswer, type StdinHeader, stdinSocket } from './stdin-protocol.ts';

const RETRY_MS = 10;

/** Undefined if nothing listens: the command is still starting, or has just ended. */
async function send(
  path: string,
  header: StdinHeader,
  bytes: Buffer,
  signal: AbortSignal,
): Promise<StdinAnswer | undefined> {
  const socket = connect({ path, signal }).end(Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), bytes]));
  return text(socket).then(
    (answer) => (answer || undefined) as StdinAnswer | undefined,
    (error) =>
      /^(ENOENT|ECONNREFUSED|ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '') ? undefined : Promise.reject(error),
  );
}

export class StdinWriter {
  constructor(
    private readonly gate: CommandGate,
    private readonly paths: Paths,
  ) {}

  /** Removes the socket of a command that has ended. */
  cleanUp({ record }: Terminal): void {
    if (record.exec?.stdin) rmSync(stdinSocket(this.paths.run, record.id), { force: true });
  }

  async write(terminal: Terminal, request: StdinRequest, call: RetryableCall): Promise<{ open: boolean }> {
    const { record } = terminal;
    if (record.requestId !== call.id || !record.exec?.stdin || record.epoch > 1)
      throw new BerthError('invalid_request', `This request has not started ${record.name} with a standard input.`);
    const bytes = Buffer.from(request.data, 'base64');
    const path = stdinSocket(this.paths.run, record.id);
    const unlessEnded = (error: unknown): void => {
      if (terminal.isRunning) throw error;
    };
    if (call.actor.kind === 'agent' && bytes.length > 0) await this.permit(terminal, bytes, call).catch(unlessEnded);
    for (; terminal.isRunning; await sleep(RETRY_MS, undefined, { signal: call.cancelled })) {
      const answer = await send(
        path,
        { offset: request.offset, length: bytes.length, end: request.end ?? false },
        bytes,
        call.cancelled,
      );
      if (answer === 'lost')
        throw new BerthError(
          'input_lost',
          `The command in ${record.name} has had only a part of its input: the rest came too late.`,
        );
      if (answer) return { open: answer === 'open' };
    }
    return { open: false };
  }

  /** What an agent pipes to a shell or an interpreter needs the grant and the approval that typing it would. */
  private async permit(terminal: Terminal, bytes: Buffer, call: RetryableCall): Promise<void> {
    const tty = await terminal.probe();
    if (!tty) throw terminal.running().handle.unreachableError();
    const { reason, line, command, opaqueShell } = await findForegroundProgram(terminal, call.actor, tty);
    const during = command?.entry.startedAt ?? null;
    if (reason && !this.gate.allowsTyping(terminal.record.id, call.actor.id, during))
      await this.gate.permitTyping({ ...intentAt(terminal, line, call), kind: 'typing', during }, reason, call);
    if (opaqueShell) (await this.gate.permitCommand(intentAt(terminal, `${bytes}`, call), opaqueShell, call)).spend();
  }
}
