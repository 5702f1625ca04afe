// A program's environment. It comes from whoever asks, or from the user database, and never from the daemon's own.

import { BUILT_IN_AGENTS } from '../../agents/index.ts';
import { system } from '../../platform/system.ts';
import type { Paths } from '../../protocol/paths.ts';
import type { Caller } from '../../protocol/schemas.ts';
import { withoutAgentMarkers } from '../agents/environment-markers.ts';
import type { Environment } from '../base/environment.ts';
import { ALLOWED_WHEN_CLEAN, OUTER_TERMINAL_VARIABLES } from '../base/environment.ts';
import type { TerminalDefinition } from '../keepers/label.ts';

/** Turns pagers off for an exec, since nobody is there to page. */
export const NO_PAGER: Environment = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  GH_PAGER: 'cat',
  AWS_PAGER: '',
};

/** What coding agents need in order to stay within their terminal. */
export const AGENT_DEFAULTS: Environment = Object.assign({}, ...BUILT_IN_AGENTS.map(({ environment }) => environment));

/** The part that depends on who asks. */
export function callerEnvironment({ callerEnv, cleanEnv }: Caller): Environment {
  const isClean = cleanEnv || !callerEnv;
  const inherited = Object.entries(withoutAgentMarkers(callerEnv ?? {})).filter(
    ([name]) => !OUTER_TERMINAL_VARIABLES.test(name) && (!isClean || ALLOWED_WHEN_CLEAN.test(name)),
  );
  const terminal = { TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'berth' };
  const locale: Environment = isClean ? { LANG: system.utf8Locale } : {};
  return system.mergeVariables(system.accountVariables(), locale, Object.fromEntries(inherited), terminal);
}

/** The part that says which terminal this is. */
export function identityEnvironment({ id, workspace, cwd, context }: TerminalDefinition, paths: Paths): Environment {
  const { BERTH_HOME } = paths.env;
  return {
    ...Object.fromEntries(Object.entries(context).map(([key, value]) => [`BERTH_CONTEXT_${key.toUpperCase()}`, value])),
    ...(BERTH_HOME && { BERTH_HOME }),
    BERTH_TERMINAL: id,
    BERTH_WORKSPACE: workspace,
    PWD: cwd,
  };
}
