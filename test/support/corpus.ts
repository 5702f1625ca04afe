// Recorded streams and attach cases from ../shared/corpus. Tests that use them skip when it is absent.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export const CORPUS = resolve('../shared/corpus');

export const hasCorpus = existsSync(CORPUS);

export function attachCases() {
  if (!hasCorpus) return [];
  const lines = readFileSync(join(CORPUS, 'attach-cases.jsonl'), 'utf8').trim().split('\n');
  return lines
    .map((line) => JSON.parse(line))
    .map((one) => ({ ...one, before: Buffer.from(one.before, 'latin1'), after: Buffer.from(one.after, 'latin1') }));
}

export function recordedStreams() {
  if (!hasCorpus) return [];
  const streams = join(CORPUS, 'streams');
  const inputs = readdirSync(streams, { recursive: true }).filter((path) => path.endsWith('input.bin'));
  return inputs.sort().map((path) => {
    const folder = join(streams, dirname(path));
    const expected = join(folder, 'screen.txt');
    return {
      ...JSON.parse(readFileSync(join(folder, 'meta.json'), 'utf8')),
      name: dirname(path),
      bytes: readFileSync(join(streams, path)),
      screen: existsSync(expected) ? readFileSync(expected, 'utf8') : undefined,
    };
  });
}
