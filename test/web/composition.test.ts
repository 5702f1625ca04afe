// Input methods: the key that ends a composition, and text that a keyboard replaces.

import { expect } from 'vitest';
import { sharedTest as test } from '../support/browser.ts';
import { eventually } from '../support/home.ts';

async function imeOf(app) {
  const cdp = await app.cdp();
  const ime = {
    press: (key = 'Unidentified') =>
      cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key, code: key, windowsVirtualKeyCode: 229 }),
    compose: (text) =>
      cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length }),
    commit: (text) => cdp.send('Input.insertText', { text }),
    /** Safari ends the composition first, and then sends the key that ended it. */
    async endAsSafari(text, key) {
      await ime.compose('にほ');
      await ime.commit(text);
      await ime.press(key);
    },
  };
  return ime;
}

const receives = (puppet, text) =>
  eventually(() => expect(Buffer.from(puppet.input(), 'latin1').toString()).toBe(text));

test("the key that ends a composition in Safari's order does nothing else", async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet });
  const ime = await imeOf(app);
  await ime.endAsSafari('一', 'Enter');
  await receives(puppet, '一');

  await app.keyboard.press('Control+Shift+KeyF');
  await ime.endAsSafari('二', 'Escape');
  expect(await app.page.getByLabel('Find', { exact: true }).inputValue()).toBe('二');
  await app.keyboard.press('Escape');

  const shell = await home.shell();
  await app.goTo(shell);
  await app.keyboard.press('Control+Alt+Backslash');
  await app.page.getByLabel('Message', { exact: true }).click();
  await app.keyboard.type('echo ');
  await ime.endAsSafari('三', 'Enter');
  await app.enter('.');
  await eventually(async () => expect(await home.text(shell)).toBe('$ echo 三.\n三.\n$'));
});
