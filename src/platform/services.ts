import { launchAgent } from './darwin/launch-agent.ts';
import { userUnit } from './linux/user-unit.ts';
import type { Service, ServiceDefinition } from './service.ts';

export const serviceFor: (definition: ServiceDefinition) => Service =
  process.platform === 'linux' ? userUnit : launchAgent;
