// Automatic names, and which terminal is meant when several have the same name. Pure.

import { basename } from 'node:path';
import { isWindowsPath } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { nameSchema } from '../../protocol/schemas.ts';
import type { WorkspaceRef } from '../base/principal.ts';
import type { TerminalDefinition } from '../keepers/label.ts';
import type { TerminalRecord } from './records.ts';

const MAX_LISTED = 20;

export interface NameCandidate extends WorkspaceRef {
  id: string;
  /** `past` is a terminal that only the journal or a recording knows by this name. */
  state: 'running' | 'exited' | 'lost' | 'past';
}

type NameSource = Pick<TerminalDefinition, 'workspace' | 'command' | 'shell'> & {
  exec?: Pick<NonNullable<TerminalDefinition['exec']>, 'line'>;
};
type NamedRecord = NameSource & Pick<TerminalRecord, 'name' | 'isNameAutomatic' | 'state'>;

/** A shell is named after its workspace, an exec's terminal `exec`, and any other program after itself. */
function baseNameOf({ workspace, command: [program = '', flag, line], shell, exec }: NameSource): string {
  const isExec = flag === '-c' && exec !== undefined && line === exec.line;
  const file = isWindowsPath(workspace) ? program.replace(/\.(exe|com|cmd|bat)$/i, '') : program;
  const source = isExec ? 'exec' : shell ? workspace : file;
  return nameSchema.safeParse([...basename(source)].slice(0, 48).join('')).data ?? 'shell';
}

export function hasAutomaticName(terminal: NamedRecord): boolean {
  const { name, isNameAutomatic } = terminal;
  return isNameAutomatic ?? [name, name.replace(/-\d+$/, '')].includes(baseNameOf(terminal));
}

/** `neighbours` are the workspace's other terminals. An exited one keeps a name that a user chose, for its restart. */
export function automaticName(terminal: NameSource, neighbours: NamedRecord[]): string {
  const holders = neighbours.filter((one) => one.state !== 'exited' || !hasAutomaticName(one));
  return freeName(baseNameOf(terminal), holders);
}

/** `base`, or that with the first number which none of `holders` has. */
export function freeName(base: string, holders: { name: string }[]): string {
  const taken = new Set(holders.map(({ name }) => name));
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${[...base].slice(0, 59).join('')}-${number}`;
  return name;
}

export function isSameWorkspace(one: WorkspaceRef, other: WorkspaceRef): boolean {
  return one.workspace === other.workspace && one.profile === other.profile;
}

export function ambiguousNameError(name: string, candidates: NameCandidate[]): BerthError {
  const spansProfiles = candidates.some(({ profile }) => profile !== candidates[0]?.profile);
  const lines = candidates
    .slice(0, MAX_LISTED)
    .map(({ id, workspace, state, profile }) =>
      printable(`  ${id}  ${workspace}  ${state}${spansProfiles ? `  in the profile ${profile}` : ''}`),
    );
  const rest = candidates.length > MAX_LISTED ? [`  and ${candidates.length - MAX_LISTED} more`] : [];
  const summary = `"${name}" could mean ${candidates.length} terminals. Give the id of one:`;
  return new BerthError('ambiguous_name', [summary, ...lines, ...rest].join('\n'));
}

/**
 * `named` is oldest first, and `near` is the caller's workspace. One in that workspace comes first, even if it has ended:
 * `kill dev` must not reach another project because this one's has crashed. Then a running one comes before the rest, and
 * within a workspace the newest.
 */
export function chooseByName<One extends NameCandidate>(name: string, named: One[], near?: string): One | undefined {
  const own = named.filter(({ workspace }) => workspace === near);
  const nearest = own.length > 0 ? own : named;
  const running = nearest.filter(({ state }) => state === 'running');
  const byWorkspace = new Map(
    (running.length > 0 ? running : nearest).map((one) => [`${one.profile}/${one.workspace}`, one]),
  );
  const candidates = [...byWorkspace.values()];
  if (candidates.length > 1) throw ambiguousNameError(name, candidates);
  return candidates[0];
}
