// Codex.

import type { AgentDefinition } from './definition.ts';

export const codex: AgentDefinition = {
  kind: 'codex',
  name: 'Codex',
  programs: ['codex'],
  app: 'codex',
  // Codexes share one background server, which has the environment of the first one's terminal and ends with that. Any
  // value here makes Codex do the work in its own process, and an empty one changes nothing else.
  environment: { CODEX_EXEC_SERVER_URL: '' },
  screens: [/>_ OpenAI Codex|^[•◦] Working \(.*esc to interrupt/m],
  // The composer is the last thing on screen but for its footer. In a dialog the same sign marks a numbered choice.
  inputBoxes: [
    /^(?:›|(?=!))(?<draft>!?(?! \d\. )(?: .*)?(?:\n {2}.*)*)(?:\n(?: {2}.*)?)*$(?!\n)|^\s*reverse-i-search/m,
  ],
  views: [{ screen: /^[/ ]*T R A N S C R I P T/m, keys: ['C-t'] }],
  rules: [
    {
      state: 'blocked',
      screen: /^\s*(?<message>(?:Would you like|Do you|Allow)[^\n?]*\?)[^\n]*\n(?:.*\n){0,20}?\s*[›>] \d\. /m,
      inputBox: false,
    },
    { state: 'blocked', screen: /^› (?<message>\d\. .*)/m, inputBox: false },
    { state: 'working', title: /^[\u2800-\u28ff] / },
    { state: 'working', screen: /^[•◦] .*esc to interrupt\)/m },
    { state: 'idle', inputBox: true },
  ],
  ownCommand: /^\s*[!/]/,
};
