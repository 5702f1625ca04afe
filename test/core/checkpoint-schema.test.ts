import { expect, test } from 'vitest';
import { readSummary } from '../../src/daemon/checkpoint-schema.ts';

const entry = { key: 'k@1', startedAt: '2026-01-01T00:00:00.000Z', endedAt: '2026-01-01T00:01:00.000Z' };

/** Every key that release 1 could write, each with a value that is found nowhere else. */
const RELEASED = {
  grid: { cols: 81, rows: 25 },
  title: 'the title',
  activeAt: 1001,
  screenReset: true,
  face: { facts: { top: 3 }, bytes: 'QQ==' },
  witness: {
    commands: { phase: 'prompt', recent: [{ entry }] },
    signals: { reports: [['', { state: 'done', message: null }]] },
    typedAt: 1002,
    enteredAt: 1003,
    requests: [{ id: 'a request' }],
    draft: { before: 'ls', after: '', recalled: 0, generation: 1, actor: 'an agent' },
    execNonce: 'a nonce',
    pipes: { stdout: { head: 'out', tail: '', dropped: 0 } },
    recorder: { id: 'r1', startTime: 1004, offset: 1005 },
    unwrittenRows: [entry],
    sighting: { lastLine: 'last', prompt: '$ ' },
    sightedAt: 1006,
    harness: 'claude',
    question: 'Go on?',
  },
};

test('a released summary keeps every value', () => {
  const { witness: old, face, ...screen } = RELEASED;
  const { version, reader, observers } = readSummary({ position: 1006, summary: RELEASED });
  expect({ version, reader }).toMatchObject({ version: 2, reader: screen });
  expect(observers).toMatchObject({
    input: { typedAt: 1002, enteredAt: 1003, requests: old.requests },
    commands: { tracker: old.commands, execNonce: 'a nonce', unwrittenRows: [entry] },
    status: {
      signals: old.signals,
      summary: { ...old.sighting, agent: { kind: 'claude', by: 'screen' } },
      question: 'Go on?',
    },
    recording: { recorder: old.recorder },
    draft: { draft: old.draft },
    execOutput: { pipes: old.pipes },
  });
});

test('a released terminal need not be woken to be listed, and still knows how long its last command took', () => {
  const { reader, observers } = readSummary({ position: 1006, summary: RELEASED });
  const { summarizedAt, lastCommand } = observers.status;
  expect(summarizedAt).toBe(reader.screenPosition);
  expect(lastCommand.endedAt - lastCommand.startedAt).toBe(60_000);
});

test('a current summary is taken as it is, and one from a newer berth is not misread', () => {
  const current = readSummary({ position: 1006, summary: RELEASED });
  expect(readSummary({ position: 1006, summary: current })).toBe(current);
  expect(readSummary({ position: 1006, summary: { ...current, version: 3 } })).toBeUndefined();
  expect(readSummary(null)).toBeUndefined();
});
