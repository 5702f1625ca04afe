// Qwen Code.

import type { AgentDefinition } from './definition.ts';

export const qwen: AgentDefinition = {
  kind: 'qwen',
  name: 'Qwen Code',
  programs: ['qwen'],
  rules: [],
  ownCommand: /^\s*[!/]/,
};
