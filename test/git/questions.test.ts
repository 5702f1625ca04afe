import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, describe, expect, test } from 'vitest';
import { baseKeyOf, baseOf } from '../../src/daemon/git/branch-base.ts';
import { checkoutOf } from '../../src/daemon/git/checkouts.ts';
import { Git, type Question } from '../../src/daemon/git/git.ts';
import { commit, git, makeRepository, writeFiles } from '../support/git.ts';

const top = realpathSync(mkdtempSync(`${tmpdir()}/berth-git-`));
const safe = new Git({ HOME: top, PATH: process.env.PATH, GIT_DIR: '/nowhere' });
afterAll(() => rmSync(top, { recursive: true }));

describe('a question', () => {
  test('runs no program that a repository or its submodule names, and leaves the index alone', async () => {
    const inner = makeRepository(`${top}/inner`, { '.gitattributes': '* filter=inner\n', f: 'one\n' });
    const root = makeRepository(`${top}/named`, {
      '.gitattributes': 'a filter=one.two\nb filter=long\nc diff=text\nd diff=command\n',
      ...Object.fromEntries([...'abcdet'].map((name) => [name, 'one\n'])),
    });
    git(root, 'submodule', 'add', inner, 'sub');
    git(root, 'commit', '-m', 'Add a submodule');
    const marks = `${top}/marks`;
    const mark = (name: string) => `touch ${marks}/${name}; true`;
    writeFiles(top, { 'marks/.keep': '', 'named/.git/hooks/post-index-change': `#!/bin/sh\n${mark('hook')}` });
    const settings = {
      'core.fsmonitor': mark('fsmonitor'),
      'filter.one.two.clean': `${mark('clean')}; cat`,
      'filter.one.two.required': 'true',
      'filter.long.process': mark('process'),
      'diff.text.textconv': mark('textconv'),
      'diff.command.command': mark('command'),
      'diff.external': mark('external'),
    };
    for (const [key, value] of Object.entries(settings)) git(root, 'config', key, value);
    git(`${root}/sub`, 'config', 'filter.inner.clean', `${mark('submodule')}; cat`);
    writeFiles(root, Object.fromEntries([...'abcde', 'sub/f'].map((name) => [name, 'two\n'])));
    utimesSync(`${root}/t`, 1, 1);
    const ran = () => readdirSync(marks).filter((name) => name !== '.keep');
    const index = readFileSync(`${root}/.git/index`);

    expect(await safe.answer(root, ['status', '--porcelain'])).toBe(' M a\n M b\n M c\n M d\n M e');
    expect((await safe.answer(root, ['diff', 'HEAD']))?.match(/^\+two$/gm)).toHaveLength(5);
    for (const question of [['diff-index', '-p', 'HEAD'], ['ls-files', '-m'], ['diff']] as Question[])
      expect((await safe.ask(root, question)).code).toBe(0);
    expect(ran()).toEqual([]);
    expect(readFileSync(`${root}/.git/index`)).toEqual(index);

    // Plain git runs each of them.
    for (const path of [...'abcde', 'sub'])
      spawnSync('git', ['-C', root, 'diff', path], { env: { PATH: process.env.PATH } });
    git(root, 'diff', '--no-ext-diff', 'c');
    git(root, 'read-tree', '--empty');
    expect(ran().sort().join(' ')).toBe('clean command external fsmonitor hook process submodule textconv');
  });

  test('is refused if a filter cannot be turned off', async () => {
    const root = makeRepository(`${top}/odd`);
    git(root, 'config', 'filter.a=b.clean', 'cat');
    await expect(safe.ask(root, ['status'])).rejects.toThrow('cannot turn off filter.a=b');
  });

  test('fetches nothing that a partial clone lacks', async () => {
    const origin = makeRepository(`${top}/whole`);
    commit(origin, { 'a.txt': 'two\n' });
    git(origin, 'config', 'uploadpack.allowFilter', 'true');
    git(top, 'clone', '--filter=blob:none', `file://${origin}`, 'partial');
    git(`${top}/partial`, 'config', 'remote.origin.uploadpack', `touch ${top}/fetched; git-upload-pack`);
    expect(await safe.answer(`${top}/partial`, ['diff', 'HEAD~'])).toBeUndefined();
    expect(existsSync(`${top}/fetched`)).toBe(false);
    expect(git(`${top}/partial`, 'diff', 'HEAD~')).toContain('-one');
    expect(existsSync(`${top}/fetched`)).toBe(true);
  });

  test('has its output cut at the limit', async () => {
    const root = makeRepository(`${top}/large`, { big: 'x'.repeat(500_000) });
    const { stdout, isTruncated } = await safe.ask(root, ['cat-file', 'blob', 'HEAD:big'], { maxBytes: 10 });
    expect([stdout.toString(), isTruncated]).toEqual(['xxxxxxxxxx', true]);
  });

  test('is answered while git hangs in many other repositories', async () => {
    const stuck = [1, 2, 3, 4, 5].map((number) => makeRepository(`${top}/stuck${number}`, {}));
    for (const root of stuck) {
      rmSync(`${root}/.git/config`);
      execFileSync('mkfifo', [`${root}/.git/config`]);
    }
    const healthy = makeRepository(`${top}/healthy`, {});
    const order: string[] = [];
    const hanging = [...stuck, ...stuck, ...stuck].map((root) =>
      safe.ask(root, ['status'], { timeoutMs: 3000 }).catch(({ code }) => order.push(code)),
    );
    order.push(`${await safe.answer(healthy, ['rev-parse', '--is-inside-work-tree'])}`);
    await Promise.all(hanging);
    expect(order).toEqual(['true', ...Array(15).fill('timeout')]);
  });
});

