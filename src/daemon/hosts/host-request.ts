// A request to a host's API, over a channel of its link.

import { type IncomingMessage, request } from 'node:http';
import { MiB } from '../../common/bytes.ts';
import { BerthError, ERROR_STATUS } from '../../protocol/errors.ts';
import { BEHALF_HEADER, type ForwardedIdentity } from '../../protocol/link.ts';
import { errorSchema } from '../../protocol/schemas.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { Link } from './link/link.ts';

const MAX_ANSWER_BYTES = 128 * MiB;

export interface HostRequest {
  /** Default: POST with a body, and otherwise GET. */
  method?: string;
  /** The path after the API's prefix. */
  path: string;
  body?: unknown;
  identity: ForwardedIdentity;
  signal?: AbortSignal;
  /** Gets the warning that comes with the answer, if there is one. */
  warn?(warning: string): void;
}

export function identityHeaders(identity: ForwardedIdentity): Record<string, string> {
  return { [BEHALF_HEADER]: encodeURIComponent(JSON.stringify(identity)) };
}

export async function readJson(response: IncomingMessage): Promise<unknown> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of response) {
    size += part.length;
    if (size > MAX_ANSWER_BYTES)
      throw new BerthError(
        'request_too_large',
        `A host's answer may be ${MAX_ANSWER_BYTES / MiB} MiB at most. Ask for less.`,
      );
    parts.push(part);
  }
  return JSON.parse(Buffer.concat(parts).toString());
}

/** Rejects with a BerthError if the host refused, and with another error if the outcome is unknown. */
export async function ask(
  link: Link,
  { body, method = body ? 'POST' : 'GET', path, identity, signal }: HostRequest,
): Promise<IncomingMessage> {
  const headers = { ...identityHeaders(identity), ...(body !== undefined && { 'content-type': 'application/json' }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request({ createConnection: () => link.open() as never, method, path: API_PREFIX + path, headers, signal }, resolve)
      .on('error', reject)
      .end(body === undefined ? undefined : JSON.stringify(body)),
  );
  if (response.statusCode === 200) return response;
  const { code, message, approval, file, terminal } = errorSchema.parse(await readJson(response)).error;
  // A client would take these codes to be about its own daemon or token, so they become `forbidden`.
  const keepsCode =
    Object.hasOwn(ERROR_STATUS, code) && !/^(unauthorized|too_many_attempts|daemon_unreachable)$/.test(code);
  throw new BerthError(keepsCode ? (code as BerthError['code']) : 'forbidden', message, approval, file, terminal);
}
