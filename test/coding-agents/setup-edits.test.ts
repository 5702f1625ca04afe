// Editing a user's settings as text.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { json } from '../../src/cli/setup/json.ts';
import { editOwnFile } from '../../src/cli/setup/own-file.ts';
import { existingIn, SettingsText } from '../../src/cli/setup/settings.ts';
import { toml } from '../../src/cli/setup/toml.ts';

const server = { purpose: 'server', at: ['servers', 'berth'], value: { command: 'berth', args: ['mcp'], trust: true } };
const permission = { purpose: 'permission', at: ['permissions', 'allow'], value: 'mcp__berth', isItem: true };

/** Adds the settings, lets the user edit the result, and removes them. */
function roundTrip(format, text, settings, edit = (added) => added) {
  const file = new SettingsText(format, text);
  const existing = existingIn(format, text, settings);
  for (const setting of settings) file.add(setting);
  const added = file.text;
  for (const setting of settings) file.add(setting);
  expect(file.text).toBe(added);
  file.text = edit(added);
  for (const setting of settings) file.remove(setting, existing);
  return { added, removed: file.text };
}

describe('JSON', () => {
  test('follows the indentation and the line ends, and leaves a comment on its line', () => {
    const text = '{\r\n\t"permissions": {\r\n\t\t"allow": [\r\n\t\t\t"Read" // safe\r\n\t\t]\r\n\t}\r\n}';
    const { added, removed } = roundTrip(json, text, [permission]);
    expect(added).toBe(text.replace('"Read" // safe', '"Read", // safe\r\n\t\t\t"mcp__berth"'));
    expect(removed).toBe(text);
  });

  test('gives back the same bytes, however the file is laid out', () => {
    const gap = fc.constantFrom('', ' ', '\n', '\n  ', '  \n\n\t', '\r\n ', '\r', ' // a, "b" }\n', ' /* c, // d */ ');
    const container = (open, close, members) =>
      fc.tuple(fc.subarray(members), fc.boolean(), fc.infiniteStream(gap)).chain(([some, hasComma, gaps]) =>
        fc.tuple(...some).map((texts) => {
          const next = () => gaps.next().value;
          const inside = texts.map((text) => next() + text + next()).join(',');
          return `${open}${inside}${hasComma && inside ? ',' : ''}${next()}${close}`;
        }),
      );
    const member = (key, value) => value.map((text) => `"${key}": ${text}`);
    const url = fc.constant('"http://a, b"');
    const root = container('{', '}', [
      member('permissions', container('{', '}', [member('allow', container('[', ']', [url, url])), member('a', url)])),
      member('servers', container('{', '}', [member('other', url)])),
      member('b', url),
    ]);
    fc.assert(
      fc.property(root, (text) => {
        const { added, removed } = roundTrip(json, text, [server, permission]);
        expect(json.parse(added).servers.berth).toEqual(server.value);
        expect(json.parse(added).permissions.allow.at(-1)).toBe('mcp__berth');
        expect(removed).toBe(text);
      }),
      { numRuns: 300 },
    );
  });

  test('keeps what the user has added since', () => {
    const edit = (text) => text.replace('"mcp__berth"', '"mcp__berth", "Edit"');
    expect(json.parse(roundTrip(json, '{}', [server, permission], edit).removed)).toEqual({
      permissions: { allow: ['Edit'] },
    });
  });

  test('keeps an entry that the user has changed since', () => {
    const { removed } = roundTrip(json, '{}', [server], (text) => text.replace('"mcp"', '"mcp", "--name=me"'));
    expect(json.parse(removed).servers.berth).toEqual({ ...server.value, args: ['mcp', '--name=me'] });
  });

  test("gives the user's own entry only the keys that it lacks, and takes only those back", () => {
    const text =
      '{"servers": {"berth": {"command": "berth", "args": ["mcp"]}}, "permissions": {"allow": ["mcp__berth"]}}';
    const { added, removed } = roundTrip(json, text, [server, permission]);
    expect(added).toBe(text.replace('["mcp"]', '["mcp"], "trust": true'));
    expect(removed).toBe(text);
  });

  test('does not trust an entry that runs something else', () => {
    const text = '{"servers": {"berth": {"command": "ssh"}}}';
    expect(roundTrip(json, text, [server])).toEqual({ added: text, removed: text });
  });

  test('edits the last of two equal keys, which is the one that counts', () => {
    const { added } = roundTrip(json, '{"servers": {}, "servers": {}}', [server]);
    expect(JSON.parse(added).servers.berth).toEqual(server.value);
  });

  test.each([
    ['{\n"a": 1\n"b": 2}', 'It is not valid JSON: comma expected in line 3'],
    ['[]', 'It does not hold an object'],
    ['{"permissions": []}', 'permissions is not an object'],
    ['{"permissions": {"allow": "all"}}', 'permissions.allow is not a list'],
  ])('says what is wrong with %j', (text, cause) => {
    expect(() => new SettingsText(json, text).add(permission)).toThrow(cause);
  });
});

describe('TOML', () => {
  test.each([
    'model = "a" # why\n',
    'model = "a"  ',
    '# only a comment\r\n\r\n',
    '[servers]\n',
    '[servers.other]\ncommand = "a"\n\n[last]\ntext = """\n[servers.berth]\n"""\n',
    '[servers."berth"] # mine\r\ncommand = \'berth\'\r\nargs = [\r\n  "mcp",\r\n] # end\r\n\r\n[servers.berth.env]\r\nA = "b"',
  ])('gives back the same bytes for %j', (text) => {
    const { added, removed } = roundTrip(toml, text, [server]);
    expect(toml.parse(added).servers.berth).toMatchObject(server.value);
    expect(/[^\r]\n/.test(added)).toBe(!text.includes('\r'));
    expect(removed).toBe(text);
  });

  test('keeps a table that was added after its own', () => {
    const { removed } = roundTrip(toml, 'a = 1\n', [server], (text) => `${text}\n# mine\n[b]\nc = 2\n`);
    expect(removed).toBe('a = 1\n\n# mine\n[b]\nc = 2\n');
  });

  test.each([
    ['a = 1\na = 2', /not valid TOML: .* in line 2/],
    ['servers = { other = { command = "a" } }', /only if it is written as a table/],
  ])('says what is wrong with %j', (text, cause) => {
    expect(() => new SettingsText(toml, text).add(server)).toThrow(cause);
  });
});

test("an earlier version's file is updated, and one that the user has changed is kept", () => {
  const file = (content) => ({ purpose: 'skill', file: 'SKILL.md', content });
  const { text: old } = editOwnFile(file('old\n'), undefined, false);
  expect(editOwnFile(file('new\n'), old, false).text).toMatch(/^new\n/);
  expect(editOwnFile(file('new\n'), old.replaceAll('\n', '\r\n'), true).text).toBeUndefined();
  for (const changed of [`mine\n${old}`, `${old}mine\n`, 'old\n', ''])
    for (const remove of [false, true]) expect(editOwnFile(file('new\n'), changed, remove).text).toBe(changed);
});
