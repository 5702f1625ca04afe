// Bytes that are not UTF-8, notifications, properties and size reports.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applySignal } from '../../src/daemon/status/signals.ts';
import { undo } from '../../src/screen/outer.ts';
import { Model } from '../support/model.ts';

const osc = (payload) => `\x1b]${payload}\x1b\\`;
const base64 = (text) => Buffer.from(text).toString('base64');
const firstRow = ({ screen }) => screen.emulator.text('primary', 0);

describe('bytes that are not UTF-8', () => {
  // The first four are the standard's own examples, in its chapter 3.
  test.each([
    ['c0 af e0 80 bf f0 81 82 41', '��������A'],
    ['ed a0 80 ed bf bf ed af 41', '��������A'],
    ['f4 91 92 93 ff 41 80 bf 42', '�����A��B'],
    ['e1 80 e2 f0 91 92 f1 bf 41', '����A'],
    ['63 61 66 e9 1b 5b 6d 21', 'caf�!'],
  ])('%s shows as %s, wherever a checkpoint cuts it', (hex, shown) => {
    const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex');
    for (let cut = 0; cut <= bytes.length; cut++)
      expect(firstRow(new Model().write(bytes.subarray(0, cut)).saveAndRestore().write(bytes.subarray(cut)))).toBe(
        shown,
      );
  });

  test('reach viewers as the platform decodes them', () => {
    const byte = fc.constantFrom(
      0x41,
      0x80,
      0x8f,
      0x90,
      0x9f,
      0xa0,
      0xbf,
      0xc0,
      0xc3,
      0xe0,
      0xe6,
      0xed,
      0xf0,
      0xf4,
      0xff,
    );
    const model = new Model();
    fc.assert(
      fc.property(fc.array(fc.array(byte, { maxLength: 4 }), { maxLength: 5 }), (pieces) => {
        const all = [[0x2e], ...pieces, [0x2e]];
        expect(all.map((piece) => model.passed(piece)).join('')).toBe(
          new TextDecoder().decode(Buffer.from(all.flat())),
        );
      }),
      { numRuns: 1000 },
    );
  });

  test('are replaced in a title too', () => {
    expect(new Model().write(Buffer.from('\x1b]2;caf\xe9\x07', 'latin1')).screen.settings.title.text).toBe('caf�');
  });
});

describe("kitty's notifications", () => {
  function messageAfter(...chunks) {
    const model = new Model();
    let signals = { reports: [] };
    for (const chunk of chunks) {
      model.screen.listener.signal = (signal) => applySignal(signals, signal, 5000);
      model.write(osc(`99;${chunk}`));
      signals = JSON.parse(JSON.stringify(signals));
    }
    return signals.notification?.message;
  }
  const encoded = base64('Größe ändern');

  test.each([
    ['a title', [';Hello'], 'Hello'],
    ['a body alone', ['p=body;a;b'], 'a;b'],
    ['a title and a body in chunks', ['i=1:d=0;Bu', 'i=1:d=0;ild', 'i=1:p=body;done'], 'Build: done'],
    ['no last chunk yet', ['i=1:d=0;Build'], undefined],
    ['buttons and an icon', ['i=1:d=0;Deploy?', 'i=1:d=0:p=icon:e=1;AAAA', 'i=1:p=buttons;Yes\u2028No'], 'Deploy?'],
    ['two that are interleaved', ['i=a:d=0;one', 'i=b;two', 'i=a:p=body;more'], 'one: more'],
    [
      'base64 that is cut after encoding',
      [`d=0:e=1;${encoded.slice(0, 5)}`, `e=1;${encoded.slice(5)}`],
      'Größe ändern',
    ],
    ['base64 that is cut inside a character before encoding', ['d=0:e=1;ww==', 'e=1;pA=='], 'ä'],
    ['its closing', ['i=1;Hello', 'i=1:p=close;'], undefined],
    ["another's closing", ['i=1;Hello', 'i=2:p=close;', 'p=close;'], 'Hello'],
    ['nothing to show', ['i=1:p=close;', 'p=later;text', ';', 'p=?;', 'p=alive;'], undefined],
    ['a request for reports', ['i=1:a=report:c=1;Hello'], 'Hello'],
  ])('with %s', (_, chunks, message) => expect(messageAfter(...chunks)).toBe(message));

  test('reach viewers without their requests for reports', () => {
    const model = new Model();
    expect(
      model.passed(osc('99;i=x:a=report,-focus:c=1:u=2;Hi') + osc('99;i=x:p=close;') + osc('99;p=?:p=body;')),
    ).toBe(osc('99;i=x:a=-focus:u=2;Hi') + osc('99;i=x:p=close;'));
    expect(model.replies).toBe(osc('99;i=x:p=close;untracked'));
  });
});

