// The three image protocols in the screen's model. A cell is 8 by 16 pixels.

import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { zlib } from '../../src/daemon/launch/compression.ts';
import { imageOptions } from '../../src/daemon/launch/image-options.ts';
import { MAX_IMAGES } from '../../src/protocol/images.ts';
import { readFileHeader } from '../../src/screen/images/file-header.ts';
import { decodeSixel, encodeSixel } from '../../src/screen/images/sixel.ts';
import { TILE } from '../../src/screen/images/tile.ts';
import { packedTextOf } from '../../src/screen/packed-text.ts';
import { saveScreen } from '../../src/screen/saved.ts';
import { wrapsOverEmptyCell } from '../../src/screen/snapshot.ts';
import { readAllLines } from '../../src/screen/text.ts';
import { textOfBlock } from '../../src/screen/xterm/history/block-text.ts';
import { iterm, kitty, placeholders, png, rgb, sixel } from '../support/images.ts';
import { finish, Model } from '../support/model.ts';
import { Reference } from '../support/reference.ts';
import { fuzzing, grids, pieces, toStream } from '../support/streams.ts';

const GRID = { cols: 30, rows: 8 };
const PNG = png(160, 48);
const open = (grid = GRID, options = {}) => new Model(grid, { images: imageOptions('key'), ...options });
const lines = ({ screen }, ansi = false) => finish(readAllLines(screen.emulator, ansi)).map((line) => line.trimEnd());
const cursor = ({ screen: { emulator } }) => [emulator.x, emulator.y];
const images = ({ screen }) => [...screen.images.store.images.values()];
/** Each row's columns that show an image. */
const covered = ({ screen: { emulator } }) =>
  Array.from({ length: emulator.rows }, (_, y) =>
    emulator.strips(emulator.active, y).map(({ x, width }) => `${x}+${width}`),
  )
    .join(' ')
    .trimEnd();
const show = (keys = '') => kitty(`a=T,f=100${keys}`, PNG);

