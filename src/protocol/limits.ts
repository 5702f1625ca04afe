// Limits that more than one process has to agree on.

import { MiB } from '../common/bytes.ts';

export const DEFAULT_WAIT_MS = 30_000;
/** A paste goes in one request, so that nothing comes between its brackets. This much fits a request as base64. */
export const MAX_PASTE_BYTES = 20 * MiB;
/** For each terminal, the keeper holds and the daemon masks this many of the newest secrets. */
export const MAX_SECRETS = 64;
/** Of the line that a viewer may have painted among a program's rows. */
export const MAX_NOTICE_LENGTH = 2000;
