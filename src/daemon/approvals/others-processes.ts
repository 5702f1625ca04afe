// Which processes an agent may not signal unasked: those of terminals that it did not open, unless it started them there.

import { platform } from '../../platform/index.ts';
import type { ProcessEntry } from '../../platform/platform.ts';
import type { Turns } from '../access/turns.ts';
import type { KnownActor } from '../base/principal.ts';
import { shellOf } from '../commands/replacement-shell.ts';
import type { IsOthersProcess } from '../shell-analysis/signals.ts';
import { identify, markersOf } from '../terminals/process-ownership.ts';
import type { Terminal } from '../terminals/terminal.ts';

const MAX_DEPTH = 256;

/** The process and its parents, up to a keeper. Where the OS does not tell, it is empty, and the session alone counts. */
function ancestorsBelow(keepers: Set<number | undefined>, pid: number): ProcessEntry[] {
  const ancestors: ProcessEntry[] = [];
  for (
    let entry = platform.readProcess(pid);
    entry && ancestors.length < MAX_DEPTH;
    entry = platform.readProcess(entry.parent)
  ) {
    if (keepers.has(entry.pid)) break;
    ancestors.push(entry);
  }
  return ancestors;
}

function isMarked({ record }: Terminal, entry: ProcessEntry): boolean {
  const { sharedServers = [] } = record;
  const markers = markersOf(record);
  return entry.markers.some((one) => markers.includes(one)) || sharedServers.includes(identify(entry));
}

/** Undefined if every running terminal is the agent's own. */
export function othersProcesses(running: Terminal[], turns: Turns, actor: KnownActor): IsOthersProcess | undefined {
  const others = running.filter(({ opener }) => opener.id !== actor.id);
  if (others.length === 0) return undefined;
  const keepers = new Set(running.map(({ launch }) => launch?.handle.keeperPid));
  return (target) => {
    const pid = Math.abs(target);
    const session = platform.sessionOf(pid);
    const ancestors = ancestorsBelow(keepers, pid);
    // A group's owner is unknown once its leader has gone.
    if (keepers.has(pid) || (target < 0 && session < 0)) return true;
    return others.some((terminal) => {
      const { pid: program, marker } = terminal.record;
      const top = ancestors.findLastIndex((entry) => entry.session === program || isMarked(terminal, entry));
      if (top < 0) return session === program;
      const shell = ancestors.findIndex((entry) => entry.pid === program || entry.pid === shellOf(terminal).pid);
      // A process is the agent's if the agent ran the command that started it.
      const command = ancestors[shell < 0 ? top : shell - 1];
      return !command || turns.at(marker, platform.startOf(command))?.id !== actor.id;
    });
  };
}
