// An agent that has asked berth for something waits for a person, so its own terminal is `blocked`.

import { describeAsk } from '../../protocol/actors.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { EventLog } from '../base/event-log.ts';
import type { InputRequests } from '../secrets/input-requests.ts';
import { StatusMonitor } from '../status/monitor.ts';
import { normalizeMessage } from '../status/signals.ts';
import type { Registry } from '../terminals/registry.ts';

const REQUEST_EVENTS = /^(approval|input)\.(requested|resolved)$/;

export class OriginRequests {
  constructor(
    private readonly approvals: Approvals,
    private readonly inputRequests: InputRequests,
    registry: Registry,
    events: EventLog,
  ) {
    events.on('event', ({ type, data }) => {
      const origin = REQUEST_EVENTS.test(type) && (data.origin as { terminal: string } | undefined);
      if (origin) registry.byId(origin.terminal)?.features.get(StatusMonitor).scheduleUpdate();
    });
  }

  /** The id of the oldest pending approval that comes from this terminal. */
  approvalFrom(terminal: string): string | null {
    return this.approvals.pending().find(({ origin }) => origin?.terminal === terminal)?.id ?? null;
  }

  /** Describes the oldest pending request that comes from this terminal. Its credentials are masked. */
  describe(terminal: string): string | undefined {
    const [oldest] = [...this.approvals.pending(), ...this.inputRequests.pending()]
      .filter(({ origin }) => origin?.terminal === terminal)
      .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
    if (!oldest) return undefined;
    const what = 'secret' in oldest ? `in ${oldest.name}` : oldest.command;
    return normalizeMessage(`${oldest.actor.name} ${describeAsk(oldest)} ${what}`) ?? undefined;
  }
}
