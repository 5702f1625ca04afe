// Lists sockets. libproc gives them only by process, so each list goes through all of this user's.

import { batched } from '../batched.ts';
import type { SocketTable, TcpSocket } from '../platform.ts';
import { readInSteps } from '../process-steps.ts';
import type { IpSocket, SocketPair } from '../socket-pairs.ts';
import { groupBy, tcpPairs, udpPairs } from '../socket-pairs.ts';
import { CONSTANTS } from './abi.ts';
import type { SocketEnd, SocketInfo } from './decoding.ts';
import { allPids, socketsOf } from './libproc.ts';

export type OpenSocket = SocketInfo & { pid: number };

const readOpenSockets = batched(() =>
  readInSteps(allPids(), (pid) => socketsOf(pid).map((socket): OpenSocket => ({ ...socket, pid }))),
);

/** A socket is listed once for each descriptor that names it. */
function distinct(sockets: OpenSocket[]): OpenSocket[] {
  return [...new Map(sockets.map((socket) => [socket.id, socket])).values()];
}

function formatEnd({ address, port }: SocketEnd): string {
  return port === 0 ? '' : `${address === '0.0.0.0' || address === '::' ? '*' : address}:${port}`;
}

export function tableOf(open: OpenSocket[]): SocketTable {
  const byPid = groupBy(open, ({ pid }) => `${pid}`);
  const sockets = distinct(open);
  const unix = sockets.flatMap((one): SocketPair[] =>
    one.kind === 'unix' && one.server ? [[one.id, one.server]] : [],
  );
  const over = (kind: 'tcp' | 'udp'): IpSocket[] =>
    sockets.flatMap((one) =>
      one.kind === kind && one.local.port !== 0
        ? { id: one.id, local: formatEnd(one.local), remote: formatEnd(one.remote) }
        : [],
    );
  return {
    of: (pid) => byPid.get(`${pid}`)?.map(({ id }) => id) ?? [],
    pairs: () => [...unix, ...tcpPairs(over('tcp')), ...udpPairs(over('udp'))],
  };
}

export async function socketTable(): Promise<SocketTable> {
  return tableOf(await readOpenSockets());
}

async function tcpSockets(state: number): Promise<TcpSocket[]> {
  return distinct(await readOpenSockets()).flatMap((one) =>
    one.kind === 'tcp' && one.state === state ? { id: one.id, ...one.local } : [],
  );
}

export const listeningSockets = (): Promise<TcpSocket[]> => tcpSockets(CONSTANTS.TSI_S_LISTEN);
export const connectedSockets = (): Promise<TcpSocket[]> => tcpSockets(CONSTANTS.TSI_S_ESTABLISHED);

export async function holdersOf(ids: string[]): Promise<Map<string, number>> {
  const wanted = new Set(ids);
  const open = wanted.size > 0 ? await readOpenSockets() : [];
  return new Map(open.filter(({ id }) => wanted.has(id)).map(({ id, pid }) => [id, pid]));
}
