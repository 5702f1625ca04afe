// The page tells what happened and who did it.

import { describe, expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { test as base, clickGuarded, PHONE, sharingPages } from '../support/browser.ts';
import { FLEET, RELAYED } from '../support/fleet.ts';
import { eventually } from '../support/home.ts';

const test = base.extend(FLEET);

describe('a row', () => {
  const test = sharingPages(async ({ home, web }) => {
    const shell = await home.shell({ name: 'dev' });
    await home.client.exec({ terminal: shell.id, command: 'seq 90; echo "<b>$((6 * 7))</b>"; false' });
    const { approved } = await startAgent(home);
    const hidden = await approved('exec', { command: 'echo hidden $((6 * 8))' });
    const app = await web.open({ terminal: shell, viewport: { width: 720, height: 700 } });
    const { page } = app;
    const output = page.getByRole('region', { name: 'Output' });
    const rows = page.locator('tbody tr');
    return { app, page, shell, hidden, output, rows, agents: rows.filter({ hasText: 'echo hidden' }) };
  });

  test('of Activity opens its output', async ({ shared: { app, page, output } }) => {
    await app.button('Activity').click();
    await page.getByRole('button', { name: 'seq 90' }).click();
    expect(await output.innerText()).toMatch(/^1\n2\n.*\n90\n<b>42<\/b>$/s);
    await app.keyboard.press('Escape');
  });

  test('of the journal names who ran it, and its filters outlast going back and a reload', async ({
    shared: { app, page, shell, rows, agents },
  }) => {
    await page.getByRole('link', { name: 'Journal' }).click();
    await agents.getByText('builder').waitFor();
    await page.getByRole('searchbox').fill('seq');
    await page.getByLabel('Who ran it').selectOption('People');
    await page.getByLabel('Failed', { exact: true }).and(page.getByRole('checkbox')).check();
    await agents.waitFor({ state: 'detached' });
    await rows.getByRole('link', { name: 'dev' }).click();
    await app.pane(shell).waitFor();
    for (const comeBack of [() => page.goBack(), () => page.reload()]) {
      await comeBack();
      await rows.first().waitFor();
      expect([
        await rows.count(),
        await page.getByRole('searchbox').inputValue(),
        await page.getByLabel('Who ran it').inputValue(),
        await page.getByRole('checkbox').isChecked(),
      ]).toEqual([1, 'seq', 'person', true]);
    }
    await page.getByRole('searchbox').fill('nothing like it');
    await app.button('Clear the filters').click();
    await agents.waitFor();
  });

  test('on a phone opens its output, or says that it is gone', async ({
    shared: { home, app, page, hidden, output, agents },
  }) => {
    await page.getByRole('link', { name: 'Journal' }).click();
    await page.setViewportSize(PHONE.viewport);
    await page.locator('.is-phone').waitFor();
    await agents.getByText('builder').waitFor();
    await agents.click({ position: { x: 380, y: 40 } });
    expect(await output.innerText()).toBe('hidden 48');
    await app.keyboard.press('Escape');
    await home.client.remove(hidden.terminal);
    await agents.click();
    await app.sees('The output is gone');
  });
});

describe('the page', () => {
  const test = sharingPages(async ({ home, web }) => {
    const shell = await home.shell({ name: 'dev' });
    return { shell, app: await web.open({ terminal: shell }) };
  });

  test('shows an agent that has no claim, and takes control from it', async ({ shared: { home, app, shell } }) => {
    const { ask, call } = await startAgent(home);
    const { id } = await ask('exec', { terminal: shell.id, command: 'cat' });
    await home.client.approve(id);
    expect((await call('wait', { approval: id, waitMs: LONG })).outcome).toBe('needs_input');
    await app.pane().getByText('is running a command').waitFor();
    await app.page.getByRole('img', { name: 'Used by builder' }).waitFor();
    await app.button('Take control').click();
    await app.button('Hand back').waitFor();
    await expect(call('write', { terminal: shell.id, text: 'x' })).rejects.toMatchObject({ code: 'not_controller' });
    await home.client.keys(shell.id, ['C-c']);
    await home.client.wait(shell.id, { prompt: true });
  });

  test('says why a message was not typed, and keeps it', async ({ shared: { home, app, shell } }) => {
    await home.client.write(shell.id, { text: 'echo LAPTOP-half' });
    await app.button('Activity').click();
    const field = app.page.getByLabel('Message', { exact: true });
    await field.fill('echo from-phone');
    await field.press('Enter');
    await app.page.getByRole('alert').getByText('did not enter, so your message was not typed').waitFor();
    expect([await field.inputValue(), await home.text(shell)]).toEqual([
      'echo from-phone',
      expect.stringMatching(/\$ echo LAPTOP-half$/),
    ]);
  });

  test('lists a question and a crash as needing attention, until the crash is resumed', async ({
    shared: { home, app },
  }) => {
    const asking = await home.shell({ name: 'deploy' });
    await home.client.write(asking.id, { text: "read -p 'Deploy? [y/N] '\r" });
    const harness = await home.open('echo out of memory; exit 3', { name: 'bot', harness: { resume: 'cat' } });
    const needs = app.page.getByRole('region', { name: 'Needs attention' }).getByRole('link');
    await eventually(async () =>
      expect(await needs.allTextContents()).toEqual(['deployDeploy? [y/N]', 'botExited with code 3']),
    );
    await needs.last().click();
    await app.shows('out of memory', harness);
    await clickGuarded(app.button('Resume'));
    await eventually(async () => expect(await needs.count()).toBe(1));
  });

  test('says what to do about a missing directory, as the command does', async ({ shared: { home, app } }) => {
    const nowhere = home.path('nowhere');
    await app.button('New terminal').click();
    await app.page.locator('input[name=cwd]').fill(nowhere);
    await app.keyboard.press('Enter');
    await app.sees(`${nowhere} does not exist. Create it, or choose another directory.`);
    expect((await home.berth(['open', '--cwd', nowhere])).stderr).toContain('with --cwd');
  });
});

test('a phone replays in letters that can be read, with the output and the controls in view', async ({ home, web }) => {
  const terminal = await home.shell({ grid: { cols: 160, rows: 50 } });
  await home.client.record(terminal.id, true);
  await home.client.exec({ terminal: terminal.id, command: 'seq 100; echo answer $((6 * 7))' });
  await home.client.record(terminal.id, false);
  const app = await web.open({ terminal, ...PHONE });
  await app.page.evaluate(() => location.assign('#/journal'));
  await app.button('Replay').tap();
  const stage = app.page.locator('.replay');
  const answer = stage.getByText('answer 42');
  expect(await answer.evaluate((one) => Number.parseFloat(getComputedStyle(one).fontSize))).toBeGreaterThanOrEqual(12);
  await eventually(async () => {
    const parts = [stage, answer, stage.locator('.ap-control-bar')];
    const [frame, line, bar] = await Promise.all(parts.map((one) => one.boundingBox()));
    expect([line.y > frame.y, line.y + line.height <= bar.y]).toEqual([true, true]);
    expect([bar.width <= frame.width, bar.y + bar.height <= frame.y + frame.height + 1]).toEqual([true, true]);
  });
});

test('a guest is told of a host switch, and a row of the other host opens its output', async ({ home, fleet, web }) => {
  const box = await fleet.bySsh('box', RELAYED);
  const shell = await home.shell();
  await web.link();
  const guest = await web.open({ url: (await home.json(['share', shell.id])).url, terminal: shell });
  const { moved } = await home.client.switchHost({ workspaceOf: home.work, host: 'box', directory: box.work });
  await guest.sees('It continues on box. Ask for a new link');

  const [{ to: terminal }] = moved;
  await home.client.exec({ terminal, command: 'echo far away' });
  const [row] = await home.client.journal({ terminal });
  expect(await home.client.printed(terminal, row.id)).toMatchObject({ text: 'far away', row: { terminal } });
});
