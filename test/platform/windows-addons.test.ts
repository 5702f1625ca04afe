// The copies that native libraries are loaded from.

import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { copyLibrary } from '../../src/platform/windows/addons.ts';

function installation() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const root = join(folder, 'copies');
  const save = (name, text) => writeFileSync(join(folder, name), text);
  const copy = (name = 'pty.node') => copyLibrary(join(folder, name), ['host.exe'], root);
  for (const name of ['pty.node', 'other.node', 'host.exe']) save(name, name);
  return { root, save, copy };
}

test('a copy has the files beside the library, and is made again only if it differs', () => {
  const { copy } = installation();
  const path = copy();
  const host = join(dirname(path), 'host.exe');
  const { ctimeNs } = statSync(path, { bigint: true });
  writeFileSync(host, 'HOST.EXE');
  expect(copy()).toBe(path);
  expect([readFileSync(path, 'utf8'), readFileSync(host, 'utf8')]).toEqual(['pty.node', 'host.exe']);
  expect(statSync(path, { bigint: true }).ctimeNs).toBe(ctimeNs);
});

test('a new version gets a new folder, and removes the old ones whose library can be deleted', () => {
  const { root, save, copy } = installation();
  const [other, loaded] = [copy('other.node'), copy()];
  // No system unlinks a directory, as Windows does not a library that is loaded.
  rmSync(loaded);
  mkdirSync(loaded);
  save('host.exe', 'second');
  copy();
  save('pty.node', 'third');
  const newest = copy();
  expect(readdirSync(root).map((name) => join(root, name))).toEqual([other, loaded, newest].map(dirname).sort());
  expect(readFileSync(join(dirname(loaded), 'host.exe'), 'utf8')).toBe('host.exe');
});
