// Limits that more than one process has to agree on.

import { KiB, MiB } from '../common/bytes.ts';

export const DEFAULT_WAIT_MS = 30_000;
/** A paste goes in one request, so that nothing comes between its brackets. This much fits a request as base64. */
export const MAX_PASTE_BYTES = 20 * MiB;
/** As base64, this fits the 1 MiB that a reverse proxy commonly allows a request. */
export const UPLOAD_PART_BYTES = 512 * KiB;
/** For each terminal, the keeper holds and the daemon masks this many of the newest secrets. */
export const MAX_SECRETS = 64;
/** Of the line that a viewer may have painted among a program's rows. */
export const MAX_NOTICE_LENGTH = 2000;
