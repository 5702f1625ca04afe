import { asyncHook, type Change, SERVER, type SetupContext, skillIn } from './setup.ts';

export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = env.CLAUDE_CONFIG_DIR || `${home}/.claude`;
  const settings = `${folder}/settings.json`;
  return [
    {
      purpose: 'server',
      file: `${env.CLAUDE_CONFIG_DIR || home}/.claude.json`,
      preferred: [`${folder}/.config.json`],
      at: ['mcpServers', 'berth'],
      value: { type: 'stdio', ...SERVER },
    },
    { purpose: 'permission', file: settings, at: ['permissions', 'allow'], value: 'mcp__berth', isItem: true },
    asyncHook(settings, 'claude'),
    skillIn(folder, skill),
  ];
}
