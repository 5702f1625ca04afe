// pi.

import type { AgentDefinition } from './definition.ts';

export const pi: AgentDefinition = {
  kind: 'pi',
  name: 'pi',
  programs: ['pi'],
  rules: [],
  ownCommand: /^\s*[!/]/,
};
