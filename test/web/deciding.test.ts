// A click acts on what the person saw, and an answer is neither lost nor sent by a slip.

import { describe, expect } from 'vitest';
import { LONG, startAgent } from '../support/agent.ts';
import { clickGuarded, test as isolatedTest, sharingPages, sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

const commands = (approvals) => approvals.map(({ command }) => command);

/** The middle of a button, once it is no longer inert. */
async function aim(button) {
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  return [x + width / 2, y + height / 2];
}

/**
 * Clicks whatever is at the spot as soon as an element has gone, and says what that was. The page does it, so that a busy
 * machine cannot make it late.
 */
async function clickWhenGone(page, element, spot) {
  const handle = await element.evaluateHandle((watched, [x, y]) => {
    const clicked = new Promise((resolve) =>
      new MutationObserver((_, observer) => {
        if (watched.isConnected) return;
        observer.disconnect();
        const target = document.elementFromPoint(x, y);
        target.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, detail: 1 }));
        resolve(target.textContent);
      }).observe(document.body, { childList: true, subtree: true }),
    );
    return { clicked };
  }, spot);
  await page.mouse.click(...spot);
  return handle.evaluate(({ clicked }) => clicked);
}

/** The second click comes after the page has answered the first, as a hand's does. */
async function doubleClick(page, spot, answered) {
  await page.mouse.click(...spot);
  await answered();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

describe('the inbox', () => {
  const test = sharingPages(async ({ home, web }) => {
    const app = await web.open({ terminal: await home.shell() });
    const { ask } = await startAgent(home);
    await app.page.getByRole('link', { name: /^Inbox/ }).click();
    return {
      app,
      page: app.page,
      async asks(...lines) {
        for (const command of lines) await ask('exec', { command });
        await app.sees(lines.at(-1));
      },
      card: (text) => app.page.locator('.request', { hasText: text }),
      allowed: async () => (await home.client.grants()).map(({ covers }) => covers),
    };
  });

  test.afterEach(async ({ shared: { home, page } }) => {
    for (const { id } of await home.client.approvals()) await home.client.deny(id);
    for (const { id } of await home.client.grants()) await home.client.revokeGrant(id);
    await eventually(async () => expect(await page.locator('.request').count()).toBe(0));
  });

  test('approves nothing that moves under the pointer', async ({ shared: { home, page, asks, card } }) => {
    await asks('echo first', 'echo next');
    const approve = await aim(card('echo first').getByRole('button', { name: 'Approve' }));
    expect(await clickWhenGone(page, card('echo first'), approve)).toBe('Approve');
    await aim(card('echo next').getByRole('button', { name: 'Approve' }));
    expect(commands(await home.client.approvals())).toEqual(['echo next']);
  });

  test('grants nothing on a double click', async ({ shared: { home, app, page, asks, card, allowed } }) => {
    await asks('echo twice');
    const always = await aim(card('echo twice').getByRole('button', { name: 'Always…' }));
    await doubleClick(page, always, () => app.button('Approve always').waitFor());
    await aim(app.button('Approve always'));
    expect([commands(await home.client.approvals()), await allowed()]).toEqual([['echo twice'], []]);
    await app.button('Back').click();
    await app.button('Always…').waitFor();
  });

  test('shows what a prefix grants, and revokes only the grant that was aimed at', async ({
    shared: { app, page, asks, card, allowed },
  }) => {
    await asks('echo a b && pwd');
    await clickGuarded(card('echo a b').getByRole('button', { name: 'Always…' }));
    await app.sees('Allows from now on: echo a b; pwd');
    await page.getByLabel('Prefix').fill('ls');
    await app.sees('No command that is asked for here starts with: ls');
    await page.getByLabel('Prefix').fill('echo "a"');
    await app.sees('Allows from now on: echo a *; pwd');
    await clickGuarded(app.button('Approve always'));
    await eventually(async () => expect(await allowed()).toEqual(['echo a *', 'pwd']));
    await card('echo a b').waitFor({ state: 'detached' });

    const first = page.getByRole('listitem').filter({ hasText: 'echo a *' });
    expect(await clickWhenGone(page, first, await aim(first.getByRole('button')))).toBe('Revoke');
    await aim(app.button('Revoke'));
    expect(await allowed()).toEqual(['pwd']);
  });

  test('keeps a reason that could not be sent, and lists the denial', async ({ shared: { app, page, asks, card } }) => {
    await asks('echo two');
    await card('echo two').getByRole('button', { name: 'Deny with a reason' }).click();
    await page.route('**/deny*', (route) => route.abort());
    await app.enter('use the other one');
    await page.locator('.toast.error').waitFor();
    await page.unroute('**/deny*');
    await page.getByRole('link', { name: 'Overview' }).click();
    await page.getByRole('link', { name: /^Inbox/ }).click();
    expect(await page.getByLabel('Reason', { exact: true }).inputValue()).toBe('use the other one');
    await clickGuarded(app.button('Deny'));
    await card('echo two').waitFor({ state: 'detached' });
    await page.reload();
    await page
      .getByRole('list', { name: 'Denied' })
      .getByText(/echo two.*Asked by builder.*: use the other one/)
      .waitFor();
  });
});

test('an approved command waits in sight while a person has control, and an empty secret is asked about', async ({
  home,
  web,
}) => {
  const { call, ask } = await startAgent(home);
  const { terminal: id } = await call('open', { name: 'build' });
  const app = await web.open({ terminal: { id } });
  const unwanted = await ask('exec', { terminal: id, command: 'echo unwanted' });
  const second = await (await startAgent(home)).ask('exec', { terminal: id, command: 'echo second' });
  await home.client.take(id);
  await app.sees(/1 more in the inbox/);
  await app.button('Hand back').waitFor();
  await clickGuarded(app.button('Approve'));
  await app.sees(/Approved for .*build\. It runs once you no longer have control/);
  await app.sees('echo second');
  await home.client.deny(second.id);
  await app.page.getByText('echo second').first().waitFor({ state: 'detached' });
  await clickGuarded(app.button('Cancel'));
  expect(await call('wait', { approval: unwanted.id, waitMs: LONG })).toMatchObject({ outcome: 'denied' });
  await clickGuarded(app.button('Hand back'));
  await app.button('Hand back').waitFor({ state: 'detached' });

  const asking = call('exec', { terminal: id, command: `read -rsp 'Token: ' t; echo "got \${#t}"`, waitMs: LONG });
  await clickGuarded(app.button('Approve'));
  const { inputRequest } = await asking;
  const field = app.page.getByLabel('Secret', { exact: true });
  await field.press('Enter');
  await field.press('Enter');
  await aim(app.button('Send it empty'));
  expect((await home.client.inputRequest(inputRequest)).state).toBe('pending');
  await clickGuarded(app.button('Send it empty'));
  await app.shows('got 0');
  expect(await home.text({ id })).not.toContain('unwanted');
});

isolatedTest(
  'guests and browsers of the same name are told apart, and revoking says what else ends',
  async ({ home, web }) => {
    const puppet = await home.puppet();
    const owner = await web.open({ terminal: puppet });
    const other = await web.open({ terminal: puppet });
    async function share() {
      await other.button('More').click();
      await other.page.getByRole('menuitem', { name: /^Share/ }).click();
      await other.page.getByLabel('They may type').check();
      await clickGuarded(other.button('Make link'));
      const url = await other.page.getByLabel('Link', { exact: true }).inputValue();
      await other.button('Close').click();
      return web.open({ url, terminal: puppet });
    }
    const [first, second] = [await share(), await share()];
    await first.keyboard.type('a');
    await first.sees('You have control');
    await second.page.locator('.controller', { hasText: 'guest' }).waitFor();
    expect(await second.page.getByText('You have control').count()).toBe(0);

    await owner.button('Settings').click();
    await owner.button('Devices').click();
    const rows = owner.page.locator('.device');
    await rows.filter({ hasText: 'guest 2' }).waitFor();
    const texts = await rows.allInnerTexts();
    expect([new Set(texts).size, texts.filter((text) => text.includes('Last used')).length]).toEqual([4, 4]);

    const revoke = await aim(rows.nth(1).getByRole('button'));
    await doubleClick(owner.page, revoke, () => owner.sees(/also ends the share link for guest to .* for guest 2 to/));
    await aim(owner.button('Revoke and end them'));
    expect(await home.client.tokens()).toHaveLength(4);
    await clickGuarded(owner.button('Revoke and end them'));
    await second.sees('This link no longer works');
    await other.sees('This browser has been signed out');
  },
);

test('a name that is in use is refused for a new terminal, and an automatic one gives way on restart', async ({
  home,
  web,
}) => {
  const old = await home.shell();
  await home.client.kill(old.id);
  const successor = await home.shell();
  const app = await web.open({ terminal: successor });
  await app.button('New terminal').click();
  await app.page.getByLabel('Name').fill(successor.name);
  await app.keyboard.press('Enter');
  await app.sees(`A terminal named "${successor.name}" is already in this workspace`);
  await app.button('Cancel').click();

  await app.goTo(old);
  await clickGuarded(app.pane(old).getByRole('button', { name: 'Restart' }));
  await app.sees(`so this one is ${old.name}-2`);
  await app.inPhase('connected', old);
});
