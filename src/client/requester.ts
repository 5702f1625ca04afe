// Sends requests to the daemon, in the client's scope. It retries through a daemon's restart and a short outage of a
// host, wherever that is safe.

import type { ScopeQuery } from '../protocol/access.ts';
import { BerthError, messageOf } from '../protocol/errors.ts';
import { DEFAULT_WAIT_MS } from '../protocol/limits.ts';
import type { BerthEvent } from '../protocol/schemas.ts';
import { API_PREFIX } from '../protocol/version.ts';
import { daemonInterrupted, errorAfterRetry, type RequestKind } from './retry-errors.ts';
import { backOff, type Request, type Response, type Transport } from './transport.ts';

const MAX_ATTEMPTS = 12;
/** How long a request that may have been carried out waits for its host to come back, within its own timeout. */
export const OUTAGE_MS = 30_000;
/** A gateway gives up on a host sooner than this, so an attempt that lasted longer had reached it. */
const REACHED_MS = 10_000;

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ClientOptions extends ScopeQuery {
  /** Called with something that the user should know, such as a mistake in the config. */
  onWarning?(warning: string): void;
}

export interface RequestOptions extends CallOptions {
  method?: Request['method'];
  /** A function is called again for each attempt. */
  body?: object | (() => object);
  /** The request must not be sent again if it may have arrived. */
  once?: boolean;
}

/** The fields of a request's body that affect retries. */
interface RetryFields {
  requestId?: string;
  timeoutMs?: number;
}

function kindOf(route: string, sent: RetryFields | undefined): RequestKind {
  if (sent?.requestId === undefined) return 'other';
  return route.startsWith('/terminals/') ? 'input' : 'launch';
}

function isOutOfTime(sent: RetryFields | undefined, elapsedMs: number): boolean {
  return !!sent?.timeoutMs && sent.timeoutMs <= Math.max(1, elapsedMs);
}

async function readJson<T>({ status, body }: Response, { reword = String }: Transport): Promise<T> {
  let text = '';
  for await (const piece of body) text += piece;
  const value = JSON.parse(text);
  if (status < 400) return value;
  const { code, message, approval, file, terminal } = value.error;
  throw new BerthError(code, reword(message), approval, file, terminal);
}

/** Returns a body whose `timeoutMs` shrinks, so that a retry gets only the time that is left. */
export function withTimeLeft<Request extends { timeoutMs?: number }>(request: Request): () => object {
  const { timeoutMs = DEFAULT_WAIT_MS } = request;
  const deadline = performance.now() + timeoutMs;
  return () => ({ ...request, timeoutMs: timeoutMs && Math.max(1, Math.round(deadline - performance.now())) });
}

export class Requester {
  constructor(
    private readonly transport: Transport,
    private readonly options: ClientOptions,
  ) {}

  pathOf(route: string): string {
    const { profile, allProfiles, here } = this.options;
    const query = [
      profile === undefined ? '' : `profile=${encodeURIComponent(profile)}`,
      allProfiles ? 'allProfiles=true' : '',
      here === undefined ? '' : `here=${encodeURIComponent(here)}`,
    ].filter(Boolean);
    return API_PREFIX + route + (query.length > 0 ? (route.includes('?') ? '&' : '?') + query.join('&') : '');
  }

  async call<T>(
    route: string,
    { body, method = body ? 'POST' : 'GET', once, signal }: RequestOptions = {},
  ): Promise<T> {
    /** The error of the last attempt that may have arrived. */
    let interruption: BerthError | undefined;
    let outageEnd: number | undefined;
    for (let failures = 0, attempt = 0; failures < MAX_ATTEMPTS; attempt++) {
      const sent = (typeof body === 'function' ? body() : body) as RetryFields | undefined;
      const request = { method, path: this.pathOf(route), body: sent && JSON.stringify(sent), signal };
      const sentAt = performance.now();
      try {
        const response = await this.transport.request(request);
        if (response?.warning) this.options.onWarning?.(response.warning);
        if (response) return await readJson(response, this.transport);
        await this.transport.startDaemon();
        failures++;
      } catch (error) {
        const now = performance.now();
        // A long wait may outlast any number of daemons and links, so it resets the count.
        if (now - sentAt > 1000) failures = attempt = 0;
        if (now - sentAt > REACHED_MS) outageEnd = undefined;
        if (error instanceof BerthError) {
          if (error.code === 'host_interrupted') interruption = error;
          if (!interruption) throw error;
          const isOutage = error.code === 'host_interrupted' || error.code === 'host_unreachable';
          // The first break is always followed by one more attempt.
          const isOver = outageEnd !== undefined && (now > outageEnd || isOutOfTime(sent, now - sentAt));
          if (!isOutage || isOver || once) throw errorAfterRetry(interruption, error, kindOf(route, sent));
          outageEnd ??= now + OUTAGE_MS;
        } else {
          interruption = daemonInterrupted(messageOf(error));
          failures++;
        }
        if (signal?.aborted) throw new BerthError('cancelled', 'The request was cancelled.');
        if (once) break;
        await backOff(attempt);
      }
    }
    throw (
      interruption ?? new BerthError('daemon_unreachable', 'The daemon does not accept connections. See: berth doctor')
    );
  }

  /** Yields an answer's text in parts. The request is not retried. */
  async *download(route: string): AsyncGenerator<string> {
    const response = await this.transport.request({ method: 'GET', path: this.pathOf(route) });
    if (!response) throw new BerthError('daemon_unreachable', 'The daemon has just stopped. Try again.');
    if (response.status >= 400) await readJson(response, this.transport);
    try {
      yield* response.body;
    } catch (error) {
      throw new BerthError('daemon_unreachable', `The answer broke off (${messageOf(error)}). Try again.`);
    }
  }

  async *events(after: number | undefined, signal: AbortSignal | undefined): AsyncGenerator<BerthEvent> {
    let lastId = after;
    for (let attempt = 0; !signal?.aborted; await backOff(attempt++)) {
      try {
        const path = this.pathOf(`/events${lastId === undefined ? '' : `?after=${lastId}`}`);
        const response = await this.transport.request({ method: 'GET', path, signal });
        if (response && response.status >= 400) await readJson(response, this.transport);
        let rest = '';
        for await (const piece of response?.body ?? []) {
          const messages = (rest + piece).split('\n\n');
          rest = messages.pop() ?? '';
          attempt = 0;
          for (const message of messages) {
            const [, id, data] = /^id: (\d+)(?:\ndata: (.*))?$/s.exec(message) ?? [];
            if (id) lastId = Number(id);
            if (data) yield JSON.parse(data);
          }
        }
      } catch (error) {
        if (error instanceof BerthError) throw error;
      }
    }
  }
}
