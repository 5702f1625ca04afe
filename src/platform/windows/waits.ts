// Waits for a handle on Windows' own threads. A blocking call would take one of Node's four, and hold up its exit.

import { apiCall, failure, type Handle, koffi, output } from './win32.ts';

const registerWait = apiCall(
  'kernel32',
  'int RegisterWaitForSingleObject(void *wait, intptr_t handle, void *callback, intptr_t context, uint32_t ms, uint32_t flags)',
);
const unregisterWait = apiCall('kernel32', 'int UnregisterWait(intptr_t wait)');
const INFINITE = 0xffffffff;
const WT_EXECUTEONLYONCE = 0x8;

const listeners = new Map<number, () => void>();
let lastId = 0;
let callback: unknown;

/** koffi runs the callback on the main thread, where an error that it throws would be lost. */
function sharedCallback(): unknown {
  const { register, pointer, proto } = koffi();
  callback ??= register(
    (id: number) => void setImmediate(() => listeners.get(id)?.()),
    pointer(proto('void WaitCallback(intptr_t context, uint8_t hasTimedOut)')),
  );
  return callback;
}

/** Calls the listener once: when an event has been set, or a process has exited. */
export function whenSignalled(handle: Handle, listener: () => void): void {
  const id = ++lastId;
  const wait = output((target) => registerWait(target, handle, sharedCallback(), id, INFINITE, WT_EXECUTEONLYONCE));
  if (wait === 0) throw failure('RegisterWaitForSingleObject');
  listeners.set(id, () => {
    listeners.delete(id);
    unregisterWait(wait);
    listener();
  });
}
