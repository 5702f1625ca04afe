// The rules for what is announced, when, and in which sequence.

import { describe, expect, test } from 'vitest';
import { Focus } from '../../src/cli/attach/focus.ts';
import { notificationSequence, parseTmuxPane } from '../../src/cli/attach/notification-methods.ts';
import { Title } from '../../src/cli/attach/title.ts';
import { Backlog } from '../../src/daemon/notifications/backlog.ts';
import { causesOf, notificationsOf } from '../../src/daemon/notifications/causes.ts';
import { system as darwin } from '../../src/platform/darwin/system.ts';
import { system as linux } from '../../src/platform/linux/system.ts';
import { noticeRow } from '../../src/screen/notice.ts';
import { Reference } from '../support/reference.ts';

const terminal = (id, state, { source = 'report', message = null, ...rest } = {}) => ({
  ...{ id, name: id, host: 'local', state: 'running', lastLine: 'last line', ...rest },
  status: { state, source, message, unread: true },
});
const origin = { terminal: 'fix', name: 'fix' };
const approval = (id, rest) => ({
  id,
  kind: 'command',
  actor: { name: 'claude' },
  command: 'npm test',
  origin,
  ...rest,
});
const dialog = (id, command = 'npm test') =>
  approval(id, { command, kind: 'dialog', terminal: 'fix', dialog: { question: 'Proceed?' } });
const texts = (causes) => notificationsOf(causes).map(({ title, body }) => `${title}: ${body}`);

describe('what waits', () => {
  test.for([
    ['a dialog', terminal('fix', 'blocked', { source: 'dialog' }), dialog('d1')],
    ['an approval', terminal('fix', 'blocked', { source: 'request' }), approval('a1')],
  ])('%s and the status that it causes are one', ([, blocked, request]) => {
    expect(texts(causesOf([blocked], [request]))).toEqual(['claude in fix asks to run: npm test']);
  });

  test('leaves out a hidden exec and a terminal that works', () => {
    expect(causesOf([terminal('a', 'blocked', { hidden: true }), terminal('b', 'working')], [])).toEqual([]);
  });

  test('is masked before it is cut, on one line, with no control character', () => {
    const message = `\x1b]0;x\x07\x9c\n${'a'.repeat(165)} ghp_${'b'.repeat(36)} ${'c'.repeat(50)}`;
    const [{ body }] = notificationsOf(causesOf([terminal('a', 'done', { message })], []));
    expect(body).toMatch(/^\\u001b\]0;x\\u0007\\u009c a+ \*\*\* c+…$/);
  });

  test('is one notification when there is much', () => {
    const all = [...'abcd'].map((id) => terminal(id, 'done'));
    expect(texts(causesOf(all, []))).toEqual(['4 things need you: a is done, b is done, c is done, d is done']);
  });
});

describe('the backlog', () => {
  /** Each step is a time in seconds, and what then waits. Returns the seconds at which each cause is announced. */
  function announced(steps, until = 10) {
    const [backlog, told] = [new Backlog(), []];
    let [terminals, requests] = [[], []];
    for (let now = 0; now <= until * 1000; now += 250) {
      for (const [, change] of steps.filter(([at]) => at * 1000 === now)) {
        if (change.type) {
          requests = [];
          backlog.follow(change, now);
        } else if (change.status) {
          terminals = [...terminals.filter(({ id }) => id !== change.id), change];
          backlog.follow({ type: 'status.changed', terminal: change.id, data: change.status }, now);
        } else {
          requests = [change];
          backlog.follow({ type: 'approval.requested', data: change }, now);
        }
      }
      told.push(...backlog.take(causesOf(terminals, requests), now).map(({ id }) => `${id} ${now / 1000}`));
    }
    return told;
  }
  const [blocked, working, done] = ['blocked', 'working', 'done'].map((state) => terminal('fix', state));
  const blockedAgent = { ...blocked, agent: { kind: 'codex' } };
  const flapping = Array.from({ length: 19 }, (_, at) => [at, at % 2 ? working : blocked]);

  test.for([
    ['a state that lasts', [[0, blocked]], ['fix 0.5']],
    [
      'a state that passes',
      [
        [0, done],
        [0.25, working],
      ],
      [],
    ],
    ['a question from before a restart', [[0, { ...blocked, status: { ...blocked.status, before: 'blocked' } }]], []],
    ['a coding agent that is blocked with no dialog', [[0, blockedAgent]], ['fix 3']],
    [
      'a coding agent whose dialog shows late',
      [
        [0, blockedAgent],
        [1.5, dialog('d1')],
      ],
      ['d1 2'],
    ],
    ['a terminal in view', [[0, { ...blocked, inView: true }]], []],
    [
      'a dialog with its status',
      [
        [0, blocked],
        [0.25, dialog('d1')],
      ],
      ['d1 0.75'],
    ],
    [
      'a dialog that is read late, and the next',
      [
        [0, blocked],
        [5, dialog('d1')],
        [6, dialog('d2', 'ls')],
      ],
      ['fix 0.5', 'd2 6.5'],
    ],
    [
      'a question that is reworded, and another',
      [
        [0, blocked],
        [1, blocked],
        [5, blocked],
      ],
      ['fix 0.5', 'fix 5.5'],
    ],
    [
      'a question, and the result',
      [
        [0, blocked],
        [1, done],
      ],
      ['fix 0.5', 'fix 1.5'],
    ],
  ])('%s', ([, steps, expected]) => expect(announced(steps)).toEqual(expected));

  test('announces the same dialog again only if it stays', () => {
    const again = [
      [0, blocked],
      [0, dialog('d1')],
      [2, dialog('d2')],
    ];
    expect(announced(again)).toEqual(['d1 0.5', 'd2 7']);
    expect(announced([...again, [4, { type: 'approval.resolved', data: {} }], [4, working]])).toEqual(['d1 0.5']);
  });

  test('holds back a terminal that flaps, and tells its last state in the end', () => {
    expect(announced(flapping, 200)).toEqual(['fix 0.5', 'fix 2.5', 'fix 4.5', 'fix 60.5']);
  });

  test('does not hold back a terminal that a person attends to', () => {
    const answer = { type: 'approval.resolved', terminal: null, data: { origin, answeredBy: { name: 'me' } } };
    expect(announced([...flapping.slice(0, 7), [5, answer]])).toContain('fix 6.5');
  });

  test('gathers a stream of results from many terminals', () => {
    const steps = Array.from({ length: 8 }, (_, at) => [at, terminal(`t${at}`, 'done')]);
    expect(announced(steps, 20).map((told) => told.split(' ')[1])).toEqual([
      '0.5',
      '1.5',
      '2.5',
      '3.5',
      ...Array(4).fill('10.5'),
    ]);
  });
});

