import { type Change, SERVER, type SetupContext, sessionStartHook, skillIn } from './setup.ts';

export function setup({ home, env, skill }: SetupContext): Change[] {
  const folder = `${env.GEMINI_CLI_HOME || home}/.gemini`;
  const file = `${folder}/settings.json`;
  return [
    { purpose: 'server', file, at: ['mcpServers', 'berth'], value: { ...SERVER, trust: true } },
    // Gemini CLI waits for every hook, so this one goes into the background.
    sessionStartHook(file, '{ berth agent hook gemini --parent $PPID <&0 >/dev/null 2>&1 & }', { name: 'berth' }),
    skillIn(folder, skill),
  ];
}
