// A terminal on a ConPTY, from its opening to its exit code.

import { expect } from 'vitest';
import { CONSOLE } from '../support/wine.ts';
import { eventually, isAlive, isWine, onConsole, test } from './home.ts';

/** Answers each line with its sum, and exits with the code on a line of its own. */
const ADDER = `console.log('ready');
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const [a, b] = line.split(' ').map(Number);
    b === undefined ? process.exit(a) : console.log('sum', a + b);
  });`;

test('the command line opens, writes, reads and gives the exit code', async ({ home }) => {
  await home.json(['open', '--detach', '--name', 'adder', '--', ...onConsole('node', home.save('adder.cjs', ADDER))]);
  await home.json(['wait', 'adder', '--text', 'ready']);
  await home.json(['write', 'adder', '40 2', '--enter']);
  await home.json(['wait', 'adder', '--text', 'sum 42']);
  expect((await home.berth(['read', 'adder'])).stdout).toMatch(/^ready\n40 2\nsum 42\n/);
  await home.json(['write', 'adder', '7', '--enter']);
  await home.ends({ id: 'adder' });
  expect(await home.json(['get', 'adder'])).toMatchObject({ state: 'exited', exit: { cause: 'exited', code: 7 } });
});

test("a program gets a console of the terminal's size, and the caller's directory and variables", async ({ home }) => {
  const terminal = await home.openNode(
    `console.log(JSON.stringify([process.stdin.isTTY, ${CONSOLE}.getWindowSize(), process.cwd(), process.env.GIVEN]))`,
    { grid: { cols: 200, rows: 17 }, callerEnv: { ...home.env, GIVEN: 'a b=c' } },
  );
  await home.ends(terminal);
  expect(JSON.parse(await home.text(terminal))).toEqual([true, [200, 17], home.work, 'a b=c']);
});

test('a terminal has no title until its program sets one', async ({ home }) => {
  const terminal = await home.open(['cmd.exe']);
  await home.shows(terminal, '>');
  expect((await home.client.get(terminal.id)).title).toBe('');
  await home.client.write(terminal.id, { text: 'title building', enter: true });
  await eventually(async () => expect((await home.client.get(terminal.id)).title).toMatch(/building/));
});

test('the last output comes before the exit, whose code may be above 255', async ({ home }) => {
  const terminal = await home.openNode('for (let n = 1; n <= 500; n++) console.log(n); process.exitCode = 3010');
  expect((await home.ends(terminal)).exit).toMatchObject({ cause: 'exited', code: 3010 });
  expect(await home.text(terminal)).toMatch(/499\n500\s*$/);
});

test('a program that does not exist is refused by name', async ({ home }) => {
  const { code, stderr } = await home.berth(['open', '--detach', '--', 'no-such-program']);
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining('no-such-program')]);
});

test('a script is refused with the advice to name its interpreter', async ({ home }) => {
  await expect(home.client.open({ command: [home.save('build.ps1', '')], cwd: home.work })).rejects.toMatchObject({
    code: 'program_not_executable',
    message: expect.stringContaining('pwsh'),
  });
});

test('a terminal outlives its daemon, and a viewer attaches again by itself', async ({ home, onTestFinished }) => {
  const terminal = await home.openNode(ADDER);
  await home.shows(terminal, 'ready');
  const seen = { connections: 0, text: '' };
  const draw = ({ bytes }) => (seen.text += Buffer.from(bytes));
  const onConnection = (isConnected) => (seen.connections += Number(isConnected));
  const view = home.client.attach(terminal.id, { onSnapshot: draw, onOutput: draw, onConnection });
  onTestFinished(() => view.close());
  await view.write('1 2\r');
  await home.shows(terminal, 'sum 3');

  await home.killDaemon();
  await view.write('500 55\r');
  await eventually(() => expect(seen).toEqual({ connections: 2, text: expect.stringContaining('555') }));
  expect(await home.text(terminal)).toMatch(/^ready\n1 2\nsum 3\n500 55\nsum 555/);
  expect([(await home.client.get(terminal.id)).pid, isAlive(terminal.pid)]).toEqual([terminal.pid, true]);
  await view.write('9\r');
  expect(await view.closed).toMatchObject({ reason: 'exited', exit: { code: 9 } });
});

test('a program is told of a resize', async ({ home, skip }) => {
  skip(isWine, 'Wine cannot resize a console.');
  // Node hears of a resize only while it reads raw input.
  const terminal = await home.openNode(`process.stdin.setRawMode(true).resume();
    process.stdout.on('resize', () => console.log('size', ...process.stdout.getWindowSize()));
    console.log('ready');`);
  await home.shows(terminal, 'ready');
  await home.client.resize(terminal.id, { cols: 101, rows: 31 });
  await home.shows(terminal, 'size 101 31');
});

test.for(['é日本', '😀'])('text such as %s passes in both directions', async (text, { home, skip }) => {
  skip(isWine && text.codePointAt(0) > 0xffff, "Wine's console splits a surrogate pair.");
  const terminal = await home.openNode(`${CONSOLE}.write('${text} ready\\n');
    process.stdin.once('data', (line) => console.log('got', encodeURI(String(line).trim())));`);
  await home.shows(terminal, `${text} ready`);
  await home.client.write(terminal.id, { text, enter: true });
  await home.shows(terminal, `got ${encodeURI(text)}`);
});
