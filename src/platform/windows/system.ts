import { win32 } from 'node:path';
import type { System } from '../platform.ts';
import { accountVariables, CMD, SYSTEM_FOLDER, WINDOWS_FOLDER, WINDOWS_POWERSHELL } from './account.ts';
import { pathsOfProgram } from './command-line.ts';
import { pathsOf } from './paths.ts';
import { connect } from './pipes.ts';
import { factsOf } from './process-queries.ts';
import { ownAccount } from './security.ts';
import { shellNameOf } from './shells.ts';
import { toastCommand } from './toast.ts';
import { mergeVariables } from './variables.ts';

function nameOf(pid: number): string {
  const facts = factsOf(pid);
  return typeof facts === 'object' ? facts.name : '';
}

export const system: System = {
  name: 'windows',
  isTested: false,
  capabilities: { ttyModes: false, signals: false, handOver: false, pipes: false },
  fallbackShell: CMD,
  standardPath: [SYSTEM_FOLDER, WINDOWS_FOLDER, win32.dirname(WINDOWS_POWERSHELL), `${SYSTEM_FOLDER}\\OpenSSH`].join(
    ';',
  ),
  loginPath: () => accountVariables().PATH,
  hasUnixSockets: false,
  // Only programs from Unix, such as Git's, read it.
  utf8Locale: 'C.UTF-8',
  accountVariables,
  mergeVariables,
  pathsOfProgram,
  // It is a batch file. Without the variable, cmd would prefer a file of that name in the current directory.
  commandFor: (program) => [CMD, '/d', '/c', 'set', 'NoDefaultCurrentDirectoryInExePath=1&&', program],
  isRunByPowerShell: () => /^(pwsh|powershell)$/.test(nameOf(process.ppid)),
  hookShell: 'powershell',
  listShells: async () => [...pathsOfProgram('pwsh', WINDOWS_FOLDER, accountVariables()), WINDOWS_POWERSHELL, CMD],
  shellNameOf,
  bashReadsEnv: () => true,
  // explorer.exe opens a folder instead if the link has a `=`.
  browserOpener: ({ SSH_CONNECTION }) =>
    SSH_CONNECTION ? undefined : [`${SYSTEM_FOLDER}\\rundll32.exe`, 'url.dll,FileProtocolHandler'],
  notifier: ({ SSH_CONNECTION }, title, body) => (SSH_CONNECTION ? undefined : toastCommand(title, body)),
  limitsOf: () => ({}),
  descriptorsOf: () => [],
  isOnNetwork: (path) => /^\\\\(?![.?]\\)/.test(path),
  isAbsolute: (path) => win32.isAbsolute(path) && win32.parse(path).root.length > 1,
  pathsOf: (env) => pathsOf(env, () => ownAccount().isElevated),
  connect,
  // Its pipes are checked as they are opened.
  isForeign: () => false,
  detachedOptions: (title) => ({ cwd: WINDOWS_FOLDER, detached: true, windowsHide: true, argv0: title }),
};
