// opencode.

import type { AgentDefinition } from './definition.ts';

export const opencode: AgentDefinition = {
  kind: 'opencode',
  name: 'opencode',
  programs: ['opencode'],
  rules: [],
  ownCommand: /^\s*[!/]/,
};
