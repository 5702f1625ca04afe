import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { qwen } from '../../src/agents/qwen/qwen.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { judgeDialog } from '../../src/daemon/agents/dialog-rules.ts';
import { hasTextInBox } from '../../src/daemon/status/unentered-text.ts';
import { choicesOf, draftOf, readTranscript, recordedScreens, temporaryFolder } from '../support/agent-screens.ts';
import { Model } from '../support/model.ts';

const screens = recordedScreens('qwen');
const read = (name) => readScreen(qwen, 'Qwen - project', screens[name]);

test.for([
  ['fresh', 'idle', ''],
  ['done', 'done', ''],
  ['long', 'done', ''],
  ['streaming', 'working', ''],
  ['tool interrupted', 'idle', ''],
  ['error', 'error', ''],
  ['denied', 'idle', ''],
  ['shell mode', 'idle', '!'],
  ['search', 'idle', '(r:)'],
  ['slash', 'idle', '/'],
  ['draft', 'idle', 'FAIL'],
  ['model', 'idle', undefined],
])('without a state in its title, the screen "%s" is %s', ([name, state, draft]) => {
  expect([read(name).claim.state, draftOf(qwen, screens[name])]).toEqual([state, draft]);
});

test('the last message has no sign or footer', () => {
  expect(lastMessageOf(qwen, screens.done)).toBe('Paragraph 1 of 2.\n\nParagraph 2 of 2.');
});

test.for([
  ['a suggested prompt', '\x1b[48;2;212;212;212mr\x1b[0;38;2;108;112;134mun the tests', false],
  ['a draft with the cursor at its start', '\x1b[48;2;212;212;212mr\x1b[0mun the tests', true],
  ['a draft that is highlighted', '\x1b[38;2;203;166;247m/model\x1b[0;48;2;212;212;212m \u200b', true],
])('%s is told by its colours', ([, text, isDraft]) => {
  const rule = '─'.repeat(40);
  const { emulator } = new Model().write(`${rule}\r\n\x1b[35m> \x1b[m${text}\x1b[m\r\n${rule}`).screen;
  expect(hasTextInBox(emulator, qwen.inputBoxes)).toBe(isDraft);
});

const permissions = ['1 allow', '2 always', '3 always', '4 deny'];

test.for([
  ['shell', "Allow execution of: 'touch, echo'?", permissions],
  ['several lines', "Allow execution of: 'touch, ›, 2., E, echo'?", permissions],
  ['mcp', 'Allow execution of MCP tool "jot" from server "notes"?', permissions],
  ['trust', 'Do you trust this folder?', ['1 always', '2 always', '3 deny']],
  ['question', 'Which colour?', ['Enter', 'Down Enter', 'Down Down text']],
  ['question typed', 'Which colour?', []],
  ['several answers', 'Which sizes?', []],
  ['review', 'Ready to submit your answers?', ['Enter', 'Down Enter']],
  ['subagent', 'Approval requested by general-purpose: touch sub Do you want to proceed?', []],
  ['auth', 'Asks to connect a provider', []],
])('the dialog "%s" has its question and choices', ([name, question, choices]) => {
  const { dialog } = read(name);
  expect([dialog.question, choicesOf(dialog)]).toEqual([question, choices]);
});

test('a command is whole only if the heading agrees', () => {
  expect(read('shell').dialog).toMatchObject({ command: 'touch a && echo hi > b; ls | wc -l', isPartial: false });
  expect(read('too long').dialog.isPartial).toBe(true);
  expect(readScreen(qwen, '', screens.shell.replace('wc -l (', 'wc -l; rm x (')).dialog.isPartial).toBe(true);
});

test('a command that has lost characters where it wraps can be allowed once the transcript has it', () => {
  const dialog = { ...read('shell').dialog, command: 'echo on\ntwo', isPartial: true };
  const judged = judgeDialog(dialog, [{ tool: { state: 'pending', command: 'echo one two' } }]);
  expect([judged.command, choicesOf(judged)]).toEqual(['echo one two', permissions]);
  expect(judgeDialog(dialog, []).choices.filter(({ effect }) => effect !== 'deny')).toEqual([]);
});

test('a transcript has what the person sent, answers, errors and how each command ended', async () => {
  const record = (uuid, type, parts, more = {}) => ({ uuid, type, cwd: '/project', message: { parts }, ...more });
  const call = (id) => ({ functionCall: { id, name: 'run_shell_command', args: { command: id } } });
  const result = (id, toolCallResult) =>
    record(id, 'tool_result', [{ functionResponse: { id, response: { error: 'No' } } }], { toolCallResult });
  const error = (uuid, prompt_id) =>
    record(uuid, 'system', [], {
      systemPayload: { uiEvent: { 'event.name': 'qwen-code.api_error', prompt_id, error_message: uuid } },
    });
  const entries = await readTranscript(qwen, [
    record('1', 'user', [{ text: 'Go' }], { provenance: 'real_user' }),
    record('2', 'assistant', [{ text: 'Hm.', thought: true }, { text: 'Yes.' }, ...['a', 'b', 'c'].map(call)]),
    result('a', { status: 'error', resultDisplay: { type: 'shell_result', exitCode: 2, output: 'no such file' } }),
    result('b', { status: 'cancelled', executionStatus: 'not_started' }),
    record('3', 'user', [{ text: '<task-notification>' }], { provenance: 'system', subtype: 'notification' }),
    error('of a subagent', 'id#general-purpose-1#0'),
    error('400', 'id########0'),
  ]);
  expect(entries.map(({ kind, text, tool }) => tool ?? `${kind}: ${text}`)).toMatchObject([
    'prompt: Go',
    'answer: Yes.',
    { command: 'a', cwd: '/project', state: 'failed', exitCode: 2, output: 'no such file' },
    { state: 'refused' },
    { state: 'pending' },
    'error: Request cancelled.',
    'error: 400',
  ]);
});

test("the conversation is the one that its process has registered since the machine's start", async () => {
  const HOME = temporaryFolder();
  const chats = join(HOME, '.qwen/projects/-my-project/chats');
  for (const [pid, startedAt] of [
    [7, 0],
    [8, Date.now()],
  ]) {
    const registration = JSON.stringify({ sessionId: `id${pid}`, cwd: '/my project', kind: 'tui', startedAt });
    for (const path of [join(HOME, `.qwen/sessions/${pid}.json`), join(chats, `id${pid}.runtime.json`)]) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, registration);
    }
  }
  expect(await qwen.findConversation({ pids: [6, 7, 8], env: { HOME } })).toEqual({
    id: 'id8',
    transcript: join(chats, 'id8.jsonl'),
  });
  expect(await qwen.findConversation({ pids: [6, 7], env: { HOME } })).toBeUndefined();
});

test('resuming keeps the options, and drops the prompt and the earlier conversation', () => {
  const args = ['Fix it', '-c', '--fork-session', '--add-dir', 'a', 'b', '-i', 'Go', '-m', 'max'];
  expect(qwen.resume(args, 'id')).toEqual(['--add-dir', 'a', 'b', '-m', 'max', '--resume', 'id']);
});

test('it acts by itself on commands and on words for leaving, but not on paths', () => {
  const own = ['!ls', '/model', 'exit', ':wq', '?btw why'];
  expect([...own, '/etc/hosts is wrong', 'exit early'].filter((text) => qwen.ownCommand.test(text))).toEqual(own);
});
