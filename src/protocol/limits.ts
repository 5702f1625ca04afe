// Figures that more than one side has to agree on.

import { MiB } from './bytes.ts';

export const DEFAULT_WAIT_MS = 30_000;
/** A paste goes in one request, so that nothing comes between its brackets. In base64 this much fits one. */
export const MAX_PASTE_BYTES = 20 * MiB;
/** Of one terminal. The keeper holds, and the daemon masks, the newest. */
export const MAX_SECRETS = 64;
