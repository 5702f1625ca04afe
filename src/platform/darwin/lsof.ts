// Lists sockets and open files with lsof(8).

import { execFile } from 'node:child_process';
import type { SocketTable, TcpSocket } from '../platform.ts';
import type { IpSocket, SocketPair } from '../socket-pairs.ts';
import { tcpPairs, udpPairs } from '../socket-pairs.ts';

/** lsof looks at every process, so its list of listeners is used for this long. */
const LISTENERS_MS = 2000;

let listeners: { at: number; sockets: Promise<TcpSocket[]> } | undefined;

function lsof(args: string[]): Promise<string> {
  return new Promise((resolve) =>
    execFile('/usr/sbin/lsof', ['-nPw', ...args], { maxBuffer: 2 ** 28 }, (_error, text) => resolve(text)),
  );
}

export async function filesOpenBy(pids: number[]): Promise<string[]> {
  const output = pids.length > 0 ? await lsof(['-p', pids.join(','), '-Fn']) : '';
  return output.match(/(?<=^n)\/.*/gm) ?? [];
}

/** lsof names a Unix client after the address of its peer, and an accepted socket after its path. */
export async function readLsof(): Promise<SocketTable> {
  const output = await lsof(['-U', '-i', '-FpdPn']);
  const byPid = new Map<number, { id: string; protocol?: string; name: string }[]>();
  for (const part of output.split(/^p/m)) {
    const files = Array.from(part.matchAll(/^d(.+)\n(?:P(.+)\n)?n(.+)$/gm), ([, id = '', protocol, name = '']) => ({
      id,
      protocol,
      name,
    }));
    byPid.set(Number.parseInt(part, 10), files);
  }
  const all = [...byPid.values()].flat();
  const named = new Set(all.filter(({ name }) => name.startsWith('/')).map(({ id }) => id));
  const unix = all.flatMap(({ id, name }): SocketPair[] => (named.has(name.slice(2)) ? [[id, name.slice(2)]] : []));
  const over = (wanted: string): IpSocket[] =>
    all.flatMap(({ id, protocol, name }) => {
      const [, local, remote = ''] = /^([^/]*?:\d+)(?:->(.+))?$/.exec(name) ?? [];
      return local && protocol === wanted ? [{ id, local, remote }] : [];
    });
  return {
    of: (pid) => byPid.get(pid)?.map(({ id }) => id) ?? [],
    pairs: () => [...unix, ...tcpPairs(over('TCP')), ...udpPairs(over('UDP'))],
  };
}

/** Reads the output of `lsof -Fptdn`. An id starts with the pid of the process that has the socket open. */
export function parseTcpSockets(output: string): TcpSocket[] {
  return output.split(/^p/m).flatMap((part) =>
    Array.from(
      part.matchAll(/^t(IPv[46])\nd(.+)\nn\[?(.+?)\]?:(\d+)(?:->.+)?$/gm),
      ([, type, id, name = '', port]) => ({
        id: `${Number.parseInt(part, 10)} ${id}`,
        address: name === '*' ? (type === 'IPv4' ? '0.0.0.0' : '::') : name,
        port: Number(port),
      }),
    ),
  );
}

async function tcpSockets(state: string): Promise<TcpSocket[]> {
  return parseTcpSockets(await lsof(['-iTCP', `-sTCP:${state}`, '-Fptdn']));
}

export function listeningSockets(): Promise<TcpSocket[]> {
  if (!listeners || performance.now() - listeners.at > LISTENERS_MS)
    listeners = { at: performance.now(), sockets: tcpSockets('LISTEN') };
  return listeners.sockets;
}

export function connectedSockets(): Promise<TcpSocket[]> {
  return tcpSockets('ESTABLISHED');
}

export async function holdersOf(ids: string[]): Promise<Map<string, number>> {
  return new Map(ids.map((id) => [id, Number.parseInt(id, 10)]));
}
