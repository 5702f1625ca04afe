import { expect, test } from 'vitest';
import { terminalTable } from '../../src/cli/summaries.ts';
import { table } from '../../src/cli/table.ts';

test('a table takes more rows than a call takes arguments', () => {
  const rows = Array.from({ length: 140_000 }, (_, index) => [`${index}`, 'x']);
  const lines = table([{ title: 'N' }, { title: 'X' }], rows, 80);
  expect([lines.length, lines[1], lines.at(-1)]).toEqual([140_001, '0       x', '139999  x']);
});

test('at 80 columns, a list of worktrees keeps the branch, the ports and the last line', () => {
  const terminal = {
    ...{ id: 't2345678', name: 'fix-login', host: 'local', workspace: '/w', cwd: '/w', command: ['claude'], title: '' },
    ...{ state: 'running', hostState: 'online', keeperReachable: true, activeAt: new Date().toISOString() },
    ...{ git: { repository: '/w', branch: 'fix-login', changed: 3 }, ports: [5173], profile: 'default' },
    status: { state: 'done', unread: true, message: 'The login form works now, and has tests.' },
  };
  expect(terminalTable([terminal], 80)).toEqual([
    'NAME       ID        BRANCH     CHANGED  STATUS         PORTS  LAST LINE',
    'fix-login  t2345678  fix-login  3        done (unread)  5173   The login form w…',
  ]);
});
