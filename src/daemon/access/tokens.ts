// Tokens, and the agent runs that call with them. Only the hash of a secret is stored.

import { createHash, randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Minted, MintRequest, Run, RunRequest, Token } from '../../protocol/access.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { TrustRequest } from '../../protocol/hosts.ts';
import type { EventLog, EventSubject } from '../base/event-log.ts';
import { newId } from '../base/ids.ts';
import { OWNER } from '../base/owner.ts';
import { type KnownActor, type Principal, personNamed, publicActor, type Scope } from '../base/principal.ts';
import type { DocumentStore } from '../base/storage/document-store.ts';
import type { Presence } from './presence.ts';

const DEFAULT_LIFE_MS = 30 * 86_400_000;
/** A run ends after this long without a connection, since a killed process cannot end its run. */
const ABANDONED_RUN_MS = 10 * 60_000;
const MAX_TOKENS = 1024;
const MAX_RUNS_OF_ONE_TOKEN = 64;
/** An open page calls every few seconds, and each call is not worth a write. */
const STORE_USE_EVERY_MS = 60_000;

interface RunPlace {
  workspace: string;
  repository?: string;
  origin: string | undefined;
  /** A coding agent runs in the terminal `origin`. */
  hasAgent: boolean;
}

export interface StoredToken extends Omit<Token, 'actor'> {
  actor: KnownActor;
  /** Null for a run that has no secret of its own. For a gateway, its public key. */
  hash: string | null;
  /** The token that started this run or made this link, which ends with it. */
  parent: string | null;
  /** The hash of the environment that a person started this run with. */
  environmentHash: string | null;
  /** Set for a run that belongs to a gateway, and calls through it. */
  visitor?: { gateway: string; token: string };
}

type EndReason = 'revoked' | 'expired' | 'ended' | 'used';

const NOUNS = {
  bearer: 'token',
  run: 'run',
  link: 'sign-in link',
  browser: 'sign-in of',
  share: 'share link for',
  gateway: 'trust in',
};
const MAX_LIFE_MS = 3650 * 86_400_000;

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const newSecret = (): string => `berth_${randomBytes(32).toString('base64url')}`;

export function looksLikeSecret(text: string): boolean {
  return /^berth_[\w-]{43}$/.test(text);
}

/** A guest is told from other people by name alone, so the second `guest` is `guest 2`. */
function guestName(wanted: string, others: StoredToken[]): string {
  const people = [OWNER, ...others.map(({ actor }) => actor)].filter(({ kind }) => kind === 'person');
  let name = wanted;
  for (let number = 2; people.some((person) => person.name === name); number++) name = `${wanted} ${number}`;
  return name;
}

function hashEnvironment(env: Record<string, string>): string {
  return sha256(JSON.stringify(Object.entries(env).sort()));
}

/** A run's events go to its workspace, and a token's only to the owner. */
function subjectOf({ type, workspace, profile }: StoredToken): EventSubject | null {
  return type === 'run' ? { terminal: null, workspace, profile } : null;
}

export class Tokens extends EventEmitter<{ ended: [id: string] }> {
  /** Gateways' runs that a person here has revoked. Otherwise the gateway's next request would register them again. */
  private readonly revokedRemoteRuns = new Set<string>();
  /** Times of use that are newer than the stored ones. */
  private readonly usedAt = new Map<string, string>();

  constructor(
    private readonly store: DocumentStore<StoredToken>,
    private readonly presence: Presence,
    private readonly events: EventLog,
  ) {
    super();
    this.setMaxListeners(0);
    this.numberStoredGuests();
  }

  all(): StoredToken[] {
    return this.store.all();
  }

  get(id: string): StoredToken | undefined {
    const token = this.store.get(id);
    return token && !(Date.parse(token.expiresAt ?? '') <= Date.now()) ? token : undefined;
  }

  noteUse(id: string): void {
    if (this.store.get(id)) this.usedAt.set(id, new Date().toISOString());
  }

  withLastUse(token: StoredToken): StoredToken {
    return { ...token, lastUsedAt: this.usedAt.get(token.id) ?? token.lastUsedAt };
  }

  /** The links and runs that end with it. */
  childrenOf(id: string): StoredToken[] {
    return this.all().filter(({ parent }) => parent === id);
  }

  /** A credential is a secret, with a dot and an id after it for a run that has no secret of its own. */
  verify(credential: string): StoredToken {
    const [secret = '', run] = credential.split('.');
    const own = this.withSecret(secret);
    const token = own && (run === undefined ? own : this.get(run));
    if (token && token.type !== 'link' && (run === undefined || (token.type === 'run' && token.parent === own.id)))
      return token;
    throw new BerthError(
      'unauthorized',
      'The token is unknown, expired or revoked, or its run has ended. A person can make another with: berth token create',
    );
  }

