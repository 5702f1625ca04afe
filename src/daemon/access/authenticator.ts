// Identifies a request's caller: by the token, or on the owner's socket by the ancestry of the calling process.

import type { ScopeQuery } from '../../protocol/access.ts';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError } from '../../protocol/errors.ts';
import { isOpenedIn } from '../base/directories.ts';
import { OWNER } from '../base/owner.ts';
import type { Principal } from '../base/principal.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import type { Registry } from '../terminals/registry.ts';
import { workspaceAt } from '../terminals/workspaces.ts';
import type { Profiles } from './profiles.ts';
import type { StoredToken, Tokens } from './tokens.ts';
import type { Turns } from './turns.ts';

export interface AuthRequest extends ScopeQuery {
  credential: string | undefined;
  /** The caller's pid, if it came by the owner's socket. */
  peer: number | undefined;
}

export class Authenticator {
  constructor(
    private readonly tokens: Tokens,
    private readonly profiles: Profiles,
    private readonly turns: Turns,
    private readonly registry: Registry,
    private readonly keepers: KeeperPool,
  ) {}

  async identify({ credential, peer, profile, allProfiles, here }: AuthRequest): Promise<Principal> {
    const { tokens } = this;
    if (credential === undefined && peer === undefined)
      throw new BerthError(
        'unauthorized',
        'This address needs a token. Set BERTH_TOKEN, or send it as a bearer token.',
      );
    // A token that is limited to one workspace has no other to choose from.
    const hasOneWorkspace = credential !== undefined && tokens.verify(credential).workspace !== null;
    const near = here === undefined || hasOneWorkspace ? undefined : await workspaceAt(here, null);
    // The token may have ended meanwhile.
    const presented = credential === undefined ? undefined : tokens.verify(credential);
    // A command that an agent started acts as that agent, even if it presents a person's token.
    const token =
      (presented?.actor.kind !== 'agent' && peer !== undefined && (await this.tokenOfPeer(peer))) || presented;
    return this.principalOf(token, { profile, allProfiles }, near);
  }

  /** Without a token, it is the owner. */
  principalOf(token: StoredToken | undefined, { profile, allProfiles }: ScopeQuery, near?: string): Principal {
    const { registry, profiles } = this;
    const tokenProfile = token?.profile ?? null;
    if (tokenProfile !== null && (profile ?? tokenProfile) !== tokenProfile)
      throw new BerthError('forbidden', `This caller is fenced to the profile ${tokenProfile}.`);
    const activeProfile = tokenProfile ?? profile ?? profiles.current;
    return {
      actor: token?.actor ?? OWNER,
      rank: token?.type === 'browser' ? 'signed-in' : (token?.scope ?? 'owner'),
      scope: {
        workspace: token?.workspace ?? null,
        profile: allProfiles ? tokenProfile : activeProfile,
        only: token?.terminal ?? undefined,
        admits: (terminal) => isOpenedIn(registry.byId(terminal)?.record, token?.workspace),
        repository: token?.repository,
        repositoryOf: (terminal) => registry.repositoryOf(terminal),
        near: token?.repository ? (token.workspace ?? undefined) : near,
      },
      profile: activeProfile,
      token: token?.id,
    };
  }

  private async tokenOfPeer(peer: number): Promise<StoredToken | undefined> {
    const { registry, keepers, turns, tokens } = this;
    const agent = await turns.agentOfProcess(peer, () => ({
      keepers: Array.from(keepers.links.values(), ({ pid }) => pid),
      markers: new Map(registry.running().map(({ record }) => [record.pid, record.marker])),
    }));
    if (agent === 'gone') throw new BerthError('unauthorized', 'The process that connected has gone.');
    const token = agent && tokens.get(agent.id);
    if (token || !agent) return token;
    throw new BerthError(
      'unauthorized',
      `This was started by ${describeActor(agent)}, whose run has ended. Use berth from a shell of your own.`,
    );
  }
}
