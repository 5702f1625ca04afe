// Which of a dead keeper's calls its successor is sent.

import { expect, test } from 'vitest';
import { HandOver } from '../../src/daemon/keepers/hand-over.ts';
import { PendingCalls } from '../../src/daemon/keepers/pending-calls.ts';

function handOverOf(...calls) {
  const [pending, failures] = [new PendingCalls(), []];
  for (const [kind, key, keepsWaiting] of calls)
    pending.add({
      id: ++pending.lastId,
      timesResent: 0,
      kind,
      header: { key },
      keepsWaiting,
      reject: ({ code }) => failures.push(`${kind} ${key}: ${code}`),
    });
  const handOver = new HandOver(async () => {}, pending);
  function finish(...keys) {
    const sent = [];
    const listed = handOver.finish(
      keys.map((key) => ({ key })),
      ({ kind, header }) => sent.push(`${kind} ${header.key}`),
    );
    return { sent, listed: listed.map(({ key }) => key) };
  }
  return { handOver, finish, failures };
}

test('a program that may have started is not started again', () => {
  const { handOver, finish, failures } = handOverOf(['spawn', 'adopted'], ['spawn', 'forked'], ['spawn', 'unread']);
  handOver.duplicates.knows = (key) => key !== 'unread';
  expect(finish('adopted').sent).toEqual(['spawn adopted', 'spawn unread']);
  expect(failures).toEqual(['spawn forked: launch_failed']);
});

test('a launch that is being started or released is left out of the hello', () => {
  const { finish } = handOverOf(['spawn', 'new'], ['release', 'old', true], ['sync', 'kept']);
  expect(finish('old', 'kept', 'new').listed).toEqual(['kept']);
});

test('a call that outlasts many keepers is given up, unless it is input', () => {
  const { finish, failures } = handOverOf(['input', 'a', true], ['putCheckpoint', 'a']);
  for (let deaths = 0; deaths < 30; deaths++) finish('a');
  expect([finish('a').sent, failures]).toEqual([['input a'], ['putCheckpoint a: keeper_unreachable']]);
});
