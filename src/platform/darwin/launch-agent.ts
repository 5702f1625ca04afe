// The daemon as a launchd agent.

import { homedir } from 'node:os';
import { control, type Service, type ServiceDefinition } from '../service.ts';

function element(name: string, text: string): string {
  return `<${name}>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</${name}>`;
}

/**
 * Only a crash restarts it: a daemon that finds another one running fails too, and would be started for ever. Without
 * the process type, launchd would throttle every terminal. Background is the session type of a login through ssh.
 */
function propertyList({ name, command, env, log }: ServiceDefinition): string {
  const variables = Object.entries(env).map(([key, value]) => element('key', key) + element('string', value));
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${element('string', name)}
  <key>ProgramArguments</key><array>${command.map((word) => element('string', word)).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>StandardErrorPath</key>${element('string', log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>Crashed</key><true/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>LimitLoadToSessionType</key><array><string>Aqua</string><string>Background</string></array>
</dict>
</plist>
`;
}

function exists(target: string): Promise<boolean> {
  return control('launchctl', ['print', target]).then(
    () => true,
    () => false,
  );
}

export function launchAgent(definition: ServiceDefinition): Service {
  const { name, log } = definition;
  const file = `${homedir()}/Library/LaunchAgents/${name}.plist`;
  const [desktop, background] = [`gui/${process.getuid?.()}`, `user/${process.getuid?.()}`];
  async function unload(): Promise<void> {
    for (const target of [`${desktop}/${name}`, `${background}/${name}`])
      if (await exists(target)) await control('launchctl', ['bootout', target]);
  }
  return {
    file,
    text: propertyList(definition),
    logAdvice: log,
    assertAvailable: () => control('launchctl', ['print', background]),
    async enable() {
      const domain = (await exists(desktop)) ? desktop : background;
      await unload();
      await control('launchctl', ['enable', `${domain}/${name}`]);
      await control('launchctl', ['bootstrap', domain, file]);
      return 'The daemon now starts when you log in.';
    },
    async disable(removeFile) {
      await unload();
      removeFile();
    },
  };
}