describe.each([
  ['kitty, a PNG', show(), [20, 2]],
  ['kitty, a compressed PNG', kitty(`a=T,f=100,o=z,S=${PNG.length}`, deflateSync(PNG)), [20, 2]],
  ['kitty, pixels in chunks', kitty('a=T,f=24,s=160,v=48', rgb(160, 48)), [20, 2]],
  ['kitty, compressed pixels', kitty('a=T,f=24,s=160,v=48,o=z', deflateSync(rgb(160, 48))), [20, 2]],
  ['kitty, with the cursor kept', show(',C=1'), [0, 0]],
  ['kitty, Unicode placeholders', show(',U=1,i=7,c=20,r=3') + placeholders(7, 20, 3), [20, 2]],
  ['sixel', sixel(160, 48), [0, 2]],
  ['iTerm2', iterm(PNG), [20, 2]],
  [
    'iTerm2, in parts',
    `\x1b]1337;MultipartFile=inline=1\x07${PNG.toString('base64').replace(/.{1,50}/g, '\x1b]1337;FilePart=$&\x07')}\x1b]1337;FileEnd\x07`,
    [20, 2],
  ],
])('%s', (_, sequence, end) => {
  test('covers its cells, moves the cursor and reads as a label', () => {
    const model = open().write(sequence);
    expect([covered(model), cursor(model)]).toEqual(['0+20 0+20 0+20', end]);
    for (const ansi of [false, true])
      expect(lines(model, ansi).map((line) => line.replace(/\x1b\[[\d;]*m/g, '').trimEnd())).toEqual([
        '[image 160x48]',
        '',
        '',
      ]);
  });

  test('is a placeholder of its size in any other terminal, which is sent no data', () => {
    const passed = open().passed(sequence);
    expect(new Reference(GRID).write(passed).rows().slice(0, 4)).toEqual([
      '[image 160x48]░░░░░░',
      '░'.repeat(20),
      '░'.repeat(20),
      '',
    ]);
    expect(passed).not.toMatch(/\x1b[_P]|1337|\u{10eeee}/u);
  });

  test('is the same after a checkpoint at any point of its transfer', () => {
    const bytes = Buffer.from(sequence);
    const [whole, resumed] = [open().write(bytes), open()];
    const step = Math.ceil(bytes.length / 23);
    for (let at = 0; at < bytes.length; at += step) resumed.write(bytes.subarray(at, at + step)).saveAndRestore();
    expect(resumed.state()).toEqual(whole.state());
    expect(images(resumed)).toEqual(images(whole));
  });
});

describe('the cells of an image', () => {
  test('scroll into the history, where a search finds the label', () => {
    const model = open().write(`a ${iterm(png(8, 8))} b${'\r\n'.repeat(20)}`);
    expect(lines(model)[0]).toBe('a [image 8x8] b');
    expect(packedTextOf(model.screen).blocks.map(textOfBlock).join('').trim()).toBe('a [image 8x8] b');
  });

  test('are erased and overwritten as text is', () => {
    const model = open().write(`${sixel(160, 48)}ab\x1b[A\x1b[2K`);
    expect(covered(model)).toBe('0+20  2+18');
    expect(covered(model.write('\x1b[2J'))).toBe('');
  });

  test('are cropped by a narrower screen, and come back on a wider one', () => {
    const model = open().write(`${show()}\r\nend`).resize({ cols: 16, rows: 8 });
    expect([covered(model), lines(model)]).toEqual(['0+16 0+16 0+16', ['[image 160x48]', '', '', 'end']]);
    expect(covered(model.resize(GRID))).toBe('0+20 0+20 0+20');
  });

  test("leave the program's style, character set and insert mode alone", () => {
    const before = '\x1b[31;44m\x1b(0\x1b[4h';
    const { pen, charsets, drawing } = open().write(before).gridState();
    const model = open().write(before + show());
    expect(model.gridState()).toMatchObject({ pen, charsets, drawing });
    expect(lines(model)[0]).toBe('[image 160x48]');
  });

  test.each([
    [show(',c=10'), '0+10 0+10'],
    [show(',c=4,r=1'), '0+4'],
    [show(',x=80,w=16,y=32,X=1'), '0+3'],
    [iterm(PNG, ';width=80px'), '0+10 0+10'],
    [iterm(PNG, ';width=20%;height=2;preserveAspectRatio=0'), '0+6 0+6'],
    [iterm(png(480, 32)), '0+30'],
    [`\x1b[26G${sixel(160, 12)}`, '25+5'],
  ])('follow the size that is asked for (%#)', (sequence, cells) => {
    expect(covered(open().write(sequence))).toBe(cells);
  });

  test('converge among any other output, across checkpoints and resizes', () => {
    const small = png(20, 20);
    const image = fc.constantFrom(
      ...[',i=1,p=1', ',i=2,C=1', ',z=-1', ',U=1,i=3,c=3,r=2'].map((keys) => kitty(`a=T,f=100${keys}`, small)),
      ...['a=p,i=1,p=1', 'a=d', 'a=d,d=I,i=2', 'a=d,d=c'].map((keys) => kitty(keys)),
      ...[sixel(20, 24), iterm(small), placeholders(3, 3, 2), `\x1b]${TILE};3;#x;0;0;3;9x9;0\x07`],
    );
    const stream = fc.array(
      fc.tuple(
        pieces.map((list) => list.slice(0, 8)),
        image,
      ),
      { maxLength: 6 },
    );
    const hasScars = ({ screen: { emulator } }) =>
      Array.from({ length: emulator.historyLength + emulator.rows }, (_, y) => y - emulator.historyLength)
        .flatMap((y) => [emulator.row('primary', y), emulator.row(emulator.active, Math.max(0, y))])
        .some(({ runs }) => runs.every(({ kind, style }) => kind === 'empty' && !style.erasable));
    const property = fc.property(grids, stream, fc.nat(2000), grids, (grid, list, cut, resize) => {
      const bytes = toStream(list.flat(2));
      const at = cut % (bytes.length + 1);
      const [whole, resumed] = [open(grid).write(bytes), open(grid).write(bytes.subarray(0, at))];
      fc.pre(!hasScars(resumed) && !wrapsOverEmptyCell(resumed.screen.emulator));
      const viewer = open(grid).write(resumed.snapshot());
      resumed.saveAndRestore().viewers.push(viewer);
      expect(resumed.write(bytes.subarray(at)).state()).toEqual(whole.state());
      expect(viewer.gridState().cursor).toEqual(whole.gridState().cursor);
      expect(covered(viewer)).toBe(covered(whole));
      expect(resumed.resize(resize).state()).toEqual(whole.resize(resize).state());
    });
    fc.assert(property, fuzzing(100));
  });
});

describe("kitty's placements", () => {
  test('keep the text beneath them, which deletion uncovers', () => {
    const text = '\r\n\x1b[31mred 日本\x1b[m\x1b[44m  \x1b[m\x1b[H';
    const model = open().write(text + show(',C=1'));
    expect([covered(model), lines(model)[1]]).toEqual(['0+20 0+8,8+12 0+20', 'red 日本']);
    expect(lines(model.write(kitty('a=d')), true)[1]).toBe(lines(open().write(`${text}\n`), true)[1]);
    expect([covered(model), images(model)]).toEqual(['', []]);
  });

  test('stay below text and higher placements if their z-index says so', () => {
    expect(covered(open().write(`text\r${show(',z=-1')}`))).toBe('4+16 0+20 0+20');
    expect(covered(open().write(`${show(',z=2,c=2,r=1,C=1')}${show(',z=1')}${kitty('a=d,d=z,z=1')}`))).toBe('0+2');
  });

  test('move when their id is used again, and go with an image that is replaced', () => {
    const model = open().write(`${show(',i=1,p=2,c=2,r=1')}\r\n${kitty('a=p,i=1,p=2,c=3,r=1')}`);
    expect(covered(model)).toBe(' 0+3');
    expect(covered(model.write(kitty('a=t,f=100,i=1', PNG)))).toBe('');
  });

  test.each([
    ['d=a', '', 2],
    ['d=A', '', 0],
    ['d=I,i=1', ' 4+2', 1],
    ['d=i,i=1,p=9', '0+2 4+2', 2],
    ['d=N,I=5', '0+2', 1],
    ['d=R,x=1,y=1', ' 4+2', 1],
    ['d=p,x=5,y=2', '0+2', 2],
    ['d=x,x=2', ' 4+2', 2],
    ['d=Y,y=2', '0+2', 1],
    ['d=q,x=5,y=2,z=1', '0+2 4+2', 2],
    ['d=c', '0+2', 2],
  ])('are deleted by %s', (keys, cells, held) => {
    const model = open().write(`${show(',i=1,c=2,r=1')}\x1b[2;5H${show(',I=5,c=2,r=1,C=1')}${kitty(`a=d,${keys}`)}`);
    expect([covered(model), images(model).length, cursor(model)]).toEqual([cells, held, [4, 1]]);
  });
});

describe('replies', () => {
  const PATH = Buffer.from('/etc/hostname');
  test.each([
    [kitty('i=31,s=1,v=1,a=q,t=d,f=24', Buffer.of(0, 0, 0)), 'i=31;OK'],
    [kitty('I=4,f=100', PNG), 'i=1,I=4;OK'],
    [kitty('a=p,i=3,p=2'), 'i=3,p=2;ENOENT'],
    [kitty('i=1,I=1,f=100', PNG), 'i=1,I=1;EINVAL'],
    ...[...'fts'].map((medium) => [kitty(`a=T,i=1,f=100,t=${medium}`, PATH), 'i=1;EPERM']),
    [kitty('i=1,f=100', PATH), 'i=1;EBADPNG'],
    [kitty('i=1,f=24,s=9,v=9', PATH), 'i=1;ENODATA'],
    [kitty('i=1,s=60000,v=60000', rgb(99, 99)), 'i=1;EFBIG'],
    [kitty('i=1,f=100', png(2, 2, [9000, 9000])), 'i=1;EFBIG'],
    [kitty('i=1,s=9,v=9,o=z', deflateSync(Buffer.alloc(1e5))), 'i=1;EFBIG'],
    [kitty('i=1,s=9,v=9,o=z', deflateSync(Buffer.alloc(1e7))), 'i=1;EFBIG'],
    [kitty('a=f,i=1,f=100', PNG), 'i=1;ENOTSUP'],
    [kitty('i=1,q=1,f=100', PNG) + kitty('a=p,i=9,q=2') + show(), ''],
  ])('to kitty come once, and hold no text of the program (%#)', (sequence, reply) => {
    const { replies } = open().write(sequence);
    expect(replies.replace(/:[a-zA-Z ]+/, '')).toBe(reply && `\x1b_G${reply}\x1b\\`);
  });

  test('offer each protocol unless the viewer is known to lack it', () => {
    const probes = `\x1b[c\x1b[?1;1S\x1b[?2;1S${kitty('i=1,s=1,v=1,a=q,f=24', Buffer.of(0, 0, 0))}`;
    expect(open().write(probes).replies).toBe('\x1b[?62;4;22c\x1b[?1;0;256S\x1b[?2;0;240;128S\x1b_Gi=1;OK\x1b\\');
    const model = Object.assign(open(), { theme: { images: [] } });
    expect(model.write(probes).replies).toMatch(/^\x1b\[\?62;22c\x1b\[\?1;3;0S\x1b\[\?2;3;0S\x1b_Gi=1;ENOTSUP/);
  });
});

describe('bounds', () => {
  test.each([
    ['a declared size', '\x1bPq"1;1;9999;9999~\x1b\\'],
    ['a drawn size', '\x1bPq!99999999999~\x1b\\'],
    ['endless overdrawing', `\x1bPq${'!4096~$'.repeat(20_000)}\x1b\\`],
    ["a file's declared size", iterm(png(2, 2, [20_000, 2]))],
    ['a declared length', iterm(PNG, ';size=99999999')],
    ['a download', iterm(PNG).replace('inline=1', 'name=eA==')],
    ['a file that is cut short', iterm(PNG.subarray(0, 18))],
    ['a cancelled sequence', `${sixel(16, 12).slice(0, -2)}\x18`],
  ])('%s leaves nothing behind', (_, sequence) => {
    const model = open();
    expect([model.passed(`${sequence}.`), model.screen.images.bytes]).toEqual(['.', 0]);
  });

  test('the oldest images go first, and a checkpoint gives the same parts again', () => {
    const data = Buffer.alloc(12 * 2 ** 20).toString('base64');
    const model = open();
    for (const id of [1, 2, 3]) model.write(`\x1b_Gi=${id},s=2048,v=1536;${data}\x1b\\`);
    expect(images(model).map(({ id }) => id)).toEqual([2, 3]);
    const [first, second] = [0, 1].map(() => finish(saveScreen(model.screen, zlib)).images.parts);
    expect(first.map((part, i) => part === second[i])).toEqual(second.map(() => true));
    expect(images(model.write(`${sixel(2, 12)}\n`.repeat(MAX_IMAGES + 1)))).toHaveLength(MAX_IMAGES);
  });

  test("an animation's frames replace each other", () => {
    expect(images(open().write(`\x1b[H${sixel(160, 48)}`.repeat(5)))).toHaveLength(1);
  });
});

test('sixel has default colours, hues that start at blue, and transparent gaps, and is written as it is read', () => {
  const size = { width: 4, height: 2 };
  const pixels = finish(decodeSixel(Buffer.from('#2@#9;1;120;50;100!2A$#9;1;0;50;100???B'), size));
  expect([...pixels]).toEqual([0xff2121cc, 0, 0, 0xffff0000, 0, 0xff0000ff, 0xff0000ff, 0xffff0000]);
  const written = finish(encodeSixel((x, y) => pixels[4 * y + x], size));
  expect(finish(decodeSixel(Buffer.from(written), size))).toEqual(pixels);
});

test.each([
  ['gif', '474946383961 0300 0200', 3, 2],
  ['jpeg', 'ffd8 ffe00004 0000 ffc2001108 0002 0003', 3, 2],
  ['jpeg', 'ffd8 ffe1001e 457869660000 4d4d002a00000008 0001 011200030000000100060000 ffc0001108 0002 0003', 2, 3],
  ['webp', '52494646 00000000 57454250 56503858 0a000000 00000000 020000 010000', 3, 2],
])('the size of a %s is read from its header', (format, hex, width, height) => {
  expect(readFileHeader(Buffer.from(hex.replaceAll(' ', ''), 'hex'))).toEqual({ format, width, height });
});
