// The requests that come and go while the user is attached.

import type { Client } from '../../client/client.ts';
import { printable } from '../../common/text.ts';
import type { Approval, InputRequest } from '../../protocol/requests.ts';
import { cut } from '../../screen/widths.ts';
import { headline } from '../requests.ts';

export type Request = Approval | InputRequest;

export async function pendingRequests(client: Client): Promise<Request[]> {
  return (await Promise.all([client.inputRequests(), client.approvals()])).flat();
}

/** An agent's own dialog in this terminal is on the screen already. */
export function isDialogIn(request: Request, terminal: string): boolean {
  return 'kind' in request && request.kind === 'dialog' && request.terminal === terminal;
}

export function summaryOf(request: Request): string {
  if ('prompt' in request) return headline(request);
  return `${headline(request)}: ${cut(printable(request.command || (request.dialog?.question ?? '')), 200)}`;
}

/** Yields the oldest pending request, if there is one, then each new request, and the id of each that ends. */
export async function* followRequests(
  client: Client,
  terminal: string,
  signal: AbortSignal,
): AsyncGenerator<Request | string> {
  const { lastEventId: after } = await client.status({ signal });
  const first = (await pendingRequests(client)).find((request) => !isDialogIn(request, terminal));
  if (first) yield first;
  for await (const { type, data } of client.events({ after, signal })) {
    if (type === 'approval.resolved' || type === 'input.resolved') yield `${data.id}`;
    else if ((type === 'approval.requested' || type === 'input.requested') && data.id !== first?.id)
      yield { ...(type === 'input.requested' && { prompt: null }), ...data } as Request;
  }
}
