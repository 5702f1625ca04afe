import { expect, test } from 'vitest';
import { screensToPark } from '../../src/daemon/operations/parking-rule.ts';

const USUAL = {
  idleMs: 5000,
  parkedForMs: Number.POSITIVE_INFINITY,
  isRunning: true,
  isBusy: false,
  hasViewers: false,
};

/** The indexes of those that are parked, with `park_after` at 30 seconds. */
function parked(limit, ...screens) {
  const live = screens.map((screen, index) => ({ ...USUAL, ...screen, index }));
  return screensToPark(live, 30_000, limit).map(({ index }) => index);
}

test('parks a screen that has been idle for long enough, and an exited one sooner', () => {
  expect(parked(9, {}, { idleMs: 30_000 }, { isRunning: false }, { isRunning: false, idleMs: 500 })).toEqual([1, 2]);
});

test('parks the screens that have been idle longest, until the rest fit', () => {
  expect(parked(2, { idleMs: 2000 }, { idleMs: 4000 }, { idleMs: 40_000 }, { idleMs: 3000 })).toEqual([2, 1]);
});

test.each([{ hasViewers: true }, { isBusy: true }, { idleMs: 900 }])('goes over the limit for %j', (screen) => {
  expect(parked(0, screen, {})).toEqual([1]);
});

test('a watched screen that is due frees no room', () => {
  expect(parked(1, { hasViewers: true, idleMs: 40_000 }, {})).toEqual([0, 1]);
});

test('keeps a screen longer if it was needed again soon after being parked', () => {
  expect(parked(0, { parkedForMs: 2000 }, { parkedForMs: 2000, idleMs: 10_000 })).toEqual([1]);
});
