// Asks the kernel's socket monitor, as ss(8) does. It sees the sockets of this process's network namespace.

import { closeSync, readSync, writeSync } from 'node:fs';
import { KiB } from '../../common/bytes.ts';
import { codeOf } from '../../protocol/errors.ts';
import { assertDescriptorsLeft, systemCall } from '../posix/libc.ts';

const socket = systemCall('int socket(int domain, int type, int protocol)');

// From linux/netlink.h and sock_diag.h.
const NETLINK = { family: 16, rawAndCloseOnExec: 3 | 0x80000, sockDiag: 4, byFamily: 20, dumpRequest: 0x301, done: 3 };
const HEADER_BYTES = 16;
const buffer = Buffer.allocUnsafeSlow(64 * KiB);

export const aligned = (length: number): number => (length + 3) & ~3;

/** `request` is in 32-bit words, and neither it nor a message has its netlink header. Undefined if there is no monitor. */
export function dumpSockets(request: number[]): Buffer[] | undefined {
  const fd = socket(NETLINK.family, NETLINK.rawAndCloseOnExec, NETLINK.sockDiag);
  if (fd < 0) return void assertDescriptorsLeft(1);
  try {
    const header = [HEADER_BYTES + 4 * request.length, NETLINK.byFamily | (NETLINK.dumpRequest << 16), 0, 0];
    writeSync(fd, Uint32Array.of(...header, ...request));
    for (const messages: Buffer[] = []; ; ) {
      const length = readSync(fd, buffer);
      for (let at = 0; at < length; at += aligned(buffer.readUInt32LE(at))) {
        const type = buffer.readUInt16LE(at + 4);
        const body = buffer.subarray(at + HEADER_BYTES, at + buffer.readUInt32LE(at));
        if (type !== NETLINK.byFamily) return type === NETLINK.done && body.readInt32LE(0) === 0 ? messages : undefined;
        messages.push(Buffer.from(body));
      }
    }
  } catch (error) {
    // A sandbox may forbid it.
    if (codeOf(error) !== 'EACCES' && codeOf(error) !== 'EPERM') throw error;
    return undefined;
  } finally {
    closeSync(fd);
  }
}
