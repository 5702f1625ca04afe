// Finds TCP sockets, and the processes that have them open. Sockets of another network namespace are not seen: their
// ports are not this machine's.

import { readdir, readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { isOutOfDescriptors } from '../../protocol/errors.ts';
import { linkOrEmpty } from '../files.ts';
import { formatAddress } from '../ip-address.ts';
import type { TcpSocket } from '../platform.ts';
import { dumpSockets } from './socket-monitor.ts';

// From linux/inet_diag.h and net/tcp_states.h.
const AF_INET = 2;
const AF_INET6 = 10;
const IPPROTO_TCP = 6;
const TCP_ESTABLISHED = 1;
const TCP_LISTEN = 10;
const SOCKET_ID_WORDS = 12;
const MESSAGE = { portAt: 4, addressAt: 8, uidAt: 64, inodeAt: 68 };

const DESCRIPTORS_IN_STEP = 200;

interface Row extends TcpSocket {
  uid: number;
}

function askMonitor(family: number, state: number): Row[] | undefined {
  const request = [family | (IPPROTO_TCP << 8), 1 << state, ...new Array(SOCKET_ID_WORDS).fill(0)];
  return dumpSockets(request)?.map((message) => ({
    id: `${message.readUInt32LE(MESSAGE.inodeAt)}`,
    address: formatAddress(message.subarray(MESSAGE.addressAt, MESSAGE.addressAt + (family === AF_INET ? 4 : 16))),
    port: message.readUInt16BE(MESSAGE.portAt),
    uid: message.readUInt32LE(MESSAGE.uidAt),
  }));
}

function emptyIfGone(error: unknown): [] {
  if (isOutOfDescriptors(error)) throw error;
  return [];
}

/** It takes milliseconds, since the kernel goes through its whole table of connections. */
export async function readTcpTables(state: number): Promise<Row[]> {
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`).catch(emptyIfGone)));
  const rows = tables.join('').matchAll(/^ *\d+: (\w+):(\w+) \S+ (\w+)(?: +\S+){3} +(\d+) +\d+ +(\d+)/gm);
  return [...rows]
    .filter((row) => Number(`0x${row[3]}`) === state)
    .map(([, address = '', port, , uid, id = '']) => ({
      id,
      address: formatAddress(Buffer.from(address, 'hex').swap32()),
      port: Number(`0x${port}`),
      uid: Number(uid),
    }));
}

/** Only root can see what another user's processes have open. */
function isVisible({ uid }: Row): boolean {
  return [0, uid].includes(process.geteuid?.() ?? 0);
}

export async function listeningSockets(): Promise<TcpSocket[]> {
  const overIpv4 = askMonitor(AF_INET, TCP_LISTEN);
  const rows = overIpv4?.concat(askMonitor(AF_INET6, TCP_LISTEN) ?? []) ?? (await readTcpTables(TCP_LISTEN));
  return rows.filter(isVisible);
}

export async function connectedSockets(): Promise<TcpSocket[]> {
  return (await readTcpTables(TCP_ESTABLISHED)).filter(isVisible);
}

/** A new socket is most often a new process's, so the search starts with those and ends early. */
export async function holdersOf(ids: string[]): Promise<Map<string, number>> {
  const wanted = new Map(ids.map((id) => [`socket:[${id}]`, id]));
  const holders = new Map<string, number>();
  const searched = new Set<number>();
  // A server may fork and exit during the first pass.
  for (let pass = 1; pass <= 2 && holders.size < wanted.size; pass++) {
    const pids = (await readdir('/proc')).map(Number).filter((pid) => pid && !searched.has(pid));
    for (const pid of pids.sort((a, b) => b - a)) {
      if (holders.size === wanted.size) break;
      searched.add(pid);
      for (const [index, fd] of (await readdir(`/proc/${pid}/fd`).catch(emptyIfGone)).entries()) {
        const id = wanted.get(linkOrEmpty(`/proc/${pid}/fd/${fd}`));
        if (id && !holders.has(id)) holders.set(id, pid);
        if ((index + 1) % DESCRIPTORS_IN_STEP === 0) await setImmediate();
      }
    }
  }
  return holders;
}
