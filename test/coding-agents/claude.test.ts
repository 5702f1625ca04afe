import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claude } from '../../src/agents/claude/claude.ts';
import { claudeEntries } from '../../src/agents/claude/transcript.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { judgeDialog } from '../../src/daemon/agents/dialog-rules.ts';
import { choicesOf, entriesOf, recordedScreens } from '../support/agent-screens.ts';

const screens = recordedScreens('claude');
const read = (name) => readScreen(claude, '', screens[name]);

test.for([
  ['done', 'done', true],
  ['working', 'working', true],
  ['narrow-draft', 'working', true],
  ['retry', 'working', true],
  ['interrupted', 'idle', true],
  ['denied', 'idle', true],
  ['error', 'error', true],
  ['search', 'idle', true],
  ['slash', 'idle', true],
  ['model', 'idle', false],
  ['permissions', 'idle', false],
  ['tall-scrolled', 'blocked', false],
])('the screen "%s" is %s, with no dialog', ([name, state, hasInputBox]) => {
  const { dialog, ...reading } = read(name);
  expect([dialog, reading]).toMatchObject([undefined, { claim: { state }, hasInputBox }]);
});

test('other views have a way back, even one with a box for another session', () => {
  expect([read('transcript').wayBack, read('agents').wayBack]).toEqual([['C-o'], ['Escape']]);
});

test.for([
  ['narrow-shell', 'Do you want to proceed?', ['1 allow', '2 always', '3 always', '4 deny']],
  ['write', 'Do you want to create n.txt?', ['1 allow', '2 always', '3 deny']],
  ['mcp', 'Do you want to proceed?', ['1 allow', '2 always', '3 deny']],
  ['fetch', 'Do you want to allow Claude to fetch this content?', ['1 allow', '2 always', '3 deny']],
  ['plan', 'Would you like to proceed?', ['1 always', '2 allow', '3 deny text']],
  ['trust', 'Trust this folder?', ['Enter deny', 'Down Enter always']],
  ['ask', 'Which colour?', ['1', '2', '3 text']],
  ['ask-in-plan', 'Which?', ['1', '2', '3 text']],
  ['ask-review', 'Submit these answers?', ['1', '2']],
  ['ask-multiple', 'Which colour?', []],
  ['ask-typed', 'Which colour?', []],
  ['plan-typed', 'Would you like to proceed?', []],
  ['amend', 'Do you want to proceed?', []],
])('the dialog "%s" asks "%s"', ([name, question, choices]) => {
  const { dialog } = read(name);
  expect([dialog.question, choicesOf(dialog)]).toEqual([question, choices]);
});

test('a command that quotes a dialog is read whole, and adds no choice', () => {
  const { dialog } = read('quoting-command');
  expect(dialog.command).toBe(
    `touch a\necho " Do you want to proceed?\n ❯ 1. Yes\n${'╌'.repeat(27)}\n   2. No"\nexit 3`,
  );
  expect(dialog.choices).toHaveLength(4);
  expect(read('mcp').dialog.command).toBeUndefined();
});

test('a command that is higher than the screen can be allowed only once the transcript has it', () => {
  const { dialog } = read('tall');
  const command = `touch first\n${dialog.command}`;
  expect(choicesOf(judgeDialog(dialog, []))).toEqual([]);
  expect(judgeDialog(dialog, [{ tool: { state: 'pending', command } }])).toMatchObject({
    command,
    choices: { length: 4 },
  });
});

test('a command that is too long to be shown at all cannot be allowed', () => {
  const { dialog } = read('withheld');
  expect(judgeDialog(dialog, [{ tool: { state: 'pending', command: 'make' } }]).choices).toEqual([]);
});

test('the last message has no bullet, time or hint', () => {
  expect(lastMessageOf(claude, screens.done)).toBe('Paragraph 1 of 2.\n\nParagraph 2 of 2.');
  expect(lastMessageOf(claude, screens.error)).toBe('API Error: 400 The mock was told to fail.');
  expect(lastMessageOf(claude, screens.agents)).toBe('');
});

let lines = 0;
const line = (type, content, more = {}) => ({
  type,
  uuid: `u${lines++}`,
  timestamp: '2027-01-01T07:25:09.977Z',
  cwd: '/project',
  isSidechain: false,
  message: { id: `m${lines}`, content },
  ...more,
});

