import { launchAgent } from './darwin/launch-agent.ts';
import { userUnit } from './linux/user-unit.ts';
import type { Service, ServiceDefinition } from './service.ts';
import { runKeyEntry } from './windows/run-key.ts';

export const serviceFor: (definition: ServiceDefinition) => Service =
  process.platform === 'linux' ? userUnit : process.platform === 'win32' ? runKeyEntry : launchAgent;
