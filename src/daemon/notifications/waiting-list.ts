// Gathers what waits for a person, on this host and on the others.

import { DialogTracker } from '../agents/dialog-tracker.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Hosts } from '../hosts/hosts.ts';
import type { TerminalDescriber } from '../operations/describer.ts';
import type { InputRequests } from '../secrets/input-requests.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import { type Cause, causesOf } from './causes.ts';

interface Dependencies {
  registry: Registry;
  describer: TerminalDescriber;
  approvals: Approvals;
  inputRequests: InputRequests;
  hosts: Hosts;
  fleet: Fleet;
  config: ConfigFile;
}

/** Describing a terminal asks its keeper, so the others are left out. */
function matters({ record: { status, isUnread }, features }: Terminal): boolean {
  return (
    Boolean(isUnread) || status === 'blocked' || status === 'maybe_blocked' || features.get(ViewerSet).presence.isInView
  );
}

export class WaitingList {
  constructor(private readonly dependencies: Dependencies) {}

  /** Only the states that the settings name. */
  async causes(): Promise<Cause[]> {
    const { registry, describer, approvals, inputRequests, hosts, fleet, config } = this.dependencies;
    const own = await Promise.all(
      registry
        .all()
        .filter(matters)
        .map((terminal) => describer.describe(terminal)),
    );
    const others = hosts.all().filter(({ state }) => state !== 'offline');
    const terminals = others.flatMap((host) => host.mirror.terminals.map((one) => fleet.withGatewayFields(host, one)));
    const requests = [
      ...approvals.pending().map((item) => approvals.describe(item)),
      ...inputRequests.pending().map((item) => inputRequests.describe(item)),
      ...registry.running().flatMap(({ features }) => features.get(DialogTracker).pending ?? []),
      ...others.flatMap(({ mirror }) => [...mirror.approvals, ...mirror.inputRequests]),
    ];
    const pending = requests.filter(({ state }) => state === 'pending');
    const { states } = config.settings.notify;
    return causesOf([...own, ...terminals], pending).filter(({ state }) => states.some((wanted) => wanted === state));
  }
}
