// Questions and crashes, which need a person.

import { expect } from 'vitest';
import { waitsForAnswer } from '../../src/daemon/status/questions.ts';
import { needsAttention } from '../../src/protocol/attention.ts';
import { test } from '../support/shared-daemon.ts';

test.for([
  ['Do you want to continue? [Y/n] ', ['yes', 'perhaps', 'unknown']],
  ['Is this ok [y/N]: ', ['yes', 'perhaps', 'unknown']],
  ['Are you sure you want to continue connecting (yes/no/[fingerprint])? ', ['yes', 'perhaps', 'unknown']],
  ['(1/2) Stage this hunk [y,n,q,a,d,j,J,g,/,e,?]? ', ['yes', 'perhaps', 'unknown']],
  ['? Overwrite? (y/N) › ', ['yes', 'perhaps', 'unknown']],
  ["rm: remove regular file 'a'? ", ['yes', 'perhaps', 'unknown']],
  ['Ok to proceed? (y) ', ['yes', 'perhaps', 'unknown']],
  ['Press [ENTER] to continue or Ctrl-c to cancel.', ['yes', 'perhaps', 'unknown']],
  ["Username for 'https://example.com': ", ['yes']],
  ['package name: (app) ', ['yes']],
  ...['', ':', '>>> ', '(gdb) ', 'me@box:~$ ', '➜  app git:(main) ', 'Fetching: 40%'].map((prompt) => [prompt, []]),
])('%j is a question when the kernel says %j', ([prompt, readings]) => {
  const all = ['yes', 'perhaps', 'unknown', 'no'];
  expect(all.filter((reading) => waitsForAnswer(prompt, false, () => reading))).toEqual(readings);
});

test('what someone is typing is no question', () => {
  expect(waitsForAnswer('$ ls file?', true, () => 'yes')).toBe(false);
});

test.for([
  ['a harness that failed', { harness: { state: 'stopped' }, endedAt: '2026-01-01T00:00:01Z' }, true],
  ['a harness that was lost', { harness: { state: 'stopped' }, state: 'lost' }, true],
  ['a harness that was ended', { harness: { state: 'stopped' }, status: { state: 'done' } }, false],
  ['a harness that is coming back', { harness: { state: 'restarting' } }, false],
  ['a harness that goes on elsewhere', { harness: { state: 'stopped' }, movedTo: 'box/t' }, false],
  ["a person's server that failed", {}, true],
  ['a program that failed at once', { endedAt: '2026-01-01T00:00:01Z' }, false],
  ["an agent's program that failed", { openedBy: { kind: 'agent' } }, false],
  ['a crash that was read', { status: { state: 'error', unread: false } }, false],
  ['an unread end', { status: { state: 'done', unread: true } }, true],
  [
    "the unread end of an agent's program",
    { status: { state: 'done', unread: true }, openedBy: { kind: 'agent' } },
    false,
  ],
  ['an unread result', { state: 'running', status: { state: 'done', unread: true } }, true],
  ['a result that was read', { state: 'running', status: { state: 'done', unread: false } }, false],
  ['a result on an older host', { state: 'running', status: { state: 'done' } }, true],
  ['a question that was seen', { state: 'running', status: { state: 'blocked', unread: false } }, true],
  ['a shell that was lost', { state: 'lost' }, false],
])('%s', ([, facts, expected]) => {
  const times = { createdAt: '2026-01-01T00:00:00Z', endedAt: '2026-01-01T01:00:00Z' };
  const failed = { state: 'exited', hostState: 'online', status: { state: 'error' }, openedBy: { kind: 'person' } };
  expect(needsAttention({ ...failed, ...times, ...facts })).toBe(expected);
});

test('a command is blocked at its question, and not by one that a pipe has answered', async ({ home }) => {
  const { id } = await home.shell();
  await home.client.write(id, { text: "read -p 'Deploy? [y/N] '; printf 'Again? [y/N] '; sleep 600\r" });
  await home.client.wait(id, { status: 'blocked' });
  expect((await home.client.get(id)).status).toMatchObject({
    state: 'blocked',
    source: 'question',
    message: 'Deploy? [y/N]',
  });
  await home.client.write(id, { text: 'y\r' });
  await home.shows({ id }, '^Again');
  await home.client.wait(id, { status: 'working' });
});
