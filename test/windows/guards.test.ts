// What guards secrets and approvals, where no tty mode tells anything.

import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { BERTH, eventually, isWine, LONG, test } from './home.ts';

/** Under Wine cmd opens the console for a second one, which shows the prompt. */
async function openCmd(home) {
  const terminal = await home.open(['cmd.exe']);
  await home.shows(terminal, 'work>');
  return terminal;
}

const ASKS_PASSWORD = `process.stdin.on('data', (line) => console.log('got[' + line.toString().trim() + ']'));
  process.stdout.write('Password:');`;

test('a password prompt takes no request and no message, and what is typed there is masked', async ({ home }) => {
  const terminal = await home.openNode(ASKS_PASSWORD);
  const { id } = terminal;
  await home.client.wait(id, { status: 'blocked', timeoutMs: LONG });
  for (const secret of [true, false])
    await expect(home.client.requestInput(id, { reason: 'why', secret })).rejects.toMatchObject({
      code: 'unsupported',
    });
  await expect(home.client.message(id, 'hello')).rejects.toMatchObject({ code: 'dialog_open' });
  expect((await home.client.diagnose(id)).input).toMatchObject({ echo: null, canonical: null });
  await home.client.write(id, { text: 'correct-horse', enter: true });
  await home.shows(terminal, 'got\\[.*\\]');
  expect(await home.text(terminal)).toContain('got[*************]');
  expect(await home.client.journal({ terminal: id })).toEqual([]);
});

test('cmd has a journal, and refuses exec --in', async ({ home }) => {
  const terminal = await openCmd(home);
  const { id } = terminal;
  await home.client.write(id, { text: 'echo one', enter: true });
  await eventually(async () =>
    expect(await home.client.journal({ terminal: id })).toMatchObject([{ command: 'echo one' }]),
  );
  await home.shows(terminal, 'one\\s+\\S+work>');
  await expect(home.client.exec({ terminal: id, command: 'dir' })).rejects.toMatchObject({ code: 'unsupported' });
});

test('cmd at its prompt is idle', async ({ home, skip }) => {
  skip(isWine, 'Under Wine a cmd with no standard handles exits.');
  const terminal = await openCmd(home);
  await home.client.wait(terminal.id, { prompt: true, timeoutMs: LONG });
  expect((await home.client.get(terminal.id)).status.state).toBe('idle');
});

test('a name that stands for a batch file is asked about, and never for always', async ({ home }) => {
  const call = await home.startAgent();
  home.save('build.cmd', '@echo built\r\n');
  for (const command of [['./build'], 'echo a & echo b']) {
    const { approval } = await call('open', { command, waitMs: 0 });
    const asked = (await home.client.approvals()).find(({ id }) => id === approval);
    expect(asked.reason).toContain('PowerShell or cmd');
  }
});

test('under a grant, a line that cmd could get after its program needs approval', async ({ home }) => {
  const terminal = await openCmd(home);
  const waiting = home.save('waits.cjs', "console.log('wait' + 'ing'); setInterval(() => {}, 1e6)");
  await home.client.write(terminal.id, { text: `node ${waiting}`, enter: true });
  await home.shows(terminal, 'waiting');
  const call = await home.startAgent();
  const write = (text) => call('write', { terminal: terminal.id, text, waitMs: 0 });
  const grant = await write('mkdir made\n');
  await home.client.approve(grant.approval);
  const { approval } = await eventually(async () => {
    const [asked] = (await home.client.approvals()).filter(({ command }) => command === 'mkdir made');
    expect(asked).toMatchObject({ kind: 'command', state: 'pending' });
    return { approval: asked.id };
  });
  await home.client.deny(approval);
  await expect(write('\x1b[13;28;13;1;0;1_')).rejects.toMatchObject({ code: 'unsupported' });
});

/** Saves a program whose grandchild calls berth once its own parent has gone. Gives its command, and the answer. */
function orphanedCall(home, program, call) {
  const answer = home.path(`${program}.answer`);
  const caller = home.save(
    `${program}-child.cjs`,
    `const { spawn } = require('child_process');
    const [, , parent] = process.argv;
    if (!parent) spawn(process.execPath, [__filename, process.pid], { detached: true, stdio: 'ignore' }).unref();
    const timer = parent && setInterval(async () => {
      try { return process.kill(parent, 0); } catch {}
      clearInterval(timer);
      const { connect } = await import(${JSON.stringify(new URL('client.js', pathToFileURL(BERTH)))});
      const result = await connect({ home: ${JSON.stringify(home.dir)} }).${call}.catch(({ message }) => ({ message }));
      require('fs').writeFileSync(${JSON.stringify(answer)}, JSON.stringify(result));
      process.exit();
    }, 50);`,
  );
  const source = `require('child_process').spawn(process.execPath, [${JSON.stringify(caller)}], { stdio: 'ignore' });
    setInterval(() => {}, 1e6);`;
  return {
    command: ['node', home.save(`${program}.cjs`, source)],
    answered: () => eventually(() => JSON.parse(readFileSync(answer, 'utf8'))),
  };
}

test("a coding agent's command cannot approve, also after its parent has gone", async ({ home }) => {
  const { approval } = await (await home.startAgent())('exec', { command: 'mkdir never', waitMs: 0 });
  const { command, answered } = orphanedCall(home, 'claude', `approve('${approval}')`);
  await home.open(command);
  expect(await answered()).toMatchObject({ message: expect.stringContaining('Only a person') });
  expect((await home.client.approval(approval)).state).toBe('pending');
});

test("what a run has started keeps the run's rights, also after its parent has gone", async ({ home }) => {
  const call = await home.startAgent();
  const { command, answered } = orphanedCall(home, 'tool', "exec({ command: 'echo unasked', timeoutMs: 1 })");
  const { approval } = await call('open', { command, waitMs: 0 });
  await home.client.approve(approval);
  await call('wait', { approval, waitMs: LONG });
  expect(await answered()).toMatchObject({ outcome: 'pending_approval' });
});

test('an end by Ctrl-C or by a signal is no error', async ({ home }) => {
  const open = (code) => home.client.open({ command: ['node', '-e', code], cwd: home.work, callerEnv: home.env });
  const [interrupted, terminated] = [
    await open('process.exit(0xc000013a | 0)'),
    await open('setInterval(() => {}, 1e6)'),
  ];
  await home.client.signal(terminated.id, 'TERM');
  expect((await home.ends(interrupted)).exit.code).toBe(0xc000013a);
  expect((await home.ends(terminated)).exit.signal).toBe('SIGTERM');
  for (const { id } of [interrupted, terminated]) expect((await home.client.get(id)).status.state).toBe('done');
});

test('kill gives a program its close event, and time to act on it', async ({ home, skip }) => {
  skip(isWine, "Wine ends Node without running the program's handler.");
  const terminal = await home.openNode(`
    process.on('SIGHUP', () => setTimeout(() => { require('fs').writeFileSync('closed', ''); process.exit(); }, 200));
    setInterval(() => {}, 1e6);
    console.log('ready');`);
  await home.shows(terminal, 'ready');
  await home.client.kill(terminal.id);
  expect(existsSync(home.path('closed'))).toBe(true);
});
