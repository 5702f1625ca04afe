// System programs that tests need. As root with apt they are installed; elsewhere the tests skip and say how to get them.

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const PROGRAMS = [
  'tmux',
  'vim',
  'zsh',
  'fish',
  'git',
  'python3',
  'chromium',
  'chromium-headless-shell',
  'nginx',
  'openssl',
  'ssh',
  'sshd',
  'nats-server',
  'chafa',
  'timg',
  'img2sixel',
  'unicode-data',
];
/** Any other is also the name of its Debian package. */
const PACKAGES = {
  ssh: 'openssh-client',
  sshd: 'openssh-server',
  WebKitWebDriver: 'webkit2gtk-driver',
  Xvfb: 'xvfb',
  img2sixel: 'libsixel-bin',
  ld: 'binutils',
};
const packageOf = (program) => PACKAGES[program] ?? program;

/** Debian has neither of these, so they come from conda-forge if micromamba is here. */
const CONDA_PACKAGES = { nu: 'nushell', pwsh: 'powershell' };
const prefixOf = (program) => join(import.meta.dirname, '../../node_modules/.cache', CONDA_PACKAGES[program]);

const OTHER_NAMES = {
  nu: [join(prefixOf('nu'), 'bin/nu')],
  pwsh: [join(prefixOf('pwsh'), 'bin/pwsh')],
  chromium: ['chromium-browser', 'google-chrome', '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'],
  'unicode-data': ['/usr/share/unicode/emoji/emoji-test.txt'],
  wine64: ['/usr/lib/wine/wine64'],
  nginx: ['/usr/sbin/nginx'],
  sshd: ['/usr/sbin/sshd'],
  'nats-server': ['/usr/sbin/nats-server'],
};

export function pathOf(program) {
  const places = (name) => process.env.PATH.split(delimiter).map((folder) => resolve(folder, name));
  return [program, ...(OTHER_NAMES[program] ?? [])].flatMap(places).find((path) => existsSync(path));
}

const isPresent = (program) => pathOf(program) !== undefined;

/** Vitest's global set-up. */
export function setup() {
  installFromDebian(PROGRAMS);
  installFromConda('nu');
}

export function installFromConda(program) {
  if (isPresent(program) || !isPresent('micromamba')) return;
  const name = CONDA_PACKAGES[program];
  console.log(`Installing ${name}`);
  execFileSync('micromamba', ['create', '--yes', '--prefix', prefixOf(program), '--channel', 'conda-forge', name], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

export function installFromDebian(programs) {
  const missing = programs.filter((program) => !isPresent(program));
  if (missing.length === 0 || process.getuid?.() !== 0 || !isPresent('apt-get')) return;
  const options = {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  };
  console.log(`Installing ${missing.join(', ')}`);
  execFileSync('apt-get', ['update'], options);
  execFileSync('apt-get', ['install', '--yes', '--no-install-recommends', ...missing.map(packageOf)], options);
}

/** Undefined if it is there. */
export function adviceFor(program) {
  if (isPresent(program)) return undefined;
  if (program in CONDA_PACKAGES)
    return `${program} is missing. Install ${CONDA_PACKAGES[program]}, or micromamba, with which the tests fetch it.`;
  return `${program} is missing. Install it with: apt-get install ${packageOf(program)} (or brew install ${program})`;
}

export function need(program, skip) {
  const advice = adviceFor(program);
  if (!advice) return;
  if (process.env.CI === 'true') throw new Error(advice);
  skip(advice);
}
