import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { opencode } from '../../src/agents/opencode/opencode.ts';
import { lastMessageOf, readScreen } from '../../src/agents/screen-rules.ts';
import { choicesOf, draftOf, readAgentScreen, recordedScreens, temporaryFolder } from '../support/agent-screens.ts';

const screens = recordedScreens('opencode');
const read = (name) => readScreen(opencode, 'OC | Task', screens[name]);

test.for([
  ['fresh', 'idle', ''],
  ['done', 'done', ''],
  ['wide', 'done', ''],
  ['streaming', 'working', ''],
  ['first prompt', 'working', ''],
  ['retry', 'working', ''],
  ['narrow working', 'working', ''],
  ['interrupted', 'idle', ''],
  ['error', 'error', ''],
  ['denied', 'idle', ''],
  ['own command', 'idle', ''],
  ['draft', 'idle', 'a'],
  ['palette', 'idle', undefined],
])('the screen "%s" is %s', ([name, state, draft]) => {
  expect([read(name).claim.state, draftOf(opencode, screens[name])]).toEqual([state, draft]);
});

test("a subagent's view has a way back", () => {
  expect(read('subagent')).toMatchObject({ wayBack: ['Up'], dialog: undefined });
});

test('the last message has no sidebar, also beside wide characters', () => {
  const screen = screens.wide.replace(/Paragraph 3 of 3\./, `${'完'.repeat(50).padEnd(65)}sidebar`);
  expect(lastMessageOf(opencode, screen)).toMatch(/Paragraph 2 of 3\.\n\n完{50}$/);
});

test.for([
  ['Allow once', ['Enter allow', 'Right Enter Enter always', 'Esc deny']],
  ['Allow always', ['Left Enter allow', 'Enter Enter always', 'Esc deny']],
  ['Reject', ['Left Left Enter allow', 'Left Enter Enter always', 'Esc deny']],
])('the keys start from "%s" when its colour selects it', ([label, choices]) => {
  const output = screens['wide command'].replace(label, `\x1b[43m${label}\x1b[m`).replaceAll('\n', '\r\n');
  const { dialog } = readAgentScreen(output, { cols: 160, program: 'opencode' });
  expect([dialog.command, dialog.isPartial, choicesOf(dialog)]).toEqual(['touch sub', false, choices]);
});

test.for([
  ['edit', 'Permission required: Edit a.txt', []],
  ['question', 'Which colour?', ['1', '2', '3 text']],
  ['question other', 'Which colour?', []],
  ['several answers', 'Which sizes? (select all that apply)', []],
  ['review', 'Submit these answers?', ['Enter']],
  ['subagent rejected', "Reject the subagent's request?", ['Enter deny', 'deny text']],
])('without colours, the dialog "%s" has its question and choices', ([name, question, choices]) => {
  const { dialog } = read(name);
  expect([dialog.question, choicesOf(dialog)]).toEqual([question, choices]);
});

test('a command that fills the dialog may be partial, and cannot pose as choices', () => {
  expect(read('several lines').dialog).toMatchObject({
    command: expect.stringMatching(/^cat <<E\n Allow once.* 1050$/s),
    isPartial: true,
  });
});

test("a transcript has one session's entries, and then only what has changed", async () => {
  const transcript = join(temporaryFolder(), 'opencode.db');
  const database = new DatabaseSync(transcript);
  onTestFinished(() => database.close());
  database.exec(`PRAGMA synchronous = off;
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data)`);
  function put(id, message, parts, session = 'main') {
    database.prepare('REPLACE INTO message VALUES (?, ?, 5, 5, ?)').run(id, session, JSON.stringify(message));
    for (const [index, part] of parts.entries())
      database
        .prepare('REPLACE INTO part VALUES (?, ?, ?, 5, 5, ?)')
        .run(id + index, id, session, JSON.stringify(part));
  }
  const text = (text, more = {}) => ({ type: 'text', text, ...more });
  const bash = (state) => ({
    type: 'tool',
    tool: 'bash',
    state: { input: { command: 'ls', workdir: 'src' }, ...state },
  });
  const assistant = { role: 'assistant', path: { cwd: '/project' } };
  const reader = opencode.openTranscript({ id: 'main', transcript });
  const next = async () => (await reader.read()).map(({ kind, text, tool }) => tool ?? `${kind}: ${text}`);

  put('a', { role: 'user', summary: { diffs: [] } }, [text('Go'), text('Called the Read tool', { synthetic: true })]);
  put('b', assistant, [
    { type: 'reasoning', text: 'Hm.' },
    text('Yes.'),
    bash({ status: 'error', error: 'The user rejected permission' }),
  ]);
  put('c', { role: 'user' }, [text('Look')], 'subagent');
  put('d', assistant, [bash({ status: 'running' })]);
  expect(await next()).toMatchObject(['prompt: Go', 'answer: Yes.', { state: 'refused' }, { state: 'pending' }]);
  expect(await next()).toEqual([]);
  const error = { name: 'MessageAbortedError', data: { message: 'Aborted' } };
  put('d', { ...assistant, error }, [bash({ status: 'completed', output: 'no', metadata: { exit: 2 } })]);
  expect(await next()).toMatchObject([
    { command: 'ls', cwd: '/project/src', state: 'failed', exitCode: 2, output: 'no' },
    'error: Aborted',
  ]);
});

test('resuming keeps the folder and the options, and drops the prompt and the earlier session', () => {
  const args = ['app', '-c', '--fork', '--prompt', 'Go', '-s', 'old', '-m', 'a/b'];
  expect(opencode.resume(args, 'id')).toEqual(['app', '-m', 'a/b', '--session', 'id']);
});

test('a dialog whose command has not arrived blocks, and offers nothing', () => {
  const screen = screens['wide command'].replace('$ touch sub', '').replace(/ +$/gm, '');
  expect(readScreen(opencode, '', screen)).toMatchObject({ claim: { state: 'blocked' } });
  expect(readScreen(opencode, '', screen).dialog).toBeUndefined();
});
