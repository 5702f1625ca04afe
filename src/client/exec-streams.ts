// An exec with all of its output as it comes, and with a standard input. Output and input are numbered by their bytes,
// so a request that is sent again after an outage neither loses nor repeats anything.

import { KiB } from '../common/bytes.ts';
import type { ExecOutput, ExecRequest, Executed, OutcomeRequest, OutputChunk } from '../protocol/activity.ts';
import { BerthError, codeOf, messageOf } from '../protocol/errors.ts';
import type { Grid } from '../protocol/grid.ts';
import { DEFAULT_WAIT_MS } from '../protocol/limits.ts';
import type { Approval } from '../protocol/requests.ts';
import { toBase64 } from './base64.ts';
import { type CallOptions, OUTAGE_MS, type Requester } from './requester.ts';
import { backOff, randomId } from './transport.ts';

const INPUT_BYTES = 256 * KiB;
/** An empty write tells the command's side that more input may come. */
const KEEP_INPUT_OPEN_MS = 10_000;
const BLOCKED_POLL_MS = 1000;

export interface ExecChunk {
  /** `tty` is what the command drew on a terminal of the size `grid`. The other two come with `tty: false`. */
  stream: OutputChunk['stream'];
  bytes: Uint8Array;
  grid: Grid;
}

export interface ExecOptions extends CallOptions {
  /**
   * Receives all the output, in place of the result. While a promise that it returns is pending, the command and its
   * timeout pause.
   */
  onOutput?(chunk: ExecChunk): unknown;
  /** With `tty: false`: the command's standard input. It is ended when the call returns. */
  stdin?: AsyncIterable<Uint8Array>;
  /** With `onOutput` or `stdin`: called with the terminal's id once the command has started. */
  onStart?(terminal: string): void;
}

/** The methods of the client that a streaming exec calls. */
interface ExecClient {
  exec(request: ExecRequest, options: CallOptions): Promise<Executed>;
  outcome(terminal: string, request: OutcomeRequest, options: CallOptions): Promise<Executed>;
  approval(id: string, request: { timeoutMs: number }, options: CallOptions): Promise<Approval>;
}

