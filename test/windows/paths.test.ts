// Fences, projects, uploads and worktrees, with paths as Windows spells them.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, parse, toNamespacedPath } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { connect, isWine, onConsole, test } from './home.ts';

/** Wine has no git, unless this names a folder with one. */
if (process.env.BERTH_TEST_GIT) process.env.PATH += delimiter + process.env.BERTH_TEST_GIT;
const hasGit = spawnSync('git', ['--version']).status === 0;

const EXIT = ['cmd.exe', '/c', 'exit'];

async function fencedTo(home, name) {
  mkdirSync(home.path(`${name}/Sub`), { recursive: true });
  const { token } = await home.client.createToken({ scope: 'exec', workspaceOf: home.path(name) });
  return connect({ home: home.dir, token });
}

test('a fence admits its own folders, however they are spelled, and no others', async ({ home }) => {
  const client = await fencedTo(home, 'fence');
  const sub = home.path('fence/Sub');
  for (const cwd of [sub, sub.toLowerCase(), `${sub.replaceAll('\\', '/')}/`])
    expect((await client.launcher({ cwd })).cwd).toBe(sub);
  expect(await client.open({ command: EXIT, cwd: sub })).toMatchObject({ name: 'cmd', workspace: dirname(sub) });

  mkdirSync(home.path('fence2'));
  // The last has the form of a share, and would lead inside if the daemon looked.
  for (const cwd of [home.path('fence2'), `${sub}\\..\\..`, parse(sub).root, toNamespacedPath(sub)])
    await expect(client.open({ command: EXIT, cwd })).rejects.toMatchObject({ code: 'forbidden' });
  for (const request of [{ command: [toNamespacedPath(process.execPath)] }, { env: { Path: toNamespacedPath(sub) } }])
    await expect(client.open({ command: EXIT, ...request })).rejects.toThrow('is on a share outside your workspace');
});

test('a junction does not lead out of a fence', async ({ home, skip }) => {
  skip(isWine, 'Wine has no junctions');
  const client = await fencedTo(home, 'joined');
  symlinkSync(home.work, home.path('joined/out'), 'junction');
  await expect(client.launcher({ cwd: home.path('joined/out') })).rejects.toMatchObject({ code: 'forbidden' });
});

test("a drive's root is a directory like any other, and a path without a drive is refused", async ({ home }) => {
  const { root } = parse(home.work);
  expect((await home.client.open({ command: EXIT, cwd: root })).workspace).toBe(root);
  await expect(home.client.project({ cwd: root })).rejects.toMatchObject({ code: 'project_not_found' });
  await expect(home.client.open({ cwd: '/windows' })).rejects.toThrow('is not an absolute path on this host');
});

test('the command line expands ~', async ({ home }) => {
  mkdirSync(home.path('tilde'));
  const { id, workspace } = await home.json(['open', '-d', '--cwd', '~\\tilde', '--', ...onConsole('cmd.exe')]);
  expect(workspace).toBe(home.path('tilde'));
  home.save('tilde/note.txt', 'hello');
  expect(await home.berth(['upload', id, '~\\tilde\\note.txt', '--no-type'])).toMatchObject({ code: 0 });
});

test("an agent's paths start from its client's root, as VS Code spells that", async ({ home }) => {
  const [workspace, cwd] = [home.path('Root'), home.path('Root/sub')];
  mkdirSync(cwd, { recursive: true });
  const uri = pathToFileURL(workspace).href.replace(/\/\w:/, (drive) => drive.toLowerCase().replace(':', '%3A'));
  const call = await home.startAgent('builder', [{ uri }]);
  for (const given of ['.\\sub', cwd]) expect(await call('open', { cwd: given })).toMatchObject({ workspace, cwd });
  await expect(call('open', { cwd: '..' })).rejects.toMatchObject({ code: 'forbidden' });
});

async function onceConfirmed({ client }, call) {
  const error = await call().catch((error) => error);
  expect(error).toMatchObject({ code: 'project_unconfirmed' });
  await client.confirmProject(error.file);
  return call();
}

test('starts a project that Windows PowerShell has saved, from a folder in it', async ({ home }) => {
  mkdirSync(home.path('project/web/src'), { recursive: true });
  const text = "\ufeff[terminals.build]\r\ncommand = 'echo built>out.txt'\r\ncwd = 'web\\src'\r\noneshot = true\r\n";
  home.save('project/berth.toml', Buffer.from(text, 'utf16le'));
  await onceConfirmed(home, () => home.client.up({ cwd: home.path('project/web'), callerEnv: home.env }));
  expect(readFileSync(home.path('project/web/src/out.txt'), 'utf8').trim()).toBe('built');
});

test("an upload with a device's name is a file", async ({ home }) => {
  const { id } = await home.open(['cmd.exe']);
  const [{ path, text }] = await home.client.upload(id, [new File(['hello'], 'nul.txt')]);
  expect([readFileSync(path, 'utf8'), text]).toEqual(['hello', `"${path}"`]);
  expect(path).toMatch(/^[^/]*\\uploads\\\w+\\_nul\.txt$/);
});

test('makes, sets up, compares and removes a worktree', async ({ home, skip }) => {
  skip(!hasGit, 'git is not installed');
  const { client, env: callerEnv } = home;
  const [cwd, path] = [home.path('my app'), home.path('my app.worktrees/fix/login')];
  mkdirSync(cwd);
  home.save('my app/berth.toml', "setup = 'echo ready>setup.txt'");
  for (const line of ['init', 'add .', '-c user.name=a -c user.email=a@example.com commit -m first'])
    execFileSync('git', line.split(' '), { cwd, stdio: 'pipe' });

  const opened = await onceConfirmed(home, () => client.open({ command: EXIT, cwd, callerEnv, worktree: 'fix/login' }));
  expect(opened).toMatchObject({ workspace: path, worktreeOf: cwd });
  expect(await client.worktrees({ cwd })).toMatchObject([{ path: cwd }, { path, state: 'ready' }]);
  expect(await client.diff(opened.id)).toMatchObject({ root: path, files: [{ path: 'setup.txt' }] });

  const removal = ['worktree', 'remove', 'fix/login', '--force'];
  expect((await home.berth(removal, { cwd: path })).stderr).toContain('this command or its shell works in it');
  expect(readdirSync(path)).toContain('setup.txt');
  const start = process.cwd();
  process.chdir(path);
  const blocked = await home.berth(removal, { cwd }).finally(() => process.chdir(start));
  expect(blocked.stderr).toContain('has it or a file in it open');
  await client.removeWorktree({ cwd, worktree: path.replaceAll('\\', '/'), force: true });
  expect(existsSync(home.path('my app.worktrees'))).toBe(false);
});
