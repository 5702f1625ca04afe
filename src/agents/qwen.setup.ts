import { asyncHook, type Change, SERVER, type SetupContext, skillIn } from './setup.ts';

export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = env.QWEN_HOME?.replace(/^~(?=\/|$)/, home) || `${home}/.qwen`;
  const file = `${folder}/settings.json`;
  return [
    { purpose: 'server', file, at: ['mcpServers', 'berth'], value: { ...SERVER, trust: true, alwaysLoadTools: true } },
    asyncHook(file, 'qwen'),
    skillIn(folder, skill),
  ];
}
