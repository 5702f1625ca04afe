// Runs npm from a script, on any system.

import { execFileSync, execSync } from 'node:child_process';

/** `npm install --global` and `npm pack --dry-run` hand their mode down to scripts. */
const INHERITED = /^npm_config_(global|location|prefix|omit|dry_run|install_links|json)$/i;
const QUIET = ['--no-audit', '--no-fund', '--loglevel=error'];

/** Returns what it printed, and throws if it fails. */
export function npm([verb, ...rest], { cwd } = {}) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));
  const options = { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
  const args = [verb, ...QUIET, ...rest];
  // There npm is a batch file, which only a shell can start.
  if (process.platform === 'win32') return execSync(`npm ${args.map((arg) => `"${arg}"`).join(' ')}`, options);
  return execFileSync('npm', args, options);
}
