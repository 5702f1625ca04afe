// The decisions behind a restore, without a process.

import { describe, expect, test } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import {
  continuesLatest,
  resumedCommand,
  resumedLine,
  shellArgumentsFor,
  typedInvocation,
} from '../../src/daemon/restore/agent-commands.ts';
import { endingOf, isOutlived, isRestorable, wasInterrupted } from '../../src/daemon/restore/interruption-rules.ts';
import { drawingOf } from '../../src/daemon/restore/screen-text.ts';
import { Reference } from '../support/reference.ts';

const agent = (kind) => BUILT_IN_AGENTS.find((one) => one.kind === kind);
const claude = agent('claude');
const AT = '2026-01-01T12:00:00.000Z';
const after = (seconds) => Date.parse(AT) + seconds * 1000;

describe('an end', () => {
  test.for([
    ['SIGTERM', { signal: 'SIGTERM' }, 'signalled'],
    ['SIGHUP while someone types', { signal: 'SIGHUP', sinceKeyMs: 10, sinceCancelMs: 10 }, 'signalled'],
    ['the code 143', { code: 143 }, 'signalled'],
    ['the code 137', { code: 137 }, 'signalled'],
    ['the code 0', { code: 0, sinceKeyMs: 60_000 }, 'unclear'],
    ['the code 1', { code: 1 }, 'unclear'],
    ['an unknown code', {}, 'unclear'],
    ['`exit` after a command that was killed', { code: 143, wasLeft: true }, 'none'],
    ['a key', { code: 0, sinceKeyMs: 300 }, 'none'],
    ['Ctrl-C', { signal: 'SIGINT' }, 'none'],
    ['the code 130', { code: 130 }, 'none'],
    ['a slow clean-up after Ctrl-C', { code: 0, sinceKeyMs: 20_000, sinceCancelMs: 20_000 }, 'none'],
    ['`berth signal TERM`', { signal: 'SIGTERM', sinceSignalMs: 50 }, 'none'],
    ['SIGTERM long after `berth signal`', { signal: 'SIGTERM', sinceSignalMs: 3_600_000 }, 'signalled'],
    ['a crash', { signal: 'SIGSEGV' }, 'none'],
  ])('by %s', ([, evidence, expected]) => {
    const ending = endingOf({ code: null, signal: null, ...evidence }, AT);
    expect(ending ? (ending.isSignalled ? 'signalled' : 'unclear') : 'none').toBe(expected);
  });

  test.for([
    [true, { aliveAt: after(90) }, false],
    [false, { aliveAt: after(90) }, false],
    [true, { aliveAt: after(121) }, true],
    [false, { usedAt: after(1) }, true],
    [false, { usedAt: after(-1), typedAt: after(1) }, false],
    [false, { typedAt: after(10) }, true],
    [true, { usedAt: after(10), typedAt: after(10) }, false],
  ])('that is signalled (%s) and followed by %o is outlived: %s', ([isSignalled, signs, expected]) => {
    expect(isOutlived({ at: AT, isSignalled }, { aliveAt: 0, usedAt: 0, typedAt: 0, ...signs })).toBe(expected);
  });

  test('is an interruption unless the user killed it, or it is a finished or hidden exec', () => {
    const [signalled, unclear] = [true, false].map((isSignalled) => ({ at: AT, isSignalled }));
    const exec = { line: 'make', visible: true, tty: true };
    const record = (changes) => ({ state: 'exited', command: ['sh', '-c', 'make'], kill: null, ...changes });
    const yes = [{ ending: unclear }, { ending: signalled, exec }, { isShutDown: true, kill: {} }];
    const no = [
      {},
      { ending: signalled, kill: {} },
      { ending: unclear, exec },
      { isShutDown: true, exec: { ...exec, visible: false } },
    ];
    expect([...yes, ...no].map((changes) => wasInterrupted(record(changes)))).toEqual([
      ...yes.map(() => true),
      ...no.map(() => false),
    ]);
    const lost = [{}, { exec }, { kill: {} }, { exec: { ...exec, visible: false } }, { exec: { ...exec, tty: false } }];
    expect(lost.map((changes) => isRestorable(record({ state: 'lost', ...changes })))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });
});

describe('an agent', () => {
  const job = (...argv) => ({ leader: { name: 'claude', argv }, own: { name: 'claude', argv } });

  test.for([
    ['claude --model opus "fix it"', ['claude'], 'claude --model opus --resume ID'],
    ['claude --continue', ['claude'], 'claude --resume ID'],
    ["claude '--resume' old", ['claude'], 'claude --resume ID'],
    ['FOO=1 claude --add-dir ~/x "$HOME/a b"', ['claude'], 'FOO=1 claude --add-dir ~/x "$HOME/a b" --resume ID'],
    ['rm -r build && cd x && claude; make deploy', ['claude'], 'claude --resume ID'],
    ['cd claude; and claude -c', ['claude'], 'claude --resume ID'],
    [
      'npx -y @anthropic-ai/claude-code@latest --verbose',
      ['claude'],
      'npx -y @anthropic-ai/claude-code@latest --verbose --resume ID',
    ],
    ['env A=claude ~/bin/claude', ['claude'], 'env A=claude ~/bin/claude --resume ID'],
    ['cc --verbose hello', ['claude', '', ''], 'cc --verbose --resume ID'],
    ['cc', ['claude', '--model', 'opus'], 'cc --resume ID'],
    ['cc', ['claude', '--continue', '--model', 'a b'], "claude --model 'a b' --resume ID"],
    ['fg', ['claude', '--verbose'], 'claude --verbose --resume ID'],
    ['claude --model (cat name)', ['node', '/opt/claude', '--model', 'opus'], '/opt/claude --model opus --resume ID'],
    ['', ['claude', '--model', 'private'], 'claude --resume ID'],
  ])('typed as `%s`, with the arguments %j', ([line, argv, expected]) => {
    const { program, args = [] } = typedInvocation(claude, line, job(...argv));
    expect([program, ...shellArgumentsFor(claude, args, 'ID')].join(' ')).toBe(expected);
  });

  test('is not resumed through a script that has started it, and has its credentials masked', () => {
    const own = { name: 'pi', argv: ['pi', '--api-key', 'hunter2'] };
    const invocation = typedInvocation(agent('pi'), 'work', { leader: { name: 'sh', argv: ['sh', '/bin/work'] }, own });
    expect(invocation).toMatchObject({ program: 'pi', args: ['--api-key', "'***'"] });
  });

  test('keeps the rest of a resume line or a command', () => {
    expect(resumedLine(claude, 'cd app && A=1 claude --continue 2>log || echo no', 'ID')).toBe(
      'cd app && A=1 claude --resume ID 2>log || echo no',
    );
    expect(resumedLine(agent('codex'), 'codex resume --last -m o3', 'ID')).toBe('codex resume ID -m o3');
    expect(resumedLine(claude, './resume.sh claude', 'ID')).toBeUndefined();
    expect(resumedCommand(claude, ['bash', '-l', '-i', '-c', 'claude hi'], 'ID').at(-1)).toBe('claude --resume ID');
    expect(resumedCommand(claude, ['claude', '--model', '$a b', 'hi'], 'ID')).toEqual([
      'claude',
      '--model',
      '$a b',
      '--resume',
      'ID',
    ]);
  });

  test.for([
    ['claude', '--continue --model m'],
    ['codex', 'resume --last --model m'],
    ['gemini', '--resume latest --model m'],
    ['opencode', '-c --model m'],
    ['qwen', '--continue --model m'],
    ['pi', '-c --model m'],
  ])('without a conversation, %s %s starts a new one', ([kind, args]) => {
    expect(resumedCommand(agent(kind), [kind, ...args.split(' ')], undefined)).toEqual([kind, '--model', 'm']);
  });

  test("is known to continue the latest conversation by its own options, not by another's", () => {
    expect(continuesLatest(claude, ['sh', '-c', 'claude -c'])).toBe(true);
    expect(continuesLatest(claude, ['sh', '-c', 'claude -p hi'])).toBe(false);
    expect(continuesLatest(agent('codex'), ['codex', '-c', 'a=1'])).toBe(false);
  });
});

test('a saved screen brings back text and colours, and no other sequence', () => {
  const grid = { cols: 30, rows: 6 };
  const text = '\x1b[31mred\x1b[?1049h\x1b[?1000h\x1b[>1u\x1b[>4;2m\x1b]0;title\x07\x1b]11;#fff\x1b\\\x0e\x9b\nnext';
  const drawing = Buffer.from(drawingOf(text, grid, false)).toString();
  expect(drawing.replace(/\x1b\[\d*m|\r\n/g, '')).toMatch(/^rednext── restored by berth ─+$/);
  const rowsOf = (isHidden) =>
    new Reference(grid)
      .write(drawingOf(text, grid, isHidden))
      .rows()
      .map((row) => row.slice(0, 4));
  expect(rowsOf(false).slice(0, 3)).toEqual(['red', 'next', '── r']);
  expect(rowsOf(true).filter(Boolean)).toEqual(['── r']);
});
