// Sends descriptors over a Unix socket (SCM_RIGHTS). Node must not read that socket, since it would drop them.

import koffi from 'koffi';
import type { DescriptorPassing } from '../platform.ts';
import { MAX_PASSED_DESCRIPTORS } from '../platform.ts';
import { assertDescriptorsLeft, closeOnExec, systemCall } from './libc.ts';

const sendmsg = systemCall('long sendmsg(int fd, void *message, int flags)');
const recvmsg = systemCall('long recvmsg(int fd, void *message, int flags)');

const SCM_RIGHTS = 1;
const MAX_MESSAGE_BYTES = 256;
/** `struct msghdr` as 64-bit words. Both systems lay it out alike. */
const [IOV, IOV_LENGTH, CONTROL, CONTROL_LENGTH, MSGHDR_WORDS] = [2, 3, 4, 5, 7];

/** `struct cmsghdr` as 32-bit words: its length, then the level and the type, then the descriptors. */
export interface ControlLayout {
  lengthWords: number;
  socketLevel: number;
}

export function descriptorPassing({ lengthWords, socketLevel }: ControlLayout): DescriptorPassing {
  const headerWords = lengthWords + 2;
  // These are pointed at, so they have buffers of their own, which the garbage collector does not move.
  const data = new Uint8Array(new ArrayBuffer(MAX_MESSAGE_BYTES));
  const control = new Int32Array(new ArrayBuffer(4 * (headerWords + MAX_PASSED_DESCRIPTORS)));
  const vector = new BigUint64Array(new ArrayBuffer(16));

  function messageHeader(length: number, descriptors: number): BigUint64Array {
    const header = new BigUint64Array(MSGHDR_WORDS);
    vector.set([koffi.address(data), BigInt(length)]);
    header[IOV] = koffi.address(vector);
    header[IOV_LENGTH] = 1n;
    if (descriptors === 0) return header;
    header[CONTROL] = koffi.address(control);
    header[CONTROL_LENGTH] = BigInt(4 * (headerWords + descriptors));
    return header;
  }

  return {
    send(socket, message, descriptors) {
      data.set(message);
      control.fill(0).set([4 * (headerWords + descriptors.length)]);
      control.set([socketLevel, SCM_RIGHTS, ...descriptors], lengthWords);
      return sendmsg(socket, messageHeader(message.length, descriptors.length), 0) > 0;
    },

    receive(socket, length) {
      // The kernel closes a descriptor that it has no room for.
      assertDescriptorsLeft(MAX_PASSED_DESCRIPTORS);
      control.fill(0);
      if (recvmsg(socket, messageHeader(length, MAX_PASSED_DESCRIPTORS), 0) <= 0) return undefined;
      const descriptors = [...control.subarray(headerWords, (control[0] as number) / 4)];
      descriptors.forEach(closeOnExec);
      return { message: data.slice(0, length), descriptors };
    },
  };
}