function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export class ExecStreams {
  private readonly requestId: string;
  private readonly ending = new AbortController();
  private terminal = '';
  private deadline: number;
  private mayHaveStarted = false;
  private isBlocked = false;
  private outputOffset = 0;
  private inputOffset = 0;

  constructor(
    private readonly client: ExecClient,
    private readonly requester: Requester,
    private readonly request: ExecRequest,
    private readonly options: ExecOptions,
  ) {
    this.requestId = request.requestId ?? randomId();
    this.deadline = performance.now() + ((request.timeoutMs ?? DEFAULT_WAIT_MS) || Number.POSITIVE_INFINITY);
  }

  async run(): Promise<Executed> {
    const { onOutput, stdin, onStart, signal } = this.options;
    const started = await this.start();
    if (!started.terminal || started.outcome === 'pending_approval' || started.outcome === 'denied') return started;
    this.terminal = started.terminal;
    this.mayHaveStarted = true;
    onStart?.(this.terminal);
    const cancel = (): void => this.ending.abort();
    signal?.addEventListener('abort', cancel);
    if (signal?.aborted) cancel();
    // These two only end the call early by failing.
    const reading = onOutput ? this.read() : Promise.resolve(true);
    const writing = stdin ? this.write(stdin) : Promise.resolve();
    const outcome = started.outcome === 'exited' ? Promise.resolve(started) : this.outcome();
    try {
      const result = await Promise.race([outcome, reading.then(() => outcome), writing.then(() => outcome)]);
      if (result.outcome !== 'exited') cancel();
      // A command that is still running may have printed more since the last read.
      if (!(await reading)) await this.deliver(await this.post('output', { from: this.outputOffset, timeoutMs: 1 }));
      return result;
    } finally {
      cancel();
      signal?.removeEventListener('abort', cancel);
      await Promise.allSettled([
        onOutput && this.post('output', { from: this.outputOffset, close: true }),
        stdin && this.post('stdin', { offset: 0, data: '', end: true }),
      ]);
    }
  }

  /** The time left as a request's `timeoutMs`, where 0 means no limit. */
  private get timeLeft(): number {
    return Number.isFinite(this.deadline) ? Math.max(1, Math.ceil(this.deadline - performance.now())) : 0;
  }

  /** Once the command may have started, an outage of its host is waited out, and is never reported as if nothing had run. */
  private async withRetries<T>(call: () => Promise<T>): Promise<T> {
    let outageEnd: number | undefined;
    for (let attempt = 0; ; await backOff(attempt++)) {
      try {
        return await call();
      } catch (error) {
        const code = codeOf(error) ?? '';
        this.mayHaveStarted ||= code === 'host_interrupted';
        if (!this.mayHaveStarted || !code.startsWith('host_')) throw error;
        outageEnd ??= performance.now() + OUTAGE_MS;
        if (performance.now() < Math.min(outageEnd, this.deadline) && !this.ending.signal.aborted) continue;
        const warning =
          'The link to the host broke, so this may or may not have been done. Check before you repeat it.';
        throw code === 'host_interrupted'
          ? error
          : new BerthError('host_interrupted', `${warning} ${messageOf(error)}`);
      }
    }
  }

  private post<T>(action: string, body: object, signal?: AbortSignal): Promise<T> {
    const route = `/terminals/${encodeURIComponent(this.terminal)}/${action}`;
    return this.withRetries(() => this.requester.call(route, { body: { requestId: this.requestId, ...body }, signal }));
  }

  /** Returns as soon as the command has started. Waiting longer would block, since nobody reads the output yet. */
  private async start(): Promise<Executed> {
    const { client, requestId } = this;
    const { onOutput, stdin, signal } = this.options;
    const request = { ...this.request, requestId, stream: onOutput && true, stdin: stdin && true, timeoutMs: 1 };
    for (;;) {
      const result = await this.withRetries(() => client.exec(request, { signal }));
      if (result.outcome !== 'pending_approval' || !result.approval || this.timeLeft === 1) return result;
      await client.approval(result.approval, { timeoutMs: this.timeLeft }, { signal });
    }
  }

  private async outcome(): Promise<Executed> {
    const { client, terminal, requestId, request, ending } = this;
    for (;;) {
      const timeoutMs = this.isBlocked && this.timeLeft > 0 ? BLOCKED_POLL_MS : this.timeLeft;
      const { maxOutputBytes } = request;
      const result = await this.withRetries(() =>
        client.outcome(terminal, { requestId, timeoutMs, maxOutputBytes }, { signal: ending.signal }),
      );
      if (result.outcome !== 'running' || (this.timeLeft === 1 && !this.isBlocked)) return result;
    }
  }

  /** Returns whether it read the output to its end. */
  private async read(): Promise<boolean> {
    const { signal } = this.ending;
    while (!signal.aborted) {
      const output = await this.post<ExecOutput>('output', { from: this.outputOffset }, signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (output) await this.deliver(output);
      if (output?.done) return true;
    }
    return false;
  }

  private async deliver({ chunks, next }: ExecOutput): Promise<void> {
    for (const { data, ...chunk } of chunks) {
      const taking = this.options.onOutput?.({ ...chunk, bytes: fromBase64(data) });
      const since = performance.now();
      this.isBlocked = true;
      await taking;
      this.isBlocked = false;
      this.deadline += performance.now() - since;
    }
    this.outputOffset = next;
  }

  private async write(stdin: AsyncIterable<Uint8Array>): Promise<void> {
    const { signal } = this.ending;
    const send = async (bytes: Uint8Array, end = false): Promise<boolean> => {
      const body = { offset: this.inputOffset, data: toBase64(bytes), end, timeoutMs: this.timeLeft };
      return (await this.post<{ open: boolean }>('stdin', body, signal)).open;
    };
    const timer = setInterval(() => send(new Uint8Array()).catch(() => {}), KEEP_INPUT_OPEN_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    for await (const bytes of stdin) {
      for (let start = 0; start < bytes.length; start += INPUT_BYTES) {
        const part = bytes.subarray(start, start + INPUT_BYTES);
        if (!(await send(part))) return clearInterval(timer);
        this.inputOffset += part.length;
      }
    }
    clearInterval(timer);
    await send(new Uint8Array(), true);
  }
}
