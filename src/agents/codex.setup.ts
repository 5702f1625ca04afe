import { type Change, SERVER, type SetupContext, skillIn } from './setup.ts';

/** Codex gives a server few variables unless they are named. These lead to the daemon, and to the user's logins. */
const SERVER_VARIABLES = `BERTH_HOME BERTH_PROFILE BERTH_TERMINAL BERTH_TOKEN BERTH_URL XDG_CONFIG_HOME XDG_STATE_HOME
  XDG_RUNTIME_DIR SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XAUTHORITY KRB5CCNAME`.split(/\s+/);

/** There is no hook. Codex would stop at its next start to have one reviewed, and its open files say as much. */
export function setup({ home, env, skill, isOnPath }: SetupContext): Change[] {
  const folder = env.CODEX_HOME || `${home}/.codex`;
  // Without `required` the first turn lacks the tools. With it, Codex does not start if the server cannot.
  const options = { default_tools_approval_mode: 'approve', ...(isOnPath && { required: true }) };
  return [
    {
      purpose: 'server',
      file: `${folder}/config.toml`,
      at: ['mcp_servers', 'berth'],
      value: { ...SERVER, ...options, env_vars: SERVER_VARIABLES },
    },
    skillIn(folder, skill),
  ];
}
