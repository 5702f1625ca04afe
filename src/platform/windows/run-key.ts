// The daemon as a program that starts at sign-in. The user's Run key needs no administrator, and Task Manager lists it.

import { win32 } from 'node:path';
import { BerthError } from '../../protocol/errors.ts';
import { control, type Service, type ServiceDefinition } from '../service.ts';
import { SYSTEM_FOLDER } from './account.ts';
import { quoteArgument } from './command-line.ts';
import { ownAccount } from './security.ts';
import { system } from './system.ts';

const RUN_KEY = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run';
const REG = `${SYSTEM_FOLDER}\\reg.exe`;
/** Windows' limit for a value of that key. */
const MAX_LENGTH = 260;

/** The key holds only a command line, so a script adds the variables and the log. */
function startScript({ command: [file, ...args], env, log }: ServiceDefinition): string {
  const options = JSON.stringify({ ...system.detachedOptions('berth-daemon'), env });
  return `// Starts berth's daemon when you sign in. Undo that with: berth service remove
const stdio = ['ignore', 'ignore', require('node:fs').openSync(${JSON.stringify(log)}, 'a')];
require('node:child_process').spawn(${JSON.stringify(file)}, ${JSON.stringify(args)}, { ...${options}, stdio }).unref();
`;
}

export function runKeyEntry(definition: ServiceDefinition): Service {
  const { name, log, command, env } = definition;
  const [node = ''] = command;
  const file = win32.join(win32.dirname(log), 'service.cjs');
  // Node is a console program, and would get a window.
  const line = [`${SYSTEM_FOLDER}\\conhost.exe`, '--headless', node, file].map(quoteArgument).join(' ');
  const edit = (action: string, ...args: string[]): Promise<void> =>
    control(REG, [action, RUN_KEY, '/v', name, ...args]);
  return {
    file,
    text: startScript(definition),
    logAdvice: log,
    async assertAvailable() {
      // An administrator's console has an installation of its own, which the daemon would not be started for.
      if (env.BERTH_HOME || !ownAccount().isElevated) return;
      throw new BerthError(
        'unsupported',
        "A program that starts at sign-in has no administrator's rights. Run this in a console without them.",
      );
    },
    async enable() {
      if (line.length > MAX_LENGTH)
        throw new BerthError(
          'launch_failed',
          `Windows starts no command longer than ${MAX_LENGTH} characters at sign-in: ${line}`,
        );
      await edit('add', '/t', 'REG_SZ', '/d', line, '/f');
      await control(node, [file]);
      return 'The daemon now starts when you sign in.';
    },
    async disable(removeFile) {
      const isListed = await edit('query').then(
        () => true,
        () => false,
      );
      if (isListed) await edit('delete', '/f');
      removeFile();
    },
  };
}