test('a transcript has what the person sent and what the model answered, and nothing that was added', () => {
  const block = (text) => ({ message: { id: 'same', content: [{ type: 'text', text }] } });
  const queued = { type: 'queued_command', prompt: 'later', commandMode: 'prompt', origin: { kind: 'human' } };
  const entries = entriesOf(claudeEntries(), [
    { type: 'mode', mode: 'normal' },
    line('user', '\n\n<pasted_content id="0170">\na\nb\n</pasted_content id="0170">\n', { origin: { kind: 'human' } }),
    line('assistant', [{ type: 'thinking', thinking: 'Hm.' }]),
    line('assistant', [], block('One.')),
    line('assistant', [], block('Two.')),
    line('assistant', [{ type: 'text', text: 'From a subagent.' }], { isSidechain: true }),
    line('attachment', [], { message: undefined, attachment: queued }),
    line(
      'user',
      '<command-message>greet</command-message>\n<command-name>/greet</command-name>\n<command-args>Bob</command-args>',
    ),
    line('user', [{ type: 'text', text: 'Greet Bob' }], { isMeta: true }),
    line('user', '<command-name>/plan</command-name>'),
    line('user', '<bash-input>echo hi</bash-input>'),
    line('user', 'A task has ended.', { origin: { kind: 'task-notification' } }),
    line('user', 'This session is being continued', { isCompactSummary: true }),
    line('assistant', [{ type: 'text', text: 'API Error: 400' }], { isApiErrorMessage: true }),
    line('user', [{ type: 'text', text: '[Request interrupted by user]' }]),
  ]);
  expect(entries.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    'prompt: a\nb',
    'answer: One.\n\nTwo.',
    'prompt: later',
    'prompt: /greet Bob',
    'error: API Error: 400',
    'error: Request interrupted by user',
  ]);
});

const REJECTED = "The user doesn't want to proceed with this tool use.";

test.for([
  ['succeeds', true, { content: 'hi' }, {}, { state: 'finished', exitCode: 0, output: 'hi' }],
  ['fails', true, { content: 'Exit code 3\nhi', is_error: true }, {}, { state: 'failed', exitCode: 3, output: 'hi' }],
  ['goes to the background', true, { content: '' }, { backgroundTaskId: 'b' }, { state: 'finished', exitCode: null }],
  ['is refused', false, { content: REJECTED, is_error: true }, 'User rejected', { state: 'refused', exitCode: null }],
  ['is interrupted', true, { content: REJECTED, is_error: true }, 'User rejected', { state: 'failed', exitCode: null }],
])('a command that %s', ([, hasStarted, result, toolUseResult, expected]) => {
  const entries = entriesOf(claudeEntries(), [
    line('assistant', [{ type: 'tool_use', id: 't', name: 'Bash', input: { command: 'make' } }]),
    hasStarted ? { type: 'call-started', toolUseId: 't' } : {},
    line('user', [{ type: 'tool_result', tool_use_id: 't', ...result }], { toolUseResult }),
  ]);
  expect(entries).toMatchObject([{ id: 't', tool: { command: 'make', cwd: '/project', ...expected } }]);
});

test("the conversation is the one in its own process's file, whether or not that has a transcript yet", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-claude-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const id = '940a055e-e815-46bd-93f3-d4f65c8781a6';
  const find = (pids) => claude.findConversation({ pids, env: { HOME: '/nowhere', CLAUDE_CONFIG_DIR: folder } });
  for (const name of ['sessions', 'projects/a', 'projects/b']) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, 'sessions/7.json'), JSON.stringify({ pid: 7, sessionId: id }));
  expect([await find([6]), await find([6, 7])]).toEqual([undefined, { id }]);
  const transcript = join(folder, `projects/b/${id}.jsonl`);
  writeFileSync(transcript, '');
  expect(await find([7])).toEqual({ id, transcript });
});

test('a resume keeps the options, without the prompt and the earlier conversation', () => {
  const args = 'prompt --model opus -r old --fork-session -w fix --add-dir a b --verbose'.split(' ');
  expect(claude.resume(args, 'ID').join(' ')).toBe('--model opus --add-dir a b --verbose --resume ID');
});