  /** An agent may pass on only the environment that a person gave its run. Any other could make a shell run anything. */
  matchesEnvironment(id: string, env: Record<string, string>): boolean {
    return this.store.get(id)?.environmentHash === hashEnvironment(env);
  }

  mint(
    { name, kind = 'person', person, scope = 'observe', expiresInMs }: MintRequest,
    fence: Scope & { terminal: string | null },
    owner: KnownActor,
  ): Minted {
    if (this.all().some((token) => token.name === name && token.type === 'bearer'))
      throw new BerthError('name_taken', `There is a token named "${name}". Choose another name, or revoke that one.`);
    if (
      kind === 'agent' &&
      (person !== undefined || fence.terminal !== null || fence.workspace === null || fence.profile === null)
    )
      throw new BerthError(
        'invalid_request',
        "An agent's token is for one workspace and one profile, and for no person or single terminal.",
      );
    const who = kind === 'agent' ? kind : personNamed(person ?? owner.name);
    return this.issue({ name, type: 'bearer', scope, ...fence }, who, expiresInMs ?? DEFAULT_LIFE_MS);
  }

  /** Given a kind in place of an actor, the token is an actor of its own. */
  issue(
    {
      name: given,
      ...fields
    }: Omit<Token, 'id' | 'name' | 'actor' | 'createdAt' | 'expiresAt'> & Partial<Pick<StoredToken, 'name' | 'parent'>>,
    who: KnownActor | KnownActor['kind'],
    lifeMs: number,
  ): Minted {
    const id = newId('k');
    const secret = newSecret();
    const name = given ?? id;
    const actor =
      typeof who === 'string' ? { id, kind: who, name: who === 'person' ? guestName(name, this.all()) : name } : who;
    const expiresAt = new Date(Date.now() + Math.min(lifeMs, MAX_LIFE_MS)).toISOString();
    return {
      ...this.add({ parent: null, ...fields, id, name, actor, expiresAt, hash: sha256(secret), environmentHash: null }),
      token: secret,
    };
  }

  withSecret(secret: string): StoredToken | undefined {
    const hash = sha256(secret);
    return this.get(this.all().find((token) => token.hash === hash)?.id ?? '');
  }

  /**
   * A person's run gets a secret of its own. An agent's token only names its runs, and gains nothing by them. What a
   * run starts is part of it, unless that is an agent in another terminal. Such an agent's run ends with its parent.
   */
  startRun(
    caller: Principal,
    credential: string | undefined,
    { workspace, repository, origin, hasAgent }: RunPlace,
    { name, callerEnv }: RunRequest,
  ): Run {
    const parent = caller.token === undefined ? undefined : this.get(caller.token);
    const isAgent = caller.actor.kind === 'agent';
    const isInherited = parent && isAgent && (parent.type === 'run' || !credential);
    const isOtherAgent = hasAgent && origin !== parent?.origin;
    if (isInherited && !isOtherAgent) {
      if (workspace === parent.workspace) return { ...parent, token: null };
      const situation = `This is part of the run ${parent.name}, whose workspace is all of ${parent.workspace}`;
      throw new BerthError('invalid_request', `${situation}. It cannot be narrowed from within.`);
    }
    if (parent && this.childrenOf(parent.id).length >= MAX_RUNS_OF_ONE_TOKEN)
      throw new BerthError(
        'limit_reached',
        `This token has ${MAX_RUNS_OF_ONE_TOKEN} runs, which is the limit. End one.`,
      );
    const id = newId('k');
    const secret = isAgent && !isInherited ? undefined : newSecret();
    const run = this.add({
      id,
      name,
      actor: { id, kind: 'agent', name },
      scope: caller.rank === 'observe' ? 'observe' : 'exec',
      workspace,
      repository,
      profile: caller.profile,
      origin,
      terminal: null,
      type: 'run' as const,
      expiresAt: parent?.expiresAt ?? null,
      parent: parent?.id ?? null,
      hash: secret ? sha256(secret) : null,
      environmentHash: callerEnv && caller.rank === 'owner' ? hashEnvironment(callerEnv) : null,
    });
    return { ...run, token: secret ?? `${credential}.${id}` };
  }

  gatewayWithKey(key: string): StoredToken | undefined {
    return this.get(this.all().find(({ type, hash }) => type === 'gateway' && hash === key)?.id ?? '');
  }

