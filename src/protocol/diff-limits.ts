// The bounds of a diff, and the words for what they leave out.

import { MiB } from '../common/bytes.ts';

export const DIFF_LIMITS = {
  files: 3000,
  /** For each side of one file. */
  fileBytes: 8 * MiB,
  /** For all that git has to read. */
  readBytes: 128 * MiB,
  patchBytes: 16 * MiB,
};

export const OMISSIONS = {
  too_large: `it is larger than ${DIFF_LIMITS.fileBytes / MiB} MiB`,
  over_limit: 'the changes are too large in all',
  unreadable: 'it cannot be read',
  repository: 'it is a repository of its own',
};
