// The label that a keeper holds for each launch. Released daemons have written it: add keys, and change none.

import type { Resources } from '../../protocol/resources.ts';
import type { Actor, SizePolicy } from '../../protocol/schemas.ts';
import type { KnownActor } from '../base/principal.ts';

/** The entry of a berth.toml that `up` has started a terminal for. */
export interface Membership {
  /** The directory of the file. */
  root: string;
  name: string;
  /** Of what the entry said to run. */
  digest: string;
  /** All the entries that it comes after, directly or not. */
  after: string[];
  ready?: string;
}

/** The fields of a terminal that stay the same from one launch to the next. Only a rename changes them. */
export interface TerminalDefinition {
  id: string;
  name: string;
  /** berth chose the name, and nobody has changed it. Records of the first release do not say. */
  isNameAutomatic?: boolean;
  workspace: string;
  /** The repository, if the workspace is one of its linked worktrees. */
  worktreeOf?: string;
  profile: string;
  cwd: string;
  command: string[];
  shell: boolean;
  context: Record<string, string>;
  sizePolicy: SizePolicy | null;
  requestId: string | null;
  /** Absent if the owner opened the terminal. */
  opener?: KnownActor;
  /** The coding agent whose own command opened it, with the opener's rights. */
  viaAgent?: Actor;
  /** The id of the terminal that the opener was in. */
  openedFrom?: string;
  /** A key by which the opener finds the terminal again. */
  key?: string;
  /** Set for the fresh terminal of an exec. `line` is masked. */
  exec?: { line: string; visible: boolean; tty: boolean; approval?: string; stream?: boolean; stdin?: boolean };
  /** The names of the login variables that no later login changes. */
  fixedVariables?: string[];
  harness?: { resume?: string };
  /** Credentials are masked in `command` or `harness.resume`. Records of the first release may not say. */
  isMasked?: boolean;
  /** Credentials are masked in `context`. */
  isContextMasked?: boolean;
  /** The names of the variables that were given with `--env`. Never their values. */
  variables?: string[];
  cleanEnv?: boolean;
  project?: Membership;
  createdAt: string;
}

/** A keeper is given this with each launch, so a terminal is found again even if its row was never written. */
export interface Label extends TerminalDefinition {
  epoch: number;
  launchedAt: string;
  /** The markers of earlier launches. Their surviving processes still belong to this terminal. */
  earlierMarkers?: number[];
  /**
   * Servers, as `pid@startTime`, that this terminal was using when their own terminal ended. They end with this one.
   */
  sharedServers?: string[];
  /** The opener's niceness and resource limits. */
  resources?: Resources;
  /** This launch is a harness's one automatic recovery. */
  isRecovery?: boolean;
}

/** The label as only the keeper has it, in memory. Its `command`, `context` and `harness.resume` are not masked. */
export interface HeldLabel extends Label {
  nonce: string;
  isHooked: boolean;
  /** The command and environment before the shell hooks were added, for a restart. */
  original: { command: string[]; env: Record<string, string> };
}

export function launchKey({ id, epoch }: { id: string; epoch: number }): string {
  return `${id}.${epoch}`;
}
