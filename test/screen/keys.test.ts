import { expect, test } from 'vitest';
import { Focus } from '../../src/cli/attach/focus.ts';
import { readPress } from '../../src/cli/attach/key-presses.ts';
import { Keyboard } from '../../src/cli/attach/keyboard.ts';
import { OuterQueries } from '../../src/cli/attach/outer-queries.ts';
import { encodeKey, parseKey } from '../../src/screen/keys.ts';

const CLASSIC = { cursorKeys: false, newline: false, kittyFlags: 0, modifyOtherKeys: 0 };

test.each([
  [
    {},
    {
      'C-c': '\x03',
      'Ctrl+Space': '\0',
      'M-x': '\x1bx',
      'S-Tab': '\x1b[Z',
      'S-Enter': '\r',
      'C-Up': '\x1b[1;5A',
      F1: '\x1bOP',
      'S-F5': '\x1b[15;2~',
      é: 'é',
      '-': '-',
    },
  ],
  [
    { cursorKeys: true, newline: true },
    { Up: '\x1bOA', Home: '\x1bOH', Enter: '\r\n' },
  ],
  [
    { kittyFlags: 1, cursorKeys: true },
    {
      'C-c': '\x1b[99;5u',
      Esc: '\x1b[27u',
      'S-Enter': '\x1b[13;2u',
      Enter: '\r',
      A: 'A',
      Up: '\x1b[A',
      F3: '\x1b[13~',
    },
  ],
  [{ kittyFlags: 25 }, { Enter: '\x1b[13u', a: '\x1b[97;1;97u', A: '\x1b[97;2;65u' }],
  [{ modifyOtherKeys: 1 }, { 'C-c': '\x03', 'S-Enter': '\x1b[27;2;13~' }],
  [{ modifyOtherKeys: 2 }, { 'C-c': '\x1b[27;5;99~', 'S-a': 'A', Esc: '\x1b' }],
])('keys are encoded under %j', (modes, expected) => {
  const encoded = Object.keys(expected).map((key) => [key, encodeKey(parseKey(key), { ...CLASSIC, ...modes })]);
  expect(Object.fromEntries(encoded)).toEqual(expected);
});

test.each([
  ['the classic encoding', ['a\x1cdb'], 'a<d>b'],
  ['modifyOtherKeys', ['\x1b[27;5;92~d'], '<d>'],
  ['kitty keys, cut in two', ['\x1b[92', ';5ud'], '<d>'],
  ['kitty keys with Caps Lock and Num Lock on', ['\x1b[92;197u', 'd'], '<d>'],
  ['kitty keys on another layout', ['\x1b[1105::92;5ud'], '<d>'],
  [
    'kitty keys with releases and modifiers',
    ['\x1b[92;5u\x1b[92;5:3u\x1b[57442;1:3u\x1b[47:63;2u\x1b[47;2:3u'],
    '\x1b[57442;1:3u<?>',
  ],
  ['a Russian command, by its position', ['\x1b[92;5u\x1b[1074::100u\x1b[1074::100;1:3u'], '<d>'],
  ['an Arabic command, by its position', ['\x1c\x1b[1610::100;;1610u'], '<d>'],
  ['a Russian command as plain text', ['\x1c\xd0\xb2'], '<d>'],
  ['Caps Lock', ['\x1c\x1b[100;65;68u\x1cD'], '<d><d>'],
  ['Dvorak, by the letter and not its position', ['\x1c\x1b[100::104u'], '<d>'],
  ['AZERTY, by the letter, and with its own question mark', ['\x1c\x1b[97::113u\x1c\x1b[44:63:109;2u'], '<a><?>'],
  ["AZERTY, whose Ctrl-' is not Ctrl-4", ['\x1b[39::52;5ud'], '\x1b[39::52;5ud'],
  ['German, with and without AltGr', ['\x1b[35::92;5ud\x1b[92::45;5u\x1b[223:63:45;2u'], '<d><?>'],
  ['keys that are held down', ['\x1b[92;5u\x1b[92;5:2u\x1b[92;5:3u\x1b[110u\x1b[110;1:2u\x1b[110;1:3u'], '<n>'],
  ['a focus report in between', ['\x1c\x1b[Od'], '\x1b[O<d>'],
  ['a second press, in its own encoding', ['\x1b[92;5u\x1b[92;5u'], '\x1b[92;5u'],
  ['plain keys before and after, each in a read of its own', ['a', '\x1c', 'd', 'b'], 'a<d>b'],
  ['plain keys that end a sequence', ['\x1b[92;', '5u', 'd'], '<d>'],
  ['a paste whose end is cut in two', ['\x1b[200~\x1cd\x1b', '[201~\x1cd'], '\x1b[200~\x1cd\x1b[201~<d>'],
])('the prefix is understood with %s', (_, reads, expected) => {
  let seen = '';
  const listener = {
    input: (bytes) => (seen += Buffer.from(bytes).toString('latin1')),
    prefixed: () => {},
    command: (key) => (seen += `<${key}>`),
    isMenuOpen: () => false,
  };
  const keyboard = new Keyboard('C-\\', new OuterQueries(() => {}), new Focus(), listener);
  for (const bytes of reads) keyboard.feed(Buffer.from(bytes, 'latin1'));
  expect(seen).toBe(expected);
});

test.each([
  ['Ctrl-B in Russian', '\x1b[1080::98;5u', '\x02'],
  ['the same with no position', '\x1b[1080;133u', '\x02'],
  ['Ctrl-B in Greek', '\x1b[946;5u', '\x02'],
  ['Ctrl-B in Hebrew', '\x1b[1504;5u', '\x02'],
  ['Ctrl-B in Dvorak', '\x1b[98::110;5u', '\x02'],
  ["Dvorak's Ctrl-', where Q is", '\x1b[39::113;5u', '\x1b[39::113;5u'],
  ["AZERTY's Ctrl-comma, where M is", '\x1b[44::109;5u', '\x1b[44::109;5u'],
  ["AZERTY's 1", '\x1b[38:49:49;2u', '1'],
  ["German's Z, where Y is", '\x1b[122::121u', 'z'],
  ['a sign behind AltGr', '\x1b[113;7;64u', '@'],
  ['composed text', '\x1b[0;;229u', 'å'],
  ['a Russian letter', '\x1b[1085::121;;1085u', 'н', 'y'],
  ['a Russian letter under Caps Lock', '\x1b[1085::121;65u', 'Н', 'y'],
  ['a Russian letter with no position, which must not approve', '\x1b[1085u', 'н'],
  ["the keypad's 2", '\x1b[57401;129u', '2'],
  ["the keypad's Enter", '\x1b[57414u', '\r'],
  ['an arrow under Num Lock', '\x1b[1;129A', '\x1b[A'],
])('%s is read', (_, token, key, shortcut = key) => {
  const latin1 = (text) => Buffer.from(text).toString('latin1');
  expect(readPress(token)).toEqual({ key: latin1(key), shortcut: latin1(shortcut) });
});
