// `berth exec`.

import { resolve } from 'node:path';
import type { ExecOptions as Streams } from '../../client/exec-streams.ts';
import { printable } from '../../common/text.ts';
import type { ExecRequest, Executed } from '../../protocol/activity.ts';
import { codeOf } from '../../protocol/errors.ts';
import { ExecPrinter } from '../exec-printer.ts';
import type { Invocation } from '../invocation.ts';
import { isReaderGone } from '../output.ts';

interface ExecOptions {
  in?: string;
  host?: string;
  cwd?: string;
  env?: Record<string, string>;
  timeout?: number;
  maxOutput?: number;
  visible?: boolean;
  tty: boolean;
}

const LEFT_RUNNING: Record<Exclude<Executed['outcome'], 'exited' | 'pending_approval' | 'denied'>, string> = {
  running: 'it is still running',
  needs_secret: 'it is asking for a secret',
  needs_input: 'it is waiting for input',
  fullscreen: 'it is a full-screen program',
};

/** The exit codes that a shell reports for a command that these signals ended. */
const INTERRUPTED = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129, SIGPIPE: 141 };

/** A host that has no SIGPIPE hangs up instead. */
async function breakPipe(client: Invocation['client'], terminal: string): Promise<void> {
  try {
    await client.signal(terminal, 'PIPE');
  } catch (error) {
    if (codeOf(error) === 'unsupported') await client.signal(terminal, 'HUP');
  }
}

/** Returns undefined after a signal or a write error. The command is then left running, unless its output pipe closed. */
async function runStreaming(
  invocation: Invocation,
  request: ExecRequest,
  streams: Streams,
): Promise<Executed | undefined> {
  const { client } = invocation;
  const stop = new AbortController();
  let terminal: string | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stop.abort(signal));
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners('error').on('error', (error) => stop.abort(isReaderGone(error) ? 'SIGPIPE' : error));
  const onStart = (id: string): void => {
    terminal = id;
  };
  const result = await client.exec(request, { ...streams, onStart, signal: stop.signal }).catch((error) => {
    if (!stop.signal.aborted) throw error;
  });
  if (result) return result;
  const { reason } = stop.signal;
  invocation.exitCode = INTERRUPTED[reason as keyof typeof INTERRUPTED] ?? 1;
  // At a prompt, the signal could reach the shell.
  if (terminal && reason === 'SIGPIPE' && !request.terminal) await breakPipe(client, terminal).catch(() => {});
  else if (terminal)
    process.stderr.write(`berth: the command was not ended. Go to it with: berth attach ${terminal}\n`);
  return undefined;
}

function explainOutcome({ outcome, exitCode, inputRequest, terminal, reason }: Executed, isInputCut: boolean): void {
  if (outcome === 'exited' && exitCode === null) process.stderr.write('berth: It ended with an unknown exit code.\n');
  if (outcome === 'exited') return;
  const next = inputRequest
    ? `Answer it with: berth respond ${inputRequest}`
    : `Go to it with: berth attach ${terminal}`;
  const cutOff = isInputCut ? ', and its standard input was ended early' : '';
  const explanation =
    outcome === 'pending_approval' || outcome === 'denied' ? reason : `${LEFT_RUNNING[outcome]}${cutOff}. ${next}`;
  process.stderr.write(`berth: ${outcome}: ${printable(explanation ?? '')}\n`);
}

export async function exec(invocation: Invocation, words: string[], options: ExecOptions): Promise<void> {
  const { in: terminal, host, cwd, timeout, maxOutput, ...given } = options;
  const request = {
    ...given,
    ...(terminal === undefined && invocation.caller()),
    // As with ssh, the words are joined and the shell reads them.
    command: words.join(' '),
    terminal,
    ...(terminal === undefined ? await invocation.place(host, cwd) : { host, cwd: cwd && resolve(cwd) }),
    timeoutMs: timeout,
    maxOutputBytes: maxOutput,
  };
  const isWhole = !invocation.isJson && maxOutput === undefined;
  const printer = new ExecPrinter(
    isWhole && given.tty ? (await import('../../screen/line-stream.ts')).LineStream : undefined,
  );
  const stdin = given.tty ? undefined : process.stdin;
  const streams = { stdin, onOutput: isWhole ? printer.print.bind(printer) : undefined };
  const running = isWhole || stdin ? runStreaming(invocation, request, streams) : invocation.client.exec(request);
  const result = await running.finally(() => {
    stdin?.destroy();
    return printer.end();
  });
  if (!result) return;
  const { outcome, exitCode, output, stderr } = result;
  if (stderr === null || invocation.isJson) invocation.report(result, output);
  else {
    process.stdout.write(output);
    process.stderr.write(stderr);
  }
  invocation.exitCode = outcome === 'running' || outcome === 'pending_approval' ? 124 : (exitCode ?? 1);
  if (!invocation.isJson) explainOutcome(result, stdin?.readableEnded === false);
}
