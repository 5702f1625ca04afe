// Installs the browsers, and the library that drives Firefox. No other test needs them.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { adviceFor, installFromDebian } from '../support/programs.ts';

const PROGRAMS = ['firefox-esr', 'WebKitWebDriver', 'Xvfb', 'xclip', 'git'];
/** The versions after 24 need Node 22. */
const PUPPETEER_VERSION = '24.43.1';
const FOLDER = join(import.meta.dirname, '../../node_modules/.cache/browsers');
const PUPPETEER = join(FOLDER, 'node_modules/puppeteer-core');

/** Vitest's global set-up. */
export function setup() {
  installFromDebian(PROGRAMS);
  const advice = PROGRAMS.flatMap((program) => adviceFor(program) ?? []);
  if (advice.length > 0) throw new Error(advice.join('\n'));
  const manifest = join(PUPPETEER, 'package.json');
  if (existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === PUPPETEER_VERSION) return;
  console.log('Installing puppeteer-core');
  mkdirSync(FOLDER, { recursive: true });
  const dependencies = { 'puppeteer-core': PUPPETEER_VERSION };
  writeFileSync(join(FOLDER, 'package.json'), JSON.stringify({ private: true, dependencies }));
  execFileSync('npm', ['install', '--ignore-scripts', '--loglevel=error'], {
    cwd: FOLDER,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

export const loadPuppeteer = () => createRequire(import.meta.url)(PUPPETEER);