  /** Trusts a gateway's key, replacing any earlier token for that key. */
  trust({
    key,
    name = `gateway ${key.slice(3, 11)}`,
    scope = 'exec',
    expiresInMs = MAX_LIFE_MS,
  }: TrustRequest): StoredToken {
    const before = this.gatewayWithKey(key);
    if (before) this.end(before, 'ended');
    const id = newId('k');
    return this.add({
      id,
      name,
      actor: { id, kind: 'person', name },
      type: 'gateway',
      scope,
      hash: key,
      environmentHash: null,
      workspace: null,
      profile: null,
      terminal: null,
      parent: null,
      expiresAt: new Date(Date.now() + expiresInMs).toISOString(),
    });
  }

  /** A gateway's agent is a run here too, so that it is asked about, fenced and ended as any other. */
  registerRemoteRun(
    run: Pick<StoredToken, 'id' | 'name' | 'scope' | 'workspace' | 'repository' | 'profile' | 'parent' | 'visitor'>,
    environment: Record<string, string>,
  ): StoredToken {
    const { id, name } = run;
    if (this.revokedRemoteRuns.has(id)) throw new BerthError('forbidden', `The run ${name} was revoked here.`);
    const fields = { ...run, environmentHash: hashEnvironment(environment) };
    const known = this.store.get(id);
    if (!known)
      return this.add({
        ...fields,
        actor: { id, kind: 'agent', name },
        type: 'run',
        terminal: null,
        hash: null,
        expiresAt: null,
      });
    const isSame =
      known.workspace === run.workspace &&
      known.repository === run.repository &&
      known.environmentHash === fields.environmentHash;
    return isSame ? known : this.store.putBestEffort({ ...known, ...fields });
  }

  find(reference: string): StoredToken {
    const named = this.all().filter(({ name, type }) => name === reference && type !== 'run');
    const found = this.store.get(reference) ?? named[0];
    if (named.length > 1)
      throw new BerthError(
        'invalid_request',
        `${named.length} tokens are named "${reference}". Give an id; see: berth token list`,
      );
    if (!found) throw new BerthError('token_not_found', `There is no token "${reference}". See: berth token list`);
    return found;
  }

  end(token: StoredToken, how: EndReason): void {
    const { id, name, type } = token;
    if (!this.store.get(id)) return;
    if (how === 'revoked' || how === 'used') this.store.delete(id);
    else this.store.deleteBestEffort(id);
    if (token.visitor && how === 'revoked' && (token.parent === null || this.get(token.parent)))
      this.revokedRemoteRuns.add(id);
    this.usedAt.delete(id);
    for (const child of this.childrenOf(id)) this.end(child, how);
    const what = `The ${NOUNS[type]} ${name} ${how === 'revoked' ? 'was' : 'has'} ${how}`;
    this.presence.cutOff(id, new BerthError('unauthorized', `${what}.`));
    this.emit('ended', id);
    this.events.publish(type === 'run' ? 'run.ended' : 'token.ended', subjectOf(token), { id, name, how });
  }

  /** Run once a second. */
  sweep(): void {
    for (const token of this.all()) {
      if (!this.get(token.id)) this.end(token, 'expired');
      else if (token.type === 'run' && this.presence.absenceMs(token.id) > ABANDONED_RUN_MS) this.end(token, 'ended');
      else if (token.type !== 'run') this.storeUse(token);
    }
  }

  private storeUse(token: StoredToken): void {
    const lastUsedAt = this.usedAt.get(token.id);
    const storedMs = token.lastUsedAt ? Date.parse(token.lastUsedAt) : 0;
    if (lastUsedAt && Date.parse(lastUsedAt) - storedMs >= STORE_USE_EVERY_MS)
      this.store.putBestEffort({ ...token, lastUsedAt });
  }

  /** The first release gave guests the same name. */
  private numberStoredGuests(): void {
    for (const [index, token] of this.all().entries()) {
      if (token.type !== 'share') continue;
      const name = guestName(token.actor.name, this.all().slice(0, index));
      if (name !== token.actor.name) this.store.putBestEffort({ ...token, actor: { ...token.actor, name } });
    }
  }

  private add(fields: Omit<StoredToken, 'createdAt'>): StoredToken {
    if (this.all().length >= MAX_TOKENS)
      throw new BerthError(
        'limit_reached',
        `There are ${MAX_TOKENS} tokens and runs, which is the limit. Revoke some.`,
      );
    const token = this.store.put({ ...fields, createdAt: new Date().toISOString() });
    const { id, name, actor, type } = token;
    this.presence.expect(id);
    const data = { id, name, actor: publicActor(actor) };
    this.events.publish(type === 'run' ? 'run.started' : 'token.created', subjectOf(token), data);
    return token;
  }
}
