import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/fleet.ts';

test.for(['bySsh', 'byNats'])("a file goes to its terminal's host, %s", async (link, { home, fleet }) => {
  const box = await fleet[link]();
  const terminal = await home.client.open({ host: 'box', command: ['cat'], grid: { cols: 200, rows: 5 } });
  const bytes = randomBytes(1_200_000);
  const uploads = await home.client.upload(terminal.id, [new File([bytes], 'a.bin')]);
  const [{ path }] = uploads;
  expect([path.startsWith(`${box.dir}/uploads/`), readFileSync(path).equals(bytes)]).toEqual([true, true]);
  await home.client.pasteUploads(terminal.id, uploads);
  await home.shows(terminal, path);
});
