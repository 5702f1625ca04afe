// When a launch's log is replaced by a checkpoint. A checkpoint compresses the blocks that are new. A flood outruns its
// own history, so it is cheapest to let one run on. But until then its log and its blocks take memory in full.

import { KiB, MiB } from '../../common/bytes.ts';

/** Less log than this is not worth a checkpoint. When memory is short, half of it is. */
const LEAST_BYTES = 256 * KiB;
/** This bounds the time that replay takes. */
const MOST_BYTES = 8 * MiB;
export const MOST_BYTES_IN_ALL = 16 * MiB;
const MOST_MS = 2000;
/** A checkpoint is also needed before the keeper's own bound, which is twice the held output and this much more. */
const KEEPER_SLACK_BYTES = 2 * MiB;

export interface UnsavedLog {
  bytes: number;
  /** That of all launches together. */
  bytesInAll: number;
  sinceCheckpointMs: number;
}

export function isCheckpointDue({ bytes, bytesInAll, sinceCheckpointMs }: UnsavedLog): boolean {
  if (bytesInAll >= MOST_BYTES_IN_ALL) return bytes >= LEAST_BYTES / 2;
  return bytes >= LEAST_BYTES && sinceCheckpointMs >= MOST_MS;
}

/** Whether reading should wait for a checkpoint, if one cannot be made just now. */
export function isCheckpointUrgent(bytes: number, heldOutputBytes: number): boolean {
  return bytes >= Math.min(MOST_BYTES, heldOutputBytes + KEEPER_SLACK_BYTES);
}
