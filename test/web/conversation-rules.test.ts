// What the Conversation view holds, and what it says of a tool call.

import { expect, test } from 'vitest';
import { MAX_ENTRIES, withLater } from '../../src/web/pane/conversation/excerpt.ts';
import { subjectOf, titleOf } from '../../src/web/pane/conversation/tool-arguments.ts';

const entry = (number, text = '') => ({ id: `${number}`, time: new Date(number * 1000).toISOString(), text });
const changes = (...entries) => ({ entries, changesOnly: true });

test('a change keeps its place, and one from before the excerpt is left out', () => {
  const excerpt = { entries: [entry(5), entry(6)], more: true };
  const { entries } = withLater(excerpt, changes(entry(7), entry(5, 'ended'), entry(1)), undefined);
  expect(entries).toEqual([entry(5, 'ended'), entry(6), entry(7)]);
});

test('a full excerpt drops its start, unless that is being read', () => {
  const full = { entries: Array.from({ length: MAX_ENTRIES }, (_, i) => entry(i)), more: false };
  const next = changes(entry(MAX_ENTRIES));
  expect(withLater(full, next, undefined)).toMatchObject({
    entries: [...full.entries.slice(1), ...next.entries],
    more: true,
    newer: false,
  });
  expect(withLater(full, next, '0')).toMatchObject({ ...full, newer: true });
});

test.for([
  ['{"old_string":"a","file_path":"/work/src/a.ts"}', null, 'src/a.ts'],
  ['{"filePath":"/etc/hosts"}', null, '/etc/hosts'],
  ['*** Begin Patch\n*** Update File: a.ts\n@@\n*** Add File: b.ts\n+x', null, 'a.ts, b.ts'],
  ['{"description":"List"}', 'ls\n  /work/a', 'ls /work/a'],
  ['{}', null, ''],
])('the subject of %j', ([text, command, subject]) => {
  expect(subjectOf({ text, tool: { command } }, '/work')).toBe(subject);
});

test("an MCP tool's name comes before its server's", () => {
  const names = ['mcp__berth__terminal_exec', 'mcp__my_notes.add_note', 'Read'];
  expect(names.map(titleOf)).toEqual(['terminal_exec (berth)', 'add_note (my_notes)', 'Read']);
});
