import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { unknownHookEvents } from '../../src/daemon/base/config/hook-events.ts';
import { formatProblems, parseToml } from '../../src/daemon/base/config/parse.ts';
import { configSchema } from '../../src/protocol/config.ts';

const SAMPLE = '# mine\nprefix = "C-a"\n\n[kill]\nspare = [\n  "one",\n  "two",\n]\n\n[limits]\nviewers = 3\n';
const parse = (text) => parseToml(configSchema, Buffer.from(text), 'config.toml');

test('the defaults are those that the manual gives', () => {
  const [, documented] = /These are the defaults:\s+```toml\n(.*?)```/s.exec(
    readFileSync('docs/reference/configuration.md', 'utf8'),
  );
  expect(parse('')).toEqual(parse(documented));
});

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

test.each([
  ['a long list', `[approvals]\nallow = [\n${'"a ] # \\" [",\n'.repeat(3000)}]\ntyping = "x"`, 3004],
  ['many comments', `${"# it's [\n".repeat(5000)}scrolback = 1`, 5001],
  [
    'texts of several lines',
    `[[hooks]]\ncommand = '''\n[\n"'''\n[[hooks]]\ncommand = """\n\\"""{\n""""\ntimeot = 1`,
    9,
  ],
])('names the line of a mistake after %s', (_, text, line) => {
  expect(() => parse(text)).toThrow(`config.toml, line ${line}: `);
});

test('names each event of a hook that there is not, with its line', () => {
  const hook = (events) => `[[hooks]]\ncommand = "true"\nevents = ${JSON.stringify(events)}\n`;
  const text = hook(['*', 'command.*', 'term*', 'status.changed']) + hook(['command.finsihed', 'comand.*']);
  expect(formatProblems(unknownHookEvents(parse(text)), Buffer.from(text), 'config.toml').split('\n')).toEqual([
    'config.toml, line 6: unknown event "command.finsihed" in a hook (known: command.started, command.finished)',
    expect.stringContaining('line 6: unknown event "comand.*" in a hook (known: terminal.*, '),
  ]);
});
