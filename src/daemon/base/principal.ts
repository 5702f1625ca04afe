// Who is calling, how much they may do, and what they can see.

import { randomUUID } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { describeActor } from '../../protocol/actors.ts';
import { BerthError } from '../../protocol/errors.ts';
import { DEFAULT_WAIT_MS } from '../../protocol/limits.ts';
import type { Actor } from '../../protocol/schemas.ts';

/** A person's id comes from their name, so they are one actor on every device. An agent's is its token's, or its run's. */
export interface KnownActor extends Actor {
  id: string;
}

/** The workspace and profile that a terminal belongs to, and with it its events, requests and recordings. */
export interface WorkspaceRef {
  workspace: string;
  profile: string;
}

/** Null means any. It must be explicit, so that a missing scope does not give access to everything. */
export type Scope = { [Part in keyof WorkspaceRef]: string | null };

export interface AccessScope extends Scope {
  /** A share link sees only this terminal. */
  only?: string;
  /**
   * For a token that is limited to a subdirectory of a workspace: whether the terminal was opened in that directory.
   */
  admits?(terminal: string): boolean;
  /** The terminals in every checkout of this repository are in scope too. */
  repository?: string;
  /** Returns a terminal's repository. Without this, `repository` admits none. */
  repositoryOf?(terminal: string): string | undefined;
  /** The workspace where a name is looked up first. It restricts nothing. */
  near?: string;
}

/** A gateway that is linked to this host. */
export interface Gateway {
  readonly key: string;
  /** This host's token for it. A gateway that has logged in over ssh has none. */
  readonly trust: { id: string } | undefined;
  /** The environment that its callers' terminals start from. */
  readonly environment: Record<string, string>;
  /** Closes the socket when the gateway no longer lists the token. */
  closeWithToken(socket: Duplex, token: string | undefined): void;
}

export interface Principal {
  actor: KnownActor;
  /**
   * `owner` is a caller on the owner's socket who has no token and acts for no agent. `signed-in` is the owner's
   * browser.
   */
  rank: 'observe' | 'exec' | 'signed-in' | 'owner';
  scope: AccessScope;
  /** The profile in which the caller's new terminals open. */
  profile: string;
  /** The id of the caller's token. */
  token: string | undefined;
  /** The coding agent whose own command makes this call with a person's rights. See `attributeCalls`. */
  viaAgent?: Actor;
  /** Set if a gateway forwarded the request. `token` is the id of the caller's token on that gateway. */
  forwarded?: { gateway: Gateway; token: string | undefined };
}

/** A token's id, in a form that can be stored. With `gateway`, it is a token of the gateway that has this key. */
export interface TokenRef {
  id: string;
  gateway?: string;
}

/** One request from a principal. */
export interface Call extends Principal {
  /** Aborts if the caller disconnects, or their token ends. */
  cancelled: AbortSignal;
  /** Sends the caller a warning along with the response. */
  warn(warning: string): void;
  /** The caller's pid, if they connected through the owner's socket. */
  peer?: number;
}

/** A call that may have to wait, and that the caller may send again. */
export interface RetryableCall extends Call {
  /** The same each time it is sent. */
  id: string;
  /** By `performance.now()`. */
  deadline: number;
}

/** What a route requires of its caller. `person` is `exec` for people only. `agent` is any agent. */
export type RequiredAccess = 'observe' | 'exec' | 'person' | 'agent' | 'signed-in' | 'owner';

export const EVERYWHERE: Scope = { workspace: null, profile: null };

export function personNamed(name: string): KnownActor {
  return { id: `person ${name}`, kind: 'person', name };
}

/** Returns the actor as the API shows it, without its id. */
export function publicActor({ kind, name }: Actor): Actor {
  return { kind, name };
}

/** Whether the caller is the owner, or the owner's browser. */
export function isOwnerOrSignedIn({ rank }: Principal): boolean {
  return rank === 'owner' || rank === 'signed-in';
}

/** The tokens that the caller's access ends with. */
export function tokensOf({ token, forwarded }: Principal): TokenRef[] {
  const here = token ?? forwarded?.gateway.trust?.id;
  const there = forwarded?.token ? [{ id: forwarded.token, gateway: forwarded.gateway.key }] : [];
  return here ? [{ id: here }, ...there] : there;
}

export function isInScope(scope: Scope, target: Scope): boolean {
  const matches = (part: keyof WorkspaceRef): boolean => scope[part] === null || scope[part] === target[part];
  return matches('profile') && matches('workspace');
}

/** Whether a terminal is in scope although its workspace is another. */
export function isAdmitted({ admits, repository, repositoryOf }: AccessScope, terminal: string): boolean {
  return Boolean(admits?.(terminal) || (repository !== undefined && repositoryOf?.(terminal) === repository));
}

export function canAccess(access: AccessScope, subject: Scope & { terminal: string | null }): boolean {
  const scope = subject.terminal && isAdmitted(access, subject.terminal) ? { ...access, workspace: null } : access;
  return isInScope(scope, subject) && (access.only === undefined || access.only === subject.terminal);
}

export function assertAllowed({ actor, rank }: Principal, required: RequiredAccess): void {
  const refuse = (reason: string): never => {
    throw new BerthError('forbidden', reason);
  };
  if (required === 'agent') {
    if (actor.kind !== 'agent') refuse('Only an agent can do this.');
  } else if (required !== 'observe' && required !== 'exec' && actor.kind === 'agent') {
    refuse(`Only a person can do this, and this call comes from ${describeActor(actor)}. Ask a person to do it.`);
  } else if (required === 'owner' && rank !== 'owner') {
    refuse("Only this installation's owner can do this, on its own machine and without a token.");
  } else if (required === 'signed-in' && rank !== 'owner' && rank !== 'signed-in') {
    refuse("Only this installation's owner can do this, on its own machine or signed in to the web app.");
  } else if (required !== 'observe' && rank === 'observe') {
    refuse('This token can only observe. Ask for one with the scope exec.');
  }
}

/** A request id is prefixed with the actor's id, so nobody can rejoin or block another caller's request. */
export function retryable(
  call: Call,
  { requestId = randomUUID(), timeoutMs = DEFAULT_WAIT_MS }: { requestId?: string; timeoutMs?: number },
): RetryableCall {
  const deadline = timeoutMs > 0 ? performance.now() + timeoutMs : Number.POSITIVE_INFINITY;
  return { ...call, id: `${call.actor.id} ${requestId}`, deadline };
}
