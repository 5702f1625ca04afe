// `berth diff`, on real repositories.

import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { changedFiles } from '../../src/daemon/git/diff/changed-files.ts';
import { Git } from '../../src/daemon/git/git.ts';
import { statusOf } from '../../src/daemon/git/status.ts';
import { DIFF_LIMITS } from '../../src/protocol/diff-limits.ts';
import { commit, git, makeRepository, writeFiles } from '../support/git.ts';
import { BERTH } from '../support/home.ts';
import { test } from '../support/shared-daemon.ts';

const numbered = (count, word = 'line') => Array.from({ length: count }, (_, i) => `${word} ${i}\n`).join('');

/** A repository with these files in its first commit, if there are any. */
function repository(home, files = {}, name = 'repo') {
  const root = makeRepository(home.path(name), files);
  return {
    root,
    at: (path) => join(root, path),
    git: (...args) => git(root, ...args),
    write: (more) => writeFiles(root, more),
    commit: (more) => commit(root, more),
    compare: (request = {}) =>
      changedFiles(new Git(home.env), { root, base: git(root, 'rev-parse', 'main'), folder: '' }, request),
  };
}

const summary = ({ files }) =>
  files.map(({ path, status, omitted }) => [path, status, omitted].filter(Boolean).join(' '));

/** Every file under `.git`, with its size and time. */
const stateOf = ({ root }) => execFileSync('find', [`${root}/.git`, '-type', 'f', '-printf', '%p %s %T@\n']).toString();

