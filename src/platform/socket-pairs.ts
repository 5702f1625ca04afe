// Pairs the ends of connections within this machine, from lists of sockets. Pure.

/** The ids of two sockets. */
export type SocketPair = [client: string, server: string];

export interface IpSocket {
  id: string;
  /** `ADDRESS:PORT` */
  local: string;
  /** Empty unless it is connected. */
  remote: string;
}

// As Linux's /proc writes them, and as they are written for macOS.
const ANY_ADDRESS = /^(0+|\*)$/;
const LOOPBACK = /^([\dA-F]{6}7F$|127\.)/;
const addressOf = (end: string): string => end.slice(0, end.lastIndexOf(':'));
const portOf = (end: string): string => end.slice(end.lastIndexOf(':'));

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return groups;
}

export function tcpPairs(sockets: IpSocket[]): SocketPair[] {
  const ports = new Set(sockets.filter(({ remote }) => !remote).map(({ local }) => portOf(local)));
  const byEnds = new Map(sockets.map(({ id, local, remote }) => [`${local} ${remote}`, id]));
  return sockets.flatMap(({ id, local, remote }): SocketPair[] => {
    const client = byEnds.get(`${remote} ${local}`);
    return client && ports.has(portOf(local)) ? [[client, id]] : [];
  });
}

/** Nothing is accepted here: a client is paired with each socket that its datagrams may reach. */
export function udpPairs(sockets: IpSocket[]): SocketPair[] {
  const byPort = groupBy(sockets, ({ local }) => portOf(local));
  return sockets.flatMap(({ id, local, remote }) => {
    // What is sent to an address of this machine comes from that address.
    const staysHere = addressOf(remote) === addressOf(local) || LOOPBACK.test(addressOf(remote));
    return (byPort.get(portOf(remote)) ?? [])
      .filter((server) => server.local === remote || (staysHere && ANY_ADDRESS.test(addressOf(server.local))))
      .filter((server) => !server.remote || server.remote === local)
      .map((server): SocketPair => [id, server.id]);
  });
}
