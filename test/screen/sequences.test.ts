// What the program is answered, and what viewers are and are not sent.

import { describe, expect, test } from 'vitest';
import { readLines } from '../../src/screen/text.ts';
import { hasCorpus, recordedStreams } from '../support/corpus.ts';
import { finish, Model } from '../support/model.ts';
import { Reference } from '../support/reference.ts';

const rowsOf = ({ screen: { emulator } }) => finish(readLines(emulator, emulator.active, 0, emulator.rows, {}));

describe('a query is answered, and reaches no viewer', () => {
  test.each([
    ['device attributes', '', '\x1b[c', '\x1b[?62;4;22c'],
    ['device attributes, as a C1 control', '', '\u009bc', '\x1b[?62;4;22c'],
    ['the cursor under a pending wrap', 'x'.repeat(80), '\x1b[6n', '\x1b[1;80R'],
    ['the cursor in origin mode', '\x1b[5;9r\x1b[?6h\x1b[2;3H', '\x1b[6n', '\x1b[2;3R'],
    ['keyboard flags of the screen in use', '\x1b[>1u\x1b[?1049h\x1b[>5u', '\x1b[?u', '\x1b[?5u'],
    ['modifyOtherKeys', '\x1b[>4;2m', '\x1b[?4m', '\x1b[>4;2m'],
    ['a mode that is set', '\x1b[?2004h', '\x1b[?2004$p', '\x1b[?2004;1$y'],
    ['synchronized output', '', '\x1b[?2026$p', '\x1b[?2026;2$y'],
    ['modes that are not claimed', '\x1b[?2029h', '\x1b[?2029$p', '\x1b[?2029;0$y'],
    ['the pen', '\x1b[1;4:3;38;5;9m', '\x1bP$qm\x1b\\', '\x1bP1$r0;1;4:3;38;5;9m\x1b\\'],
    ['sizes', '', '\x1b[14t\x1b[16t\x1b[18t', '\x1b[4;384;640t\x1b[6;16;8t\x1b[8;24;80t'],
    [
      'a colour that the program set',
      '\x1b]4;1;#102030\x07',
      '\x1b]4;1;?;196;?\x07',
      '\x1b]4;1;rgb:1010/2020/3030\x07\x1b]4;196;rgb:ffff/0000/0000\x07',
    ],
    ['capabilities', '', '\x1bP+q436f;6576696c\x1b\\', '\x1bP1+r436F=323536\x1b\\\x1bP0+r\x1b\\'],
    [
      'the clipboard, as empty and in its turn',
      '',
      '\x1b[5n\x1b]52;c;?\x07\x1b]52;;?\x1b\\\x1b[5n',
      '\x1b[0n\x1b]52;c;\x07\x1b]52;;\x1b\\\x1b[0n',
    ],
    [
      'support for notifications',
      '',
      '\x1b]99;i=a-1:p=?;\x07',
      '\x1b]99;i=a-1:p=?;o=always:p=title,body,close,?,alive\x07',
    ],
    ['open notifications, without repeating a bad id', '', '\x1b]99;i=rm -rf:p=alive;\x07', '\x1b]99;i=0:p=alive;\x07'],
    ['an unknown setting, without repeating it', '', '\x1bP$qrm -rf\x1b\\', '\x1bP0$r\x1b\\'],
  ])('%s', (_, before, query, reply) => {
    const model = new Model().write(before);
    expect([model.passed(query), model.replies]).toEqual(['', reply]);
  });
});

test.each([
  ['a title report', '\x1b[21t\x1b[20t'],
  ['an answerback request', '\x05'],
  ["another terminal's own queries", '\x1b]21;foreground=?\x1b\\\x1b[1;1;1;1;1;1*y'],
  ['a request to move or resize the window', '\x1b[8;5;5t\x1b[?3h'],
  ['a pop of what the program never pushed', '\x1b[<5u\x1b[23t'],
  ['a string past the limit', `\x1b]2;${'x'.repeat(2 ** 20)}\x07`],
])('%s gets no reply and reaches no viewer', (_, sequence) => {
  const model = new Model();
  expect([model.passed(`${sequence}.`), model.replies]).toEqual(['.', '']);
});

