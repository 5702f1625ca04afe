// Asks Windows for lists whose length is not known beforehand.

import { apiCall, failure, koffi } from './win32.ts';

const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

const errorForStatus = apiCall('ntdll', 'uint32_t RtlNtStatusToDosError(uint32_t status)');

/** The error of a call that returns an NTSTATUS. */
export function statusFailure(call: string, status: number): Error {
  return failure(call, errorForStatus(status));
}

export function addressOf(bytes: Buffer): number {
  return Number(koffi().address(bytes));
}

/**
 * Returns a function that lends `read` a buffer, and a longer one for as long as it returns undefined. The buffer is
 * kept for the next call, and never moves, since an answer may point into itself.
 */
export function growingAnswer(): <Result>(read: (answer: Buffer) => Result | undefined) => Result {
  let answer = Buffer.alloc(0);
  return (read) => {
    for (let length = answer.length || 4096; length <= MAX_ANSWER_BYTES; length *= 2) {
      if (length > answer.length) answer = Buffer.allocUnsafeSlow(length);
      const result = read(answer);
      if (result !== undefined) return result;
    }
    throw new Error(`Windows' answer is longer than ${MAX_ANSWER_BYTES} bytes.`);
  };
}
