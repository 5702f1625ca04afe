import { describe, expect, test } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { readScreen } from '../../src/agents/screen-rules.ts';
import { summarizeAgent } from '../../src/daemon/status/agent-summary.ts';
import { screenText } from '../../src/daemon/status/screen-summary.ts';
import { readAgentScreen } from '../support/agent-screens.ts';
import { hasCorpus, recordedStreams } from '../support/corpus.ts';
import { finish, Model } from '../support/model.ts';

describe.skipIf(!hasCorpus)('recordings from ../shared/corpus', () => {
  const streams = recordedStreams();
  const situations = streams.filter(({ name }) => name.startsWith('agent-states/'));

  test.for(situations)('$name is $expected', ({ name, bytes, cols, rows, foreground, expected }) => {
    const kind = /\/(\w+)/.exec(name)[1];
    expect(readAgentScreen(bytes, { cols, rows, program: foreground })).toMatchObject({ kind, state: expected });
  });

  test('other programs are taken for no agent', () => {
    const others = streams.filter(({ name }) => !name.startsWith('agent'));
    expect(others.length).toBeGreaterThan(0);
    expect(others.flatMap(({ bytes, cols, rows }) => readAgentScreen(bytes, { cols, rows }).kind ?? [])).toEqual([]);
  });

  test('older Claude Code and Codex are followed by their screens, and show the input box while they work', () => {
    const sessions = streams.filter(({ name }) => name.startsWith('agents/'));
    const seen = sessions.map(({ bytes, cols, rows }) => {
      const model = new Model({ cols, rows });
      const states = [];
      let known = undefined as object | undefined;
      // Both set the title between frames.
      for (const frame of bytes.toString().split(/(?=\x1b\]0;|╭─── Claude)/)) {
        const { screen } = model.write(frame);
        const clues = { job: [], title: screen.settings.title.text, screen: finish(screenText(screen)) };
        const { agent, claim, hasInputBox } = summarizeAgent(BUILT_IN_AGENTS, clues, known) ?? {};
        const state = claim?.state === 'working' && !hasInputBox ? 'boxless' : claim?.state;
        if (state && state !== states.at(-1)) states.push(state);
        known = agent;
      }
      return states.join(' ');
    });
    expect(seen).toEqual(['blocked idle working idle', 'idle working']);
  });
});

const line = '─'.repeat(60);
const dialog = ' Do you want to proceed?\n ❯ 1. Yes\n   2. No';

test.for([
  ['a Claude Code dialog', 'claude', '✳ x', `${line}\n Bash command\n${dialog}`, 'blocked', false],
  [
    'a draft that quotes one',
    'claude',
    '✳ x',
    `${line}\n❯ it said:\n${dialog.replace(/^/gm, '  ')}\n${line}`,
    'idle',
    true,
  ],
  ['its shell mode', 'claude', '⠂ x', `${line}\n! ls\n${line}\n  ! for bash mode`, 'working', true],
  ['its history search', 'claude', '⠂ x', `${line}\n  search prompts: abc`, 'working', true],
  [
    'a Codex dialog',
    'codex',
    '',
    '› do it\n\n  Would you like to run the following command?\n\n  $ rm x\n\n› 1. Yes, proceed (y)\n  2. No',
    'blocked',
    false,
  ],
  [
    'a Codex draft that quotes one',
    'codex',
    '',
    '› see:\n  Would you like to run it?\n  › 1. Yes\n\n  model · ~',
    'idle',
    true,
  ],
])('the rules read %s', ([, kind, title, screen, state, hasInputBox]) => {
  const agent = BUILT_IN_AGENTS.find((one) => one.kind === kind);
  expect(readScreen(agent, title, screen)).toMatchObject({ claim: { state }, hasInputBox });
});
