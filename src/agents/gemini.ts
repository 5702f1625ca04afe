// Gemini CLI.

import type { AgentDefinition } from './definition.ts';

export const gemini: AgentDefinition = {
  kind: 'gemini',
  name: 'Gemini CLI',
  programs: ['gemini'],
  rules: [],
  ownCommand: /^\s*[!/]/,
};
