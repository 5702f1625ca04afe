// Command lines as they come out of npm's berth.ps1.

import { expect, test } from 'vitest';
import { defineCommands } from '../../src/cli/commands.ts';
import { Invocation } from '../../src/cli/invocation.ts';
import { withSeparator } from '../../src/cli/separator.ts';

const program = defineCommands(new Invocation(false));
const restored = (line) => withSeparator(program, line.split(' ')).join(' ');

test.each([
  'exec -- gh pr list --json title',
  'exec -- npm test -- --watch',
  '--profile work --json exec --in dev --timeout=5s -- make -e',
  'open -d -n web -- python -m http.server',
  'open -dn web -- node --version',
  'open -nweb -e A=b -- open -h',
  'agent start claude --name fix -- --model opus --name other',
  'agent start --name fix codex -- resume --last',
  'host add box user@box -- -p 2222',
])('the -- comes back in: %s', (line) => {
  expect(restored(line.replace(' -- ', ' '))).toBe(line);
  expect(restored(line)).toBe(line);
});

test.each([
  'open --nmae web',
  'open --detach --help',
  'agent start claude --prompt hello --json',
  'agent start --model opus',
  'kill web api --json',
  'write web text --enter',
])('none is added to: %s', (line) => {
  expect(restored(line)).toBe(line);
});
