// The verdicts on a system that has no tty modes and no signals.

import { expect, test } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { agentOfProcess } from '../../src/agents/recognition.ts';
import { awaitedInput } from '../../src/daemon/operations/exec/outcome-detector.ts';
import { endingOf } from '../../src/daemon/restore/interruption-rules.ts';
import { dialogOf, statusOf } from '../../src/daemon/status/verdict.ts';

const tty = { foregroundGroup: 8 };
const CONTROL_C_EXIT = 3_221_225_786;

test.each([
  ['C:\\work>', '', 'idle', false],
  ['PS C:\\secret> ', '', 'idle', false],
  ['C:\\work>', 'echo password:', 'working', false],
  ['Password: ', '', 'blocked', true],
  ['Enter PIN: ', '****', 'blocked', true],
  ['Code: ', '', 'maybe_blocked', true],
  ['Fetching a token (1/3)', '', 'working', false],
  ['>>> ', 'if token:', 'working', false],
])('%j with %j typed is %s', (prompt, typed, state, refusesMessage) => {
  const summary = { prompt: prompt + typed, lastLine: '' };
  const commands = { phase: 'unhooked', hasTyped: typed !== '', typedFrom: prompt.length, recent: [] };
  const record = { state: 'running', pid: 8 };
  const status = statusOf({ record, summary, commands, tty, reading: () => 'unknown', typedAt: 0 });
  expect([status.state, dialogOf(summary, status, tty) !== null]).toEqual([state, refusesMessage]);
});

test.each([
  ['Password:', 2000, 'needs_secret'],
  ['Name:', 2000, 'needs_input'],
  ['Press any key to continue . . .', 2000, 'needs_input'],
  ['Name:', 600, undefined],
  ['Refreshing the token...', 9000, undefined],
])('an exec that shows %j for %d ms: %s', (prompt, quietMs, outcome) => {
  expect(awaitedInput(tty, 'unknown', prompt, quietMs)).toBe(outcome);
});

test('the code of Ctrl-C is no error, and without that key it is the sign of a logoff', () => {
  const exit = { cause: 'exited', code: CONTROL_C_EXIT, signal: null };
  expect(statusOf({ record: { state: 'exited', exit, kill: null }, typedAt: 0 }).state).toBe('done');
  expect(endingOf({ ...exit, sinceKeyMs: 9000, sinceCancelMs: 9000 }, 'now')).toBeUndefined();
  expect(endingOf(exit, 'now')).toEqual({ at: 'now', isSignalled: true });
});

test.each([
  ['@google\\gemini-cli\\dist\\index.js', 'gemini'],
  ['@anthropic-ai\\claude-code\\cli.js', 'claude'],
  ['claude-helper\\cli.js', undefined],
  ['@google\\gemini-cli\\node_modules\\other\\cli.js', undefined],
])("npm's %s is the agent %s", (script, kind) => {
  const argv = ['node', `C:\\npm\\node_modules\\${script}`];
  expect(agentOfProcess(BUILT_IN_AGENTS, { name: 'node', argv })?.kind).toBe(kind);
});
