import { type Change, pluginPrelude, type Setting, type SetupContext, skillIn } from './setup.ts';

/**
 * It is a plug-in of the interface, which knows the conversation that is shown. For one of the server, opencode would
 * wait at its start until npm had installed a library. A conversation with a parent is a subagent's.
 */
const PLUGIN = `${pluginPrelude('opencode')}
async function tui({ route, state, lifecycle }) {
  const { BERTH_TERMINAL, HOME, OPENCODE_DB, XDG_DATA_HOME } = process.env;
  if (!BERTH_TERMINAL) return;
  const folder = (XDG_DATA_HOME || HOME + '/.local/share') + '/opencode/';
  const database = OPENCODE_DB?.startsWith('/') ? OPENCODE_DB : folder + (OPENCODE_DB || 'opencode.db');
  let reported;
  const timer = setInterval(() => {
    const id = route.current.params?.sessionID;
    const session = id && id !== reported && state.session.get?.(id);
    if (!session || session.parentID) return;
    reported = id;
    report(id, database);
  }, 200);
  lifecycle.onDispose(() => clearInterval(timer));
}

export default { id: 'berth', tui };
`;

export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = `${env.XDG_CONFIG_HOME || `${home}/.config`}/opencode`;
  const files = (name: string): Pick<Setting, 'file' | 'preferred'> => ({
    file: `${folder}/${name}.json`,
    preferred: [`${folder}/${name}.jsonc`],
  });
  return [
    {
      purpose: 'server',
      ...files('opencode'),
      at: ['mcp', 'berth'],
      value: { type: 'local', command: ['berth', 'mcp'] },
    },
    { purpose: 'permission', ...files('opencode'), at: ['permission', 'berth_*'], value: 'allow' },
    { purpose: 'hook', file: `${folder}/berth.js`, content: PLUGIN },
    { purpose: 'hook', ...files('tui'), at: ['plugin'], value: './berth.js', isItem: true },
    skillIn(folder, skill),
  ];
}
