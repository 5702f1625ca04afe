import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { codex } from '../../src/agents/codex/codex.ts';
import { codexEntries } from '../../src/agents/codex/transcript.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { choicesOf, entriesOf, recordedScreens } from '../support/agent-screens.ts';

const screens = recordedScreens('codex');
const read = (name) => readScreen(codex, '', screens[name]);

test.for([
  ['fresh', 'idle', true],
  ['done', 'done', true],
  ['working', 'working', true],
  ['retry', 'working', true],
  ['interrupted', 'idle', true],
  ['error', 'error', true],
  ['search', 'idle', true],
  ['slash', 'idle', true],
  ['quoting-answer', 'idle', true],
  ['model', 'idle', false],
  ['login', 'blocked', false],
])('the screen "%s" is %s, with no dialog', ([name, state, hasInputBox]) => {
  const { dialog, ...reading } = read(name);
  expect([dialog, reading]).toMatchObject([undefined, { claim: { state }, hasInputBox }]);
});

test.for(['1. first\n  2. second', 'it said:\n  › 1. Allow\n  enter to submit | esc to cancel'])(
  'the draft %j is no dialog',
  (draft) => {
    const screen = screens.fresh.replace('Ask Codex to do anything', draft);
    expect(readScreen(codex, '', screen)).toMatchObject({ claim: { state: 'idle' }, hasInputBox: true });
  },
);

test.for(['', ' one', ' one\n\n  two\n  three', '\n\n  two\n\n\n  three'])('the draft %j is read whole', (draft) => {
  const screen = screens.fresh.replace(' Ask Codex to do anything', draft);
  expect(codex.inputBoxes.at(-1).exec(screen).groups.draft).toBe(draft);
});

test.for([
  ['quoting-command', 'Would you like to run the following command?', ['1 allow', '2 always', '3 deny']],
  ['write', 'Would you like to make the following edits?', ['1 allow', '2 always', '3 deny']],
  ['mcp', 'Allow the notes MCP server to run tool "add_note"?', ['1 allow', '2 always', '3 always', '4 deny']],
  ['plan', 'Implement this plan?', ['Enter allow', 'Down Enter allow', 'Down Down Enter deny']],
  ['trust', 'Trust this folder?', ['Enter always', 'Down Enter deny']],
  [
    'ask-narrow',
    'Which of these colours do you like best for the new page? Pick one.',
    ['1', '2', 'Down Down Tab text'],
  ],
  ['notes', 'Which of these colours do you like best for the new page? Pick one.', []],
])('the dialog "%s" asks "%s"', ([name, question, choices]) => {
  const { dialog } = read(name);
  expect([dialog.question, choicesOf(dialog)]).toEqual([question, choices]);
});

test('a command that quotes a dialog is read whole, and one that is cut or in doubt is partial', () => {
  const command = 'touch a\necho " Would you like to run the following command?\n\n› 1. Yes\n  2. No"\nexit 3';
  expect(read('quoting-command').dialog).toMatchObject({ command, isPartial: false });
  expect(read('tall').dialog).toMatchObject({ command: expect.stringMatching(/^touch f1\n.*f18$/s), isPartial: true });
  const posing = screens['quoting-command'].replace('exit 3', 'Would you like to run the following command?\n\n  $ ls');
  expect(codex.dialog(posing)).toMatchObject({ command: expect.stringMatching(/^touch a\n/), isPartial: true });
});

