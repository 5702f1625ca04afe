// Searching packed text gives the lines of `read --scrollback`, and each keeps its number and its command.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { packBody, unpackText } from '../../src/daemon/launch/checkpoint.ts';
import { zlib } from '../../src/daemon/launch/compression.ts';
import { Tail } from '../../src/daemon/launch/tail.ts';
import { excerpt, shareLimit } from '../../src/daemon/operations/search/hits.ts';
import { queryFor, searchLines } from '../../src/daemon/operations/search/line-search.ts';
import { CommandSpans, spanAt } from '../../src/screen/command-spans.ts';
import { packedTextOf } from '../../src/screen/packed-text.ts';
import { saveScreen } from '../../src/screen/saved.ts';
import { readAllLines, trimBlanks } from '../../src/screen/text.ts';
import { finish, Model } from '../support/model.ts';
import { fuzzing, grids, pieces, toStream } from '../support/streams.ts';

const numbered = (count, from = 0) => Array.from({ length: count }, (_, i) => `line ${from + i}\r\n`).join('');

const search = (packed, request) => searchLines(packed, queryFor(request), Number.POSITIVE_INFINITY);
const find = (model, request) => search(packedTextOf(model.screen), request);
const textsOf = (found) => found.map(({ text }) => text);

async function parkedText({ screen }) {
  const saved = { screen: finish(saveScreen(screen, zlib)), tail: finish(new Tail().save()), bulk: {} };
  return unpackText(Buffer.concat(await packBody(saved, () => 0)));
}

test('after any output and resizes, the lines and their numbers are those that read gives', async () => {
  const steps = fc.array(fc.oneof(pieces, grids), { maxLength: 6 });
  const property = fc.asyncProperty(grids, fc.constantFrom(0, 1, 3, 500), steps, async (grid, scrollback, script) => {
    const model = new Model(grid, { scrollback });
    for (const step of script) Array.isArray(step) ? model.write(toStream(step)) : model.resize(step);
    // Where a resize has put the end of a row among empty cells, read leaves those out.
    const tidy = script.every(Array.isArray) ? trimBlanks : (line) => line.replaceAll(' ', '');
    const expected = finish(readAllLines(model.screen.emulator, false)).map(tidy);
    for (const packed of [packedTextOf(model.screen), await parkedText(model)]) {
      const found = search(packed, { text: '^', regex: true });
      expect(found.map(({ line }) => line - packed.firstLine)).toEqual(expected.map((_, index) => index));
      // The start of the oldest line may still be in a block.
      expect(found[0].text.endsWith('…') || tidy(found[0].text).endsWith(expected[0])).toBe(true);
      for (const [index, { text }] of found.entries()) {
        if (index > 0 && !text.endsWith('…')) expect(tidy(text)).toBe(expected[index]);
      }
    }
  });
  await fc.assert(property, fuzzing(100));
});

test('text is found across colours, wide characters and a wrap', () => {
  const model = new Model({ cols: 10, rows: 3 }).write(
    `abc \x1b[31m日本\x1b[1;4:3m語e\u0301😀\x1b[m end\r\n${numbered(9)}`,
  );
  expect(find(model, { text: 'C 日本語e\u0301😀 e' })).toMatchObject([{ line: 1, offset: 2 }]);
  expect(find(model, { text: 'C 日本', matchCase: true })).toEqual([]);
});

test('a line that spans many blocks is one line', () => {
  const model = new Model({ cols: 20, rows: 3 }, { scrollback: 20_000 });
  model.write(`first\r\nstart${'-'.repeat(200_000)}end\r\n${numbered(5)}`);
  expect(find(model, { text: '^start-+end$', regex: true })).toMatchObject([{ line: 2 }]);
  expect(find(model, { text: 'first' })).toMatchObject([{ line: 1 }]);
});

