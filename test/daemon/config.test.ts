import { expect, test } from 'vitest';
import { parseToml } from '../../src/daemon/config/parse.ts';
import { configSchema } from '../../src/protocol/config.ts';

const SAMPLE = '# mine\nprefix = "C-a"\n\n[kill]\nspare = [\n  "one",\n  "two",\n]\n\n[limits]\nviewers = 3\n';
const parse = (text) => parseToml(configSchema, Buffer.from(text), 'config.toml');

test.each([
  ['a byte order mark', `\ufeff${SAMPLE}`],
  ['CRLF', SAMPLE.replaceAll('\n', '\r\n')],
  ['CR', SAMPLE.replaceAll('\n', '\r')],
  ['UTF-16LE', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le').swap16()],
])('reads the same with %s', (_, text) => {
  expect(parse(text)).toEqual(parse(SAMPLE));
  expect(parse(text)).toMatchObject({
    prefix: 'C-a',
    kill: { spare: ['one', 'two'], grace: '2s' },
    limits: { viewers: 3 },
  });
});

test.each([
  [SAMPLE.replace('viewers', 'veiwers'), 'line 11: unknown key "limits.veiwers" (known here: terminals,'],
  [SAMPLE.replace('[limits]', '[limit]'), 'line 10: unknown key "limit"'],
  [SAMPLE.replace('= 3', '= "3"'), 'line 11: limits.viewers = "3": must be a whole number from 1 to 1000'],
  [SAMPLE.replace('"two"', '2'), 'line 5: kill.spare.1 = 2'],
  [SAMPLE.replace('C-a', 'C-m'), 'line 2: prefix = "C-m": must be Ctrl and'],
  [
    `\ufeff${SAMPLE}held_output = "lots"`.replaceAll('\n', '\r\n'),
    'line 12: limits.held_output = "lots": must be a size',
  ],
  ['size_policy = "big"', 'line 1: size_policy = "big": must be one of latest, largest, fixed'],
  ['\nscrollback = = 1', 'line 2: invalid value, in: scrollback = = 1'],
])('names the line of a mistake: %#', (text, expected) => {
  expect(() => parse(text)).toThrow(`config.toml, ${expected}`);
});
