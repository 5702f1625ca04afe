import { expect, test } from 'vitest';
import { pi } from '../../src/agents/pi/pi.ts';
import { piEntries } from '../../src/agents/pi/transcript.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { choicesOf, entriesOf, recordedScreens } from '../support/agent-screens.ts';

const screens = recordedScreens('pi');
const read = (name) => readScreen(pi, '', screens[name]);

test.for([
  ['done', 'idle', true],
  ['working', 'working', true],
  ['interrupted', 'idle', true],
  ['error', 'error', true],
  ['slash', 'idle', true],
  ['draft', 'idle', true],
  ['bang', 'idle', true],
  ['settings', 'idle', false],
])('the screen "%s" is %s, with no dialog', ([name, state, hasInputBox]) => {
  const { dialog, ...reading } = read(name);
  expect([dialog, reading]).toMatchObject([undefined, { claim: { state }, hasInputBox }]);
});

test('it asks whether to trust a folder', () => {
  const { dialog } = read('trust');
  expect(dialog.question).toBe('Trust project folder?');
  expect(dialog.choices.map(({ effect }) => effect)).toEqual(['always', 'always', 'allow', undefined, 'deny']);
});

test("an extension's question about a command has that command", () => {
  const { dialog } = read('gate');
  expect(dialog).toMatchObject({ question: 'Allow?', command: 'rm -rf scratch' });
  expect(choicesOf(dialog)).toEqual(['Enter allow', 'Down Enter deny']);
});

test('the last message has no footer or hint', () => {
  expect(lastMessageOf(pi, screens.done)).toMatch(/Paragraph 2 of 2\.$/);
  expect(lastMessageOf(pi, screens.error)).toMatch(/told to fail\."}}$/);
});

test('a transcript has prompts, answers, errors and how each command ended', () => {
  const bash = (id) => ({ type: 'toolCall', id, name: 'bash', arguments: { command: id } });
  const result = (toolCallId, text, more) => ({ role: 'toolResult', toolCallId, content: [{ text }], ...more });
  const messages = [
    { role: 'system', content: '' },
    { role: 'user', content: [{ type: 'text', text: '<skill name="a" location="/a">\nText\n</skill>\n\nGo' }] },
    {
      role: 'assistant',
      content: [{ type: 'thinking' }, { type: 'text', text: 'Yes.' }, ...['a', 'b', 'c'].map(bash)],
    },
    result('a', 'hi', { isError: false, durationMs: 3 }),
    result('b', 'hi\n\n\nCommand exited with code 3', { isError: true, durationMs: 31 }),
    result('c', 'Blocked by user', { isError: true }),
    { role: 'assistant', content: [bash('d')], stopReason: 'aborted', errorMessage: 'Operation aborted' },
  ];
  const lines = messages.map((message, id) => ({
    type: 'message',
    id: `${id}`,
    timestamp: '2027-01-01T07:30:28.879Z',
    message,
  }));
  expect(entriesOf(piEntries(), [{ type: 'session', cwd: '/project' }, ...lines])).toMatchObject([
    { kind: 'prompt', text: '/skill:a Go' },
    { kind: 'answer', text: 'Yes.' },
    { tool: { command: 'a', cwd: '/project', state: 'finished', exitCode: 0 } },
    { tool: { command: 'b', state: 'failed', exitCode: 3, output: 'hi' } },
    { tool: { command: 'c', state: 'refused', exitCode: null } },
    { kind: 'error', text: 'Operation aborted' },
  ]);
});

test("a resume keeps the options, an extension's too, without the prompt and the earlier conversation", () => {
  const args = '-c -nt --offline prompt --plan @a.md --preset fast --session old -e @x -t read more'.split(' ');
  expect(pi.resume(args, 'ID').join(' ')).toBe('--session ID -nt --offline --plan --preset fast -e @x -t read');
});
