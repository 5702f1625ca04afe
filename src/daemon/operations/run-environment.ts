// The environment that an agent's terminals start from. An agent never chooses it, since it could make a shell run anything.

import type { OpenRequest } from '../../protocol/schemas.ts';
import type { Tokens } from '../access/tokens.ts';
import type { Origins } from '../agents/origins.ts';
import { ALLOWED_WHEN_CLEAN, type Environment } from '../base/environment.ts';
import type { Logins } from '../logins/logins.ts';
import type { Terminal } from '../terminals/terminal.ts';

/** What a terminal was started with. An agent's extra variables were approved for one command only, and are left out. */
function variablesOf({ launch, opener, record }: Terminal): Environment {
  const extra = (opener.kind === 'agent' && record.variables) || [];
  const all = Object.entries(launch?.handle.label.original.env ?? {});
  return Object.fromEntries(all.filter(([name]) => !extra.includes(name)));
}

export class RunEnvironments {
  constructor(
    private readonly tokens: Tokens,
    private readonly origins: Origins,
    private readonly logins: Logins,
  ) {}

  /** The request's environment counts only if the owner gave it to the run. Undefined stands for a minimal one. */
  of(run: string, { callerEnv, harness }: OpenRequest): Environment | undefined {
    const given = callerEnv && this.tokens.matchesEnvironment(run, callerEnv) ? callerEnv : undefined;
    const origin = this.origins.ofRun(run);
    if (!origin) return given;
    const surrounding = variablesOf(origin);
    // An agent that another started gets what its terminal was given.
    const own = given ?? (origin.opener.id === this.tokens.get(run)?.parent ? surrounding : undefined);
    if (!own) return undefined;
    // Clients keep secrets from their servers on purpose. Only a coding agent gets them back, since it needs its API key.
    const added = Object.entries(surrounding).filter(([name]) => harness || ALLOWED_WHEN_CLEAN.test(name));
    return { ...Object.fromEntries(added), ...own, ...this.logins.missingFrom(own, origin) };
  }
}
