// Claude Code.

import type { AgentDefinition } from './definition.ts';

export const claude: AgentDefinition = {
  kind: 'claude',
  name: 'Claude Code',
  programs: ['claude'],
  app: 'claude-code',
  titles: [/^(?:[✳\u2800-\u28ff] )?Claude Code$/],
  screens: [/Claude Code v\d|Claude Code.ll be able|\(shift\+tab to cycle\)/],
  // A ruled box with the prompt, or "!" in shell mode, at its left edge. Or the history search that takes its place.
  inputBoxes: [
    /^─{20,}.*\n(?:[❯>]|(?=[!#]))(?<draft>[!#]?(?![ \u00a0]\d\. )(?:[ \u00a0].*)?\n(?:(?: {2}.*)?\n)*?)─{20,}|^\s*(?:search prompts|\(reverse-i-search\)|no matching prompt)/m,
  ],
  views: [{ screen: /^\s*Showing detailed transcript.*[Cc]trl\+[Oo].*(?:\n.*){0,2}$(?!\n)/m, keys: ['C-o'] }],
  rules: [
    {
      state: 'blocked',
      screen: /^\s*(?:│\s*)?(?<message>\S[^\n?]*\?)[^\n]*\n(?:[^\n?]*\n){0,12}?\s*(?:│\s*)?❯ \d\. /m,
      inputBox: false,
    },
    { state: 'blocked', screen: /^\s*(?:│\s*)?❯ (?<message>\d\. .*)|Enter to (?:confirm|select) ·/m, inputBox: false },
    { state: 'working', title: /^[\u2800-\u28ff◐◑◒◓] / },
    { state: 'idle', title: /^✳ / },
    { state: 'working', screen: /[·(] ?esc to interrupt/ },
    { state: 'idle', inputBox: true },
  ],
  ownCommand: /^\s*[!/#]/,
};
