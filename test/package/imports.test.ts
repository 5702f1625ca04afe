// The import check can fail.

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

test.each([
  ['cli/a.ts', "import { a } from '../client/a.ts';", 0, 'Checked 1 imports'],
  ['cli/deep/a.ts', "import {\n  a,\n} from '../../daemon/a.ts';", 1, 'cli may not import daemon/a.ts'],
  ['keeper/a.ts', "import type { A } from '../screen/a.ts';", 1, 'keeper may not import screen/a.ts'],
  ['protocol/a.ts', "await import('../client/a.ts');", 1, 'protocol may not import client/a.ts'],
  ['web/a.tsx', "import { Client } from '../client/client.ts';", 1, 'web may not import client/client.ts'],
  ['util/a.ts', "export * from './b.ts';", 1, 'not a known layer'],
  ['cli/a.ts', '', 1, 'nothing was checked'],
])('%s with %j exits with %i', (file, source, status, words) => {
  const root = mkdtempSync(join(tmpdir(), 'berth-imports-'));
  mkdirSync(join(root, dirname(file)), { recursive: true });
  writeFileSync(join(root, file), source);
  const result = spawnSync(process.execPath, ['scripts/check-imports.mjs', root], { encoding: 'utf8' });
  rmSync(root, { recursive: true });
  expect(result).toMatchObject({ status, stdout: expect.stringContaining(words) });
});
