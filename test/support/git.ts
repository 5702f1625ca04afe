// Real repositories for tests.

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const SETTINGS = ['user.name=Test', 'user.email=test@example.com', 'protocol.file.allow=always'];

/** Runs git apart from the user's own config, and returns what it printed. */
export function git(directory: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const line = ['-C', directory, ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
  return execFileSync('git', line, { env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function writeFiles(directory: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** Returns the commit's id. */
export function commit(directory: string, files: Record<string, string>): string {
  writeFiles(directory, files);
  git(directory, 'add', '--all');
  git(directory, 'commit', '--quiet', '--message', 'Change files');
  return git(directory, 'rev-parse', 'HEAD');
}

/** Makes a repository on the branch `main`, with one commit unless `files` is empty. */
export function makeRepository(directory: string, files: Record<string, string> = { 'a.txt': 'one\n' }): string {
  mkdirSync(directory, { recursive: true });
  git(directory, 'init', '--quiet', '--initial-branch=main');
  if (Object.keys(files).length > 0) commit(directory, files);
  return directory;
}
