// A real bash, zsh, fish, nushell or PowerShell, with an rc file of the test's.

import { mkdirSync, writeFileSync } from 'node:fs';
import { pathOf } from './programs.ts';

export const RC_FILES = {
  bash: '.bash_profile',
  zsh: '.zshrc',
  fish: '.config/fish/config.fish',
  nu: '.config/nushell/config.nu',
  pwsh: '.config/powershell/Microsoft.PowerShell_profile.ps1',
};

export async function openShell(home, shell, rc = '', env = {}) {
  mkdirSync(home.path('.config/fish'), { recursive: true });
  mkdirSync(home.path('.config/nushell'), { recursive: true });
  mkdirSync(home.path('.config/powershell'), { recursive: true });
  // Without this folder fish starts to build completions in the background.
  mkdirSync(home.path('.local/share/fish/generated_completions'), { recursive: true });
  writeFileSync(home.path(RC_FILES[shell]), rc);
  const terminal = await home.open(undefined, { callerEnv: { ...home.env, SHELL: pathOf(shell), ...env } });
  const prompt = () => home.client.wait(terminal.id, { prompt: true });
  const type = async (...lines) => {
    for (const text of lines) await prompt().then(() => home.client.write(terminal.id, { text: `${text}\r` }));
    await prompt();
  };
  const rows = async () => (await home.client.journal({ terminal: terminal.id })).reverse();
  return {
    ...terminal,
    type,
    run: async (command) => {
      const { outcome, exitCode, output } = await home.client.exec({ terminal: terminal.id, command });
      return [outcome === 'exited' ? exitCode : outcome, output];
    },
    rows,
    ran: async () => (await rows()).map(({ command, exitCode }) => [command, exitCode]),
  };
}
