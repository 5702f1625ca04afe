// Invariants 4, 5 and 7 to 9: nothing is lost at the edges, and nothing hurts anything else.

import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { descriptors, eventually } from '../support/home.ts';
import { isolatedTest, test } from '../support/shared-daemon.ts';

async function inParallel(total, width, job) {
  let started = 0;
  await Promise.all(
    Array.from({ length: width }, async () => {
      while (started++ < total) await job();
    }),
  );
}

isolatedTest('200 times, a program that floods and exits has its last line and its code', async ({ home }) => {
  await inParallel(200, 4, async () => {
    const terminal = await home.open('seq -f %063.0f 2000; exit 3');
    expect((await home.ends(terminal)).exit).toEqual({ cause: 'exited', code: 3, signal: null });
    expect(await home.text(terminal)).toMatch(/\n0+1999\n0+2000$/);
  });
});

isolatedTest(
  '600 terminals opened and closed leave descriptors flat, and no program holds a master',
  async ({ home }) => {
    const bystander = await home.open('exec cat');
    const { daemon, keepers } = await home.client.status();
    const counts = () => [daemon.pid, keepers[0].pid].map(descriptors);
    const cycle = async () => {
      const { id, pid } = await home.open(undefined, { command: ['cat'] });
      const held = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
        try {
          return readlinkSync(`/proc/${pid}/fd/${fd}`);
        } catch {
          // The loader has a library open for an instant.
          return [];
        }
      });
      const inherited = held.filter((target) => !/^\/(usr|lib|etc)/.test(target));
      expect(inherited).toEqual(Array(3).fill(expect.stringMatching(/^\/dev\/pts\/\d+$/)));
      await home.client.kill(id);
    };
    await cycle();
    const before = counts();
    await inParallel(600, 4, cycle);
    await eventually(() => counts().map((count, i) => expect(count).toBeLessThanOrEqual(before[i])));
    expect(readFileSync(`/proc/${keepers[0].pid}/task/${keepers[0].pid}/children`, 'utf8').trim()).toBe(
      `${bystander.pid}`,
    );
  },
);

test('an exit is reported though a background job still holds the terminal', async ({ home }) => {
  const terminal = await home.open('trap "" HUP; sleep 600 & echo last; exit 5');
  expect((await home.ends(terminal)).exit.code).toBe(5);
  expect(await home.text(terminal)).toBe('last');
  await home.client.kill(terminal.id);
});

test('a program that closes its terminal is not hung up on', async ({ home }) => {
  const terminal = await home.open('exec </dev/null >/dev/null 2>&1; sleep 0.2; echo back >/dev/tty; exit 6');
  expect((await home.ends(terminal)).exit.code).toBe(6);
  expect(await home.text(terminal)).toBe('back');
});

test('a 5 MB paste from a script arrives whole, without the escapes that could end it', async ({ home }) => {
  const puppet = await home.puppet();
  await puppet.print('\x1b[?2004h');
  const text = 'a line of pasted text, 日本語\n'.repeat(160_000);
  expect((await home.berth(['write', puppet.id, '-', '--paste'], { input: `${text}\x1b[201~` })).code).toBe(0);
  const expected = Buffer.from(`\x1b[200~${text}[201~\x1b[201~`).toString('latin1');
  await eventually(() => expect(puppet.input().length).toBe(expected.length));
  expect(puppet.input() === expected).toBe(true);
});

test('a line longer than the tty takes in canonical mode arrives whole', async ({ home }) => {
  const terminal = await home.open('stty -echo; echo ready; head -n 1 | wc -c');
  await home.shows(terminal, 'ready');
  await home.client.write(terminal.id, { text: 'x'.repeat(100_000), enter: true });
  await home.ends(terminal);
  expect(await home.text(terminal)).toMatch(/\b100001$/);
});

