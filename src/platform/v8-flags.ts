import { setFlagsFromString } from 'node:v8';

/**
 * A keystroke's path is too short to fill one of the batches in which V8 compiles code. Without batches, a function
 * leaves the interpreter after about ten calls. `--always-sparkplug` would skip the functions from a code cache.
 */
export function compileEagerly(): void {
  setFlagsFromString('--no-baseline-batch-compilation');
}

/** For a process that passes a lot of output through a small heap. */
export function tuneHeapForOutput(): void {
  // The young generation would grow to 32 MB, although nearly all of it is garbage at once.
  setFlagsFromString('--semi-space-growth-factor=1');
  // Buffers count toward the old generation's limit, so a flood would cause a full collection for every few megabytes.
  setFlagsFromString('--heap-growing-percent=200');
}
