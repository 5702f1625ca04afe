// The switcher's list, keys and preview, on a stand-in for the daemon.

import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { classicKeys, firstKey } from '../../src/cli/attach/key-presses.ts';
import { Switcher } from '../../src/cli/attach/switcher/switcher.ts';
import { Reference } from '../support/reference.ts';

const DOWN = '\x1b[B';
const BLOCKED = { status: { state: 'blocked', message: 'Allow it?' } };

function terminal(name, workspace = '/w/shop', more = {}) {
  const host = more.host ?? 'local';
  const running = { state: 'running', hostState: 'online', keeperReachable: true, status: { state: 'idle' } };
  const id = host === 'local' ? name : `${host}/${name}`;
  return { id, name, host, workspace, title: '', command: ['/bin/sh'], ...running, ...more };
}

const screenOf = (text) => ({ text, cursor: { x: 0, y: 0 }, alternate: false });

/** Opens a switcher in the first terminal. Its list arrives with the first `settle`. */
function open(terminals, { grid = { cols: 60, rows: 24 }, read = async (id) => screenOf(`in ${id}`) } = {}) {
  const screen = new Reference(grid);
  const client = { list: async () => terminals, read };
  const switcher = new Switcher({
    client,
    currentId: terminals[0].id,
    insideId: undefined,
    window: () => grid,
    isDaemonUp: async () => true,
  });
  const paint = () => screen.write(switcher.paint());
  switcher.follow(paint, new AbortController().signal);
  const rows = () => screen.rows().map((row) => row.replace(/ +/g, ' ').trim());
  return {
    screen,
    rows,
    chosen: () => rows().findLast((row) => row.startsWith('>')),
    settle: (ms = 0) => vi.advanceTimersByTimeAsync(ms),
    /** Returns the id of the terminal that was picked, null if it was closed, and undefined if it is still open. */
    async type(text) {
      for (
        let [press, rest] = firstKey(Buffer.from(text).toString('latin1'));
        press || rest;
        [press, rest] = firstKey(rest)
      ) {
        const answer = press && switcher.press(press.key);
        const choice = answer instanceof Promise ? await answer : answer;
        if (choice !== undefined) return choice?.id ?? null;
      }
      paint();
    },
  };
}

async function opened(terminals, options) {
  const menu = open(terminals, options);
  await menu.settle();
  return menu;
}

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval'] }));
afterEach(() => void vi.useRealTimers());

const few = () => [
  terminal('web'),
  terminal('db', '/w/api', { title: 'migrations' }),
  terminal('webhooks', '/w/api', { runningCommand: { command: 'cargo watch' } }),
  terminal('café', '/w/shop', { host: 'box' }),
];

describe('the list', () => {
  test('has those that need the user first, and the rest by host and project', async () => {
    const hidden = [terminal('over', '/w', { state: 'exited' }), terminal('far', '/w', { hostState: 'offline' })];
    const menu = await opened([...few(), ...hidden, terminal('claude', '/w/api', BLOCKED)]);
    expect(menu.rows().slice(0, 11)).toEqual([
      '> 5/5',
      'Needs you',
      '> claude blocked api Allow it?',
      'api /w/api',
      'db idle sh migrations',
      'webhooks idle cargo watch',
      'shop /w/shop',
      '*web idle sh',
      'box/shop /w/shop',
      'box/café idle sh',
      expect.stringMatching(/^── claude ─+$/),
    ]);
  });

  test("has a repository's worktrees under it, and finds a terminal by its branch", async () => {
    const more = { worktreeOf: '/w/shop', git: { branch: 'feat/cart' }, command: ['/bin/sh', '-c', 'npm start'] };
    const menu = await opened([terminal('web'), terminal('server', '/w/shop.worktrees/cart', more)]);
    expect(menu.rows().slice(1, 4)).toEqual([
      'shop /w/shop',
      expect.stringContaining('web'),
      expect.stringContaining('server idle feat/cart npm start'),
    ]);
    await menu.type('feat');
    expect(menu.rows().slice(0, 2)).toEqual(['> feat 1/2', '> server idle shop feat/cart npm start']);
  });

  test.for([
    ['web', 'web'],
    ['wbhk', 'webhooks'],
    ['api web', 'webhooks'],
    ['box', 'box/café'],
    ['MIGR', 'db'],
    ['cargo', 'webhooks'],
    ['nothing such', undefined],
  ])('finds by "%s", also before the list has come', async ([query, id]) => {
    expect(await open(few()).type(`${query}\r`)).toBe(id);
  });

  test('keeps the choice on its terminal and its row while others come and go', async () => {
    const terminals = Array.from({ length: 200 }, (_, i) => terminal(`t${i}`));
    const menu = await opened(terminals, { grid: { cols: 40, rows: 10 } });
    await menu.type('\x1b[6~'.repeat(20));
    const before = menu.rows();
    expect(menu.chosen()).toBe('> t100 idle sh');
    terminals.splice(10, 3, terminal('new', '/w/shop', BLOCKED));
    await menu.settle(1000);
    expect(menu.rows()).toEqual(['> 198/198', ...before.slice(1, 7), 'in t100', '', '']);
    expect(await menu.type('\r')).toBe('t100');
  });

  test('goes nowhere if the chosen terminal has been removed', async () => {
    const terminals = few();
    const menu = await opened(terminals);
    await menu.type('db');
    terminals.splice(1, 1);
    await menu.settle(1000);
    expect([menu.chosen(), await menu.type('\r')]).toEqual(['> db lost api sh migrations', undefined]);
  });
});

