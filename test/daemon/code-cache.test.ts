import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base, expect } from 'vitest';
import { loadBundle } from '../../src/platform/code-cache.ts';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  file: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'berth-cache-'));
    const file = join(folder, 'bundle.cjs');
    writeFileSync(file, "exports.answer = () => require('node:path').basename(__filename) + 1;");
    await use(file);
    rmSync(folder, { recursive: true });
  },
});

const run = (file) => loadBundle(file).answer();

test('the first run writes the cache, and the next leaves it alone', ({ file }) => {
  const writtenAt = () => statSync(`${file}.cache`, { bigint: true }).mtimeNs;
  expect(run(file)).toBe('bundle.cjs1');
  utimesSync(`${file}.cache`, 0, 0);
  expect([run(file), writtenAt()]).toEqual(['bundle.cjs1', 0n]);
});

test('new code of the same length is not taken for the old', ({ file }) => {
  run(file);
  writeFileSync(file, readFileSync(file, 'utf8').replace('+ 1', '+ 2'));
  expect(run(file)).toBe('bundle.cjs2');
});

test('a damaged cache is replaced', ({ file }) => {
  run(file);
  const damaged = readFileSync(`${file}.cache`).fill(0xff, 100);
  writeFileSync(`${file}.cache`, damaged);
  expect(run(file)).toBe('bundle.cjs1');
  expect(readFileSync(`${file}.cache`).equals(damaged)).toBe(false);
});

test('a cache that cannot be read or written stops nothing', ({ file }) => {
  mkdirSync(`${file}.cache`);
  expect(run(file)).toBe('bundle.cjs1');
});

test('the cache holds functions that have not run', ({ file }) => {
  const calls = Array.from({ length: 1000 }, (_, index) => `work(${index});`).join('');
  const cacheBytesWith = (body) => {
    writeFileSync(file, `exports.later = (work) => {${body}};`);
    loadBundle(file);
    return statSync(`${file}.cache`).size;
  };
  expect(cacheBytesWith(calls) - cacheBytesWith('')).toBeGreaterThan(4000);
});

test('a task has a cache of its own, once a run of it has succeeded', ({ file }) => {
  const cachesAfter = (code) => {
    const listeners = process.listeners('exit');
    loadBundle(file, 'list');
    for (const listener of process.listeners('exit').filter((one) => !listeners.includes(one))) {
      process.off('exit', listener);
      listener(code);
    }
    return readdirSync(dirname(file)).filter((name) => name.endsWith('.cache'));
  };
  expect([cachesAfter(1), cachesAfter(0)]).toEqual([[], ['bundle.cjs.list.cache']]);
  expect(loadBundle(file, 'list').answer()).toBe('bundle.cjs1');
});
