// The palette finds what terminals have printed, and opens them there.

import { expect } from 'vitest';
import { sharingPages } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

const test = sharingPages(async ({ home, web }) => {
  const lines = 'for i in 1 2 3; do echo "<b>needle</b> $i"; seq -f %0150g 200; done; echo done; cat';
  const long = await home.open(lines, { name: 'long' });
  const covered = await home.open('echo before; echo buried; printf "\\033[?1049hdone"; cat', { name: 'covered' });
  for (const terminal of [long, covered]) await home.shows(terminal, 'done');
  const app = await web.open();
  async function choose(text, name) {
    await app.button(/^Go to/).click();
    await app.page.getByRole('combobox', { name: 'Command palette' }).fill(text);
    await app.page.getByRole('option', { name }).click();
  }
  return { app, long, choose };
});

test('a hit opens its terminal at that match, though opening it changes its width', async ({
  shared: { app, long, choose },
}) => {
  await choose('NEEDLE', /^<b> ?needle ?<\/b> 2 long/);
  await app.pane(long).getByText('2 of 3').waitFor();
  await eventually(async () => expect(await app.screen(long)).toContain('<b>needle</b> 2'));
});

test('a hit under a full-screen program is shown with the lines around it', async ({ shared: { app, choose } }) => {
  await choose('buried', /^buried/);
  expect(await app.page.getByRole('region', { name: 'Output' }).innerText()).toMatch(/^before\nburied\n/);
});

test('a hit leaves the Changes view', async ({ shared: { app, long, choose } }) => {
  await app.keyboard.press('Escape');
  await app.goTo(long);
  await app.button('Changes').click();
  await app.sees('not in a git checkout');
  await choose('NEEDLE', /^<b> ?needle ?<\/b> 3 long/);
  await app.pane(long).getByText('3 of 3').waitFor();
  expect(await app.button('Terminal').getAttribute('aria-pressed')).toBe('true');
});
