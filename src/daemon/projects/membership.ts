// What ties a terminal to its entry in a berth.toml. A name never does, since anyone can give a terminal any name.

import { system } from '../../platform/system.ts';
import type { AccessScope } from '../base/principal.ts';
import type { Membership } from '../keepers/label.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { SuppliedValues } from '../terminals/unstored-values.ts';
import { dependenciesOf, type Entry } from './definition.ts';
import { digestOf, type Project, type Projects } from './projects.ts';

/** A file is shared, so its lines go to the same shell for everyone. */
export function commandFor(line: string): string[] {
  return [system.fallbackShell, '-c', line];
}

/** Of what decides the program that runs. What only tells `up` how to wait is left out. */
function digestOfEntry({ command, agent, args, cwd, env }: Entry): string {
  return digestOf(JSON.stringify([command, agent, args, cwd, Object.entries(env).sort()]));
}

export function membershipOf({ root, entries }: Project, name: string, entry: Entry): Membership {
  return { root, name, digest: digestOfEntry(entry), after: dependenciesOf(entries, name), ready: entry.ready };
}

/** The terminal that was started for an entry: the one that runs, or else the newest. */
export function terminalOfEntry(
  registry: Registry,
  { root, name }: Pick<Membership, 'root' | 'name'>,
  scope: AccessScope,
): Terminal | undefined {
  const started = registry
    .all(scope)
    .filter(({ record: { project } }) => project?.root === root && project.name === name);
  return started.findLast(({ isRunning }) => isRunning) ?? started.at(-1);
}

/** What berth does not store of a terminal, if its file still says exactly what was confirmed and started. */
export async function valuesInFile(projects: Projects, { root, name, digest }: Membership): Promise<SuppliedValues> {
  const entry = (await projects.at(root, null).catch(() => undefined))?.entries.get(name);
  if (!entry || digestOfEntry(entry) !== digest) return {};
  return { env: entry.env, wholeCommand: entry.command === undefined ? undefined : commandFor(entry.command) };
}
