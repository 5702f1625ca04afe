// The pure parts of knowing and driving an agent.

import { describe, expect, test } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { agentOfProcess } from '../../src/agents/recognition.ts';
import { denialOf, digestOf, judgeDialog } from '../../src/daemon/agents/dialog-rules.ts';
import { resultOfTurn } from '../../src/daemon/agents/turn-rules.ts';
import { summarizeAgent } from '../../src/daemon/status/agent-summary.ts';
import { leadingReport } from '../../src/daemon/status/reports.ts';
import { applySignal } from '../../src/daemon/status/signals.ts';
import { userAgentsSchema, withUserAgents } from '../../src/daemon/status/user-agents.ts';

test.for([
  ['node /usr/lib/node_modules/@openai/codex/bin/codex.js', 'codex'],
  ['node --no-warnings /home/u/.npm/bin/gemini --yolo', 'gemini'],
  ['/opt/bin/opencode.exe', 'opencode'],
  ['node server.js claude', undefined],
  ['sh -c claude', undefined],
  ['vim claude', undefined],
])('the process %s is %s', ([line, kind]) => {
  expect(agentOfProcess(BUILT_IN_AGENTS, { name: 'x', argv: line.split(' ') })?.kind).toBe(kind);
});

describe('an agent that was recognised by its title', () => {
  const before = { kind: 'claude', by: 'title', group: 5 };
  const kindFor = (pid, argv, title = '') =>
    summarizeAgent(BUILT_IN_AGENTS, { job: [{ pid, name: argv[0], argv }], title, screen: '' }, before)?.agent.kind;

  test('is known while the same job runs', () => expect(kindFor(5, ['ssh', 'box'])).toBe('claude'));
  test('is forgotten with that job', () => expect(kindFor(6, ['ssh', 'box'])).toBeUndefined());
  test('gives way to a process', () => expect(kindFor(5, ['codex'])).toBe('codex'));
  test('is gone when a shell is back under its title', () =>
    expect(kindFor(1, ['-bash'], 'Claude Code')).toBeUndefined());
});

test.for([
  ["a child's failure", ['working', 'error:id=task'], undefined, 'working'],
  ['a child that works on after its parent', ['done', 'working:id=task'], undefined, 'done'],
  ["a child's question", ['working', 'blocked:id=task'], undefined, 'blocked'],
  ['a program that the first has started', ['working:app=a', 'working:app=b', 'done:app=b'], undefined, 'working'],
  ['such a program clearing its report', ['working:app=a', 'done:app=b', 'clear:app=b'], undefined, 'working'],
  ["another agent under the terminal's own", ['error:app=codex'], 'claude-code', undefined],
  ['two of a kind', ['done:id=a', 'error:id=b'], undefined, 'error'],
])('of several reports: %s', ([, reports, app, expected]) => {
  const signals = { reports: [] };
  for (const report of reports) applySignal(signals, { id: 7501, text: `state=${report}` }, 0);
  expect(leadingReport(signals.reports, app)?.state).toBe(expected);
});

test("a user's entries define an agent, or go before what is built in", () => {
  const { harness } = userAgentsSchema.parse({
    harness: [
      { name: 'mine', programs: ['mine'], resume: ['--session={conversation}'] },
      { name: 'Claude Code', programs: ['cc'], rules: [{ state: 'error', screen: 'Oops' }] },
    ],
  });
  const [mine, claude] = withUserAgents(BUILT_IN_AGENTS, harness);
  expect(mine.resume(['-v'], 'abc')).toEqual(['-v', '--session=abc']);
  expect([claude.kind, claude.programs, claude.rules[0].state]).toEqual(['claude', ['cc', 'claude'], 'error']);
  expect(userAgentsSchema.safeParse({ harness: [{ name: 'x', resume: ['--continue'] }] }).success).toBe(false);
});

describe("a dialog's command", () => {
  const dialog = (command) => ({ question: 'Run?', command, choices: [] });
  const pending = (command) => [{ tool: { state: 'pending', command } }];

  test.for(['cd a\nrm -rf b', 'git push\n--force', 'git reset --ha\nrd'])(
    'is judged however its rows end: %j',
    (command) => {
      expect(judgeDialog(dialog(command), []).irreversible).toBeDefined();
    },
  );
  test('is taken whole from the transcript', () => {
    const whole = 'make && rm -rf build';
    expect(judgeDialog(dialog('make &&…'), pending(whole))).toMatchObject({
      command: whole,
      irreversible: expect.any(String),
    });
  });
  test('is not taken from another call', () => {
    expect(judgeDialog(dialog('make'), pending('rm -rf b'))).toMatchObject({
      command: 'make',
      irreversible: undefined,
    });
  });
  test('is the same at another width', () => {
    expect(digestOf(dialog('make\nall'))).toBe(digestOf(dialog('make all')));
    expect(digestOf(dialog('make\nall'))).not.toBe(digestOf(dialog('make clean')));
  });
});

test('a reason for a denial is typed where the dialog takes one, and refused elsewhere', () => {
  const no = { label: 'No', keys: ['2'], effect: 'deny' };
  expect(denialOf({ choices: [no, { ...no, keys: ['3'], takesText: true }] }, 'use\nmake')).toMatchObject({
    keys: ['3'],
    text: 'use make',
  });
  expect(() => denialOf({ choices: [no] }, 'use make')).toThrow('takes no reason');
});

describe('a turn', () => {
  const [prompt, tool] = [{ kind: 'prompt' }, { kind: 'tool' }];
  const answer = (text) => ({ kind: 'answer', text });
  const result = (state, entries, restingMs, hasWorked = true, earlier = undefined) =>
    resultOfTurn({
      status: { state, source: 'report', message: null },
      entries,
      restingMs,
      hasWorked,
      onScreen: 'shown',
      earlier,
    });

  test('ends with the words after its last tool call', () => {
    expect(result('done', [prompt, answer('a'), tool, answer('b'), answer('c')], 0).message).toBe('b\n\nc');
  });
  test('is not over while the transcript lags', () => {
    expect([result('done', 'late', 1000), result('done', [prompt, tool], 1000)]).toEqual([undefined, undefined]);
  });
  test('is read from the screen if the transcript never has it', () => {
    expect(result('done', 'late', 3000)).toEqual({ outcome: 'done', message: 'shown', source: 'screen' });
  });
  test('is never answered by the previous answer, unless the transcript has that again', () => {
    const unchanged = (entries, restingMs) => result('done', entries, restingMs, true, 'shown')?.outcome;
    expect([unchanged('late', 3000), unchanged('late', 6000), unchanged([prompt], 6000)]).toEqual([
      undefined,
      'error',
      'error',
    ]);
    expect(unchanged([prompt, answer('shown')], 0)).toBe('done');
  });
  test('is not taken to be over before it has begun', () =>
    expect(result('done', 'none', 3000, false)).toBeUndefined());
  test('that was stopped is no success', () => expect(result('idle', [prompt, tool], 3000).outcome).toBe('error'));
});
