// The policy that all input passes, with a keeper that only takes notes.

import { expect, test } from 'vitest';
import { Control } from '../../src/daemon/terminals/control.ts';
import { TerminalInput } from '../../src/daemon/terminals/input.ts';
import { configSchema } from '../../src/protocol/config.ts';
import { BerthError } from '../../src/protocol/errors.ts';

const owner = { id: 'owner', kind: 'person', name: 'owner' };
const guest = { id: 'guest', kind: 'person', name: 'guest' };
const agent = { id: 'agent', kind: 'agent', name: 'agent' };

function setUp({ isJournalBlocked = false } = {}) {
  const written = [];
  const handle = {
    held: { generation: 0 },
    raiseGeneration() {},
    write: async ({ note }, bytes) => written.push({ text: Buffer.from(bytes).toString(), note }) && 'accepted',
  };
  const launch = { handle, clock: { now: () => 1 } };
  const terminal = { record: { id: 't', name: 'shell' }, opener: owner, launch, running: () => launch, update() {} };
  const control = new Control(terminal, {
    config: { settings: configSchema.parse({}) },
    events: { publish() {} },
    isAttached: () => true,
    absenceMs: () => 0,
    isRunAlive: () => true,
  });
  const input = new TerminalInput(terminal, control, () => {
    if (isJournalBlocked) throw new BerthError('journal_unavailable', 'Blocked.');
  });
  async function send(actor, text, more = {}) {
    try {
      return await input.send({ kind: 'keys', actor, writer: 'w', number: 0, ...more }, Buffer.from(text));
    } catch (error) {
      return error.code;
    }
  }
  return { control, input, send, written };
}

test.each(['keys', 'line'])("an agent's %s must have been approved", async (kind) => {
  const { send, written } = setUp();
  expect(await send(agent, 'a', { kind })).toBe('forbidden');
  expect(await send(agent, 'b', { kind, isApproved: true })).toBe('accepted');
  expect(written.map(({ text }) => text)).toEqual(['b']);
});

test('while the journal is blocked, only Ctrl-C and reports go on', async () => {
  const { send } = setUp({ isJournalBlocked: true });
  expect(await send(owner, 'ls\r')).toBe('journal_unavailable');
  expect(await send(owner, '\x03ls\r')).toBe('journal_unavailable');
  expect(await send(owner, '\x03')).toBe('accepted');
  expect(await send(owner, '\x1b[I', { kind: 'report' })).toBe('accepted');
});

test("whoever types keeps a free terminal, and another's keys are refused and reports dropped", async () => {
  const { send, written } = setUp();
  await send(owner, 'a', { keepsControl: true });
  expect(await send(guest, 'b')).toBe('not_controller');
  expect(await send(guest, '\x1b[I', { kind: 'report' })).toBe('superseded');
  expect(written).toHaveLength(1);
});

test('the rest of a request is refused after a person has stepped in, even once they have left', async () => {
  const { control, send } = setUp();
  control.take(agent);
  const { generation } = control;
  control.take(owner);
  control.yield(owner);
  expect(await send(agent, 'a', { isApproved: true, generation })).toBe('not_controller');
  expect(await send(agent, 'a', { isApproved: true })).toBe('accepted');
});

test('listeners add to the note, and never hear of input that is refused', async () => {
  const { input, send, written } = setUp();
  const heard = [];
  input.listen((_, bytes) => void heard.push(`${bytes}`));
  input.listen(() => ({ signal: 'SIGINT' }));
  await send(agent, 'refused');
  await send(owner, 'sent', { note: { request: { id: 'r' } } });
  expect(heard).toEqual(['sent']);
  expect(written[0].note).toEqual({ actor: owner, request: { id: 'r' }, signal: 'SIGINT' });
});
