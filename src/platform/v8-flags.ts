import { setFlagsFromString } from 'node:v8';

/**
 * A keystroke's path is too short to fill one of the batches in which V8 compiles code. Without batches, a function
 * leaves the interpreter after about ten calls. `--always-sparkplug` would skip the functions from a code cache.
 */
export function compileEagerly(): void {
  setFlagsFromString('--no-baseline-batch-compilation');
}

/**
 * A steady stream of output makes V8 grow its young generation to 32 MB, although nearly all of that is garbage at once.
 * The buffers that such garbage refers to are then freed late too.
 */
export function keepYoungHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}
