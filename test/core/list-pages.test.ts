import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageOf } from '../../src/daemon/api/list-pages.ts';
import { ProbeBatch } from '../../src/daemon/keepers/probe-batch.ts';

const HOSTS = ['local', 'a', 'm', 'z'];

/** `touched` collects the hosts that were read and the terminals that were described. */
function listsOf(terminals, touched = []) {
  const entryOf = (terminal) => ({ ...terminal, describe: () => touched.push(terminal.id) && terminal });
  return HOSTS.map((host) => ({
    host,
    entries: () => touched.push(host) && terminals.filter((one) => one.host === host).map(entryOf),
  }));
}

const ids = (terminals) => terminals.map(({ id }) => id);
const FLEET = HOSTS.flatMap((host) => [2, 1].map((age) => ({ host, id: `${host}${age}`, createdAt: `${age}` })));

test('pages have this host first, then the others by name, each oldest first', async () => {
  const first = await pageOf(listsOf(FLEET), { limit: 3 });
  const rest = await pageOf(listsOf(FLEET), { cursor: first[2].cursor });
  expect([ids(first), ids(rest)]).toEqual([
    ['local1', 'local2', 'a1'],
    ['a2', 'm1', 'm2', 'z1', 'z2'],
  ]);
});

test('a page reads only the hosts that it reaches, and describes only its own terminals', async () => {
  const { cursor } = (await pageOf(listsOf(FLEET), { limit: 3 }))[2];
  const touched = [];
  await pageOf(listsOf(FLEET, touched), { limit: 2, cursor });
  expect(touched).toEqual(['a', 'm', 'a2', 'm1']);
});

test('a terminal that stays is on exactly one page, whichever others come and go', async () => {
  const life = fc.record({
    host: fc.constantFrom(...HOSTS),
    createdAt: fc.constantFrom('1', '2', '3'),
    absentOn: fc.subarray([0, 1, 2, 3, 4]),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(life, { size: 'medium' }), fc.integer({ min: 1, max: 9 }), async (lives, limit) => {
      const all = lives.map((one, id) => ({ ...one, id: `${id}`, absentOn: id % 2 ? one.absentOn : [] }));
      const seen = [];
      for (let turn = 0; seen.length === turn * limit; turn++) {
        const present = all.filter(({ absentOn }) => !absentOn.includes(turn));
        seen.push(...(await pageOf(listsOf(present), { limit, cursor: seen.at(-1)?.cursor })));
      }
      expect(new Set(ids(seen)).size).toBe(seen.length);
      expect(ids(seen)).toEqual(expect.arrayContaining(ids(all.filter(({ absentOn }) => absentOn.length === 0))));
    }),
  );
});

test.each(['', 'nonsense', Buffer.from('[1,2,3]').toString('base64url')])('the cursor "%s" is refused', (cursor) => {
  expect(() => pageOf(listsOf(FLEET), { cursor })).toThrow('Invalid cursor');
});

test("a list's probes share one call, and a later probe never gets that call's answer", async () => {
  const calls = [];
  const batch = new ProbeBatch((keys) => new Promise((answer, fail) => calls.push({ keys, answer, fail })));
  const first = Promise.all([batch.probe('a'), batch.probe('b')]);
  await null;
  const later = batch.probe('a');
  await null;
  expect(calls.map(({ keys }) => keys)).toEqual([['a', 'b'], ['a']]);
  calls[0].answer([null, { echo: true }]);
  calls[1].fail(new Error('unreachable'));
  expect([await first, await later]).toEqual([[undefined, { echo: true }], undefined]);
});