test('a long line typed ahead of a program that goes raw arrives with nothing added, and Ctrl-C gets past one', async ({
  home,
}) => {
  const [ahead, asleep] = [
    await home.open('until [ -e go ]; do sleep 0.02; done; stty -icanon; exec cat >in'),
    await home.open('exec sleep 600'),
  ];
  for (const { id } of [ahead, asleep]) await home.client.write(id, { text: 'a'.repeat(30_000) });
  await home.ends(await home.open('touch go'));
  await eventually(() => expect(home.file('in').replaceAll('a', '') + home.file('in').length).toBe('30000'));
  await home.client.keys(asleep.id, ['C-c']);
  expect((await home.ends(asleep)).exit.signal).toBe('SIGINT');
});

test('a sender waits for a program that does not read, and no reply lands in its paste', async ({ home }) => {
  const terminal = await home.open(
    'stty raw -echo; printf "\\33[?2004hready"; until [ -e go ]; do sleep 0.02; done; printf "\\33[5n"; cat >in',
  );
  await home.shows(terminal, 'ready');
  await home.client.write(terminal.id, { text: 'a'.repeat(500_000) });
  const pasting = home.client.write(terminal.id, { text: 'b'.repeat(2_000_000), paste: true });
  expect(await Promise.race([pasting, home.client.wait(terminal.id, { idleMs: 500 }).then(() => 'waiting')])).toBe(
    'waiting',
  );
  await home.ends(await home.open('touch go'));
  await pasting;
  await eventually(() => expect(home.file('in').length).toBe(2_500_016));
  expect(home.file('in').replace(/a+|b+/g, (run) => run[0])).toMatch(
    /^a?\x1b\[0na?\x1b\[200~b\x1b\[201~$|^a\x1b\[200~b\x1b\[201~\x1b\[0n$/,
  );
});

test('a viewer that never reads does not hold up a flood, and converges once it does', async ({ home }) => {
  const terminal = await home.open('read go; seq -f %078.0f 330000; echo finished; read stay');
  const window = await home.attach(terminal);
  window.pty.setPaused(true);
  let received = 0;
  const never = ({ bytes }) => new Promise(() => (received += bytes.length));
  await home.view(terminal, { onOutput: never, creditBytes: 65_536 }).ready;
  await home.client.keys(terminal.id, ['Enter']);
  await home.shows(terminal, 'finished');
  expect(received).toBeLessThan(65_536 + 256 * 1024);
  window.pty.setPaused(false);
  await window.shows('330000\nfinished');
});

test('a painter can take the screen first and the history after', async ({ home }) => {
  const terminal = await home.open('seq 1000; cat');
  await home.shows(terminal, '1000');
  const view = await home.view(terminal, { history: 'none' }).ready;
  const sizes = [];
  home.view(terminal, {
    history: 'after',
    onSnapshot: ({ bytes }) => sizes.push(Buffer.from(bytes).toString().split('\n').length),
  });
  await eventually(() => expect(sizes).toEqual([24, 1001]));
  expect(view.screen.lines()).toHaveLength(24);
  expect(view.place).toMatchObject({
    terminal: terminal.id,
    epoch: 1,
    top: 977,
    sequence: (await home.client.get(terminal.id)).sequence,
  });
});

test('huge counts, endless strings and floods of resets freeze nothing', async ({ home }) => {
  const huge = [...'bLMSTIZ@PXABCD'].map((final) => `x\\33[2147483647${final}`).join('');
  const hostile = await home.open(
    `printf '${huge}\\33]2;'; head -c 3000000 /dev/zero | tr '\\0' t; printf '\\7\\33csurvived'; read go; yes "$(printf '\\33c\\33#8${huge}')"`,
    { grid: { cols: 300, rows: 100 } },
  );
  await home.shows(hostile, '^survived$');
  expect((await home.client.get(hostile.id)).title).toBe('');
  await home.client.keys(hostile.id, ['Enter']);
  const other = await home.shell();
  await home.client.write(other.id, { text: 'echo $((6 * 7))', enter: true });
  await home.shows(other, '^42$');
  expect(await home.client.get(hostile.id)).toMatchObject({ state: 'running' });
  expect(await home.client.kill(hostile.id)).toMatchObject({ state: 'exited' });
});

test('a regular expression that would take for ever is stopped, and others are served meanwhile', async ({ home }) => {
  const terminal = await home.open(`echo ${'a'.repeat(60)}!; cat`);
  await home.shows(terminal, '!');
  const order = [];
  const slow = [home.client.wait(terminal.id, { text: '^(a+)+$' }), home.client.read(terminal.id, { grep: '^(a+)+$' })];
  await Promise.all([
    ...slow.map((asking) => asking.catch(({ code }) => order.push(code))),
    home.client.wait(terminal.id, { idleMs: 100 }).then(() => order.push('served')),
  ]);
  expect(order).toEqual(['served', 'pattern_too_slow', 'pattern_too_slow']);
});

test('a long history is resized whole, and many resizes become few', async ({ home }) => {
  home.configure('scrollback = 100000');
  const terminal = await home.open('seq -f "%060.0f" 30000; echo finished; cat');
  await home.shows(terminal, 'finished');
  const before = await home.client.read(terminal.id, { scrollback: true });
  const view = await home.view(terminal, { history: 'none', maySize: true, window: { cols: 80, rows: 24 } }).ready;
  for (let cols = 79; cols >= 30; cols--) view.attachment.resize({ cols, rows: 24 });
  await eventually(() => expect(view.screen.terminal.cols).toBe(30));
  const after = await home.client.read(terminal.id, { scrollback: true });
  expect(after.text === before.text).toBe(true);
  expect(after.sequence - before.sequence).toBeLessThan(10);
});

isolatedTest('no output, input, title or environment reaches the disk', async ({ home }) => {
  home.configure('park_after = "0ms"');
  const terminal = await home.open('printf "\\33]2;%s\\7" "$HIDDEN"; echo "$HIDDEN"; cat', {
    env: { HIDDEN: 'needle-env' },
  });
  await home.client.write(terminal.id, { text: 'needle-typed', enter: true });
  await home.shows(terminal, 'needle-typed');
  await eventually(async () => expect((await home.client.get(terminal.id)).parked).toBe(true));
  await home.killDaemon();
  const files = readdirSync(home.dir, { recursive: true }).map((name) => join(home.dir, name));
  const stored = files
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => readFileSync(path, 'latin1'));
  expect(stored.join()).toContain(terminal.id);
  expect(stored.join()).not.toContain('needle');
});

test('a full host refuses the newcomer, names the setting, and ends nothing', async ({ home }) => {
  home.configure('[limits]\nterminals = 2\nterminals_per_workspace = 1\nviewers = 1');
  const refusal = (setting) => ({ code: 'limit_reached', message: expect.stringContaining(`limits.${setting} in`) });
  const first = await home.open('cat');
  await expect(home.open('cat')).rejects.toMatchObject(refusal('terminals_per_workspace'));
  await home.open('cat', { cwd: home.root });
  await expect(home.open('cat', { cwd: '/' })).rejects.toMatchObject(refusal('terminals'));
  await home.view(first).ready;
  expect((await home.view(first).attachment.closed).error).toMatchObject(refusal('viewers'));
  expect(await home.client.list()).toMatchObject([{ state: 'running', viewers: 1 }, { state: 'running' }]);
});

test('an idle timeout, once set, ends only a terminal that nobody looks at', async ({ home }) => {
  const [watched, idle] = [await home.open('cat'), await home.open('cat')];
  await home.view(watched).ready;
  home.configure('idle_timeout = "1ms"');
  await home.ends(idle);
  expect((await home.client.get(watched.id)).state).toBe('running');
});

test('exited terminals go oldest first when there are too many, and after their time', async ({ home }) => {
  home.configure('[limits]\nexited_terminals = 1');
  for (const name of ['older', 'newer']) await home.ends(await home.open('true', { name }));
  await eventually(async () => expect(await home.client.list()).toMatchObject([{ name: 'newer' }]));
  home.configure('[limits]\nexited_retention = "1ms"');
  await eventually(async () => expect(await home.client.list()).toEqual([]));
  expect(await home.view({ id: 'newer' }).attachment.closed).toMatchObject({ error: { code: 'terminal_not_found' } });
});
