import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { Git } from '../../src/daemon/git/git.ts';
import { includedFiles } from '../../src/daemon/git/included-files.ts';
import { makeRepository, writeFiles } from '../support/git.ts';

const root = makeRepository(realpathSync(mkdtempSync(`${tmpdir()}/berth-`)), { '.gitignore': '*\n!.gitignore' });
writeFiles(root, { '.env': '', '.env.prod': '', 'sub/.env': '', 'clé.pem': '', '#notes': '', other: '' });
afterAll(() => rmSync(root, { recursive: true }));

const LIST = '/.env*\n\n#notes\n!.env.prod\nclé.pem\n';

function named(list) {
  writeFileSync(`${root}/.worktreeinclude`, list);
  return includedFiles(new Git({ PATH: process.env.PATH, HOME: root }), root);
}

test.for([
  ['plain', LIST],
  ['with a byte order mark and CRLF', `\uFEFF${LIST.replaceAll('\n', '\r\n')}`],
  ['with spaces after its lines', LIST.replaceAll('\n', ' \t\n')],
  ['in UTF-16', Buffer.from(`\uFEFF${LIST}`, 'utf16le')],
])('reads a list that is saved %s', async ([, list]) => {
  expect(await named(list)).toEqual(['.env', 'clé.pem']);
});

test('refuses a list that it cannot read', async () => {
  await expect(named(Buffer.from(LIST, 'latin1'))).rejects.toThrow('is not UTF-8 text');
  await expect(named('a\n'.repeat(40_000))).rejects.toThrow('larger than 64 KiB');
});
