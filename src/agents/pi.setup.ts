import { type Change, pluginPrelude, SERVER, type SetupContext, skillIn } from './setup.ts';

/** A pi without the terminal's screen is a subagent. */
const EXTENSION = `${pluginPrelude('pi')}
export default function (pi) {
  if (!process.env.BERTH_TERMINAL || !process.stdout.isTTY) return;
  pi.on('session_start', (_, { sessionManager }) => {
    report(sessionManager.getSessionId(), sessionManager.getSessionFile());
  });
}
`;

/** pi asks for no permission. It shows a server's tools to the model only with the exposure `direct`. */
export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home) || `${home}/.pi/agent`;
  const server = { ...SERVER, exposure: 'direct' };
  return [
    { purpose: 'server', file: `${folder}/mcp.json`, at: ['mcpServers', 'berth'], value: server },
    { purpose: 'hook', file: `${folder}/extensions/berth.js`, content: EXTENSION },
    skillIn(folder, skill),
  ];
}