describe('keys', () => {
  test.for([
    ['arrows', `${DOWN}\x1bOA\x1bOA\r`, 'webhooks'],
    ['Ctrl-N and Ctrl-P, which go round', '\x0e\x0e\x0e\x10\r', 'db'],
    ['Page Up', '\x1b[5~\r', 'db'],
    ['Backspace', 'dbéé\x7f\x7f\r', 'db'],
    ['Ctrl-U and Ctrl-W', 'x y\x15db zz\x17\r', 'db'],
    ['a paste with line breaks', '\x1b[200~api\rweb\n\x03\x1b[201~\r', 'webhooks'],
    ['kitty', '\x1b[233u\x1b[233;1:3u\x1b[120u\x1b[127u\x1b[102;;102u\x1b[117;5u\x1b[100u\x1b[98;129u\x1b[13u', 'db'],
    ["kitty's arrows", '\x1b[1;129:1B\x1b[1;129:3B\x1b[57414u', 'box/café'],
    ['modifyOtherKeys', '\x1b[27;5;112~\x1b[27;1;13~', 'webhooks'],
    ['reports of the mouse and the focus', '\x1b[<0;3;3M\x1b[M abd\x1b[O\x1b[Ib\r', 'db'],
    ['a key with Alt', '\x1bb\r', 'web'],
    ['Escape', '\x1b[27u', null],
  ])('%s', async ([, keys, id]) => {
    expect(await open(few()).type(keys)).toBe(id);
  });

  test("that were sent under another program's modes become classic ones", () => {
    const kitty = '\x1b[13;1:3u\x1b[108;2u\x1b[<35;1;1M\x1b[233u\x1b[98;3u\x1b[99;5u\x1b[A.';
    expect(Buffer.from(classicKeys(kitty), 'latin1').toString()).toBe('Lé\x1bb\x03\x1b[A.');
  });
});

describe('the preview', () => {
  test('has the end of the screen, in colour and cropped', async () => {
    const text = `${'old\n'.repeat(30)}\x1b[0;31m.${'日'.repeat(50)}\x1b[0m`;
    const menu = await opened(few(), { grid: { cols: 40, rows: 10 }, read: async () => screenOf(text) });
    expect(menu.rows().slice(7)).toEqual(['old', 'old', `.${'日'.repeat(19)}`]);
    expect(menu.screen.terminal.buffer.active.getLine(9).getCell(0).getFgColor()).toBe(1);
  });

  test('of a slow host holds up nothing, and is never shown under another name', async () => {
    const answers = [];
    const read = (id) => (id.startsWith('box/') ? new Promise((r) => answers.push(r)) : Promise.resolve(screenOf(id)));
    const far = Array.from({ length: 20 }, (_, i) => terminal(`t${i}`, '/w', { host: 'box' }));
    const menu = await opened([terminal('near'), ...far], { read, grid: { cols: 250, rows: 70 } });
    for (const _ of [...far, 'near']) await menu.type(DOWN);
    for (const answer of answers) answer(screenOf('late'));
    await menu.settle();
    expect([answers.length, menu.rows()[1], menu.screen.text().includes('late')]).toEqual([
      4,
      'shop /w/shop │ near',
      false,
    ]);
  });

  test('lets no sequence of a terminal through', async () => {
    const evil = '\x1b[?1000h\x07\x9b?1h';
    const fields = { title: evil, command: [evil], status: { state: 'blocked', message: evil } };
    const terminals = [terminal(evil, `/${evil}`, fields), terminal('b', `/${evil}`, { title: evil })];
    const menu = await opened(terminals, { read: async () => screenOf(evil), grid: { cols: 250, rows: 9 } });
    expect([menu.screen.modes(), menu.screen.bells]).toEqual([new Reference({ cols: 250, rows: 9 }).modes(), 0]);
    expect(menu.rows()[1]).toContain('│ \\u001b[?1000h\\u0007\\u009b?1h');
  });
});