test('plain text has no special characters, and a pattern sees one line at a time', () => {
  const model = new Model().write('a.c (1+1)\r\nabc   \r\ndef\r\n');
  expect(textsOf(find(model, { text: 'a.c (1+' }))).toEqual(['a.c (1+1)']);
  expect(textsOf(find(model, { text: 'c(?!\\s)', regex: true }))).toEqual(['abc']);
  expect(find(model, { text: 'abc\\s+def', regex: true })).toEqual([]);
});

test('lines that have left the history are not found, though their block is still held', () => {
  const model = new Model({ cols: 20, rows: 3 }, { scrollback: 100 }).write(numbered(200));
  expect(textsOf(find(model, { text: '^line 9\\d$', regex: true }))).toEqual(['line 98', 'line 99']);
});

test('a line keeps its number through output, resizes and checkpoints, and its row can be found', () => {
  const model = new Model({ cols: 30, rows: 6 }, { scrollback: 900 }).write(numbered(700));
  model.write(`${'wrapped '.repeat(9)}\r\nneedle\r\n${'wrapped '.repeat(9)}\r\n`);
  for (const grid of fc.sample(grids, { seed: 1, numRuns: 20 })) {
    model
      .resize({ ...grid, cols: grid.cols + 5 })
      .saveAndRestore()
      .write(numbered(grid.rows % 2));
    const { emulator } = model.screen;
    expect(find(model, { text: 'needle' })).toMatchObject([{ line: 702 }]);
    expect(emulator.text('primary', emulator.history.rowOf(702))).toBe('needle');
  }
  expect(model.write(numbered(1000)).screen.emulator.history.rowOf(702)).toBeUndefined();
});

test("the lines of a search's own command are left out", () => {
  const model = new Model().write('pin 1\r\npin 2\r\npin 3');
  model.screen.commands.begin({ line: 2, command: 7, isUnsearched: true });
  model.screen.commands.end(3);
  expect(textsOf(find(model.saveAndRestore(), { text: 'pin' }))).toEqual(['pin 1', 'pin 3']);
});

describe('spans', () => {
  const commandsOf = (spans, ...lines) => lines.map((line) => spanAt(spans.since(0), line)?.command);

  test('give a command its prompt and its output', () => {
    const spans = new CommandSpans();
    spans.begin({ line: 3, command: 7 });
    spans.end(6);
    expect(commandsOf(spans, 2, 3, 5, 6)).toEqual([undefined, 7, 7, undefined]);
  });

  test('leave a last line without a newline with the command that printed it', () => {
    const spans = new CommandSpans();
    spans.begin({ line: 1, command: 7 });
    spans.end(3);
    spans.begin({ line: 2, command: 8 });
    expect(commandsOf(spans, 2, 3)).toEqual([7, 8]);
  });

  test.each(['\x1b[2J', '\x1b[H\x1b[J', '\x1bc'])('give the screen to a command that clears it with %j', (clear) => {
    const model = new Model({ cols: 20, rows: 5 });
    const { commands } = model.screen;
    commands.begin({ line: 1, command: 7 });
    model.write(numbered(7));
    commands.begin({ line: 8, command: 8 });
    model.write(clear);
    expect(commandsOf(commands, 3, 4, 8)).toEqual([7, 8, 8]);
  });
});

test('a long line is cut around its match, between characters', () => {
  const line = `${'😀'.repeat(500)}.needle.${'😀'.repeat(500)}`;
  const { text, match } = excerpt(line, /needle/.exec(line));
  expect(text).toMatch(/^…😀+\.needle\.😀+…$/u);
  expect([text.length < 410, text.slice(match.start, match.end)]).toEqual([true, 'needle']);
});

test('terminals share the limit, and each keeps its newest hits', () => {
  const hits = ['a1', 'a2', 'a3', 'a4', 'b1', 'c1', 'c2', 'c3'].map((name) => ({ terminal: name[0], name }));
  const kept = (limit) => shareLimit(hits, limit).map(({ name }) => name);
  expect(kept(2)).toEqual(['a4', 'b1']);
  expect(kept(6)).toEqual(['a2', 'a3', 'a4', 'b1', 'c2', 'c3']);
});
