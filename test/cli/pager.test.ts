// Choosing and running the pager, and the text that it is given.

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { choosePager, runPager } from '../../src/cli/pager.ts';
import { crop, harmless, RESET } from '../../src/cli/styled-text.ts';

const pagerOf = (PAGER) => choosePager({ PAGER }, 'end');

describe('the pager', () => {
  test.for([
    [undefined, 'less -R -+F -+e +G', true],
    [' ', 'less -R -+F -+e +G', true],
    ['cat', 'less -R -+F -+e +G', true],
    ['LC_ALL=C /opt/less -FS', 'LC_ALL=C /opt/less -FS -R -+F -+e +G', true],
    ['"/my tools/less.exe"', '"/my tools/less.exe" -R -+F -+e +G', true],
    ['bat -p', 'bat -p', true],
    ['vim -', 'vim -', false],
    ['less | tee x', 'less | tee x', false],
  ])('for PAGER=%s is %s', ([given, command, showsColor]) => {
    expect(pagerOf(given)).toMatchObject({ command, showsColor });
  });

  test('gets text that arrives after it has started', async () => {
    const folder = mkdtempSync(`${tmpdir()}/pager-`);
    onTestFinished(() => rmSync(folder, { recursive: true }));
    await runPager(pagerOf(`cat >${folder}/seen`), Promise.resolve('日本\n'));
    expect(readFileSync(`${folder}/seen`, 'utf8')).toBe('日本\n');
  });

  test('may quit without reading', async () => {
    await expect(runPager(pagerOf('true'), 'x'.repeat(5_000_000))).resolves.toBeUndefined();
  });

  test('is named if it is missing or fails', async () => {
    await expect(runPager(pagerOf('no-such-pager 2>&-'), '')).rejects.toThrow('Cannot run the pager no-such-pager.');
    await expect(runPager(pagerOf('false'), '')).rejects.toThrow('The pager false exited with code 1.');
  });
});

describe('styled text', () => {
  const RED = '\x1b[0;31m';

  test('keeps colours and line breaks, and no other sequence', () => {
    const text = `${RED}\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\n\x1b]52;c;x\x07\x9b2J\x1b[>4;2m`;
    const rest = 'link\n\\u001b]52;c;x\\u0007\\u009b2J\\u001b[>4;2m';
    expect([harmless(text, true), harmless(text, false)]).toEqual([RED + rest, rest]);
  });

  test('is cropped by cells, with marks kept and no half of a wide character', () => {
    const cropped = [2, 3, 4].map((width) => crop(`${RED}ae\u0301日b`, width));
    expect(cropped).toEqual(['ae\u0301', 'ae\u0301', 'ae\u0301日'].map((text) => RED + text + RESET));
  });
});
