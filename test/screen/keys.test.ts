import { expect, test } from 'vitest';
import { Focus } from '../../src/cli/attach/focus.ts';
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
  ['a focus report in between', ['\x1c\x1b[Od'], '\x1b[O<d>'],
  ['a second press, in its own encoding', ['\x1b[92;5u\x1b[92;5u'], '\x1b[92;5u'],
  ['plain keys before and after, each in a read of its own', ['a', '\x1c', 'd', 'b'], 'a<d>b'],
  ['plain keys that end a sequence', ['\x1b[92;', '5u', 'd'], '<d>'],
  ['a paste whose end is cut in two', ['\x1b[200~\x1cd\x1b', '[201~\x1cd'], '\x1b[200~\x1cd\x1b[201~<d>'],
])('the prefix is understood with %s', (_, reads, expected) => {
  let seen = '';
  const listener = {
    input: (bytes) => (seen += Buffer.from(bytes).toString('latin1')),
    command: (key) => (seen += `<${key}>`),
    isMenuOpen: () => false,
  };
  const keyboard = new Keyboard('C-\\', new OuterQueries(() => {}), new Focus(), listener);
  for (const bytes of reads) keyboard.feed(Buffer.from(bytes, 'latin1'));
  expect(seen).toBe(expected);
});
