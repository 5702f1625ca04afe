// `berth attach` in a real PTY.

import { mkdirSync, readlinkSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { attachCases, hasCorpus, recordedStreams } from '../support/corpus.ts';
import { BERTH, eventually, isAlive } from '../support/home.ts';
import { need } from '../support/programs.ts';
import { Reference } from '../support/reference.ts';
import { test } from '../support/shared-daemon.ts';
import { PREFIX } from '../support/window.ts';

const GRID = { cols: 80, rows: 24 };
const numbered = (from, to, word = 'line') => Array.from({ length: to - from + 1 }, (_, i) => `${word} ${from + i}`);
const printed = (lines) => lines.map((line) => `${line}\r\n`).join('');
const ALL_MODES =
  '\x1b[?1049h\x1b[>7u\x1b[>1u\x1b[?1;1003;1006;1004;2004h\x1b[?25;7l\x1b=\x1b[>4;2m\x1b[6 q\x1b[4h\x1b[3;9r\x1b[?6h\x1b(0\x1b[31m\x1b]4;1;#123456\x07\x1b]2;a\x07\x1b[22t\x1b]2;b\x07\x1b[3g';

/** Attach keeps the outer terminal's own title beneath the program's, and asks to be told of new colours. */
function asOuter(reference) {
  const state = reference.state();
  const [title, icon] = [state.modes.title, state.modes.icon].map((stack) => ['', ...stack]);
  return { ...state, modes: { ...state.modes, title, icon, colorSchemeUpdates: true } };
}

async function expectConvergence(home, { cols, rows }, before, after) {
  const puppet = await home.puppet({ grid: { cols, rows } });
  await puppet.print(before);
  const window = await home.attach(puppet, { cols, rows });
  await puppet.print(after);
  // xterm.js would drop a character that is cut short.
  const text = Buffer.concat([before, after].map((part) => Buffer.from(part))).toString();
  const expected = asOuter(new Reference({ cols, rows }).write(text));
  await window.until(() => expect(window.screen.state()).toEqual(expected));
  // The replies are to attach's own queries.
  expect(window.screen.replies).toBe('\x1b[?0u\x1b[?1;2c');
  await window.close();
  // A recorded agent that waits would be counted in the next window's title.
  await home.client.kill(puppet.id);
}

describe('convergence', () => {
  test('keeps the columns in an outer terminal that measures each code point', async ({ home }) => {
    const line = '👩\u200d💻👍🏽⚠\ufe0fx\x1b[8Gy\r\n';
    const puppet = await home.puppet({ grid: GRID });
    const window = await home.attach(puppet, GRID);
    window.screen.measure.byCluster = false;
    await puppet.print(line);
    await window.shows('👩\u200d👍⚠\ufe0f xy');
    await window.close();
    await home.client.kill(puppet.id);
  });

  test.skipIf(!hasCorpus)('holds for every attach case of the corpus', async ({ home }) => {
    for (const { before, after, ...grid } of attachCases()) await expectConvergence(home, grid, before, after);
  });

  test.skipIf(!hasCorpus)('holds for recorded programs, cut at seeded bytes', async ({ home }) => {
    for (const { name, bytes, ...grid } of recordedStreams().filter(({ name }) => !name.startsWith('xtermjs'))) {
      const [cut, end] = fc
        .sample(fc.nat(bytes.length), { seed: name.length, numRuns: 2, unbiased: true })
        .sort((a, b) => a - b);
      // An outer terminal is spared the erasing of its scrollback.
      const kept = (part) => Buffer.from(part.toString('latin1').replaceAll('\x1b[3J', ''), 'latin1');
      await expectConvergence(
        home,
        grid,
        kept(bytes.subarray(0, cut)),
        Buffer.concat([kept(bytes.subarray(cut, end)), Buffer.from('\x18.')]),
      );
    }
  });

  test('holds with every mode on, cut inside a sequence', async ({ home }) => {
    await expectConvergence(
      home,
      GRID,
      `${printed(numbered(1, 50))}${ALL_MODES}lqk\x1b[38;5`,
      ';196m日本\x1b[<u\x1b[23t\n',
    );
  });

  test('vim comes back with its screen, history and keys after the window closes and the daemon is killed', async ({
    home,
    skip,
  }) => {
    need('vim', skip);
    const first = home.window(['open', '--name', 'work']);
    await first.shows('$');
    await first.type('seq -f "old %g" 100; vim -u NONE -N notes\r');
    await first.shows('"notes" [New]');
    await first.type('ione\rtwo\x1b:set number\r');
    await first.shows('  2 two');
    const { pid } = await home.client.get('work');
    const screen = first.screen.rows();
    await first.close();
    await home.killDaemon();

    const second = home.window(['attach', 'work']);
    await second.until(() => expect(second.screen.rows()).toEqual(screen));
    expect(second.screen.modes().applicationCursorKeys).toBe(true);
    await second.type('\x1bOAA!\x1b:wq\r');
    await second.shows('old 100');
    expect(home.file('notes')).toBe('one!\ntwo\n');
    expect(second.screen.lines().filter((line) => line.startsWith('old'))).toEqual(numbered(1, 100, 'old'));
    expect((await home.client.get('work')).pid).toBe(pid);
  });
});

describe('the outer terminal', () => {
  const own = '\x1b]0;mine\x07\x1b[>1u';

  test.for(['detach', 'exit', 'SIGTERM', 'SIGHUP', 'SIGINT'])(
    'has its modes and tty back after %s',
    async (way, { home }) => {
      const puppet = await home.puppet();
      const line = `stty -g >before; sh -c 'echo $$ >pid; exec "$0" "$@"' ${process.execPath} ${BERTH} attach ${puppet.id}; stty -g >after; echo BACK; read x`;
      const window = home.run(['sh', '-c', line], { before: own });
      await window.attached();
      await puppet.print(`${ALL_MODES}\x1b[?2026hend`);
      await window.until(() => window.raw.includes('2026hend'));
      if (way === 'detach') await window.type('\x1b[92;5u\x1b[100u');
      else if (way === 'exit') await home.client.kill(puppet.id);
      else process.kill(Number(home.file('pid')), way);
      await window.shows('BACK');
      const { primary, alternate, cursor, ...state } = window.screen.state();
      const untouched = new Reference(GRID).write(own);
      expect(untouched.state()).toMatchObject(state);
      expect(window.screen.modes()).toEqual(untouched.modes());
      expect([primary.tabs, primary.margins]).toEqual([untouched.state().primary.tabs, [0, 23]]);
      expect(home.file('after')).toBe(home.file('before'));
    },
  );

  test('keeps its scrollback and screen through attach, clear and reset', async ({ home }) => {
    const mine = numbered(1, 40, 'mine');
    const puppet = await home.puppet();
    await puppet.print(printed(numbered(1, 30)));
    const window = await home.attach(puppet, { before: `${printed(mine)}half a line` });
    await puppet.print('\x1b[H\x1b[2J\x1b[3J\x1b[?3J\x1bcafter');
    await window.shows('after');
    expect(window.screen.lines().slice(0, 48)).toEqual([...mine, 'half a line', ...numbered(1, 7)]);
    expect(window.raw).not.toMatch(/\x1bc|3J/);
    expect(await home.text(puppet, { scrollback: true })).toBe('after');
  });

  test('loses and repeats no line as its window grows and shrinks', async ({ home }) => {
    const mine = numbered(1, 40, 'mine');
    const puppet = await home.puppet();
    await puppet.print(printed(numbered(1, 26)));
    const window = await home.attach(puppet, { before: printed(mine) });
    for (const [cols, rows] of [
      [80, 40],
      [60, 10],
      [100, 30],
    ]) {
      const repaints = window.raw.split('\x1b[?2026h').length;
      window.resize(cols, rows);
      await window.until(
        () => window.raw.split('\x1b[?2026h').length > repaints && !window.screen.modes().synchronizedOutput,
      );
      expect(await home.client.get(puppet.id)).toMatchObject({ cols, rows });
      expect(window.screen.lines().filter(Boolean)).toEqual([...mine, ...numbered(1, 26)]);
    }
  });

  test('loses no line when the grid is resized by someone else, and repeats none while its view is cropped', async ({
    home,
  }) => {
    const puppet = await home.puppet();
    const window = await home.attach(puppet);
    const line = (n) => `line ${n} ${'x'.repeat(n % 3 ? 0 : 60)}`.trim();
    let count = 0;
    for (const grid of [{ cols: 80, rows: 12 }, { cols: 40, rows: 12 }, { cols: 160, rows: 40 }, GRID]) {
      await puppet.print(printed(Array.from({ length: 50 }, () => line(++count))));
      await window.shows(`line ${count}`);
      await home.client.resize(puppet.id, grid);
    }
    await puppet.print('end');
    await window.shows('end');
    const shown = window.screen
      .text()
      .match(/(?<=^line )\d+/gm)
      .map(Number);
    expect(shown).toEqual(Array.from({ length: count }, (_, i) => i + 1));
  });

  test('of another size gets every line of a terminal that has exited', async ({ home }) => {
    const terminal = await home.open('seq -f "line %g" 60; printf "%0100d\\n" 7', { grid: { cols: 120, rows: 40 } });
    await home.ends(terminal);
    const window = home.window(['attach', terminal.id]);
    await window.exited;
    expect(window.screen.lines().filter(Boolean)).toEqual([
      ...numbered(1, 60),
      '0'.repeat(80),
      `${'0'.repeat(19)}7`,
      '[sh exited with code 0]',
    ]);
  });

  test('does not push keyboard flags or titles again on a second snapshot', async ({ home }) => {
    const puppet = await home.puppet();
    await puppet.print(`\x1b[>3u${ALL_MODES}`);
    const window = await home.attach(puppet);
    const modes = window.screen.modes();
    window.resize(90, 30);
    await eventually(async () => expect((await home.client.get(puppet.id)).cols).toBe(90));
    await puppet.print('\x1b(Bdone');
    await window.shows('done');
    expect(window.screen.modes()).toEqual(modes);
  });

  test('gets bells, notifications and clipboard writes live, and never again', async ({ home }) => {
    const effects = ['\x1b]9;hello\x1b\\', '\x1b]777;notify;a;b\x1b\\', '\x1b]52;c;aGk=\x1b\\'];
    const puppet = await home.puppet();
    const first = await home.attach(puppet);
    await puppet.print(`\x07${effects.join('')}one`);
    await first.shows('one');
    await home.killDaemon();
    const second = await home.attach(puppet);
    home.configure('clipboard = false');
    await puppet.print(`${effects[2]}two`);
    await Promise.all([first.shows('onetwo'), second.shows('onetwo')]);
    const counts = (window) => [window.screen.bells, ...effects.map((effect) => window.raw.split(effect).length - 1)];
    expect([counts(first), counts(second)]).toEqual([
      [1, 1, 1, 1],
      [0, 0, 0, 0],
    ]);
  });

  test('lends its colours to the program, from replies that arrive split', async ({ home }) => {
    const puppet = await home.puppet();
    const window = await home.attach(puppet);
    for (const part of ['\x1b]10;rgb:11', '11/2222/3333\x1b', '\\a\x1b]11;rgb:ffff/ff', 'ff/eeee\x07b'])
      await window.type(part);
    await eventually(() => expect(puppet.input()).toBe('ab'));
    await puppet.print('\x1b]10;?\x07\x1b]11;?\x07\x1b[?996n');
    await eventually(() =>
      expect(puppet.input()).toBe('ab\x1b]10;rgb:1111/2222/3333\x07\x1b]11;rgb:ffff/ffff/eeee\x07\x1b[?997;2n'),
    );
  });

  test('that goes light is reported to a program that asked', async ({ home }) => {
    const puppet = await home.puppet();
    await puppet.print('\x1b[?2031h');
    const window = await home.attach(puppet);
    await window.type('\x1b[?997;2n');
    await window.until(() => window.raw.split(']11;?').length === 3);
    await window.type('\x1b]11;rgb:ff/ff/ff\x07');
    await eventually(() => expect(puppet.input()).toBe('\x1b[?997;2n'));
  });

  test('that stops reading gets only the lines it has not seen, with the gap marked', async ({ home }) => {
    const terminal = await home.open('echo ready; read go; seq -f %076.0f 100000; echo finished; read stay');
    const window = await home.attach(terminal, { scrollback: 120_000, cols: 80 });
    await window.shows('ready');
    window.pty.setPaused(true);
    await home.client.write(terminal.id, { text: '\r' });
    await home.shows(terminal, 'finished');
    window.pty.setPaused(false);
    // A window that seems slow is sent the screen first, and the history after it.
    await window.until(() => window.raw.includes('lines skipped]'));
    await window.shows('finished');
    const lineAt = (number) => `${number}`.padStart(76, '0');
    let next = 1;
    const gaps = [];
    for (const line of window.screen.lines().slice(2, -2)) {
      const skipped = /^\[berth: (\d+) lines skipped\]$/.exec(line)?.[1];
      if (skipped) gaps.push(skipped);
      else if (line !== lineAt(next)) expect(line).toBe(lineAt(next));
      next += Number(skipped ?? 1);
    }
    expect([next, gaps.length]).toEqual([100_001, 1]);
  });
});

describe('size', () => {
  const gridOf = async (home, { id }) => {
    const { cols, rows } = await home.client.get(id);
    return `${cols}x${rows}`;
  };

  test('follows the first viewer until another types or it leaves', async ({ home }) => {
    const puppet = await home.puppet();
    const first = await home.attach(puppet, { cols: 100, rows: 30 });
    const second = await home.attach(puppet, { cols: 60, rows: 20 });
    const watcher = home.window(['attach', '--watch', puppet.id], { cols: 40, rows: 10 });
    await watcher.attached();
    await watcher.type('ignored');
    const reports = '\x1b[I\x1b[<35;1;1M\x1b[O';
    await second.type(reports);
    await eventually(() => expect(puppet.input()).toBe(reports));
    await home.client.write(puppet.id, { text: 's' });
    await home.killDaemon();
    await eventually(async () => expect((await home.client.get(puppet.id)).viewers).toBe(3));
    expect(await gridOf(home, puppet)).toBe('100x30');
    await second.type('x');
    await eventually(async () => expect(await gridOf(home, puppet)).toBe('60x20'));
    await second.detach();
    await eventually(async () => expect(await gridOf(home, puppet)).toBe('100x30'));
    await first.detach();
    expect([await gridOf(home, puppet), puppet.input()]).toEqual(['100x30', `${reports}sx`]);
  });

  test('is not taken by a cropped viewer that returns first and wants a repaint', async ({ home }) => {
    const { id, epoch } = await home.open('cat');
    const returning = { surface: 'outer', window: { cols: 60, rows: 20 }, maySize: true, resume: { epoch, top: 0 } };
    const view = await home.view({ id }, returning).ready;
    expect(view.screen.terminal.cols).toBe(80);
    // With nobody else coming back, the size is its own after all.
    await eventually(async () => expect(await gridOf(home, { id })).toBe('60x20'));
  });

  test('stays with a viewer that opens the help, which then gets the lines it missed', async ({ home }) => {
    const puppet = await home.puppet();
    const [first] = [await home.attach(puppet), await home.attach(puppet, { cols: 60, rows: 10 })];
    await first.type(`${PREFIX}?`);
    await first.shows('pick a terminal');
    await puppet.print(printed(numbered(1, 60)));
    await first.type('q');
    await first.shows('line 60');
    expect([await gridOf(home, puppet), first.screen.lines().filter(Boolean)]).toEqual(['80x24', numbered(1, 60)]);
  });

  test('with the policy largest is that of the widest and the tallest viewer', async ({ home }) => {
    home.configure('size_policy = "largest"');
    const puppet = await home.puppet();
    await home.attach(puppet, { cols: 100, rows: 10 });
    await home.attach(puppet, { cols: 50, rows: 30 });
    await eventually(async () => expect(await gridOf(home, puppet)).toBe('100x30'));
  });

  test('with the policy fixed gives a smaller window a view that follows the cursor', async ({ home }) => {
    home.configure('size_policy = "fixed"');
    const puppet = await home.puppet();
    const wide = (n) => `${n.padEnd(69, '.')}日本語`;
    await puppet.print(`${numbered(1, 30, 'row').map(wide).join('\r\n')}\x1b[?1000;1006h\r`);
    const window = await home.attach(puppet, { cols: 20, rows: 5 });
    expect(window.screen.rows()).toEqual(numbered(26, 30, 'row').map((row) => wide(row).slice(0, 20)));
    expect(window.screen.text().replaceAll('\n', '')).toContain(wide('row 6').slice(0, 69));

    await puppet.print('\x1b[2;72H');
    await window.until(() => expect(window.screen.rows()[0]).toBe(`${'.'.repeat(17)}日`));
    expect(window.screen.state().cursor).toEqual([19, 0]);
    await window.type('\x1b[<0;1;1M');
    await eventually(() => expect(puppet.input()).toBe('\x1b[<0;53;2M'));
    expect(await gridOf(home, puppet)).toBe('80x24');
    await window.detach();
    expect(window.screen.modes()).toEqual(new Reference(GRID).modes());
  });
});

describe('keys', () => {
  test('pass as they are, but for the prefix, which a second press sends', async ({ home }) => {
    const puppet = await home.puppet();
    const window = await home.attach(puppet);
    const keys = `\x03\x1a\x13\r\n\x1b[13;2u\x1b[200~${PREFIX}d\x1b[201~`;
    await window.type(`${keys}${PREFIX}${PREFIX}.`);
    await eventually(() => expect(puppet.input()).toBe(`${keys}${PREFIX}.`));
  });

  test('use the configured prefix', async ({ home }) => {
    home.configure('prefix = "C-a"');
    const puppet = await home.puppet();
    const window = await home.attach(puppet);
    await window.type(`${PREFIX}d\x01d`);
    expect(await window.exited).toEqual({ code: 0, signal: 0 });
    await eventually(() => expect(puppet.input()).toBe(`${PREFIX}d`));
  });

  test('switch between terminals, open one and show help without leaving', async ({ home }) => {
    for (const name of ['one', 'two']) await home.open(`echo this is ${name}; cat`, { name });
    const window = await home.attach({ id: 'one' });
    const isOn = (name) => window.until(() => window.screen.rows()[0] === `this is ${name}`);
    await isOn('one');
    await window.type(`${PREFIX}n`);
    await isOn('two');
    await window.type(`${PREFIX}l`);
    await isOn('one');
    await window.type(`${PREFIX}?`);
    await window.shows('pick a terminal');
    await window.type('q');
    await isOn('one');
    await window.type(`${PREFIX}stwo\rtyped\r`);
    await home.shows({ id: 'two' }, 'typed');
    await window.type(`${PREFIX}cecho new $((6 * 7))\r`);
    await window.shows('new 42');
    await eventually(async () => expect((await home.client.list()).map(({ viewers }) => viewers)).toEqual([0, 0, 1]));
    expect(await home.text({ id: 'one' })).toBe('this is one');
  });

  test('detach works behind a paste that the program does not read, and says that input was dropped', async ({
    home,
  }) => {
    const window = await home.attach(await home.open('stty raw -echo; echo ready; sleep 600'));
    await window.shows('ready');
    await window.type('x'.repeat(3_000_000));
    expect([(await window.detach()).code, window.screen.text()]).toEqual([0, expect.stringContaining('was dropped')]);
  });

  test('a 5 MB paste arrives whole', async ({ home }) => {
    const puppet = await home.puppet();
    const window = await home.attach(puppet);
    const paste = `\x1b[200~${numbered(1, 420_000).join('\r')}\x1b[201~`;
    expect(paste.length).toBeGreaterThan(4_900_000);
    await window.type(paste);
    await eventually(() => expect(puppet.input().length).toBe(paste.length));
    expect(puppet.input() === paste).toBe(true);
  });
});

describe('attach', () => {
  test("passes on the program's exit code, after its last line", async ({ home }) => {
    const window = home.window(['open', '--', 'sh', '-c', 'seq 20000; exit 3']);
    expect((await window.exited).code).toBe(3);
    expect(window.screen.lines().filter(Boolean).slice(-2)).toEqual(['20000', '[sh exited with code 3]']);
  });

  test('refuses to show a terminal in itself, directly or round a loop', async ({ home }) => {
    const [a, b] = [await home.shell({ name: 'a' }), await home.shell({ name: 'b' })];
    const attach = (name) => ({
      text: `env -u BERTH_TERMINAL ${process.execPath} ${BERTH} attach ${name}`,
      enter: true,
    });
    await home.client.write(a.id, attach('a'));
    await home.shows(a, 'a would be showing itself');
    await home.client.write(a.id, attach('b'));
    await eventually(async () => expect((await home.client.get(b.id)).viewers).toBe(1));
    await home.client.write(b.id, attach('a'));
    await home.shows(b, 'a would be showing itself');
  });

  test('rides out a daemon restart, and follows a restart of the terminal', async ({ home }) => {
    const terminal = await home.open('echo started $$; cat');
    const window = await home.attach(terminal);
    await home.berth(['daemon', 'stop']);
    await window.type('typed meanwhile\r');
    await window.shows('waiting for the daemon');
    await home.berth(['daemon', 'start']);
    await window.until(() =>
      expect(window.screen.rows().filter(Boolean)).toEqual([
        `started ${terminal.pid}`,
        'typed meanwhile',
        'typed meanwhile',
      ]),
    );
    const { pid } = await home.client.restart(terminal.id);
    await window.shows(`started ${pid}`);
    expect(isAlive(terminal.pid)).toBe(false);
  });

  test("points the program's SSH_AUTH_SOCK at the newest login", async ({ home }) => {
    const terminal = await home.open('echo "<$SSH_AUTH_SOCK>"; cat', {
      callerEnv: { ...home.env, SSH_AUTH_SOCK: '/old/agent' },
    });
    const link = (await home.shows(terminal, '(?<=<).*(?=>)')).match;
    expect(readlinkSync(link)).toBe('/old/agent');
    await home.attach(terminal, { env: { SSH_AUTH_SOCK: '/new/agent' } });
    expect(readlinkSync(link)).toBe('/new/agent');
  });

  test('works inside tmux, which keeps what it had', async ({ home, skip }) => {
    need('tmux', skip);
    const terminal = await home.open('seq -f "inner %g" 60; cat');
    await home.shows(terminal, 'inner 60');
    const tmux = `tmux -S ${home.path('tmux')} -f /dev/null`;
    const line = `seq -f "outer %g" 5; ${process.execPath} ${BERTH} attach ${terminal.id}; ${tmux} capture-pane -p -S - >captured`;
    const window = home.run([...tmux.split(' '), 'new-session', line]);
    await window.shows('inner 60');
    await window.detach();
    expect(home.file('captured').match(/^(inn|out)er \d+/gm)).toEqual([
      ...numbered(1, 5, 'outer'),
      ...numbered(1, 60, 'inner'),
    ]);
  });
});

describe('berth alone', () => {
  test("returns to this workspace's shell if nobody is looking at it, and otherwise opens one", async ({ home }) => {
    mkdirSync(home.path('project/.git'), { recursive: true });
    mkdirSync(home.path('project/deep'));
    const visit = async (folder) => {
      const window = home.window([], { cwd: home.path(folder) });
      await window.shows('$');
      return window;
    };
    await (await visit('project')).detach();
    await visit('project/deep');
    await visit('project/deep');
    await visit('.');
    expect((await home.client.list()).map(({ name, workspace, viewers }) => [name, workspace, viewers])).toEqual([
      ['project', home.path('project'), 1],
      ['project-2', home.path('project'), 1],
      ['work', home.work, 1],
    ]);
  });
});
