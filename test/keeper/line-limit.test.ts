import { expect, test, vi } from 'vitest';
import { LineLimit } from '../../src/keeper/line-limit.ts';
import { platform } from '../../src/platform/index.ts';

function tty(canonical) {
  const mode = { canonical, echo: true, endOfFile: 4 };
  const facts = vi.fn(() => ({ ...mode, foregroundGroup: 0 }));
  const line = new LineLimit({ mode: () => mode, facts }, 0);
  function type(text) {
    const bytes = Buffer.from(text);
    const length = line.admit(bytes);
    line.wrote(bytes.subarray(0, length));
    return length;
  }
  return { mode, facts, line, type };
}

const MAX = platform.maxCanonicalLine;

test('keys are admitted without asking the tty, and still count toward the limit of its line', () => {
  const { facts, line, type } = tty(true);
  for (let keys = 0; keys < MAX - 2; keys++) type('x');
  expect(facts).not.toHaveBeenCalled();
  expect([type('12345'), line.isHolding]).toEqual([2, true]);
});

test('what was typed in raw mode is no part of a line', () => {
  const { mode, line, type } = tty(false);
  type('x'.repeat(MAX - 1));
  mode.canonical = true;
  expect([type('x'.repeat(MAX - 1)), line.isHolding]).toEqual([MAX - 1, false]);
});
