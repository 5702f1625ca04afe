import { writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

test('in a fresh terminal prints the output, exits with the code, and stays out of lists unless visible', async ({
  home,
}) => {
  const line = 'echo "$PWD $GIT_PAGER $MINE"; test -t 1 && exit 3';
  expect(await home.berth(['exec', '--', line], { env: { MINE: 'x', GIT_PAGER: 'less' } })).toEqual({
    code: 3,
    stdout: `${home.work} cat x\n`,
    stderr: '',
  });
  const result = await home.json(['exec', '--visible', '--', 'kill', '-TERM', '$$']);
  expect(result).toMatchObject({
    outcome: 'exited',
    exitCode: 143,
    output: '',
    truncated: false,
    url: null,
    durationMs: expect.any(Number),
  });
  expect(await home.client.list()).toMatchObject([{ id: result.terminal }]);
  expect(await home.client.journal()).toMatchObject([
    { signal: 'SIGTERM', exitCode: null },
    { command: line, exitCode: 3, detectedBy: 'exec' },
  ]);
});

test('--no-tty uses pipes, and keeps the streams apart and exact', async ({ home }) => {
  const line = String.raw`test -t 1 || printf 'a\tb\r\n日本'; echo oops >&2; cat; exit 2`;
  expect(await home.berth(['exec', '--no-tty', '--', line])).toEqual({
    code: 2,
    stdout: 'a\tb\r\n日本',
    stderr: 'oops\n',
  });
  expect((await home.berth(['exec', '--no-tty', 'kill -PIPE $$'])).code).toBe(141);
  expect(await home.json(['exec', '--no-tty', 'seq 200000'])).toMatchObject({
    truncated: true,
    output: expect.stringMatching(/^1\n2\n.*\n200000\n$/s),
  });
});

test.for(['fresh', 'prompt'])(
  'long output keeps its head and tail, and says how to page (%s)',
  async (where, { home }) => {
    const terminal = where === 'prompt' ? (await home.shell()).id : undefined;
    const { output, truncated } = await home.client.exec({ terminal, command: 'seq 200000' });
    const [, last, args, next] = /(\d+)\n\[berth: lines .* see: berth (.*)\]\n(\d+)/.exec(output);
    expect([truncated, Buffer.byteLength(output) <= 16_384, output.slice(0, 4), output.slice(-7)]).toEqual([
      true,
      true,
      '1\n2\n',
      '\n200000',
    ]);
    await home.killDaemon();
    const omitted = (await home.berth(args.split(' '))).stdout.trim().split('\n');
    expect([omitted.length, omitted.findIndex((line, i) => Number(line) !== Number(last) + 1 + i)]).toEqual([
      next - last - 1,
      -1,
    ]);
  },
);

test('output that is more than is held says so', async ({ home }) => {
  const { output, truncated } = await home.client.exec({ command: 'seq -f %099.0f 50000', maxOutputBytes: 2 ** 22 });
  expect([truncated, /^0+1\n.*no longer held.*0050000$/s.test(output)]).toEqual([true, true]);
});

test.for([
  ['read -s -p "Password: " x', 'needs_secret', 'Password:'],
  ['read -p "Continue? " x', 'needs_input', 'Continue?'],
  ['cat', 'needs_input', ''],
  ['read -t 600 -p "Name: " x', 'needs_input', 'Name:'],
  [`${process.execPath} -e 'process.stdin.resume()'`, 'needs_input', ''],
  [`${process.execPath} -i`, 'needs_input', expect.stringMatching(/>$/)],
  ['tput smcup; echo drawn; sleep 600', 'fullscreen', expect.stringContaining('drawn')],
])('%s returns early with %s', async ([command, outcome, output], { home }) => {
  for (const terminal of [undefined, (await home.shell()).id]) {
    const result = await home.client.exec({ terminal, command, timeoutMs: 0, callerEnv: home.env });
    expect(result).toMatchObject({ outcome, output, exitCode: null });
    expect((await home.client.get(result.terminal)).state).toBe('running');
  }
});

test('a command that only looks as if it asked runs to its time limit, and is left alive', async ({ home }) => {
  const terminal = await home.shell();
  const result = await home.berth(['exec', '--in', terminal.id, '--timeout', '2s', 'printf "Building: "; sleep 600']);
  expect(result).toEqual({ code: 124, stdout: 'Building:\n', stderr: expect.stringContaining('still running') });
  expect((await home.client.get(terminal.id)).foreground.name).toBe('sleep');
});

test.for(['fresh', 'prompt'])('rejoins after a daemon kill, and does not run again (%s)', async (where, { home }) => {
  const place = where === 'prompt' ? { terminal: (await home.shell()).id } : { cwd: home.work };
  const running = home.client.exec({
    ...place,
    command: 'echo ran | tee -a runs; until [ -e go ]; do sleep 0.02; done; echo end; (exit 4)',
  });
  await eventually(() => home.file('runs'));
  await home.killDaemon();
  writeFileSync(home.path('go'), '');
  expect(await running).toMatchObject({ exitCode: 4, output: 'ran\nend' });
  expect([home.file('runs'), (await home.client.journal()).length]).toEqual(['ran\n', 1]);
});

test('quote gives the last command, or lines, in a fence that its text cannot close', async ({ home }) => {
  await home.shell({ name: 'dev' });
  expect((await home.json(['quote', 'dev'])).error.code).toBe('no_command');
  await home.client.write('dev', { text: "seq 2; echo '```'; false", enter: true });
  await home.client.wait('dev', { prompt: true });
  const session = "````console\n$ seq 2; echo '```'; false\n1\n2\n```\n````\n";
  expect((await home.berth(['quote', 'dev'])).stdout).toBe(
    `In the terminal \`dev\`, in \`${home.work}\` (exit code 1):\n\n${session}`,
  );
  expect((await home.berth(['quote', 'dev', '--lines', '2-3'])).stdout).toBe(
    'From the terminal `dev`:\n\n```text\n1\n2\n```\n',
  );
});

test("a command's escape sequences reach no terminal through an export or a quote", async ({ home }) => {
  const { terminal } = await home.client.exec({ command: ': "\x1b]52;c;YQ==\x07\x9b\r"\n: b' });
  for (const args of [
    ['journal', '--format', 'csv'],
    ['quote', terminal],
  ])
    expect((await home.berth(args)).stdout).toContain(String.raw`\u001b]52;c;YQ==\u0007\u009b\u000d`);
});
