// What `berth setup` gives the coding agents on Windows.

import { expect, onTestFinished, test, vi } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { pluginPrelude } from '../../src/agents/setup.ts';
import { json } from '../../src/cli/setup/json.ts';
import { SettingsText } from '../../src/cli/setup/settings.ts';
import { system } from '../../src/platform/windows/system.ts';

const berth = system.commandFor('berth');
const context = { home: 'C:\\Users\\a b', env: {}, skill: '', isOnPath: true, berth, hookShell: system.hookShell };
const changes = BUILT_IN_AGENTS.flatMap(({ setup }) => setup?.(context) ?? []);

test('every agent starts the server through cmd', () => {
  const servers = changes.filter(({ purpose }) => purpose === 'server');
  const commands = servers.map(({ value }) => [value.command, value.args ?? []].flat());
  expect(commands).toEqual(BUILT_IN_AGENTS.map(() => [...berth, 'mcp']));
});

test("a plug-in's source keeps the backslashes of cmd's path", () => {
  const source = pluginPrelude(context, 'pi').replace(/^import .*/m, '');
  let command = [];
  const spawn = (file, args) => {
    command = [file, ...args];
    return { on: () => ({ unref() {} }) };
  };
  new Function('spawn', `${source}; report('id')`)(spawn);
  expect(command).toEqual([...berth, 'agent', 'hook', 'pi']);
});

test('a hook that the user has reworded is not added again', () => {
  const hook = changes.find(({ at }) => at?.[1] === 'SessionStart');
  const text = JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ command: 'berth.cmd agent hook claude' }] }] } });
  expect(new SettingsText(json, text).add(hook).action).toBe('keep');
});

test.each([
  ['D:\\data\\my.db', 'D:\\data\\my.db'],
  ['\\\\server\\share\\my.db', '\\\\server\\share\\my.db'],
  ['my.db', 'C:\\a/.local/share/opencode/my.db'],
  [undefined, 'C:\\a/.local/share/opencode/opencode.db'],
])("opencode's plug-in finds the database when OPENCODE_DB is %s", (OPENCODE_DB, database) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { content } = changes.find((change) => change.content?.includes('OPENCODE_DB'));
  const source = content.slice(content.indexOf('async function tui')).replace('export default', 'return');
  const report = vi.fn();
  const { tui } = new Function('process', 'report', source)(
    { env: { BERTH_TERMINAL: 't', USERPROFILE: 'C:\\a', OPENCODE_DB } },
    report,
  );
  const route = { current: { params: { sessionID: 'id' } } };
  tui({ route, state: { session: { get: () => ({}) } }, lifecycle: { onDispose() {} } });
  vi.runOnlyPendingTimers();
  expect(report).toHaveBeenCalledWith('id', database);
});
