import { expect, test } from 'vitest';
import { keptOptions } from '../../src/agents/arguments.ts';
import { arrowKeys, dedent, lastNumberedList } from '../../src/agents/dialogs.ts';

test.for([
  ['-m big prompt --fast', '-m big --fast'],
  ['-m -r prompt', '-m -r'],
  ['--dirs a b -r old --fast', '--dirs a b --fast'],
  ['-r --fast', '--fast'],
  ['-r=old -rold --dirs=a prompt', '--dirs=a'],
  ['-c prompt -- --fast', ''],
])('of the arguments %s, a resume keeps "%s"', ([args, kept]) => {
  const syntax = { required: '-m', optional: '-r', variadic: '--dirs', dropped: '-r -c' };
  expect(keptOptions(args.split(' '), syntax).join(' ')).toBe(kept);
});

const listIn = (text) => lastNumberedList(text.split('\n'), /^(?:(?<mark>>)| ) (?<number>\d)\. (?<label>.*)/);

test('the last list on a screen is read, with the rows around it and under its items', () => {
  expect(listIn('> 1. Quoted\nRun it?\n  1. Yes, and\n     2. more\n> 2. No\n     never\n\nEsc')).toEqual({
    above: ['> 1. Quoted', 'Run it?'],
    items: [
      { number: 1, label: 'Yes, and', more: ['     2. more'], isSelected: false },
      { number: 2, label: 'No', more: ['     never'], isSelected: true },
    ],
    below: ['', 'Esc'],
  });
});

test.for(['  1. a\n  2. b', '> 2. b\n  3. c', '> 1. a\n  3. c', '> 1. a\n> 2. b'])(
  '%j is no list of choices',
  (text) => {
    expect(listIn(text)).toBeUndefined();
  },
);

test('arrow keys lead from the selected item to another', () => {
  expect([arrowKeys(2, 0), arrowKeys(1, 1), arrowKeys(0, 1)]).toEqual([['Up', 'Up'], [], ['Down']]);
});

test('rows lose only the indentation that they share', () => {
  expect(dedent(['', '  a', '', '    b', ''])).toBe('a\n\n  b');
});
