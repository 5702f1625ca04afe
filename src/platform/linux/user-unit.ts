// The daemon as a service of the user's systemd manager.

import { homedir } from 'node:os';
import { BerthError, messageOf } from '../../protocol/errors.ts';
import { EXIT_ALREADY_RUNNING } from '../../protocol/paths.ts';
import { control, type Service, type ServiceDefinition } from '../service.ts';
import { Systemd } from './systemd.ts';

/** systemd reads JSON's escapes in double quotes, and expands specifiers there too. */
function quoted(word: string): string {
  return JSON.stringify(word).replaceAll('%', '%%');
}

function unitText({ command, env }: ServiceDefinition): string {
  // Variables are expanded in the arguments, but not in the program's path.
  const words = command.map((word, index) => quoted(index === 0 ? word : word.split('$').join('$$')));
  const variables = Object.entries(env).map(([name, value]) => quoted(`${name}=${value}`));
  return `# Written by: berth service install

[Unit]
Description=berth, which keeps terminals running

[Service]
ExecStart=${words.join(' ')}
Environment=${variables.join(' ')}
Restart=on-failure
RestartSec=2
# A command or a keeper may have started a daemon first.
SuccessExitStatus=${EXIT_ALREADY_RUNNING}
# Terminals outlive the daemon, also if their keeper got no scope of its own, or one of them ran out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

/** After `su` or in a cron job, the variable that leads to the manager is missing. */
function systemctl(...args: string[]): Promise<void> {
  return control('systemctl', ['--user', ...args], {
    XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`,
    ...process.env,
  });
}

export function userUnit(definition: ServiceDefinition): Service {
  const unit = `${definition.name}.service`;
  const systemd = new Systemd();
  return {
    // At boot the manager has no XDG_CONFIG_HOME, whatever a shell sets later.
    file: `${homedir()}/.config/systemd/user/${unit}`,
    text: unitText(definition),
    logAdvice: `journalctl --user --unit ${unit}`,
    async assertAvailable() {
      await systemctl('show-environment').catch((error) => {
        const advice = 'Without a systemd user manager, have your own supervisor run: berth daemon run';
        throw new BerthError('launch_failed', `${messageOf(error)}\n${advice}`);
      });
    },
    async enable() {
      await systemctl('daemon-reload');
      await systemctl('enable', unit);
      await systemctl('restart', unit);
      return (await systemd.linger())
        ? 'The daemon now starts when this machine boots.'
        : `The daemon now starts when you log in. To have it start at boot, run: ${systemd.lingerCommand}`;
    },
    async disable(removeFile) {
      await systemctl('disable', '--now', unit);
      removeFile();
      await systemctl('daemon-reload');
    },
  };
}