describe('the sequence', () => {
  const notification = { title: '4;1', body: 'a;b\x07\x1b\\', method: 'auto' };
  const OSC_9 = '\x1b]9;berth: 4;1: a;b\\u0007\\u001b\\\x1b\\';
  const OSC_777 = '\x1b]777;notify;berth: 4,1;a,b\\u0007\\u001b\\\x1b\\';

  test.for([
    [{ TERM_PROGRAM: 'iTerm.app' }, OSC_9],
    [{ LC_TERMINAL: 'iTerm2' }, OSC_9],
    [{ TERM_PROGRAM: 'vscode', LC_TERMINAL: 'iTerm2' }, '\x07'],
    [{ TERM: 'xterm-ghostty' }, OSC_777],
    [{ TERM: 'foot-extra' }, OSC_777],
    [{ TERM_PROGRAM: 'WezTerm' }, OSC_777],
    [{ TERM_PROGRAM: 'WezTerm', STY: '1.pts' }, '\x07'],
    [{ TERM: 'xterm-256color' }, '\x07'],
  ])('for %j', ([env, expected]) => expect(notificationSequence(notification, env)).toBe(expected));

  test('for kitty has a title and a body under one id', () => {
    expect(notificationSequence(notification, { TERM: 'xterm-kitty' })).toMatch(
      /^\x1b\]99;i=([\w-]+):d=0;berth: 4;1\x1b\\\x1b\]99;i=\1:d=1:p=body;a;b[^\x1b\x07]+\x1b\\$/,
    );
  });

  test.for([
    ['on 1 iTerm2 3.5.0 xterm-256color\n', true],
    ['all 0 iTerm2 3.5.0 xterm-256color\n', true],
    ['on 0 iTerm2 3.5.0 xterm-256color\n', false],
    ['off 1 iTerm2 3.5.0 xterm-256color\n', false],
    ['on 1  xterm-256color\n', false],
    ['', false],
  ])('when tmux says %j', ([answer, passes]) => {
    expect(notificationSequence(notification, { TERM_PROGRAM: 'WezTerm' }, parseTmuxPane(answer))).toBe(
      passes ? `\x1bPtmux;${OSC_9.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : '\x07',
    );
  });
});

test('a desktop is given the text as arguments, and a login without one is given nothing', () => {
  expect(darwin.notifier({}, 'a', '" & b').slice(-3)).toEqual(['--', 'a', '" & b']);
  expect(darwin.notifier({ SSH_CONNECTION: 'far' }, 'a', 'b')).toBeUndefined();
  expect(linux.notifier({ DISPLAY: 'far:10' }, 'a', 'b')).toBeUndefined();
});

test('a title that was pushed with a count comes back with the count of now', () => {
  const [title, outer] = [new Title(), new Reference({ cols: 10, rows: 2 }).write('\x1b]2;mine\x07\x1b[22;0t')];
  const after = (sequences) => outer.write(Buffer.from(sequences, 'latin1')).modes().title.at(-1);
  expect(after(title.setCount(1, '日本'))).toBe('(1) 日本');
  expect(after(title.setCount(0, '日本'))).toBe('mine');
  expect(after(title.setCount(2, 'sh') + title.filter('\x1b]2;a\x1b\\\x1b[22;2t\x1b]0;b\x1b\\'))).toBe('(2) b');
  expect(after(title.setCount(0, 'sh'))).toBe('b');
  expect(after(title.filter('\x1b[23;2t'))).toBe('a');
});

test('a window that has lost the focus has it again after a key, or once nothing would report that', () => {
  function isFocusedAfter(step) {
    const focus = new Focus();
    focus.received('\x1b[O', false);
    step(focus);
    return focus.isFocused;
  }
  const steps = [
    (focus) => focus.drawn('\x1b[?1004l\x1b[?1004h'),
    (focus) => focus.received('\x1b[<35;1;1M', false),
    (focus) => focus.drawn('\x1b[?1004l'),
    (focus) => focus.received('x', true),
  ];
  expect(steps.map(isFocusedAfter)).toEqual([false, false, true, true]);
});

test.for([
  [['$', '', ''], 0, 2],
  [['text', '', 'footer'], 0, 1],
  [['text', '>', 'footer'], 1, 0],
  [['>', 'text', 'footer'], 0, 1],
  [['text', 'text', ''], 2, 0],
])('a notice among %j with the cursor in row %i takes row %i', ([rows, cursor, row]) => {
  expect(noticeRow(rows, cursor)).toBe(row);
});
