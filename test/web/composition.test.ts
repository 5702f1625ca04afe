// Input methods: the key that ends a composition, and text that a keyboard replaces.

import { expect } from 'vitest';
import { PHONE, sharedTest as test } from '../support/browser.ts';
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
    /** Composes each text in turn, as an Android keyboard does, which gives no key a name. */
    async suggest(...texts) {
      for (const text of texts) await ime.touch(() => ime.compose(text));
    },
    async touch(edit) {
      await ime.press();
      await edit();
      await cdp.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'Unidentified', windowsVirtualKeyCode: 229 });
      // The page's timers run before a finger can touch again.
      await app.page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
    },
    /** An Android keyboard reads the field. It composes the word before the caret again, or else sends a real key. */
    async backspace() {
      const value = await app.page.locator(':is(input, textarea):focus').inputValue();
      const [word] = /\S*$/.exec(value);
      if (!word) return app.keyboard.press('Backspace');
      const [text, caret] = [word.slice(0, -1), word.length - 1];
      const range = { replacementStart: value.length - word.length, replacementEnd: value.length };
      await ime.touch(() =>
        cdp.send('Input.imeSetComposition', { text, selectionStart: caret, selectionEnd: caret, ...range }),
      );
      await ime.touch(() => ime.commit(text));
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

/** Gives `echo the cat`, by a correction in the middle of a word and a Backspace into a finished one. */
async function typeAsAndroid(ime) {
  await ime.suggest('e', 'ec', 'exh');
  await ime.touch(() => ime.commit('echo '));
  await ime.suggest('t', 'teh', 'the');
  await ime.touch(() => ime.commit('the '));
  await ime.suggest('c', 'cars');
  await ime.touch(() => ime.commit('cats'));
  await ime.backspace();
}

test.for(['xterm', 'ghostty', 'wterm'])(
  'text that a keyboard replaces reaches %s once',
  async (painter, { home, web }) => {
    const puppet = await home.puppet();
    const init = `if (location.host) localStorage.setItem('berth / settings', '{"painter":"${painter}"}')`;
    const app = await web.open({ terminal: puppet, init });
    await typeAsAndroid(await imeOf(app));
    await app.keyboard.press('Enter');
    await receives(puppet, 'echo the cats\x7f\r');
  },
);

test("a phone's field sends what it shows, also in the middle of a composition", async ({ home, web }) => {
  const puppet = await home.puppet();
  const app = await web.open({ terminal: puppet, ...PHONE });
  const ime = await imeOf(app);
  await app.page.getByLabel('Type in the terminal').tap();
  await typeAsAndroid(ime);
  await ime.press('Enter');
  await ime.suggest('z', 's');
  await app.button('Tab').tap();
  await app.button('Ctrl').tap();
  await ime.suggest('u', 'l', 'ls');
  await app.button('Enter').tap();
  await receives(puppet, 'echo the cats\t\x15ls\r');
});
