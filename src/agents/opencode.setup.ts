import { type Change, pluginPrelude, type SetupContext, skillIn } from './setup.ts';

/** opencode tells a plug-in of a conversation only when that gets a prompt. One with a parent is a subagent's. */
const PLUGIN = `${pluginPrelude('opencode')}
export const Berth = async ({ client }) => {
  const { BERTH_TERMINAL, HOME, OPENCODE_DB, XDG_DATA_HOME } = process.env;
  if (!BERTH_TERMINAL) return {};
  const folder = (XDG_DATA_HOME || HOME + '/.local/share') + '/opencode/';
  const database = OPENCODE_DB?.startsWith('/') ? OPENCODE_DB : folder + (OPENCODE_DB || 'opencode.db');
  return {
    async 'chat.message'({ sessionID: id }) {
      client.session
        .get({ path: { id } })
        .then(({ data }) => data.parentID || report(id, database))
        .catch(() => {});
    },
  };
};
`;

export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = `${env.XDG_CONFIG_HOME || `${home}/.config`}/opencode`;
  const config = { file: `${folder}/opencode.json`, preferred: [`${folder}/opencode.jsonc`] };
  return [
    { purpose: 'server', ...config, at: ['mcp', 'berth'], value: { type: 'local', command: ['berth', 'mcp'] } },
    { purpose: 'permission', ...config, at: ['permission', 'berth_*'], value: 'allow' },
    { purpose: 'hook', file: `${folder}/plugins/berth.js`, content: PLUGIN },
    skillIn(folder, skill),
  ];
}
