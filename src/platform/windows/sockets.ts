// Lists TCP sockets. Windows does not tell where a UDP or Unix socket leads, or who has inherited a socket.

import type { SocketTable, TcpSocket } from '../platform.ts';
import { groupBy, tcpPairs } from '../socket-pairs.ts';
import { CONSTANTS } from './abi.ts';
import { growingAnswer } from './answers.ts';
import { decodeTcpTable, type TcpEnd, type TcpRow } from './decoding.ts';
import { startOfOwnProcess } from './process-queries.ts';
import { apiCall, failure } from './win32.ts';

const getTcpTable = apiCall(
  'iphlpapi',
  'uint32_t GetExtendedTcpTable(void *answer, void *length, int sorted, uint32_t family, int kind, uint32_t reserved)',
);

const { AF_INET, AF_INET6, TCP_TABLE_OWNER_PID_ALL, TCP_TABLE_OWNER_PID_LISTENER } = CONSTANTS;
const { MIB_TCP_STATE_LISTEN, MIB_TCP_STATE_ESTAB } = CONSTANTS;

type OwnSocket = TcpRow & { id: string };

const withAnswer = growingAnswer();

function readTable(kind: number, family: number): TcpRow[] {
  return withAnswer((answer) => {
    const error = getTcpTable(answer, Uint32Array.of(answer.length), 0, family, kind, 0);
    if (error === CONSTANTS.ERROR_INSUFFICIENT_BUFFER) return undefined;
    // The machine lacks that protocol.
    if (error === CONSTANTS.ERROR_NOT_SUPPORTED) return [];
    if (error !== 0) throw failure('GetExtendedTcpTable', error);
    return decodeTcpTable(answer, family);
  });
}

const formatEnd = ({ address, port }: TcpEnd): string => `${address}:${port}`;

/** A socket has no number of its own, so it is named after its process and its ends. */
function ownSockets(kind: number): OwnSocket[] {
  const rows = [AF_INET, AF_INET6].flatMap((family) => readTable(kind, family));
  const starts = new Map(Array.from(new Set(rows.map(({ pid }) => pid)), (pid) => [pid, startOfOwnProcess(pid)]));
  return rows.flatMap((row) => {
    const start = starts.get(row.pid);
    // A listener's remote port has no meaning, and need not be 0.
    const ends = row.state === MIB_TCP_STATE_LISTEN ? [row.local] : [row.local, row.remote];
    return start === undefined ? [] : { ...row, id: `${row.pid}@${start} ${ends.map(formatEnd).join(' ')}` };
  });
}

function inState(sockets: OwnSocket[], wanted: number): TcpSocket[] {
  return sockets.filter(({ state }) => state === wanted).map(({ id, local }) => ({ id, ...local }));
}

export async function listeningSockets(): Promise<TcpSocket[]> {
  return inState(ownSockets(TCP_TABLE_OWNER_PID_LISTENER), MIB_TCP_STATE_LISTEN);
}

export async function connectedSockets(): Promise<TcpSocket[]> {
  return inState(ownSockets(TCP_TABLE_OWNER_PID_ALL), MIB_TCP_STATE_ESTAB);
}

export async function holdersOf(ids: string[]): Promise<Map<string, number>> {
  const wanted = new Set(ids);
  const open = wanted.size > 0 ? ownSockets(TCP_TABLE_OWNER_PID_ALL) : [];
  return new Map(open.filter(({ id }) => wanted.has(id)).map(({ id, pid }) => [id, pid]));
}

export async function socketTable(): Promise<SocketTable> {
  const sockets = ownSockets(TCP_TABLE_OWNER_PID_ALL);
  const byPid = groupBy(sockets, ({ pid }) => `${pid}`);
  const ends = sockets.map(({ id, state, local, remote }) => ({
    id,
    local: formatEnd(local),
    remote: state === MIB_TCP_STATE_LISTEN ? '' : formatEnd(remote),
  }));
  return { of: (pid) => byPid.get(`${pid}`)?.map(({ id }) => id) ?? [], pairs: () => tcpPairs(ends) };
}