describe('the patch', () => {
  test('turns the base into the checkout, whatever has changed and however git is configured', async ({ home }) => {
    const repo = repository(home, {
      '.gitignore': 'ignored\n',
      ...{ committed: 'a\n', staged: 'a\n', unstaged: 'a\n\nb\n', gone: 'gone\n', moved: numbered(20), run: 'true\n' },
      ...{ 'to-link': 'file\n', 'to-folder': 'x\n', touched: 'same\n', uncached: 'kept\n', 'crlf.txt': 'a\r\nb\r\n' },
      ...{ 'old.bin': '\0\x01\x02' },
    });
    writeFileSync(repo.at('latin1.txt'), 'caf\xe9\n', 'latin1');
    repo.commit({});
    const copy = home.path('copy');
    repo.git('clone', '-q', '--no-hardlinks', '.', copy);
    repo.git('switch', '-qc', 'work');
    repo.commit({ committed: 'b\n' });
    repo.write({ staged: 'b\n' });
    repo.git('add', 'staged');
    repo.git('rm', '-q', '--cached', 'uncached');
    for (const path of ['gone', 'to-link', 'to-folder']) rmSync(repo.at(path));
    renameSync(repo.at('moved'), repo.at('new place'));
    chmodSync(repo.at('run'), 0o755);
    for (const path of ['to-link', 'link']) symlinkSync('/nowhere', repo.at(path));
    writeFileSync(repo.at('latin1.txt'), 'th\xe9\n', 'latin1');
    writeFileSync(Buffer.from(repo.at('caf\xe9'), 'latin1'), 'named in latin1\n');
    repo.write({
      ...{
        unstaged: 'a\n\ndiff --git a/x b/x',
        touched: 'same\n',
        ignored: 'no\n',
        empty: '',
        'crlf.txt': 'a\r\nc\r\n',
      },
      ...{
        'old.bin': '\0\x03',
        'new.bin': '\0\0ÿ',
      },
      ...{ 'to-folder/in': 'y\n', '-q "a"\t\\\nü*': 'odd\n', ':(top)x': 'magic\n' },
    });
    for (const setting of ['diff.noprefix', 'diff.suppressBlankEmpty', 'core.splitIndex'])
      repo.git('config', setting, 'true');
    repo.git('config', 'color.ui', 'always');
    const { id } = await home.open('cat', { cwd: repo.at('to-folder') });

    const before = stateOf(repo);
    const line = `"${process.execPath}" "${BERTH}" diff ${id} | git apply --index --whitespace=nowarn && git write-tree`;
    const applied = execFileSync('sh', ['-c', line], { cwd: copy, env: home.env }).toString().trim();
    const diff = await home.client.diff(id);
    expect(stateOf(repo)).toBe(before);
    repo.git('add', '-A');
    expect(applied).toBe(repo.git('write-tree'));

    expect(diff).toMatchObject({ root: repo.root, branch: 'work', base: { name: 'main' }, unlisted: 0 });
    const byPath = Object.fromEntries(diff.files.map((file) => [file.path, file]));
    expect(byPath).toMatchObject({
      'new place': { status: 'renamed', oldPath: 'moved', untracked: true, additions: 0 },
      unstaged: { status: 'modified', untracked: false, additions: 1, deletions: 1 },
      run: { oldMode: '100644', mode: '100755' },
      link: { status: 'added', mode: '120000' },
      'new.bin': { binary: true },
      'latin1.txt': { encoding: 'base64' },
      '"caf\\351"': { status: 'added' },
      '-q "a"\t\\\nü*': { additions: 1 },
    });
    for (const path of ['touched', 'uncached', 'ignored']) expect(byPath).not.toHaveProperty([path]);
  });

  test('has every file before the first commit', async ({ home }) => {
    const repo = repository(home);
    repo.write({ a: 'a\n' });
    const { id } = await home.open('cat', { cwd: repo.root });
    expect((await home.berth(['diff', id, '--stat'])).stdout).toBe(
      ' a | 1 + untracked\n 1 file changed, 1 insertion(+), 0 deletions(-)\n',
    );
  });

  test("has a submodule's new commit, and only names a nested repository", async ({ home }) => {
    const [repo, library] = [repository(home, { a: 'a\n' }), repository(home, { b: 'b\n' }, 'library')];
    repo.git('submodule', 'add', '-q', library.root, 'sub');
    repo.commit({});
    repo.git('-C', 'sub', 'commit', '-qm', 'more', '--allow-empty');
    repo.git('clone', '-q', library.root, 'nested');
    const diff = await repo.compare();
    expect(summary(diff)).toEqual(['nested/ added repository', 'sub modified']);
    expect(diff.files[1].patch).toContain(`+Subproject commit ${repo.git('-C', 'sub', 'rev-parse', 'HEAD')}`);
  });

  test('shows a conflict as it is on disk', async ({ home }) => {
    const repo = repository(home, { a: 'a\n' });
    repo.git('switch', '-qc', 'work');
    repo.commit({ a: 'theirs\n' });
    repo.git('switch', '-q', 'main');
    repo.commit({ a: 'ours\n' });
    expect(() => repo.git('merge', 'work')).toThrow();
    expect((await repo.compare()).files).toMatchObject([{ path: 'a', patch: expect.stringContaining('+=======') }]);
  });

  test('runs nothing that the repository names', async ({ home }) => {
    const repo = repository(home, { a: 'a\n' });
    for (const key of ['filter.x.clean', 'diff.x.textconv', 'diff.x.command', 'core.fsmonitor'])
      repo.git('config', key, `touch ${home.path('ran')}`);
    repo.write({
      '.gitattributes': '* filter=x diff=x\n',
      a: 'b\n',
      '.git/hooks/post-index-change': `touch ${home.path('ran')}`,
    });
    chmodSync(repo.at('.git/hooks/post-index-change'), 0o755);
    expect(summary(await repo.compare())).toEqual(['.gitattributes added', 'a modified']);
    expect(readdirSync(home.work)).not.toContain('ran');
  });

  test('is left out if the caller has it, or it is longer than they want', async ({ home }) => {
    const repo = repository(home, { a: 'a\n' });
    repo.write({ a: 'b\n', b: 'b\n', c: numbered(100) });
    const [{ digest }] = (await repo.compare()).files;
    const { files } = await repo.compare({ known: [digest], maxPatchBytes: 500 });
    expect(files).toMatchObject([
      { digest, patch: null },
      { patch: expect.any(String) },
      { additions: 100, patch: null },
    ]);
  });

  test("on a terminal is paged in colour, without the files' control characters", async ({ home }) => {
    const repo = repository(home, { a: 'old\r\n' });
    repo.write({ a: '\x1b]0;title\x07\r\n' });
    const { id } = await home.open('cat', { cwd: repo.root });
    writeFileSync(home.path('less'), `#!/bin/sh\ncat >${home.path('paged')}\n`, { mode: 0o755 });
    await home.window(['diff', id], { env: { PAGER: home.path('less') } }).exited;
    expect(home.file('paged')).toContain('\x1b[31m-old\x1b[0m\n\x1b[32m+\\u001b]0;title\\u0007\x1b[0m\n');
  });
});

