import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, describe, expect } from 'vitest';
import { EVERYWHERE } from '../../src/daemon/base/principal.ts';
import { Git } from '../../src/daemon/git/git.ts';
import { Confirmations } from '../../src/daemon/projects/confirmations.ts';
import { dependenciesOf, parseDefinition } from '../../src/daemon/projects/definition.ts';
import { Projects } from '../../src/daemon/projects/projects.ts';
import { git, makeRepository, writeFiles } from '../support/git.ts';

const parse = (text) => parseDefinition(Buffer.from(text), 'berth.toml', ['claude']);
const WEB = '[terminals.web]\ncommand = "x"\n';
const OWNER = { actor: { kind: 'person', name: 'me' }, scope: { workspace: null } };

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  root: async ({}, use) => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'berth-')));
    await use(root);
    rmSync(root, { recursive: true });
  },
  // biome-ignore lint/correctness/noEmptyPattern: as above
  projects: async ({}, use) => {
    const rows = new Map();
    const store = { get: (id) => rows.get(id), put: (row) => rows.set(row.id, row), all: () => [...rows.values()] };
    await use(new Projects(new Confirmations(store), new Git(), { all: [] }));
  },
});

describe('a berth.toml', () => {
  test.for([
    [`${WEB}redy = "up"`, 'line 3: unknown key "terminals.web.redy" (known here: command, agent,'],
    [`\nsetpu = "x"`, 'line 2: unknown key "setpu" (known here: setup, terminals)'],
    [`${WEB}after = ["db"]`, 'line 3: terminals.web.after: there is no terminal "db" (known here: web)'],
    [`${WEB}after = "db"`, 'line 3: terminals.web.after = "db": must be a list such as ["db"]'],
    [`${WEB}after = ["web"]`, 'line 3: terminals.web waits for itself: web after web'],
    [
      `${WEB}after = ["db"]\n[terminals.db]\ncommand = "y"\nafter = ["web"]`,
      /^berth.toml, line 3: terminals.web waits for itself: web after db after web$/,
    ],
    [`${WEB}agent = "claude"`, 'line 3: terminals.web has both a command and an agent'],
    [`${WEB}[terminals.db]\ncwd = "db"`, 'line 3: terminals.db needs a command or an agent'],
    ['[terminals.a]\nagent = "clod"', 'line 2: terminals.a.agent = "clod": must be one of claude'],
    [`${WEB}prompt = "hello"`, 'line 3: terminals.web.prompt is only for an agent'],
    [`${WEB}ready = "up"\noneshot = true`, 'line 3: terminals.web has both ready and oneshot'],
    [`${WEB}timeout = "30"`, 'line 3: terminals.web.timeout = "30": must be a duration'],
    [`${WEB}env = { "A=B" = "1" }`, 'line 3: terminals.web.env: "A=B" cannot name a variable'],
    ['[terminals."a/b"]\ncommand = "x"', 'line 1: terminals.a/b: the name must be 1 to 64 characters'],
    ['[terminals]\nweb = "npm start"', 'line 2: terminals.web = "npm start": must be a table'],
    [`${WEB}cwd = web`, /line 3: .*in: cwd = web/],
    [Buffer.from(`${WEB}cwd = "caf\xe9"`, 'latin1'), 'line 3: this is not UTF-8'],
  ])('with a mistake names its line: %j', ([text, expected]) => {
    expect(() => parse(text)).toThrow(expected);
  });

  test('reads the same with a byte order mark and CRLF', () => {
    const text = `setup = """\na\nb"""\n${WEB}env = { PORT = 80 }`;
    expect(parse(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(parse(text));
    expect([parse(text).setup, parse(text).entries.get('web').env]).toEqual(['a\nb', { PORT: '80' }]);
  });

  test('gives an entry all that it comes after', () => {
    const { entries } = parse(`${WEB}after=["b"]\n[terminals.b]\ncommand="x"\nafter=["c"]\n[terminals.c]\ncommand="x"`);
    expect(dependenciesOf(entries, 'web')).toEqual(['b', 'c']);
  });

  test('is found from below, but not from another checkout within', async ({ root, projects }) => {
    writeFiles(root, { 'berth.toml': WEB, 'src/deep/a': '', 'other/.git': '' });
    expect((await projects.around(`${root}/src/deep`, EVERYWHERE)).root).toBe(root);
    await expect(projects.around(`${root}/other`, EVERYWHERE)).rejects.toMatchObject({ code: 'project_not_found' });
  });

  test('is not read from outside the workspace of a caller', async ({ root, projects }) => {
    writeFiles(root, { 'berth.toml': WEB, 'mine/a': '' });
    const fence = `${root}/mine`;
    await expect(projects.around(fence, { workspace: fence })).rejects.toMatchObject({ code: 'project_not_found' });
    await expect(projects.around(root, { workspace: fence })).rejects.toMatchObject({ code: 'forbidden' });
    symlinkSync('../berth.toml', `${fence}/berth.toml`);
    await expect(projects.around(fence, { workspace: fence })).rejects.toThrow('leads out of your workspace');
  });

  test.for([
    ['a FIFO', (path) => execFileSync('mkfifo', [path])],
    ['a directory', (path) => mkdirSync(path)],
    ['an endless device', (path) => symlinkSync('/dev/zero', path)],
    ['too large', (path) => writeFiles('/', { [path]: '\n'.repeat(65_537) })],
  ])('that is %s is refused', async ([, make], { root, projects }) => {
    make(`${root}/berth.toml`);
    await expect(projects.around(root, EVERYWHERE)).rejects.toThrow('must be a file of at most 64 KiB');
  });
});

describe('a confirmation', () => {
  test('holds in the worktrees of a repository, and in no other project', async ({ root, projects }) => {
    const files = { 'berth.toml': WEB, 'part/berth.toml': WEB };
    git(makeRepository(`${root}/one`, files), 'worktree', 'add', '../linked');
    makeRepository(`${root}/two`, files);
    writeFiles(`${root}/forged`, { ...files, '.git': `gitdir: ${root}/one/.git/worktrees/linked` });
    await projects.confirm((await projects.around(`${root}/one`, EVERYWHERE)).file, OWNER);
    const isConfirmed = async (name) => projects.isConfirmed(await projects.around(`${root}/${name}`, EVERYWHERE));
    const verdicts = await Promise.all(['one', 'linked', 'two', 'one/part', 'forged'].map(isConfirmed));
    expect(verdicts).toEqual([true, true, false, false, false]);
  });

  test('is only for the text that was shown', async ({ root, projects }) => {
    writeFiles(root, { 'berth.toml': WEB });
    const shown = await projects.around(root, EVERYWHERE);
    writeFiles(root, { 'berth.toml': `setup = "y"` });
    const refusal = { code: 'project_unconfirmed', file: { text: `setup = "y"` } };
    await expect(projects.confirm(shown.file, OWNER)).rejects.toMatchObject(refusal);
    await expect(projects.confirmed(await projects.around(root, EVERYWHERE))).rejects.toMatchObject(refusal);
  });
});
