// A host's end of its links: which gateways it accepts, and who it attributes their requests to.

import { createHash } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { BerthError } from '../../protocol/errors.ts';
import { behalfSchema, type ForwardedIdentity, type LinkMessages } from '../../protocol/link.ts';
import { LINK_VERSION, VERSION } from '../../protocol/version.ts';
import type { Presence } from '../access/presence.ts';
import type { StoredToken, Tokens } from '../access/tokens.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import type { Gateway } from '../base/principal.ts';
import { type Principal, personNamed } from '../base/principal.ts';
import type { Site } from '../web/site.ts';
import { type Connect, Link } from './link/link.ts';
import { startStepTimeout } from './step-timeout.ts';

const MAX_LINKS = 256;
/**
 * Anyone on a broker can start a handshake. The oldest is dropped at this limit, so unfinished ones keep nobody out.
 */
const MAX_HANDSHAKES = 256;
const HANDSHAKE_MS = 10_000;

interface GatewaySessionDependencies {
  config: ConfigFile;
  tokens: Tokens;
  presence: Presence;
  site: Site;
  /** When any terminal of this host was last active. */
  activeAt(): number;
  repositoryOf(terminal: string): string | undefined;
}

export interface AcceptOptions {
  /** The environment that the gateway's terminals start from. */
  environment: Record<string, string>;
  /** This host's name on the broker. Absent over ssh, where the gateway has logged in as the owner and needs no key. */
  name?: string;
}

/** One gateway, for as long as its link lasts. */
export class GatewaySession implements Gateway {
  private validTokens = new Set<string>();
  private readonly present = new Map<string, () => void>();
  /** The streams that bypass the gateway, each with its viewer's token on the gateway. */
  private readonly direct = new Map<Duplex, string | undefined>();

  constructor(
    private readonly dependencies: GatewaySessionDependencies,
    private readonly link: Link,
    readonly key: string,
    readonly trust: StoredToken | undefined,
    readonly environment: Record<string, string>,
  ) {
    const ended = (id: string): void => void (id === trust?.id && refuse(link, 'It no longer trusts this gateway.'));
    dependencies.tokens.on('ended', ended);
    link.on('roster', (tokenList) => this.updateTokens(tokenList));
    link.once('close', () => {
      dependencies.tokens.off('ended', ended);
      this.updatePresence([]);
      for (const socket of this.direct.keys()) socket.destroy();
    });
  }

  identify(header: unknown): Principal {
    const { actor, scope, profile, token, viaAgent, ...identity } = parseIdentity(header);
    const rank = this.trust?.scope === 'observe' ? 'observe' : identity.rank;
    const { repositoryOf } = this.dependencies;
    const visitor = { rank, scope: { ...scope, repositoryOf }, profile, forwarded: { gateway: this, token } };
    const id = this.localId(actor.id);
    if (actor.kind === 'person') {
      const named = personNamed(actor.name);
      return { ...visitor, actor: actor.id === named.id ? named : { ...actor, id }, token: undefined, viaAgent };
    }
    const run = {
      id,
      name: actor.name,
      scope: rank,
      workspace: scope.workspace,
      repository: scope.repository,
      profile,
    };
    const origin = { parent: this.trust?.id ?? null, visitor: { gateway: this.key, token: actor.id } };
    return {
      ...visitor,
      actor: this.dependencies.tokens.registerRemoteRun({ ...run, ...origin }, this.environment).actor,
      token: id,
    };
  }

  lists(token: string): boolean {
    return this.validTokens.has(token);
  }

  /**
   * Only the gateway knows whether a viewer still has access, so a direct stream ends with the link or with its token.
   */
  closeWithToken(socket: Duplex, token: string | undefined): void {
    this.direct.set(
      socket.once('close', () => this.direct.delete(socket)),
      token,
    );
    this.closeRevokedStreams();
  }

  private closeRevokedStreams(): void {
    for (const [socket, token] of this.direct)
      if (!this.link.isOpen || (token !== undefined && !this.lists(token))) socket.destroy();
  }

  private updateTokens({ tokens: valid, present }: LinkMessages['roster']): void {
    const { tokens } = this.dependencies;
    this.validTokens = new Set(valid);
    for (const run of tokens.all())
      if (run.visitor?.gateway === this.key && !this.lists(run.visitor.token)) tokens.end(run, 'ended');
    this.updatePresence(present);
    this.closeRevokedStreams();
  }

