// berth as people get it: a fresh clone, a packed tarball, and a git URL. Each starts from the files of the working tree.

import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect } from 'vitest';
import { test } from '../support/browser.ts';
import { DIST, eventually, isAlive } from '../support/home.ts';
import { need, pathOf } from '../support/programs.ts';
import { freePort } from '../support/relay.ts';

const NEWEST_LTS = 26;
const VITE_TEMPLATES = 'vite@9.4.1';
const ROOT = join(DIST, '..');
/** The user's own npm settings, without what `npm test` has added. */
const OWN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name)),
);

function runner(home, cwd, path = OWN_ENV.PATH) {
  const env = {
    ...OWN_ENV,
    BERTH_HOME: home.dir,
    SHELL: '/bin/sh',
    PATH: path.replaceAll(`${ROOT}/node_modules/.bin:`, ''),
  };
  return (file, ...args) => promisify(execFile)(file, args, { cwd, env });
}

async function freshClone(home, skip) {
  need('git', skip);
  const clone = home.path('clone');
  const { stdout } = await runner(home, ROOT)('git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(clone, file));
  return clone;
}

const packs = mkdtempSync(join(tmpdir(), 'berth-pack-'));
afterAll(() => rmSync(packs, { recursive: true }));
let packing = null;

/** It packs the checkout's build. Packing a clone that has none is what installing from git does, which has its own test. */
async function pack(home, skip) {
  const clone = await freshClone(home, skip);
  cpSync(DIST, join(clone, 'dist'), { recursive: true, filter: (path) => !path.includes('.cache', DIST.length) });
  symlinkSync(join(ROOT, 'node_modules'), join(clone, 'node_modules'));
  const { stdout } = await runner(home, clone)('npm', 'pack', '--silent', '--pack-destination', packs);
  return join(packs, stdout.trim());
}

/** It is made once, for all the tests that install it. */
function tarball(home, skip) {
  packing ??= pack(home, skip);
  return packing;
}

async function expectWorking(home, berth, path) {
  const run = runner(home, home.work, path);
  await run(berth, 'open', '--detach', '--name', 'installed', '--', 'sh', '-c', 'echo $((6 * 7)); cat');
  await home.killDaemon();
  expect((await run(berth, 'wait', 'installed', '--text', '^42$')).stdout).toBe('42\n');
  await run(berth, 'doctor');
  const { url } = JSON.parse((await run(berth, 'web', '--json')).stdout);
  const [, script] = /src="(.*?)"/.exec(await (await fetch(url)).text());
  expect((await fetch(new URL(script, url))).status).toBe(200);
}

test('npm start in a fresh clone sets itself up, and without a TTY says how to attach', async ({ home, skip }) => {
  const clone = await freshClone(home, skip);
  const { stdout, stderr } = await runner(home, clone)('npm', 'start');
  expect(stdout).toContain(`${(await home.client.status()).url}#sign-in=`);
  // `npm pack` sets up in the same way, and scripts read the tarball's name from its standard output.
  expect([stdout, stderr].map((text) => /added \d+ packages/.test(text))).toEqual([false, true]);
  const [terminal] = await home.client.list();
  expect(terminal).toMatchObject({ name: 'clone', state: 'running', shell: true, cwd: clone });
  expect(stderr).toMatch(/Attach with: \S*berth(\.cjs)? attach clone\n$/);
  expect(readFileSync(`/proc/${terminal.pid}/environ`, 'utf8')).not.toMatch(
    /npm_config_prefix|npm_lifecycle|clone\/node_modules/,
  );

  const window = home.run(['npm', 'start'], { cwd: clone });
  await window.attached();
  await window.type('echo "in $BERTH_TERMINAL"\r');
  await window.shows(`in ${terminal.id}`);
  expect((await window.detach()).code).toBe(0);
});

test('the packed package works outside the checkout with no install script, with its types and its examples', async ({
  home,
  web,
  skip,
}) => {
  const project = home.path('project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  const run = runner(home, project);
  await run('npm', 'install', '--ignore-scripts', '--prefer-offline', await tarball(home, skip));
  await expectWorking(home, join(project, 'node_modules/.bin/berth'));

  const use = "import { connect } from 'berth-terminal/client';\nconst [first] = await connect().list();\n";
  writeFileSync(join(project, 'use.js'), `${use}console.log(first.name);`);
  expect((await run(process.execPath, 'use.js')).stdout).toBe('installed\n');
  writeFileSync(join(project, 'use.ts'), `${use}export const wrong: number = first.name;`);
  cpSync(join(project, 'node_modules/berth-terminal/examples'), join(project, 'examples'), { recursive: true });
  const check = (...args) =>
    run(join(ROOT, 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', '--checkJs', ...args);
  const checked = await check('use.ts', 'examples/chat/page.js').catch((failure) => failure);
  expect(checked.stdout).toMatch(/^use.ts\(3,14\): error TS2322: Type 'string' is not assignable to type 'number'.\n$/);
  await check(
    '--typeRoots',
    join(ROOT, 'node_modules/@types'),
    '--types',
    'node',
    'examples/drive.mjs',
    'examples/chat/server.mjs',
  );

  expect((await run(process.execPath, 'examples/drive.mjs')).stdout).toBe(
    'exec gave 42, and the exit code 0\nThe program said: Hello, berth.\n',
  );
  const port = await freePort();
  home.configure(`[web]\norigins = ["http://localhost:${port}"]\n`);
  const server = home.run([process.execPath, 'examples/chat/server.mjs', `${port}`], { cwd: project });
  await server.until(() => /http:\S+\/\r/.test(server.raw));
  const app = await web.open({ url: server.screen.rows()[0], reaches: [(await home.client.status()).url] });
  app.pane = () => app.page.locator('berth-terminal');
  await app.button('#releases').click();
  await app.button('Terminal').click();
  await app.shows('$');
  await app.enter('echo "in $BERTH_CONTEXT_CHANNEL_NAME"; exit 5');
  await app.shows('in releases');
  await app.sees('The shell ended (5)');
  await app.button('#general').click();
  await app.shows(/\$$/);
  await app.page.reload();
  await app.button('End all shells').click();
  await eventually(async () => expect((await home.client.list()).filter(({ key }) => key)).toEqual([]));
});

const REACT_APP = `import 'berth-terminal/element';
import { useState } from 'react';

const { url, token, terminal } = Object.fromEntries(new URLSearchParams(location.search));

export default function App() {
  const [title, setTitle] = useState('');
  return (
    <>
      <h1>{title}</h1>
      <berth-terminal url={url} token={token} terminal={terminal} onberth-title={(event) => setTitle(event.detail)} />
      <berth-drawer url={url} token={token} scope="me" context={{ account: 'Ada' }} ref={(drawer) => drawer?.toggle(true)} />
    </>
  );
}

// @ts-expect-error: the properties have types
export const wrong = <berth-drawer context={42} />;
`;

test("Vite's react-ts template builds with both elements in JSX, and they work", async ({ home, web, skip }) => {
  const npm = (cwd, ...args) => runner(home, cwd)('npm', '--prefer-offline', '--no-audit', ...args);
  await npm(home.work, 'create', '--yes', VITE_TEMPLATES, 'site', '--', '--template', 'react-ts', '--no-interactive');
  const site = home.path('site');
  await npm(site, 'install', '--ignore-scripts', await tarball(home, skip));
  writeFileSync(join(site, 'src/App.tsx'), REACT_APP);
  await npm(site, 'run', 'build');

  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  home.configure(`[web]\norigins = ["${origin}"]\n`);
  const { url } = await home.client.startWeb({ callerEnv: home.env });
  const { token } = await home.client.createToken({ scope: 'exec', workspaceOf: home.work });
  const { id } = await home.open("printf '\\033]2;From a program\\007'; cat");
  const preview = ['node_modules/vite/bin/vite.js', 'preview', '--host', '127.0.0.1', '--port', `${port}`];
  await home.run([process.execPath, ...preview], { cwd: site }).shows(origin);
  const app = await web.open({
    url: `${origin}/?${new URLSearchParams({ url, token, terminal: id })}`,
    reaches: [url],
  });
  await app.page.getByRole('heading', { name: 'From a program' }).waitFor();
  app.pane = () => app.page.locator('berth-drawer berth-terminal');
  await app.shows('$');
  await app.enter('echo "for $BERTH_CONTEXT_ACCOUNT"');
  await app.shows('for Ada');
});

/** The folder of the newest Node LTS: BERTH_NODE_LTS, or else conda-forge's if micromamba is here to fetch it. */
async function newestLts(home) {
  if (process.env.BERTH_NODE_LTS || !pathOf('micromamba')) return process.env.BERTH_NODE_LTS;
  const prefix = join(ROOT, `node_modules/.cache/node-${NEWEST_LTS}`);
  if (!existsSync(join(prefix, 'bin/node')))
    await runner(home, ROOT)(
      'micromamba',
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--channel',
      'conda-forge',
      `nodejs=${NEWEST_LTS}`,
    );
  return join(prefix, 'bin');
}

test('installed from a git URL, berth works, on the newest Node LTS too', async ({ home, skip }) => {
  const clone = await freshClone(home, skip);
  const git = (...args) =>
    runner(home, clone)('git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'test']]) await git(...args);
  // Given the URL itself, a global install prepares the clone with a second global install, which races with the first.
  const npm = (...args) => runner(home, home.work)('npm', '--prefer-offline', ...args);
  const { stdout: packed } = await npm('pack', '--silent', '--allow-git=all', `git+file://${clone}`);
  await npm('install', '--global', '--prefix', home.path('prefix'), packed.trim());
  const berth = home.path('prefix/bin/berth');
  await expectWorking(home, berth);

  const lts = await newestLts(home);
  if (!lts) skip('For the newest Node LTS, install micromamba or give its bin folder as BERTH_NODE_LTS.');
  const { daemon, keepers } = await home.client.shutdown({ force: true });
  await eventually(() => expect([daemon, ...keepers].filter(({ pid }) => isAlive(pid))).toEqual([]));
  const path = `${lts}:${OWN_ENV.PATH}`;
  await expectWorking(home, berth, path);
  const status = await home.client.status();
  for (const { pid } of [status.daemon, ...status.keepers])
    expect(readlinkSync(`/proc/${pid}/exe`)).toBe(realpathSync(join(lts, 'node')));
  const window = home.run([berth], { env: { PATH: path } });
  await window.attached();
  await window.type('echo $((6 * 9))\r');
  await window.shows('54');
});
