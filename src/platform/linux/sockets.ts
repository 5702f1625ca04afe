// Lists sockets from /proc and the kernel's socket monitor.

import { readUnlessGone } from '../files.ts';
import type { SocketTable } from '../platform.ts';
import type { IpSocket, SocketPair } from '../socket-pairs.ts';
import { tcpPairs, udpPairs } from '../socket-pairs.ts';
import { openFilesOf } from './procfs.ts';
import { aligned, dumpSockets } from './socket-monitor.ts';

// From linux/unix_diag.h.
const UNIX = { family: 1, establishedOrClosed: (1 << 1) | (1 << 7), showNameAndPeer: 1 | 4, name: 0, peer: 2 };

/** Only the socket monitor tells a Unix socket's peer. Its absence must not keep anything from being ended. */
function dumpUnixSockets(): Buffer[] {
  return dumpSockets([UNIX.family, UNIX.establishedOrClosed, 0, UNIX.showNameAndPeer, 0, 0]) ?? [];
}

/** A server's socket has a name, which an accepted one takes from its listener. Those of a pair, and clients, have none. */
function unixPairs(): SocketPair[] {
  const named = new Set<string>();
  const pairs: SocketPair[] = [];
  for (const message of dumpUnixSockets()) {
    const starts = new Map<number, number>();
    for (let at = 16; at < message.length; at += aligned(message.readUInt16LE(at)))
      starts.set(message.readUInt16LE(at + 2), at + 4);
    const [id, peer] = [`${message.readUInt32LE(4)}`, starts.get(UNIX.peer)];
    if (starts.has(UNIX.name)) named.add(id);
    if (peer) pairs.push([id, `${message.readUInt32LE(peer)}`]);
  }
  return pairs.filter(([, peer]) => named.has(peer));
}

function readIpSockets(protocol: 'tcp' | 'udp'): IpSocket[] {
  // An IPv6 listener sees an IPv4 client under a mapped address.
  const table = [protocol, `${protocol}6`].map((name) => readUnlessGone(`/proc/net/${name}`)).join('');
  const rows = table
    .replaceAll(' 0000000000000000FFFF0000', ' ')
    .matchAll(/^ *\d+: (\S+) (?:0+:0+|(\S+))(?: +\S+){6} +(\d+)/gm);
  return Array.from(rows, ([, local = '', remote = '', id = '']) => ({ id, local, remote }));
}

function socketsOf(pid: number): string[] {
  return openFilesOf(pid).flatMap((target) => /^socket:\[(\d+)\]$/.exec(target)?.[1] ?? []);
}

export const socketTable: SocketTable = {
  of: socketsOf,
  pairs: () => [...unixPairs(), ...tcpPairs(readIpSockets('tcp')), ...udpPairs(readIpSockets('udp'))],
};
