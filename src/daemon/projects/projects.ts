// Projects: directories that have a berth.toml. Whatever runs something from that file gets it from `confirmed`, and
// uses what that returns, so a later change to the file cannot slip in.

import { createHash } from 'node:crypto';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../common/host-paths.ts';
import { BerthError, type ProjectFile } from '../../protocol/errors.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { ConfirmedProject, ConfirmProjectRequest } from '../../protocol/projects.ts';
import { decode } from '../base/config/parse.ts';
import type { AccessScope, Principal } from '../base/principal.ts';
import { locate } from '../git/checkouts.ts';
import type { Git } from '../git/git.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import { workspaceInReach } from '../terminals/workspaces.ts';
import type { Confirmations } from './confirmations.ts';
import { type ProjectDefinition, parseDefinition } from './definition.ts';
import { FILE_NAME, ProjectFiles } from './files.ts';

export interface Project extends ProjectDefinition {
  /** The real path of the directory that has the file. */
  root: string;
  file: ProjectFile;
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

export function noProjectError(directory: string): BerthError {
  return new BerthError(
    'project_not_found',
    `There is no ${FILE_NAME} in ${directory}, or above it in its repository. Write one that lists the project's terminals.`,
  );
}

export function unknownEntryError(root: string, name: string, known: string[]): BerthError {
  const listed = known.length > 0 ? `It has: ${known.join(', ')}` : 'It has none.';
  return new BerthError('terminal_not_found', `The project in ${root} has no terminal "${name}". ${listed}`);
}

/** `fence` is the workspace that the caller is limited to. */
export class Projects {
  readonly files = new ProjectFiles();

  constructor(
    private readonly confirmations: Confirmations,
    private readonly git: Git,
    private readonly catalog: AgentCatalog,
  ) {}

  /** The `fence` for a directory. A caller who reaches a repository's other worktrees is limited to the one that it is in. */
  async fenceAt(directory: string, scope: AccessScope): Promise<string | null> {
    return scope.workspace && (await workspaceInReach(this.git, directory, scope)).workspace;
  }

  /** Reads and checks the file in exactly this directory. Undefined if there is none. */
  async at(root: string, fence: string | null): Promise<Project | undefined> {
    const bytes = await this.files.read(root, fence);
    if (!bytes) return undefined;
    const [path, text] = [join(root, FILE_NAME), decode(bytes)];
    const kinds = this.catalog.all.flatMap(({ kind, programs }) => (programs.length > 0 ? kind : []));
    return {
      ...parseDefinition(bytes, path, kinds),
      root,
      file: { host: LOCAL_HOST, path, text, digest: digestOf(text) },
    };
  }

  /** The project that a directory is in. */
  async around(directory: string, scope: AccessScope): Promise<Project> {
    const fence = await this.fenceAt(directory, scope);
    const root = await this.files.rootOf(directory, fence);
    const project = root === undefined ? undefined : await this.at(root, fence);
    if (!project) throw noProjectError(directory);
    return project;
  }

  async isConfirmed({ root, file }: Project): Promise<boolean> {
    return this.confirmations.has(await this.identityOf(root), file.digest);
  }

  /** Returns the project if a person has confirmed its text. Otherwise it throws `project_unconfirmed`, with that text. */
  async confirmed(project: Project): Promise<Project> {
    const identity = await this.identityOf(project.root);
    if (this.confirmations.has(identity, project.file.digest)) return project;
    throw unconfirmedError(project, this.confirmations.hasAny(identity) ? 'has changed' : 'is new');
  }

  /** The caller must be known to be a person. */
  async confirm({ path, digest }: ConfirmProjectRequest, { scope, actor }: Principal): Promise<ConfirmedProject> {
    const project = await this.around(dirname(path), scope);
    if (project.file.path !== path || project.file.digest !== digest)
      throw unconfirmedError(project, 'has changed since it was shown');
    this.confirmations.add(await this.identityOf(project.root), digest, actor);
    return { host: LOCAL_HOST, path, digest };
  }

  /** The same in each worktree of a repository. If git cannot tell, the directory stands alone. */
  private async identityOf(root: string): Promise<string> {
    const checkout = await locate(this.git, root).catch(() => undefined);
    // A repository's config can name any directory as its top, so it must be one that holds the project.
    const isInside = checkout && isWithin(root, checkout.root);
    return isInside ? join(checkout.repository, relative(checkout.root, root)) : root;
  }
}

function unconfirmedError({ file }: Project, what: string): BerthError {
  const message = `${file.path} ${what}, and nothing in it runs until a person has confirmed it.`;
  return new BerthError('project_unconfirmed', message, undefined, file);
}