describe('what a program tells the window', () => {
  const lasting = [
    '7;file://box/tmp',
    '1337;SetUserVar=a=MQ==',
    '9;4;1;40',
    '6;1;bg;red;brightness;9',
    '22;wait',
    '17;#102030',
  ];

  test.each(lasting)('%s is passed on, and is in a snapshot after a checkpoint', (payload) => {
    const model = new Model();
    expect(model.passed(osc(payload))).toBe(osc(payload));
    expect(Buffer.from(model.saveAndRestore().snapshot()).toString()).toContain(osc(payload));
  });

  test.each([
    ['1337;SetUserVar=a=MQ==', '1337;SetUserVar=a='],
    ['1337;SetUserVar=a=MQ==', '1337;SetUserVar=a'],
    ['9;4;1;40', '9;4;0;'],
    ['9;4;3', '9;4'],
    ['6;1;bg;red;brightness;9', '6;1;bg;*;default'],
    ['22;wait', '22;'],
    ['17;#102030', '117'],
  ])('%s is ended by %s', (set, unset) => {
    expect(new Model().write(osc(set) + osc(unset)).snapshot()).toEqual(new Model().snapshot());
  });

  test("the pointer and a selection's colour are undone with the modes", () => {
    const sequences = undo(new Model().write(osc('22;wait') + osc('19;red')).screen);
    expect([sequences.includes(osc('22;')), sequences.includes(osc('119'))]).toEqual([true, true]);
  });

  test('a viewer loses the same variables as the daemon, once there are too many', () => {
    const [model, viewer] = [new Model(), new Model()];
    viewer.write(model.passed(Array.from({ length: 70 }, (_, i) => osc(`1337;SetUserVar=v${i}=MQ==`)).join('')));
    expect([...model.screen.settings.properties.keys()].slice(0, 1)).toEqual(['1337;SetUserVar=v6']);
    expect(viewer.screen.settings.properties).toEqual(model.screen.settings.properties);
  });

  test.each([
    '1337;StealFocus',
    '1337;ClearScrollback',
    '1337;SetProfile=x',
    '1337;OpenURL=:eA==',
    '9;7;calc',
    '22;?wait',
  ])('%s reaches no viewer', (payload) => expect(new Model().passed(osc(payload))).toBe(''));
});

test('size reports come on enabling and after each resize, and no viewer hears of the mode', () => {
  const model = new Model();
  model.screen.setCellSize({ width: 10, height: 20 });
  expect(model.passed('\x1b[?2048h\x1b[?2048h')).toBe('');
  expect(model.saveAndRestore().snapshot()).toEqual(new Model().snapshot());
  model.screen.images.cell = { width: 10, height: 20 };
  model.resize({ cols: 100, rows: 30 }).write('\x1b[?2048$p\x1b[?2048l').resize({ cols: 90, rows: 30 });
  expect(model.replies).toBe(`${'\x1b[48;24;80;480;800t'.repeat(2)}\x1b[48;30;100;600;1000t\x1b[?2048;1$y`);
});
