import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { batched } from '../../src/platform/batched.ts';

test('those who ask during a run share the next one, also if that run fails', async () => {
  const runs = [];
  const ask = batched(() => new Promise((resolve, reject) => runs.push({ resolve, reject })));
  const early = Promise.allSettled([ask(), ask()]);
  await setImmediate();
  const late = Promise.all([ask(), ask(), ask()]);
  runs[0].reject('first');
  expect((await early).map(({ reason }) => reason)).toEqual(['first', 'first']);
  runs[1].resolve('second');
  expect([await late, runs.length]).toEqual([['second', 'second', 'second'], 2]);
});
