// Extensions and desktop apps bundle the SDK, often as CommonJS, which has no `import.meta`.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { DIST, test } from '../support/home.ts';

test('the SDK reaches a running daemon from a CommonJS bundle', async ({ home }) => {
  const { daemon } = await home.client.status();
  const contents = `import { connect } from './client.js'; connect().status().then(({ daemon }) => console.log(daemon.pid));`;
  const outfile = join(home.root, 'bundle.cjs');
  await build({ stdin: { contents, resolveDir: DIST }, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const { stdout } = await promisify(execFile)(process.execPath, [outfile], { env: home.env });
  expect(Number(stdout)).toBe(daemon.pid);
});
