// The environment that an agent's terminals start from. An agent never chooses it, since it could make a shell run anything.

import type { Tokens } from '../access/tokens.ts';
import type { Origins } from '../agents/origins.ts';
import { ALLOWED_WHEN_CLEAN, type Environment } from '../base/environment.ts';
import type { Logins } from '../logins/logins.ts';
import type { Terminal } from '../terminals/terminal.ts';

function variablesOf({ launch }: Terminal, isWanted: (name: string) => boolean): Environment {
  return Object.fromEntries(Object.entries(launch?.handle.label.original.env ?? {}).filter(([name]) => isWanted(name)));
}

export class RunEnvironments {
  constructor(
    private readonly tokens: Tokens,
    private readonly origins: Origins,
    private readonly logins: Logins,
  ) {}

  /** `offered` counts only if it is what the owner gave the run. Undefined stands for a minimal environment. */
  of(run: string, offered: Environment | undefined): Environment | undefined {
    const origin = this.origins.ofRun(run);
    if (offered && this.tokens.matchesEnvironment(run, offered))
      return origin ? this.completed(offered, origin) : offered;
    // An agent that another started gets what that one had. Extra variables were approved for one command only.
    if (!origin || origin.opener.id !== this.tokens.get(run)?.parent) return undefined;
    const { variables = [] } = origin.record;
    return this.completed(
      variablesOf(origin, (name) => !variables.includes(name)),
      origin,
    );
  }

  /** Codex passes only a few variables on. Other clients leave out secrets on purpose, so not all are added. */
  private completed(env: Environment, origin: Terminal): Environment {
    const { variables = [] } = origin.record;
    const isPersons = (name: string): boolean => origin.opener.kind === 'person' || !variables.includes(name);
    const basic = variablesOf(origin, (name) => ALLOWED_WHEN_CLEAN.test(name) && isPersons(name));
    return { ...basic, ...env, ...this.logins.missingFrom(env, origin) };
  }
}
