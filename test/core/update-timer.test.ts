import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { UpdateTimer } from '../../src/daemon/status/update-timer.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function setUp() {
  const updates = [];
  const timer = new UpdateTimer(() => updates.push(performance.now()));
  function spin(ms, frameMs = 50) {
    for (let spun = 0; spun < ms; spun += frameMs) {
      vi.advanceTimersByTime(frameMs);
      timer.afterOutput();
    }
  }
  return { timer, updates, spin, gaps: () => updates.slice(1).map((at, index) => at - updates[index]) };
}

test('a spinner is looked at less and less often, but about once a second', () => {
  const { timer, spin, gaps } = setUp();
  spin(6000);
  expect(gaps()[0]).toBeLessThanOrEqual(400);
  expect(gaps().slice(2)).toEqual(Array(4).fill(expect.toSatisfy((ms) => ms >= 900 && ms <= 1000)));
  expect(timer.isSteady).toBe(true);
});

test.for([3000, 3250, 3500, 3750])('its end after %i ms is seen within 200 ms', (ms) => {
  const { timer, spin, updates } = setUp();
  spin(ms);
  updates.length = 0;
  vi.advanceTimersByTime(200);
  expect([updates.length, timer.isPending]).toEqual([1, false]);
});

test.for([3000, 3250, 3500, 3750])('input after %i ms of it is seen within 200 ms, though it goes on', (ms) => {
  const { timer, spin, updates } = setUp();
  spin(ms);
  updates.length = 0;
  timer.soon();
  spin(200);
  expect([updates.length, timer.isSteady]).toEqual([1, false]);
});

test('output with pauses is looked at after each piece', () => {
  const { timer, spin, gaps } = setUp();
  spin(2500, 500);
  expect([gaps(), timer.isSteady]).toEqual([[500, 500, 500], false]);
});