test('the last message has no bullet, time or tip', () => {
  expect(lastMessageOf(codex, screens.done)).toBe('Paragraph 1 of 2.\n\nParagraph 2 of 2.');
  expect(lastMessageOf(codex, screens['quoting-answer'])).toMatch(/2\. No$/);
  expect(lastMessageOf(codex, screens.error)).toMatch(/told to\nfail\."}}$/);
  expect(lastMessageOf(codex, screens.fresh)).toBe('');
});

const entriesIn = (payloads) =>
  entriesOf(codexEntries(), [
    { type: 'session_meta', payload: { cwd: '/project' } },
    ...payloads.map((payload, ordinal) => ({ timestamp: '2027-01-01T07:24:50.006Z', ordinal, payload })),
  ]);
const completed = (item) => ({ type: 'item_completed', item });
const output = (text) => ({ type: 'function_call_output', call_id: 'c', output: text });
const execution = (more) =>
  completed({
    type: 'CommandExecution',
    id: 'c',
    command: ['/bin/bash', '-lc', 'make'],
    cwd: 'file:///project/a',
    ...more,
  });

test('a transcript has each prompt and answer once, and no context', () => {
  const entries = entriesIn([
    { type: 'message', role: 'user', content: [{ type: 'input_text', text: '<environment_context>' }] },
    completed({ type: 'UserMessage', content: [{ type: 'text', text: 'Hello' }] }),
    { type: 'reasoning', summary: [] },
    completed({ type: 'AgentMessage', content: [{ type: 'Text', text: 'Hi.' }] }),
    { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hi.' }] },
    { type: 'task_complete', last_agent_message: 'Hi.' },
    execution({ source: 'user_shell', status: 'completed' }),
    { type: 'user_message', message: 'From an older version' },
    { type: 'turn_aborted', reason: 'interrupted' },
    { type: 'task_complete', error: { message: '400' } },
  ]);
  expect(entries.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    'prompt: Hello',
    'answer: Hi.',
    'prompt: From an older version',
    'error: Conversation interrupted',
    'error: 400',
  ]);
});

const call = { type: 'function_call', call_id: 'c', name: 'exec_command', arguments: '{"cmd":"make","workdir":"a"}' };
const exited = output('Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nhi\n');
const running = output('Wall time: 10 seconds\nProcess running with session ID 4\nOutput:\n');
const aborted = output('Wall time: 2.1 seconds\naborted by user');
const failure = execution({ status: 'failed', exit_code: 3, aggregated_output: 'hi\n' });

test.for([
  ['fails', [call, failure, exited], { state: 'failed', exitCode: 3, output: 'hi\n' }],
  ['fails in an older version', [call, exited], { state: 'failed', exitCode: 3, output: 'hi\n' }],
  ['is run by a script', [failure], { state: 'failed', exitCode: 3 }],
  ['still runs', [call, running], { state: 'pending', endedAt: null }],
  ['ends after its call', [call, running, failure], { state: 'failed', exitCode: 3 }],
  ['is refused', [call, execution({ status: 'declined' }), aborted], { state: 'refused', exitCode: null }],
  ['is interrupted', [call, aborted], { state: 'failed', exitCode: null }],
])('a command that %s', ([, payloads, expected]) => {
  expect(entriesIn(payloads)).toMatchObject([{ id: 'c', tool: { command: 'make', cwd: '/project/a', ...expected } }]);
});

test('an MCP call that is cancelled at its dialog is refused', () => {
  const entries = entriesIn([
    { ...call, namespace: 'mcp__notes', name: 'shell' },
    completed({ type: 'McpToolCall', id: 'c', status: 'failed' }),
    output([{ text: 'Wall time: 1.8 seconds\nOutput:' }, { text: 'user cancelled MCP tool call' }]),
  ]);
  expect(entries).toMatchObject([{ tool: { name: 'mcp__notes.shell', state: 'refused', command: null } }]);
});

test("the conversation is the last that the process has locked or written, and never a subagent's", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-codex-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'thread-writer-locks'));
  const [first, child, second] = [1, 2, 3].map((digit) => `01a2d026-bb30-7233-8553-00000000000${digit}`);
  const paths = [];
  function findAfterOpening(name, source = 'cli') {
    paths.push(join(folder, name));
    writeFileSync(paths.at(-1), JSON.stringify({ payload: { source } }));
    utimesSync(paths.at(-1), paths.length, paths.length);
    return codex.findConversation({ pids: [1], env: {}, openFiles: async () => paths });
  }
  expect(await findAfterOpening('history.jsonl')).toBeUndefined();
  expect(await findAfterOpening(`rollout-2027-01-01T07-28-48-${first}.jsonl`)).toEqual({
    id: first,
    transcript: paths[1],
  });
  expect(await findAfterOpening(`rollout-2027-01-01T07-28-54-${child}.jsonl`, { subagent: {} })).toMatchObject({
    id: first,
  });
  expect(await findAfterOpening(`thread-writer-locks/${second}.lock`)).toEqual({ id: second });
});

test('a resume keeps the options, without the prompt and the earlier conversation', () => {
  const args = '-c a=b resume --last old prompt -i a.png b.png -m big --search'.split(' ');
  expect(codex.resume(args, 'ID').join(' ')).toBe('resume ID -c a=b -m big --search');
});
