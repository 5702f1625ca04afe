// A program's SSH_AUTH_SOCK is a link, which is pointed at the SSH agent of whichever login attached last.

import { realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Paths } from '../../protocol/paths.ts';

export function agentLink(paths: Paths, id: string): string {
  return `${paths.run}/agent-${id}`;
}

export function pointAgentLink(paths: Paths, id: string, socket: string | undefined): void {
  const link = agentLink(paths, id);
  if (!socket || socket === link) return;
  try {
    // Another terminal's link goes when that terminal does, so it is looked through.
    const target = dirname(socket) === paths.run ? realpathSync(socket) : socket;
    rmSync(`${link}.new`, { force: true });
    symlinkSync(target, `${link}.new`);
    renameSync(`${link}.new`, link);
  } catch {
    // The link stays as it was. The terminal works without an agent.
  }
}

export function removeAgentLink(paths: Paths, id: string): void {
  rmSync(agentLink(paths, id), { force: true });
}