describe('a checkout', () => {
  const root = makeRepository(`${top}/project`, { 'src/a': 'one\n' });
  const first = git(root, 'rev-parse', 'HEAD');
  const linked = `${top}/linked`;
  git(root, 'worktree', 'add', '-b', 'fix/x', linked);

  test('is found from a directory in it', async () => {
    expect(await checkoutOf(safe, `${root}/src`)).toEqual({ root, repository: root, branch: 'main' });
    expect(await checkoutOf(safe, `${linked}/src`)).toEqual({ root: linked, repository: root, branch: 'fix/x' });
    expect(await checkoutOf(safe, top)).toBeUndefined();
    expect(await checkoutOf(safe, `${top}/missing`)).toBeUndefined();
  });

  test.each(['.git', '.git/worktrees/linked'])('does not join a repository by naming its %s', async (target) => {
    writeFiles(top, { 'claimant/.git': `gitdir: ${root}/${target}\n` });
    expect((await checkoutOf(safe, `${top}/claimant`))?.repository).toBe(`${top}/claimant`);
  });

  test('has its base where it left the default branch, or the ref that it began from', async () => {
    const second = commit(linked, { b: '' });
    const newest = commit(root, { c: '' });
    expect(await baseOf(safe, { root: linked, branch: 'fix/x' })).toEqual({ name: 'main', commit: first });
    expect(await baseOf(safe, { root, branch: 'main' })).toEqual({ name: 'HEAD', commit: newest });
    git(linked, 'switch', '-c', 'stacked');
    commit(linked, { d: '' });
    git(root, 'config', baseKeyOf('stacked'), 'refs/heads/fix/x');
    expect(await baseOf(safe, { root: linked, branch: 'stacked' })).toEqual({ name: 'fix/x', commit: second });
    git(root, 'branch', '-D', 'fix/x');
    expect(await baseOf(safe, { root: linked, branch: 'stacked' })).toEqual({ name: 'main', commit: first });
  });

  test('has the empty tree as its base before the first commit', async () => {
    const empty = makeRepository(`${top}/empty`, {});
    const base = await baseOf(safe, { root: empty, branch: 'main' });
    expect(git(empty, 'cat-file', '-t', base.commit)).toBe('tree');
  });
});
