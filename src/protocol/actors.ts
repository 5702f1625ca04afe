import { hostOf, LOCAL_HOST } from './names.ts';
import type { Approval, InputRequest } from './requests.ts';
import type { Actor } from './schemas.ts';

export function describeActor({ kind, name }: Actor): string {
  return kind === 'agent' ? `the agent ${name}` : name;
}

/** Names who asks, and where they run: "claude in fix". */
export function describeAsker({ actor, origin }: Pick<Approval, 'actor' | 'origin'>): string {
  if (!origin) return actor.name;
  const host = hostOf(origin.terminal);
  return `${actor.name} in ${host === LOCAL_HOST ? '' : `${host}/`}${origin.name}`;
}

export function describeAsk(request: Pick<Approval, 'kind' | 'command'> | Pick<InputRequest, 'secret'>): string {
  if ('secret' in request) return `needs ${request.secret ? 'a secret' : 'an answer'}`;
  if (request.kind === 'dialog' && !request.command) return 'asks';
  return `asks to ${request.kind === 'typing' ? 'type into' : 'run'}`;
}
