// Decodes what sysctl and libproc return. Pure.

import { formatAddress } from '../ip-address.ts';
import { CONSTANTS, STRUCTS } from './abi.ts';

export interface ProcessInfo {
  parent: number;
  group: number;
  /** Not above 0 if it has no tty. */
  foregroundGroup: number;
  /** In microseconds since 1970. */
  startTime: number;
  /** The start of the name of its file, after any links. */
  fileName: string;
  isStopped: boolean;
  isZombie: boolean;
  ignoresHangup: boolean;
  catchesContinue: boolean;
}

export interface Invocation {
  /** As it was given to exec. For a script it is the interpreter. */
  path: string;
  argv: string[];
  /** Variables with NULs between them. The kernel leaves them out for restricted programs, such as Apple's own. */
  environment: string;
}

export interface SocketEnd {
  address: string;
  port: number;
}

export interface IpSocketInfo {
  kind: 'tcp' | 'udp';
  id: string;
  local: SocketEnd;
  /** Its port is 0 unless it is connected. */
  remote: SocketEnd;
  /** Only TCP has one. */
  state?: number;
}

export interface UnixSocketInfo {
  kind: 'unix';
  id: string;
  /** The id of the other end, if that has a path, which an accepted socket takes from its listener. */
  server: string | undefined;
}

export type SocketInfo = IpSocketInfo | UnixSocketInfo;

const ARGC_BYTES = 4;
const POINTER_BYTES = 8;

export function stringAt(bytes: Buffer, start: number): string {
  const end = bytes.indexOf(0, start);
  return bytes.toString('utf8', start, end < 0 ? bytes.length : end);
}

export function decodeProcess(bytes: Buffer): ProcessInfo {
  const at = STRUCTS.kinfo_proc;
  const state = bytes[at['kp_proc.p_stat']];
  const seconds = Number(bytes.readBigInt64LE(at['kp_proc.p_starttime.tv_sec']));
  const hasSignal = (set: number, signal: number): boolean => (bytes.readUInt32LE(set) & (1 << (signal - 1))) !== 0;
  return {
    parent: bytes.readInt32LE(at['kp_eproc.e_ppid']),
    group: bytes.readInt32LE(at['kp_eproc.e_pgid']),
    foregroundGroup: bytes.readInt32LE(at['kp_eproc.e_tpgid']),
    startTime: seconds * 1e6 + bytes.readInt32LE(at['kp_proc.p_starttime.tv_usec']),
    fileName: stringAt(bytes, at['kp_proc.p_comm']),
    isStopped: state === CONSTANTS.SSTOP,
    isZombie: state === CONSTANTS.SZOMB,
    ignoresHangup: hasSignal(at['kp_proc.p_sigignore'], CONSTANTS.SIGHUP),
    catchesContinue: hasSignal(at['kp_proc.p_sigcatch'], CONSTANTS.SIGCONT),
  };
}

/**
 * KERN_PROCARGS2 gives argc, the path padded to a pointer's size, the arguments, and then the environment. The padding
 * is counted and not skipped, since the first argument may be empty.
 */
export function decodeInvocation(bytes: Buffer): Invocation | undefined {
  const pathEnd = bytes.indexOf(0, ARGC_BYTES);
  if (pathEnd < 0) return undefined;
  const start = ARGC_BYTES + Math.ceil((pathEnd + 1 - ARGC_BYTES) / POINTER_BYTES) * POINTER_BYTES;
  const strings = bytes.toString('utf8', start).split('\0');
  const argv = strings.splice(0, bytes.readInt32LE(0));
  return { path: stringAt(bytes, ARGC_BYTES), argv, environment: strings.join('\0') };
}

/** The descriptors of one type, from a list of `proc_fdinfo`. */
export function decodeDescriptors(bytes: Buffer, type: number): number[] {
  const { size, proc_fd, proc_fdtype } = STRUCTS.proc_fdinfo;
  const descriptors: number[] = [];
  for (let at = 0; at + size <= bytes.length; at += size)
    if (bytes.readUInt32LE(at + proc_fdtype) === type) descriptors.push(bytes.readInt32LE(at + proc_fd));
  return descriptors;
}

function decodeIpSocket(handle: bigint, bytes: Buffer): Pick<IpSocketInfo, 'id' | 'local' | 'remote'> {
  const at = STRUCTS.in_sockinfo;
  const { size, i46a_addr4 } = STRUCTS.in4in6_addr;
  const skipped = bytes.readUInt8(at.insi_vflag) & CONSTANTS.INI_IPV6 ? 0 : i46a_addr4;
  const end = (addressAt: number, portAt: number): SocketEnd => {
    const address = Buffer.from(bytes.subarray(addressAt + skipped, addressAt + size));
    // The kernel keeps the interface of a link-local address in its second group.
    if (address.length === size && address.readUInt16BE(0) === 0xfe80) address.writeUInt16BE(0, 2);
    return { address: formatAddress(address), port: bytes.readUInt16BE(portAt) };
  };
  return {
    // A handle is soon used again, but never with the same generation.
    id: `${handle}.${bytes.readBigUInt64LE(at.insi_gencnt)}`,
    local: end(at.insi_laddr, at.insi_lport),
    remote: end(at.insi_faddr, at.insi_fport),
  };
}

/** Undefined for any socket but a TCP, UDP or Unix one. */
export function decodeSocket(bytes: Buffer): SocketInfo | undefined {
  const at = STRUCTS.socket_fdinfo;
  const kind = bytes.readInt32LE(at['psi.soi_kind']);
  const handle = bytes.readBigUInt64LE(at['psi.soi_so']);
  const details = bytes.subarray(at['psi.soi_proto']);
  if (kind === CONSTANTS.SOCKINFO_TCP) {
    const { tcpsi_ini, tcpsi_state } = STRUCTS.tcp_sockinfo;
    const state = details.readInt32LE(tcpsi_state);
    return { kind: 'tcp', state, ...decodeIpSocket(handle, details.subarray(tcpsi_ini)) };
  }
  if (kind === CONSTANTS.SOCKINFO_IN && bytes.readInt32LE(at['psi.soi_protocol']) === CONSTANTS.IPPROTO_UDP)
    return { kind: 'udp', ...decodeIpSocket(handle, details) };
  if (kind !== CONSTANTS.SOCKINFO_UN) return undefined;
  const peer = details.readBigUInt64LE(STRUCTS.un_sockinfo.unsi_conn_so);
  const hasPath = details[STRUCTS.un_sockinfo['unsi_caddr.ua_sun.sun_path']] !== 0;
  return { kind: 'unix', id: `${handle}`, server: hasPath ? `${peer}` : undefined };
}
