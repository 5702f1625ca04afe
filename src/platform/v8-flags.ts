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
  setHeapGrowth('loose');
}

/**
 * How far the heap may grow before the next full collection. Buffers count toward that, so with a tight limit a flood
 * causes a collection for every few megabytes.
 */
export function setHeapGrowth(limit: 'loose' | 'tight'): void {
  setFlagsFromString(`--heap-growing-percent=${limit === 'loose' ? 200 : 10}`);
}
