// The TCP ports that terminals' processes listen on. Listing the machine's listeners is cheap and finding a socket's
// process is not, so that is done once for each socket. Nothing is looked at unless someone asks or follows events.

import type { Logger } from 'pino';
import { batched } from '../../platform/batched.ts';
import { platform } from '../../platform/index.ts';
import type { TcpSocket } from '../../platform/platform.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { matchesEvent } from '../base/config/hook-events.ts';
import type { EventLog } from '../base/event-log.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { ownersOf } from './port-owners.ts';

/** A list waits this long for the search of a new socket's process. An event follows if that takes longer. */
const MAX_WAIT_MS = 500;

export type Ports = Required<Pick<TerminalInfo, 'ports' | 'listeners'>>;

const NO_PORTS: Ports = { ports: [], listeners: [] };

/** Workers that share a port have a socket each. */
function portsOf(sockets: TcpSocket[]): Ports {
  const distinct = new Map(sockets.map(({ address, port }) => [`${address} ${port}`, { address, port }]));
  const listeners = [...distinct.values()].sort((a, b) => a.port - b.port || (a.address < b.address ? -1 : 1));
  return { ports: [...new Set(listeners.map(({ port }) => port))], listeners };
}

export class PortTracker {
  /** By socket, also for those that are no terminal's. */
  private owners = new Map<string, Terminal[]>();
  private ports = new Map<Terminal, Ports>();
  private followers = 0;
  private readonly scan = batched(() => this.update());

  constructor(
    private readonly registry: Registry,
    private readonly config: ConfigFile,
    private readonly events: EventLog,
    private readonly log: Logger,
  ) {}

  /** As of the last refresh. */
  of(terminal: Terminal): Ports {
    return this.ports.get(terminal) ?? NO_PORTS;
  }

  refresh(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_WAIT_MS);
      void this.scan()
        .catch((error) => this.log.warn({ err: error }, 'ports could not be listed'))
        .then(() => resolve(void clearTimeout(timer)));
    });
  }

  /** Returns the function to call when they no longer follow events. */
  addFollower(): () => void {
    this.followers++;
    return () => void this.followers--;
  }

  /** Run once a second. */
  tick(): Promise<void> | undefined {
    const isWanted = (wanted: string): boolean => matchesEvent(wanted, 'ports.changed');
    const isFollowed = this.followers > 0 || this.config.settings.hooks.some(({ events }) => events.some(isWanted));
    return isFollowed ? this.scan() : undefined;
  }

  /** A kill may hand a server over to the terminals that use it, so its owners are looked for again. */
  watch(terminal: Terminal): void {
    const forget = (): void => {
      for (const [id, owners] of this.owners) if (owners.includes(terminal)) this.owners.delete(id);
    };
    terminal.on('ended', forget).on('closed', forget);
  }

  private async update(): Promise<void> {
    const sockets = await platform.listeningSockets();
    const unknown = sockets.flatMap(({ id }) => (this.owners.has(id) ? [] : id));
    const known = new Map([...this.owners, ...(await ownersOf(unknown, this.registry))]);
    const owners = new Map<string, Terminal[]>();
    const held = new Map<Terminal, TcpSocket[]>();
    for (const socket of sockets) {
      const terminals = known.get(socket.id);
      if (!terminals) continue;
      owners.set(socket.id, terminals);
      for (const terminal of terminals) held.set(terminal, [...(held.get(terminal) ?? []), socket]);
    }
    this.owners = owners;
    this.publish(new Map(Array.from(held, ([terminal, own]) => [terminal, portsOf(own)])));
  }

  private publish(ports: Map<Terminal, Ports>): void {
    const before = this.ports;
    this.ports = ports;
    for (const terminal of new Set([...before.keys(), ...ports.keys()])) {
      const now = this.of(terminal);
      if (this.registry.byId(terminal.record.id) && JSON.stringify(now) !== JSON.stringify(before.get(terminal)))
        this.events.publish('ports.changed', terminal.subject, { ...now });
    }
  }
}
