// Runs the manual's install lines, as they are written there, on the oldest and the newest Node and npm. It fails on any
// warning. Arguments choose pairs, such as `20/10`. The Nodes come from conda-forge, through micromamba.

import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** Node and npm. npm 12 does not run on Node 20. */
const PAIRS = ['20/10', 'newest/12'];
const TOOLS = resolve('node_modules/.cache/install-matrix');
/** What npm says of the user's own .npmrc is not about berth. */
const WARNING = /^npm (warn(?! Unknown user config)|error)|^\(node:\d+\).*Warning/im;
/** The user's own npm settings, without what `npm run` has added. */
const OWN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_(registry|cache|userconfig)$)|BERTH_)/.test(name)),
);

function run(line, { cwd, env = OWN_ENV, mayWarn = false } = {}) {
  const { status, stdout, stderr } = spawnSync('sh', ['-ec', line], { cwd, env, encoding: 'utf8' });
  if (status !== 0 || (!mayWarn && WARNING.test(stderr))) throw new Error(`${line}\n${stdout}${stderr}`);
  return stdout.trim();
}

/** The first line of code on a page that matches, without its comment. */
function documented(page, pattern) {
  const line = readFileSync(page, 'utf8')
    .split('\n')
    .map((text) => text.replace(/ +# .*/, '').trim())
    .find((text) => pattern.test(text));
  if (!line) throw new Error(`${page} has no line like ${pattern}.`);
  return line;
}

function pathWith(node, npm) {
  const [nodes, npms] = [join(TOOLS, `node-${node}`), join(TOOLS, `npm-${npm}`)];
  const spec = node === 'newest' ? 'nodejs' : `nodejs=${node}`;
  if (!existsSync(nodes)) run(`micromamba create --yes --prefix '${nodes}' --channel conda-forge ${spec}`);
  if (!existsSync(npms)) run(`npm install --prefix '${npms}' npm@${npm}`, { mayWarn: true });
  const others = OWN_ENV.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  return [join(npms, 'node_modules/.bin'), join(nodes, 'bin'), ...others].join(':');
}

/** A repository with the files of the working tree. */
function commitTo(origin) {
  for (const file of run('git ls-files --cached --others --exclude-standard').split('\n').filter(existsSync))
    cpSync(file, join(origin, file));
  run('git init && git add . && git -c user.name=test -c user.email=test@example.com commit -m test', { cwd: origin });
}

function waysToInstall(origin) {
  const withUrl = (line) => line.replace('git+URL', `git+file://${origin}`);
  return {
    clone: [
      `git clone --quiet '${origin}' .`,
      documented('README.md', /^npm start$/),
      documented('README.md', /^npm link/),
      documented('docs/guide/upgrading.md', /^git pull/),
    ],
    global: [withUrl(documented('docs/guide/getting-started.md', /^npm install .*git\+URL/))],
    dependency: ['echo {} >package.json', withUrl(documented('docs/guide/embedding.md', /^npm install .*git\+URL/))],
  };
}

function install(lines, folder, path) {
  const [cwd, prefix, home] = ['work', 'prefix', 'home'].map((name) => join(folder, name));
  for (const directory of [cwd, join(prefix, 'lib')]) mkdirSync(directory, { recursive: true });
  const PATH = `${prefix}/bin:${cwd}/node_modules/.bin:${path}`;
  const options = { cwd, env: { ...OWN_ENV, PATH, SHELL: '/bin/sh', BERTH_HOME: home, npm_config_prefix: prefix } };
  try {
    for (const line of lines) run(line, options);
    const berth = run('command -v berth', options);
    if (!berth.startsWith(folder)) throw new Error(`The berth on the PATH is ${berth}.`);
    const answer = run("berth exec -- 'echo $((6 * 7))'", options);
    if (answer !== '42') throw new Error(`The installed berth printed: ${answer}`);
  } finally {
    if (existsSync(home)) run('berth shutdown --force || node dist/berth.cjs shutdown --force', options);
  }
}

const root = mkdtempSync(join(tmpdir(), 'berth-matrix-'));
const origin = join(root, 'origin');
commitTo(origin);
for (const pair of process.argv.length > 2 ? process.argv.slice(2) : PAIRS) {
  const path = pathWith(...pair.split('/'));
  const versions = run('echo "Node $(node --version), npm $(npm --version)"', { env: { ...OWN_ENV, PATH: path } });
  for (const [way, lines] of Object.entries(waysToInstall(origin))) {
    try {
      install(lines, mkdtempSync(join(root, way)), path);
      console.log(`ok    ${versions}: ${way}`);
    } catch (error) {
      console.log(`FAIL  ${versions}: ${way}\n${error.message}`);
      process.exitCode = 1;
    }
  }
}
rmSync(root, { recursive: true });
