// Installs the dependencies and builds, each only if it is out of date. It needs nothing but Node and npm,
// so `npm start` and `npm test` work in a fresh clone, and so does installing from git.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';

const STAMP = 'dist/.sources';

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);

function run(command, args, env = process.env) {
  // Standard output is left to the script that follows, and to `npm pack`.
  const { status } = spawnSync(command, args, { env, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function isInstalled() {
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional, devOptional }]) =>
      !path || optional || devOptional || readJson(`${path}/package.json`)?.version === version,
  );
}

function hashSources() {
  const sources = readdirSync('src', { recursive: true }).map((path) => `src/${path}`);
  const hash = createHash('sha256');
  for (const path of [
    'package.json',
    'package-lock.json',
    'scripts/build.mjs',
    'scripts/build-node.mjs',
    'scripts/build-web.mjs',
    'scripts/for-pages.mjs',
    ...sources.sort(),
  ]) {
    if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
  }
  return hash.digest('hex');
}

if (process.platform === 'win32') {
  console.error('berth does not run on native Windows. Run it in WSL: https://learn.microsoft.com/windows/wsl/install');
  process.exit(1);
}

if (!isInstalled()) {
  // `npm install --global` and `npm pack --dry-run` hand their mode down to this script.
  const inherited = /^npm_config_(global|location|prefix|omit|dry_run|install_links|json)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  run(
    'npm',
    ['ci', '--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'],
    env,
  );
}

const sources = hashSources();
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== sources) {
  run(process.execPath, ['scripts/build.mjs']);
  writeFileSync(STAMP, sources);
}