test('counts are clamped for viewers too', () => {
  expect(new Model().passed('x\x1b[2147483647b\x1b[2147483647L\x1b[2147483647I\x1b[2147483647X')).toBe(
    'x\x1b[65535b\x1b[24L\x1b[80I\x1b[9999X',
  );
});

test('marks on one cell are clamped, however the bytes are cut', () => {
  const [whole, cut] = [new Model(), new Model()];
  const bytes = Buffer.from(`e${'\u0301'.repeat(1000)}.`);
  for (const byte of bytes) cut.write([byte]);
  expect([rowsOf(whole.write(bytes))[0], rowsOf(cut)[0]]).toEqual(Array(2).fill(`e${'\u0301'.repeat(31)}.`));
});

test('a string that has outgrown the limit stays dropped after a restore', () => {
  const model = new Model(undefined, { maxStringBytes: 4096 }).write(`\x1b]2;${'x'.repeat(5000)}`).saveAndRestore();
  expect([model.passed('rest\x07.'), model.screen.settings.title.text]).toEqual(['.', '']);
});

test('a snapshot never leaves synchronized output open', () => {
  const viewer = new Reference({ cols: 80, rows: 24 }).write('\x1b[?2026h');
  expect(viewer.write(new Model().write('\x1b[?2026hhalf a frame').snapshot()).modes().synchronizedOutput).toBe(false);
});

test('the default underline colour does not come back as white', () => {
  const snapshot = Buffer.from(new Model().write('\x1b[4;58;5;1ma\x1b[59mb').snapshot()).toString();
  expect(snapshot).toContain('\x1b[0;4;58:5:1ma\x1b[0;4mb');
});

test.each([
  ['EL takes the last character', 'abcdefghij\x1b[K!', ['abcdefghi!', '']],
  ['ED takes the last character', 'abcdefghij\x1b[J!', ['abcdefghi!', '']],
  ['erasing the whole row cancels the wrap', 'abcdefghij\x1b[m\x1b[2K!', ['         !', '']],
  ["grep's colours lose no character", 'abcdefghi\x1b[31m\x1b[Kj\x1b[m\x1b[Kk', ['abcdefghij', 'k']],
  ['CBT goes back from the last column', 'abcdefghij\x1b[Z!', ['abcdefgh!j', '']],
  ['reverse wraparound goes back over a soft wrap', '\x1b[?45habcdefghijk\b\b!', ['abcdefghi!', 'k']],
  ['reverse wraparound stops at a line break', '\x1b[?45habcdefghij\r\nk\b\b!', ['abcdefghij', '!']],
])('at the right margin, %s', (_, output, rows) => {
  const grid = { cols: 10, rows: 2 };
  const model = new Model(grid);
  expect([new Reference(grid).write(model.passed(output)).rows(), rowsOf(model)]).toEqual([rows, rows]);
});

test.each([
  ['into', '\x1b[1;2r\x1b[?1049h'],
  ['out of', '\x1b[?1049h\x1b[1;2r\x1b[?1049l'],
])('margins carry over %s the alternate screen', (_, output) => {
  expect(rowsOf(new Model({ cols: 4, rows: 3 }).write(`${output}a\r\nb\r\nc`))).toEqual(['b', 'c', '']);
});

test.skipIf(!hasCorpus)(
  "the corpus's expected screens are matched, but for those that current xterm's manual does not bear out",
  () => {
    const streams = recordedStreams().filter(({ screen }) => screen !== undefined);
    const tidy = (text) => text.replace(/ +$/gm, '').trimEnd();
    const wrong = streams.filter(
      ({ cols, rows, bytes, screen }) =>
        tidy(rowsOf(new Model({ cols, rows }).write(bytes)).join('\n')) !== tidy(screen),
    );
    expect(streams.length).toBeGreaterThan(60);
    expect(wrong.map(({ name }) => name)).toEqual([
      // xterm moves the cursor as its manual says, but then still wraps the next character.
      'xtermjs/t0084-CBT',
      // Since patch 383, this is xterm's mode 1045.
      'xtermjs/t0103-reverse_wrap',
    ]);
  },
);
