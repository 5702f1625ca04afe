// Installs the dependencies and builds, each only if it is out of date. It needs nothing but Node and npm,
// so `npm start` and `npm test` work in a fresh clone, and so does installing from git.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { npm } from './npm.mjs';

const STAMP = 'dist/.sources';

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);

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

// Standard output is left to the script that follows, and to `npm pack`.
try {
  if (!isInstalled()) process.stderr.write(npm(['ci', '--global=false', '--include=dev', '--ignore-scripts']));
} catch (error) {
  console.error(error.message);
  process.exit(error.status ?? 1);
}

const sources = hashSources();
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== sources) {
  const { status } = spawnSync(process.execPath, ['scripts/build.mjs'], { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(STAMP, sources);
}
