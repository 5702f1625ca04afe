// A restore in words. Every front end uses these.

import type { Restored } from './restore.ts';

export function describeRestore({ action, command, typed, agent }: Restored): string {
  if (agent?.conversation) return `resume ${typed ?? command}`;
  if (action === 'program' || (agent && typed)) return `run ${typed ?? command}`;
  return typed === null ? 'shell' : `shell, and type ${typed}`;
}

/** What a person must know besides. */
export function remarksOn({ error, notes }: Restored): string[] {
  return error ? [error.message] : notes;
}
