// What Web Push and ntfy have in common: a message goes out in an HTTP request, which may fail in three ways.

import { printable } from '../../../common/text.ts';
import { codeOf, messageOf } from '../../../protocol/errors.ts';
import type { PushMessage } from '../../../protocol/push.ts';

const TIMEOUT_MS = 10_000;

export interface Failure {
  /** `gone` means that the address will never work again. */
  kind: 'temporary' | 'refused' | 'gone';
  problem: string;
  retryAfterMs?: number;
}

export interface Channel {
  /** If not, a removal waits for the next notification. */
  readonly canRemoveAlone: boolean;
  send(message: PushMessage): Promise<Failure | undefined>;
}

/** A problem names only the host, since the rest of such an address is a secret. No redirect is followed. */
export async function deliver(url: URL, request: RequestInit): Promise<Failure | undefined> {
  try {
    const response = await fetch(url, { ...request, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    await response.body?.cancel();
    const { ok, status, statusText, headers } = response;
    if (ok) return undefined;
    const problem = `${url.host} answered ${status} ${printable(statusText.slice(0, 100))}`.trim();
    if (status === 404 || status === 410) return { kind: 'gone', problem };
    if (status !== 429 && status < 500) return { kind: 'refused', problem };
    return { kind: 'temporary', problem, retryAfterMs: 1000 * Number(headers.get('retry-after')) || undefined };
  } catch (error) {
    const { cause = error } = error as Error;
    const reason = typeof codeOf(cause) === 'string' ? codeOf(cause) : messageOf(cause);
    return { kind: 'temporary', problem: `${url.host} cannot be reached: ${reason}` };
  }
}
