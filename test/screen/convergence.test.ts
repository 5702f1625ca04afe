// Invariant 1: a snapshot at N, then the events after N, gives the state of having seen every byte.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { wrapsOverEmptyCell } from '../../src/screen/snapshot.ts';
import { attachCases, hasCorpus, recordedStreams } from '../support/corpus.ts';
import { Model } from '../support/model.ts';
import { gridState, Reference } from '../support/reference.ts';
import { fuzzing, grids, pieces, toStream } from '../support/streams.ts';

/** The state of a stock terminal that attaches between `before` and `after`. */
function attachBetween(grid, before, after) {
  const model = new Model(grid).write(before);
  const viewer = new Reference(grid).write(model.snapshot());
  model.viewers.push(viewer);
  model.write(after);
  expect(viewer.replies).toBe('');
  return viewer.state();
}

describe.skipIf(!hasCorpus)('the shared corpus', () => {
  test.each(attachCases())('attaches in $name', ({ cols, rows, before, after }) => {
    const expected = new Reference({ cols, rows }).write(before).write(after).state();
    expect(attachBetween({ cols, rows }, before, after)).toEqual(expected);
  });

  test.each(recordedStreams())('converges wherever $name is cut', ({ cols, rows, bytes }) => {
    const grid = { cols, rows };
    const whole = new Model(grid);
    const throughout = new Reference(grid);
    whole.viewers.push(throughout);
    whole.write(bytes);
    expect(whole.gridState()).toEqual(gridState(throughout.terminal));
    const resumed = new Model(grid);
    const expected = throughout.state();
    let start = 0;
    for (const cut of fc.sample(fc.nat(bytes.length), { seed: 1, numRuns: 8 }).sort((a, b) => a - b)) {
      expect(attachBetween(grid, bytes.subarray(0, cut), bytes.subarray(cut))).toEqual(expected);
      resumed.write(bytes.subarray(start, cut)).saveAndRestore();
      start = cut;
    }
    resumed.write(bytes.subarray(start));
    expect(resumed.state()).toEqual(whole.state());
    const narrower = { cols: cols - 17, rows: rows - 3 };
    expect(resumed.resize(narrower).state()).toEqual(whole.resize(narrower).state());
  });

  // In these, berth follows xterm and not xterm.js.
  const uncorrected = recordedStreams().filter(({ name }) => !/t0055-EL|t0084-CBT|t0504-vim/.test(name));

  test.each(uncorrected)('draws $name as a terminal with no berth between does', ({ cols, rows, bytes }) => {
    const direct = new Reference({ cols, rows }).write(bytes).state();
    expect(attachBetween({ cols, rows }, bytes, '')).toEqual(direct);
  });
});

/** A row made of nothing but halves of overwritten wide characters comes back without its first cell's unseen style. */
function hasRowOfScars({ screen: { emulator } }) {
  const isScarred = (screen, y) =>
    emulator.row(screen, y).runs.every((run) => run.kind === 'empty' && !run.style.erasable);
  for (let y = -emulator.historyLength; y < emulator.rows; y++) {
    if (isScarred('primary', y) || (y >= 0 && isScarred(emulator.active, y))) return true;
  }
  return false;
}

test.each([
  '\x1b)0\x1b~q',
  '\x1b+0\x1b|q',
  '\x1b-A\x0e#',
  'a\x1b[2^',
  'a\x1b[300b',
  '\x1b]4;1;#ff0000\x07\x1b]4;1;nonsense\x07',
])('%j is drawn as a terminal with no berth between draws it', (stream) => {
  const grid = { cols: 20, rows: 6 };
  expect(attachBetween(grid, stream, 'q#')).toEqual(new Reference(grid).write(`${stream}q#`).state());
});

describe('generated streams', () => {
  const segments = fc.array(fc.record({ pieces, cut: fc.nat(400), resize: grids }), { minLength: 1, maxLength: 3 });

  test('a screen that is saved and restored at any byte goes on as one that was not, across resizes', () => {
    const property = fc.property(grids, one(0, 3, 100), segments, (grid, scrollback, list) => {
      const whole = new Model(grid, { scrollback });
      const resumed = new Model(grid, { scrollback });
      for (const { pieces, cut, resize } of list) {
        const bytes = toStream(pieces);
        const at = bytes.length - (cut % (bytes.length + 1));
        whole.write(bytes);
        fc.pre(!hasRowOfScars(resumed.write(bytes.subarray(0, at))));
        resumed.saveAndRestore().write(bytes.subarray(at));
        expect(resumed.state()).toEqual(whole.state());
        expect(resumed.resize(resize).state()).toEqual(whole.resize(resize).state());
      }
      fc.pre(!hasRowOfScars(resumed));
      expect(resumed.saveAndRestore().state()).toEqual(whole.state());
    });
    fc.assert(property, fuzzing(3000));
  });

  test('a stock terminal that is given a snapshot at any byte has the state of the model', () => {
    const property = fc.property(grids, pieces, fc.nat(400), (grid, list, cut) => {
      const bytes = toStream(list);
      const model = new Model(grid);
      const throughout = new Reference(grid);
      model.viewers.push(throughout);
      model.write(bytes.subarray(0, bytes.length - (cut % (bytes.length + 1))));
      fc.pre(!wrapsOverEmptyCell(model.screen.emulator) && !hasRowOfScars(model));
      const viewer = new Reference(grid).write(model.snapshot());
      expect(gridState(viewer.terminal)).toEqual(model.gridState());
      expect(viewer.modes()).toEqual({ ...throughout.modes(), synchronizedOutput: false });
      expect(viewer.replies + throughout.replies).toBe('');
    });
    fc.assert(property, fuzzing(3000));
  });
});

function one(...values) {
  return fc.constantFrom(...values);
}
