// What a gateway last heard from a host: its terminals and pending requests. Lists are answered from here, so no host
// can delay one. Actions always go to the host itself.

import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { MiB } from '../../common/bytes.ts';
import { batched } from '../../platform/batched.ts';
import type { ForwardedIdentity } from '../../protocol/link.ts';
import { type Approval, approvalSchema, type InputRequest, inputRequestSchema } from '../../protocol/requests.ts';
import { type BerthEvent, eventSchema, type TerminalInfo, terminalSchema } from '../../protocol/schemas.ts';
import { OWNER } from '../base/owner.ts';
import { EVERYWHERE } from '../base/principal.ts';
import { maskedInfo } from '../terminals/unstored-values.ts';
import { ask, readJson } from './host-request.ts';
import type { Link } from './link/link.ts';
import { qualify } from './qualified-ids.ts';

/** The pause between fetches, so that a burst of events costs only one. */
const PAUSE_MS = 50;
const MAX_EVENT_LENGTH = MiB;
const GATEWAY_IDENTITY: ForwardedIdentity = { actor: OWNER, rank: 'observe', scope: EVERYWHERE, profile: 'default' };
/** An observer gets a command masked, and whoever approves one has to see all of it. */
const APPROVER_IDENTITY: ForwardedIdentity = { ...GATEWAY_IDENTITY, rank: 'exec' };

/** Returns the items that match the schema, and leaves out the rest. */
export function parseValid<Item>(schema: z.ZodType<Item>, items: unknown): Item[] {
  return (Array.isArray(items) ? items : []).flatMap((item) => schema.safeParse(item).data ?? []);
}

export class Mirror {
  /** The approvals that are pending, and those that are approved and have yet to run. */
  approvals: Approval[] = [];
  inputRequests: InputRequest[] = [];
  /** Resolves once it has all that the host had when this was called. */
  readonly catchUp = batched((link: Link) => this.fetch(link));

  constructor(
    private readonly host: string,
    public terminals: TerminalInfo[],
    /** The id of the host's last event that was passed on. */
    public cursor: number | undefined,
  ) {}

  /** Yields each batch of events once the mirror reflects it. The first may be empty. */
  async *follow(link: Link): AsyncGenerator<BerthEvent[]> {
    const path = `/events${this.cursor === undefined ? '' : `?after=${this.cursor}`}`;
    let rest = '';
    for await (const piece of (await ask(link, { path, identity: GATEWAY_IDENTITY })).setEncoding('utf8')) {
      const messages = (rest + piece).split('\n\n');
      rest = messages.pop() ?? '';
      if (rest.length > MAX_EVENT_LENGTH) throw new Error('an event is too large');
      const parts = messages.map((message) => /^id: (\d+)(?:\ndata: (.*))?$/s.exec(message) ?? []);
      await this.catchUp(link);
      yield qualify(
        this.host,
        parseValid(
          eventSchema,
          parts.map(([, , data]) => data && JSON.parse(data)),
        ),
      );
      this.cursor = Number(parts.findLast(([, id]) => id)?.[1] ?? this.cursor ?? 0);
      await sleep(PAUSE_MS);
    }
  }

  private async fetch(link: Link): Promise<void> {
    const list = async <Item>(path: string, schema: z.ZodType<Item>, identity = GATEWAY_IDENTITY): Promise<Item[]> =>
      qualify(this.host, parseValid(schema, await readJson(await ask(link, { path, identity }))));
    [this.terminals, this.approvals, this.inputRequests] = await Promise.all([
      list('/terminals', terminalSchema),
      list('/approvals?state=open', approvalSchema, APPROVER_IDENTITY),
      list('/input-requests', inputRequestSchema),
    ]);
  }
}

/** Nothing that was on a screen goes to the gateway's disk. */
export function storableInfo(terminal: TerminalInfo): TerminalInfo {
  const blank = { title: '', lastLine: '', lastLines: [], dialog: null, runningCommand: null };
  return { ...maskedInfo(terminal), ...blank, status: { ...terminal.status, message: null } };
}
