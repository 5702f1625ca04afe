import { system } from '../../platform/system.ts';
import { type KnownActor, personNamed } from './principal.ts';

/** The person whose account the daemon runs in. */
export const OWNER: KnownActor = personNamed(system.accountVariables().USER ?? 'owner');
