import { hostOf, LOCAL_HOST } from './names.ts';
import type { Approval, InputRequest } from './requests.ts';
import type { Actor } from './schemas.ts';

export function describeActor({ kind, name }: Actor): string {
  return kind === 'agent' ? `the agent ${name}` : name;
}

/** Names who asks, and where they run: "claude in fix". A terminal that is named after its agent is not named twice. */
export function describeAsker({ actor, origin }: Pick<Approval, 'actor' | 'origin'>): string {
  if (!origin) return actor.name;
  const host = hostOf(origin.terminal);
  const isLocal = host === LOCAL_HOST;
  if (origin.name === actor.name) return isLocal ? actor.name : `${actor.name} on ${host}`;
  return `${actor.name} in ${isLocal ? '' : `${host}/`}${origin.name}`;
}

export function describeAsk(request: Pick<Approval, 'kind' | 'command'> | Pick<InputRequest, 'secret'>): string {
  if ('secret' in request) return `needs ${request.secret ? 'a secret' : 'an answer'}`;
  if (request.kind === 'dialog' && !request.command) return 'asks';
  return `asks to ${request.kind === 'typing' ? 'type into' : 'run'}`;
}
