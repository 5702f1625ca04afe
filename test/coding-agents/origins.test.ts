// A run knows the terminal that it comes from. The agents here are scripts that call `berth mcp`.

import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { qualify } from '../../src/daemon/hosts/qualified-ids.ts';
import { describeAsker } from '../../src/protocol/actors.ts';
import { nextApproval, startAgent } from '../support/agent.ts';
import { BERTH, eventually } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

const berth = `'${process.execPath}' '${BERTH}'`;
/** What Codex passes to a server. */
const FEW_VARIABLES = 'env -i HOME="$HOME" PATH="$PATH" SHELL="$SHELL" BERTH_HOME="$BERTH_HOME"';

/** Returns a shell line that makes one call, and then keeps its run alive. */
function calling(home, file, tool, input) {
  const clientInfo = { name: file, version: '1' };
  const messages = [
    { id: 0, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 1, method: 'tools/call', params: { name: `terminal_${tool}`, arguments: input } },
  ];
  writeFileSync(home.path(file), messages.map((one) => `${JSON.stringify({ jsonrpc: '2.0', ...one })}\n`).join(''));
  return `cat ${file} - | ${FEW_VARIABLES} ${berth} mcp >${file}.out`;
}

/** Returns the command of a script that berth takes for Codex. */
function codex(home, line) {
  writeFileSync(home.path('codex'), `echo started; ${line}\n`);
  return ['sh', home.path('codex')];
}

const statusOf = async (home, { id }) => (await home.client.get(id)).status;

test('a request names the terminal that it comes from, which is blocked until it is answered', async ({ home }) => {
  const fix = await home.open(calling(home, 'builder', 'exec', { command: 'touch made', visible: true }), {
    name: 'fix',
  });
  const approval = await nextApproval(home);
  expect(approval.origin).toEqual({ terminal: fix.id, name: 'fix' });
  await home.client.wait(fix.id, { status: 'blocked' });
  expect(await statusOf(home, fix)).toMatchObject({ source: 'request', message: 'builder asks to run touch made' });
  expect((await home.berth(['approvals'])).stdout).toContain('builder in fix asks to run');
  expect(describeAsker(qualify('box', approval))).toBe('builder in box/fix');
  const namesake = { ...approval, origin: { ...approval.origin, name: 'builder' } };
  expect([namesake, qualify('box', namesake)].map(describeAsker)).toEqual(['builder', 'builder on box']);

  await home.client.approve(approval.id);
  await home.client.wait(fix.id, { status: 'working' });
  const { id } = await eventually(() => JSON.parse(home.file('builder.out').trim().split('\n')[1])).then(({ result }) =>
    home.client.get(result.structuredContent.terminal),
  );
  expect((await home.client.get(id)).startedBy).toEqual({ kind: 'agent', name: 'builder', terminal: fix.id });
  expect((await home.berth(['get', id])).stdout).toMatch(new RegExp(`opened from +fix \\(${fix.id}\\)`));
});

test('so does a request for a secret', async ({ home }) => {
  home.configure('[approvals]\ntier = "auto"\n');
  const command = 'read -s -p Password: word';
  const fix = await home.open(calling(home, 'builder', 'exec', { command }), { name: 'fix' });
  await home.client.wait(fix.id, { status: 'blocked' });
  const [request] = await home.client.inputRequests();
  expect(request.origin).toEqual({ terminal: fix.id, name: 'fix' });
  expect((await statusOf(home, fix)).message).toBe(`builder needs a secret in ${request.name}`);
});

test("a person's command records the terminal that it ran in", async ({ home }) => {
  const outer = await home.open(`${berth} open --name inner </dev/null`);
  await home.ends(outer);
  expect(outer.startedBy).toEqual({ ...outer.openedBy, terminal: null });
  expect((await home.client.get('inner')).startedBy).toEqual({ ...outer.openedBy, terminal: outer.id });
});

test('a run with few variables gets the profile and the login of its terminal, but not its secrets', async ({
  home,
}) => {
  home.configure('[approvals]\ntier = "auto"\n');
  writeFileSync(home.path('agent.sock'), '');
  const login = { SSH_AUTH_SOCK: home.path('agent.sock'), DISPLAY: 'far-away:7', TZ: 'Asia/Tokyo', API_KEY: 'kept' };
  const command = 'echo "$(readlink "$SSH_AUTH_SOCK") $DISPLAY $TZ [$API_KEY]" >seen';
  await home.open(calling(home, 'builder', 'exec', { command }), {
    profile: 'job',
    callerEnv: { ...home.env, ...login },
  });
  await eventually(() => expect(home.file('seen')).toBe(`${login.SSH_AUTH_SOCK} far-away:7 Asia/Tokyo []\n`));
  const job = home.client.inProfile('job');
  expect(await job.journal({ actor: 'builder' })).toHaveLength(1);
  for (const path of readdirSync(home.dir, { recursive: true }).map((name) => join(home.dir, name)))
    if (statSync(path, { throwIfNoEntry: false })?.isFile())
      expect(readFileSync(path, 'latin1'), path).not.toContain('far-away');
  await home.berth(['profile', 'archive', 'job', '--yes']);
});

test('BERTH_TERMINAL counts only where the process tells nothing', async ({ home }) => {
  const named = await home.open('cat', { name: 'named' });
  const outside = await startAgent(home, { env: { BERTH_TERMINAL: named.id } });
  const asked = await outside.ask('exec', { command: 'touch a' });
  expect(asked.origin.terminal).toBe(named.id);
  await home.client.deny(asked.id);

  const line = calling(home, 'builder', 'exec', { command: 'touch b' });
  const real = await home.open(line.replace('env -i', `env -i BERTH_TERMINAL=${named.id}`));
  const second = await nextApproval(home);
  expect(second.origin.terminal).toBe(real.id);
  await home.client.deny(second.id);

  // It has left its terminal, as a tmux server does.
  writeFileSync(home.path('left'), line.replace(FEW_VARIABLES, ''));
  await home.open('mkfifo held; (setsid sh left 0<>held &); cat');
  expect((await nextApproval(home)).origin).toBeUndefined();
});

test('a run under a shared server is not given to the terminal that started the server', async ({ home }) => {
  const line = calling(home, 'builder', 'exec', { command: 'touch a' });
  const first = await home.open(`mkfifo held; setsid -w ${codex(home, line).join(' ')} 0<>held; cat`);
  expect((await nextApproval(home)).origin).toBeUndefined();
  expect((await statusOf(home, first)).state).not.toBe('blocked');
});

test("an agent that another has started has a run of its own, with its starter's environment", async ({ home }) => {
  const starter = await startAgent(home, { name: 'starter', env: { TARGET: 'out' } });
  const line = calling(home, 'child', 'exec', { command: 'echo "$TARGET [$EXTRA]" >seen' });
  const child = await starter.approved('open', { name: 'fix', command: codex(home, line), env: { EXTRA: 'once' } });
  const approval = await nextApproval(home);
  expect(approval).toMatchObject({ actor: { name: 'child' }, origin: { terminal: child.id } });
  await home.client.approve(approval.id);
  await eventually(() => expect(home.file('seen')).toBe('out []\n'));
  await starter.mcp.close();
  await eventually(async () => expect((await home.client.tokens()).map(({ name }) => name)).not.toContain('child'));
});
