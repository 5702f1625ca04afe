import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gemini } from '../../src/agents/gemini/gemini.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { choicesOf, draftOf, readTranscript, recordedScreens, temporaryFolder } from '../support/agent-screens.ts';

const screens = recordedScreens('gemini');
const read = (name) => readScreen(gemini, 'Gemini CLI (project)', screens[name]);

test.for([
  ['fresh', 'idle', ''],
  ['done', 'done', ''],
  ['long', 'done', ''],
  ['long in the alternate screen', 'done', ''],
  ['narrow done', 'done', ''],
  ['working without backgrounds', 'working', ''],
  ['interrupted', 'idle', ''],
  ['error', 'error', ''],
  ['denied', 'idle', ''],
  ['shell mode', 'idle', '!'],
  ['search', 'idle', '(r:)'],
  ['slash', 'idle', '/'],
  ['draft', 'idle', 'it'],
  ['draft without true colour', 'done', 'a'],
  ['model', 'idle', undefined],
  ['auth', 'idle', undefined],
])('without its title, the screen "%s" is %s', ([name, state, draft]) => {
  expect([read(name).claim.state, draftOf(gemini, screens[name])]).toEqual([state, draft]);
});

test('a hook that still runs is no part of the last message', () => {
  const screen = screens.done.replace(/^(?= +\? for shortcuts)/m, '   Executing Hook: berth');
  expect([screen.includes('Hook'), lastMessageOf(gemini, screen)]).toEqual([true, lastMessageOf(gemini, screens.done)]);
});

test('the last message has no sign, scrollbar or footer', () => {
  expect(lastMessageOf(gemini, screens.done)).toBe('Paragraph 1 of 2.\n\nParagraph 2 of 2.');
  expect(lastMessageOf(gemini, screens['long in the alternate screen'])).toMatch(/49 of 50\.\n\nParagraph 50 of 50\.$/);
});

test.for([
  ['several lines', 'Allow execution of [Shell]?', ['1 allow', '2 always', '3 deny']],
  ['edit', 'Apply this change?', ['1 allow', '2 always', '4 deny']],
  [
    'narrow mcp',
    'Allow execution of MCP tool "jot" from server "notes"?',
    ['1 allow', '2 always', '3 always', '4 deny'],
  ],
  ['trust', 'Do you trust the files in this folder?', ['1 always', '2 always', '3 deny']],
  ['question', 'Which colour?', ['Enter', 'Down Enter', 'Down Down text']],
  ['question other', 'Which colour?', ['Up Up Enter', 'Up Enter', 'text']],
  ['question typed', 'Which colour?', []],
  ['several answers', 'Which sizes? (Select all that apply)', []],
])('the dialog "%s" has its question and choices', ([name, question, choices]) => {
  const { dialog } = read(name);
  expect([dialog.question, choicesOf(dialog)]).toEqual([question, choices]);
});

test('signing in is a dialog unless the person asked for it', () => {
  expect(readScreen(gemini, '', screens.auth.replace('> /auth', '')).dialog).toEqual({
    question: 'Asks how to sign in',
    choices: [],
  });
});

test('a command is whole, or is said to be partial', () => {
  expect(read('several lines').dialog).toMatchObject({
    command: expect.stringMatching(/^cat <<E\n● 1\. No\n.* end$/s),
    isPartial: false,
  });
  expect(read('too long').dialog).toMatchObject({ command: expect.stringMatching(/^echo line25\n/), isPartial: true });
});

test('a transcript has what the person sent, answers, errors and how each command ended', async () => {
  const said = (id, type, content, more = {}) => ({
    id,
    type,
    content,
    timestamp: '2027-01-01T07:23:18.294Z',
    ...more,
  });
  const call = (id, status, response) => ({
    id,
    name: 'run_shell_command',
    args: { command: id, dir_path: 'src' },
    status,
    result: response && [{ functionResponse: { response } }],
  });
  const output =
    '<untrusted_context>\nOutput: no such file\nExit Code: 2\nProcess Group PGID: 981\n</untrusted_context>';
  const calls = [
    call('a', 'success', { output }),
    call('b', 'success', { output: 'Output: (empty)\nProcess Group PGID: 982' }),
    call('c', 'cancelled', { error: '[Operation Cancelled] Reason: User denied execution.' }),
    call('d', 'scheduled'),
  ];
  const entries = await readTranscript(gemini, [
    { sessionId: 'one', kind: 'main' },
    said('1', 'user', [{ text: '<session_context>\n- **Workspace Directories:**\n  - /project\n</session_context>' }]),
    said('2', 'user', [{ text: 'See @a' }, { text: '\n--- Content from referenced files ---' }], {
      displayContent: [{ text: 'See @a' }],
    }),
    said('3', 'gemini', 'Yes.', { model: 'flash', toolCalls: [call('a', 'scheduled')] }),
    said('3', 'gemini', 'Yes.', { model: 'flash', toolCalls: calls }),
    { $set: { lastUpdated: '2027-01-01T07:23:18.304Z' } },
    said('4', 'user', [{ functionResponse: { response: { output } } }]),
    said('5', 'info', 'Request cancelled.'),
    said('6', 'gemini', [{ text: '[The previous response was interrupted before it completed.]' }]),
    said('7', 'user', [{ text: 'I ran the following shell command:\n```sh\necho hi\n```' }]),
    said('8', 'error', '[API Error: 400]'),
  ]);
  expect(entries.map(({ kind, text, tool }) => tool ?? `${kind}: ${text}`)).toMatchObject([
    'prompt: See @a',
    'answer: Yes.',
    { command: 'a', cwd: '/project/src', state: 'failed', exitCode: 2, output: 'no such file' },
    { state: 'finished', exitCode: 0, output: '' },
    { state: 'refused', exitCode: null },
    { state: 'pending' },
    'error: Request cancelled.',
    'error: [API Error: 400]',
  ]);
});

test('resuming keeps the options, and drops the prompt and the earlier conversation', () => {
  const args = ['-m', 'pro', '-r', '--yolo', '-e', 'one', 'Fix it', '-i', 'Go', '--session-id=old'];
  expect(gemini.resume(args, 'id')).toEqual(['-m', 'pro', '--yolo', '-e', 'one', '--resume', 'id']);
});

test('it acts by itself on commands, but not on comments', () => {
  expect(['!ls', ' /quit', '// why?', 'exit'].filter((text) => gemini.ownCommand.test(text))).toEqual([
    '!ls',
    ' /quit',
  ]);
});

test.for(['08-00', '07-23-1'])(
  "a resumed conversation is read from its first file, not the hook's of %s",
  async (later) => {
    const folder = temporaryFolder();
    const [first, transcript] = ['07-23', later].map((time) =>
      join(folder, `session-2027-01-01T${time}-5adaf97b.jsonl`),
    );
    writeFileSync(first, '{"id":"1","type":"user","content":"Go"}\n');
    writeFileSync(transcript, '');
    expect(await gemini.openTranscript({ id: '5adaf97b-f6a7', transcript }).read()).toMatchObject([{ text: 'Go' }]);
  },
);