  private updatePresence(agents: string[]): void {
    for (const [agent, leave] of this.present) if (!agents.includes(agent) && this.present.delete(agent)) leave();
    for (const agent of agents.filter((one) => !this.present.has(one)))
      this.present.set(
        agent,
        this.dependencies.presence.enter({ token: this.localId(agent) }, () => {}),
      );
  }

  /** Derives a local id, so that a gateway cannot name an actor of this host or of another gateway. */
  private localId(id: string): string {
    return `v${createHash('sha256').update(`${this.key} ${id}`).digest('hex').slice(0, 15)}`;
  }
}

function parseIdentity(header: unknown): ForwardedIdentity {
  try {
    return behalfSchema.parse(JSON.parse(decodeURIComponent(`${header}`)));
  } catch {
    throw new BerthError('unauthorized', 'A gateway must say whom it asks for.');
  }
}

function refuse(link: Link, message: string): void {
  link.sendMessage('refusal', { message });
  link.close({ message });
}

export class GatewaySessions {
  /** Set by the API server. */
  serve: (channel: Duplex) => void = (channel) => channel.destroy();
  private readonly links = new Set<Link>();
  private readonly handshakes = new Set<Link>();
  private readonly byChannel = new WeakMap<Duplex, GatewaySession>();
  /** The session over which each gateway has last listed its tokens, by its key. */
  private readonly byKey = new Map<string, GatewaySession>();

  constructor(private readonly dependencies: GatewaySessionDependencies) {}

  of(socket: Duplex): GatewaySession | undefined {
    return this.byChannel.get(socket);
  }

  /** While a gateway is away, nothing is known of its tokens, and they count as valid. */
  hasEnded(key: string, token: string): boolean {
    return this.byKey.get(key)?.lists(token) === false;
  }

  accept(connect: Connect, { environment, name }: AcceptOptions): void {
    const { config, tokens } = this.dependencies;
    let session: GatewaySession | undefined;
    const link = new Link(connect, milliseconds(config.settings.hosts.timeout), () => (session ? this.pulse() : {}));
    const giveUp = (one: Link | undefined): void => one?.close({ message: 'It never said who it is.' });
    const stopWaiting = startStepTimeout(HANDSHAKE_MS, () => session || giveUp(link));
    if (this.handshakes.add(link).size > MAX_HANDSHAKES) giveUp(this.handshakes.values().next().value);
    link.once('close', () => {
      stopWaiting();
      this.handshakes.delete(link);
      this.links.delete(link);
    });

    const welcome = (key: string, trust?: StoredToken): void => {
      this.handshakes.delete(link);
      this.links.add(link);
      const admitted = new GatewaySession(this.dependencies, link, key, trust, environment);
      session = admitted;
      link.on('roster', () => this.byKey.set(key, admitted));
      link.once('close', () => this.byKey.get(key) === admitted && this.byKey.delete(key));
      link.on('channel', (channel) => {
        this.byChannel.set(channel, admitted);
        this.serve(channel);
      });
      link.sendMessage('pulse', this.pulse());
      link.sendMessage('welcome', { version: VERSION });
    };
    link.once('hello', ({ link: version, key, host }) => {
      if (version !== LINK_VERSION)
        return refuse(link, `Its berth, ${VERSION}, is not compatible. Install the same version on both.`);
      if (this.links.size >= MAX_LINKS) return refuse(link, `It has ${MAX_LINKS} gateways, which is the limit.`);
      if (name === undefined) return welcome(key);
      if (host !== name) return refuse(link, `The broker leads to the host ${name} in its place.`);
      // Trust goes by the key that TLS has proved, not by the key in the hello.
      const { peerKey } = link.transport;
      const trust = peerKey && tokens.gatewayWithKey(peerKey);
      if (trust) welcome(peerKey, trust);
      else refuse(link, `It does not trust this gateway. There, run: berth host trust ${peerKey}`);
    });
  }

  private pulse(): LinkMessages['pulse'] {
    const { config, site } = this.dependencies;
    return { activeAt: this.dependencies.activeAt(), pinned: config.settings.hosts.pinned || null, url: site.safeUrl };
  }
}