describe('the bounds', () => {
  test('name a huge file, keep the rest, and fail a script', async ({ home }) => {
    const repo = repository(home, { grown: 'a\n', small: 'a\n' });
    repo.write({ huge: '', small: 'b\n' });
    for (const path of ['grown', 'huge']) truncateSync(repo.at(path), 2 ** 35);
    const { id } = await home.open('cat', { cwd: repo.root });
    const { code, stdout, stderr } = await home.berth(['diff', id]);
    expect(stdout.match(/^diff.*/gm)).toEqual(['diff --git a/small b/small']);
    expect(stderr).toMatch(/grown is left out, since it is larger than 8 MiB.\n.*huge is left out/);
    expect(code).toBe(1);
  });

  test('never give a part of a patch', async ({ home }) => {
    const repo = repository(home, { x: '' });
    const text = `${'x'.repeat(1023)}\n`.repeat(6 * 1024);
    repo.write({ a: text, b: text, c: text, d: 'd\n' });
    const diff = await repo.compare({ maxPatchBytes: 0 });
    expect(summary(diff)).toEqual(['a added', 'b added', 'c added over_limit', 'd added over_limit']);
    expect(diff.files[2].additions).toBe(6 * 1024);
  });

  test('keep the tracked files among thousands, and count the others', async ({ home }) => {
    const repo = repository(home, { z: 'a\n' });
    repo.write({
      z: 'b\n',
      ...Object.fromEntries(Array.from({ length: DIFF_LIMITS.files + 4 }, (_, i) => [`f${i}`, ''])),
    });
    const { files, unlisted } = await repo.compare();
    expect([files.length, files.at(-1).path, unlisted]).toEqual([DIFF_LIMITS.files, 'z', 5]);
  });
});

describe('a caller with a workspace', () => {
  const refusal = { code: 'forbidden', message: expect.stringContaining('outside your workspace') };

  test('sees only their folder of the repository', async ({ home }) => {
    const repo = repository(home, { 'sub/a': 'a\n', secret: numbered(9) });
    repo.write({ 'sub/a': 'b\n', 'other/new': 'x\n' });
    renameSync(repo.at('secret'), repo.at('sub/moved'));
    const { id } = await home.open('cat', { cwd: repo.at('sub') });
    const guest = await home.guest({ workspaceOf: repo.at('sub') });
    expect(summary(await guest.diff(id))).toEqual(['sub/a modified', 'sub/moved added']);
  });

  test('is refused once the terminal has gone to another repository', async ({ home }) => {
    const [repo, other] = [repository(home, { a: 'a\n' }), repository(home, { b: 'b\n' }, 'other')];
    const terminal = await home.open(`cd ${other.root}; echo there; cat`, { cwd: repo.root });
    await home.shows(terminal, 'there');
    await expect((await home.guest({ workspaceOf: repo.root })).diff(terminal.id)).rejects.toMatchObject(refusal);
    expect((await home.client.diff(terminal.id)).root).toBe(other.root);
  });

  test('is refused a .git file that names another repository', async ({ home }) => {
    const [repo, other] = [repository(home, { a: 'a\n' }), repository(home, { b: 'b\n' }, 'other')];
    repo.write({ 'inner/.git': `gitdir: ${other.at('.git')}\n` });
    const { id } = await home.open('cat', { cwd: repo.at('inner') });
    const guest = await home.guest({ workspaceOf: repo.at('inner') });
    await expect(guest.diff(id)).rejects.toMatchObject(refusal);
  });

  test('needs what `git diff` would, if it is an agent', async ({ home }) => {
    const repo = repository(home, { a: 'a\n' });
    repo.write({ a: 'b\n' });
    const { id } = await home.open('cat', { cwd: repo.root });
    const agent = await home.guest({ kind: 'agent', workspaceOf: repo.root });
    const { code, approval } = await agent.diff(id, { timeoutMs: 1 }).catch((error) => error);
    expect(code).toBe('pending_approval');
    await home.client.approve(approval, { always: true });
    for (let again = 0; again < 2; again++) expect(summary(await agent.diff(id))).toEqual(['a modified']);
  });
});

test('outside a repository, the error names the directory', async ({ home }) => {
  const { id } = await home.open('cat');
  await expect(home.client.diff(id)).rejects.toMatchObject({
    code: 'not_a_repository',
    message: expect.stringContaining(home.work),
  });
});

test('a file that git stores through a filter counts as changed only once it is, also in a new checkout', async ({
  home,
}) => {
  const repo = repository(home);
  repo.git('config', 'filter.upper.clean', 'tr a-z A-Z');
  repo.commit({ '.gitattributes': '*.bin filter=upper', 'ü 1.bin': 'one', '2.bin': 'two', old: 'text' });
  repo.git('mv', 'old', 'new');
  writeFileSync(repo.at('2.bin'), 'six');
  // No file is older than the index, so git compares their contents.
  utimesSync(repo.at('.git/index'), 1, 1);
  expect((await statusOf(new Git(home.env), repo.root)).paths).toEqual(['2.bin', 'new']);
  expect((await repo.compare()).files.map(({ path }) => path)).toEqual(['2.bin', 'new']);
});
