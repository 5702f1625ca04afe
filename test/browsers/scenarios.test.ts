// The same scenarios in Firefox and in WebKit. Whatever a page throws, or is refused by its CSP, fails the test.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { startAgent } from '../support/agent.ts';
import { eventually } from '../support/eventually.ts';
import { makeRepository, writeFiles } from '../support/git.ts';
import { serveHostPage } from '../support/host-page.ts';
import { startRelay } from '../support/relay.ts';
import { test as base } from '../support/shared-daemon.ts';
import { startStandIn } from '../support/stand-in.ts';
import { startDesktop } from './desktop.ts';
import { startFirefox } from './firefox.ts';
import { Page, pointIn } from './page.ts';
import { startWebKit } from './webkit.ts';

const PNG = readFileSync(join(import.meta.dirname, '../../src/web/static/icon-192.png'));
const ROW = '.xterm-rows > div';

const receives = (puppet, text) =>
  eventually(() => expect(Buffer.from(puppet.input(), 'latin1').toString()).toBe(text));

async function linkOf({ client, work, env }) {
  await client.startWeb({ cwd: work, callerEnv: env });
  return new URL((await client.createLink()).url);
}

describe.each([
  ['Firefox', startFirefox],
  ['WebKit', startWebKit],
])('%s', (name, start) => {
  let desktop = null;
  let driver = null;
  let page = null;

  beforeAll(async () => {
    desktop = await startDesktop();
    driver = await start(desktop);
    page = new Page(name, driver);
  });

  afterAll(async () => {
    await driver?.close();
    await desktop.close();
    expect(desktop.proxy.requests).toEqual([]);
  });

  const test = base.extend({
    /** Signs in, and waits until the terminal is live and has the keyboard. */
    open: async ({ home, task }, use) => {
      await use(async ({ id }, { painter = 'xterm-dom', port } = {}) => {
        const link = await linkOf(home);
        link.port = port ?? link.port;
        await driver.goTo(`${link.origin}/licences.txt`);
        await driver.evaluate((name) => {
          localStorage.clear();
          sessionStorage.clear();
          localStorage.setItem('berth / settings', JSON.stringify({ painter: name }));
        }, painter);
        await page.load(link.href);
        await page.find('.pane');
        await driver.evaluate((id) => location.assign(`#/t/${id}`), id);
        await page.find(`[data-terminal="${id}"][data-phase=connected]:focus-within`);
      });
      await page.capture(task.name);
      const faults = await page.faults();
      await driver.goTo('about:blank');
      expect(faults).toEqual([]);
    },
  });

  test('signs in with a pasted link, and stays signed in', async ({ home, open: _ }) => {
    await home.shell();
    const link = await linkOf(home);
    await page.load(link.origin);
    await page.click('[name=link]');
    await page.capture('sign-in');
    await page.enter(link.href);
    await page.find('.pane[data-phase=connected]');
    await page.load(link.origin);
    await page.find('.pane[data-phase=connected]');
  });

  test.for([
    ['xterm', '[data-renderer=webgl]'],
    ['xterm-dom', '.xterm-rows'],
    ['ghostty', '[data-renderer=canvas]'],
    ['wterm', '.wterm'],
  ])('types and pastes with %s', async ([painter, drawn], { home, open }) => {
    const puppet = await home.puppet();
    await puppet.print('\x1b[?2004h\x1b[1;32mgreen\x1b[m ┌─┬─┐ \x1b[4:3mcurly\x1b[m \x1b[7m é ü \x1b[m\r\n$ ');
    await open(puppet, { painter });
    await page.find(drawn);
    await driver.type("aZ /'~");
    for (const keys of ['Tab', 'Backspace', 'ArrowUp', 'Alt+ArrowLeft', 'Control+c', 'Escape', 'Enter'])
      await driver.press(...keys.split('+'));
    const typed = "aZ /'~\t\x7f\x1b[A\x1bb\x03\x1b\r";
    await receives(puppet, typed);
    await desktop.copy('één\n日本');
    await driver.press('Control', 'Shift', 'V');
    await receives(puppet, `${typed}\x1b[200~één\r日本\x1b[201~`);
    expect(await page.all('.toast')).toEqual([]);
  });

  test('copies what the mouse selects', async ({ home, open }) => {
    const puppet = await home.puppet();
    await open(puppet);
    await puppet.print('chosen wörds\r\n');
    const row = await page.find(ROW, 'chosen');
    await driver.drag(pointIn(row, 1), pointIn(row));
    await driver.press('Control', 'Shift', 'C');
    await eventually(async () => expect(await desktop.clipboard()).toBe('chosen wörds'));
    await driver.type('x');
    await receives(puppet, 'x');
  });

  /** No key or click has come since the page loaded, so the browser refuses the write. */
  async function copiesByButton(puppet, text) {
    await desktop.copy('before');
    await puppet.print(`\x1b]52;c;${btoa(text)}\x07`);
    await page.find(':is(.toast, .notice) button', 'Copy');
    await page.capture(text);
    expect(await desktop.clipboard()).toBe('before');
    await page.click(':is(.toast, .notice) button', 'Copy');
    await eventually(async () => expect(await desktop.clipboard()).toBe(text));
  }

  test("offers a button for a program's copy", async ({ home, open }) => {
    const puppet = await home.puppet();
    await open(puppet);
    await copiesByButton(puppet, 'copied in the app');
  });

  test('<berth-terminal> offers that button too, and types', async ({ home, open: _ }) => {
    const puppet = await home.puppet();
    const { token } = await home.client.createToken({ scope: 'exec', terminal: puppet.id, person: 'visitor' });
    const { url, origin } = await serveHostPage(home);
    await puppet.print('embedded');
    await page.load(origin);
    await driver.evaluate(
      (given) => document.body.appendChild(Object.assign(document.createElement('berth-terminal'), given)).focus(),
      { url, token, terminal: puppet.id, painter: 'xterm-dom' },
    );
    await page.shows('embedded');
    await copiesByButton(puppet, 'copied in the element');
    await driver.type('hi');
    await receives(puppet, 'hi');
  });

  test('scrolls the history by wheel and by key, and gives a program its wheel', async ({ home, open }) => {
    const puppet = await home.puppet();
    await open(puppet);
    await puppet.print(Array.from({ length: 300 }, (_, number) => `${number}\r\n`).join(''));
    await page.shows(/299$/);
    const top = async () => Number.parseInt(await page.screen(), 10);
    const [atEnd, { length: rows }] = [await top(), await page.all(ROW)];
    const middle = pointIn(await page.find('.xterm-screen'));
    await driver.press('Shift', 'PageUp');
    await eventually(async () => expect(await top()).toBe(atEnd - rows + 1));
    await driver.wheel(middle, -120);
    await eventually(async () => expect(await top()).toBeLessThan(atEnd - rows));
    await page.click('[aria-label="Scroll to the end"]');
    await page.shows(/299$/);
    await puppet.print('\x1b[?1000h\x1b[?1006htracking');
    await page.shows('tracking');
    await driver.wheel(middle, 120);
    await eventually(() => expect(puppet.input().replace(/;\d+;\d+/, '')).toBe('\x1b[<65M'));
  });

  test('reconnects after a crash of the daemon, and after a socket has gone dead', async ({ home, open }) => {
    home.configure('[web]\nkeepalive = "200ms"\n');
    const puppet = await home.puppet();
    await open(puppet);
    await home.killDaemon();
    await puppet.print('back');
    await page.shows('back');

    const relay = await startRelay((await linkOf(home)).port);
    onTestFinished(relay.close);
    await open(puppet, { port: relay.port });
    relay.deadenSockets();
    await driver.type('once');
    await puppet.print(' again');
    await page.shows('back again');
    await receives(puppet, 'once');
  });

  test('splits, types in the new pane, and resizes by the divider', async ({ home, open }) => {
    const shell = await home.shell();
    await open(shell);
    const cols = async () => (await home.client.get(shell.id)).cols;
    await page.choose('Split right');
    await page.capture('palette');
    const whole = await cols();
    await driver.press('Enter');
    await page.find(`.pane.is-current[data-phase=connected]:not([data-terminal="${shell.id}"])`);
    await page.enter('echo $((6 * 7))');
    await page.shows('\n42');
    expect(await home.text(shell)).toBe('$');
    await eventually(async () => expect(await cols()).toBeLessThanOrEqual(whole / 2));
    const divider = pointIn(await page.find('.divider'));
    await driver.drag(divider, { ...divider, x: divider.x + 150 });
    await eventually(async () => expect(await cols()).toBeGreaterThan(whole / 2 + 10));
  });

  test("approves an agent's command", async ({ home, open }) => {
    const { call, ask } = await startAgent(home);
    const { terminal: id } = await call('open', { name: 'build' });
    await open({ id });
    const approval = await ask('exec', { terminal: id, command: 'touch made && echo $((6 * 7))' });
    await page.find('.request button.primary', 'Approve');
    await page.capture('request');
    await page.click('.request button.primary', 'Approve');
    await call('wait', { approval: approval.id, waitMs: 60_000 });
    await page.shows('\n42');
  });

  test('sends a comment from the Changes view', async ({ home, open }) => {
    const root = makeRepository(home.path('repo'), { 'a.txt': 'one\ntwo\n' });
    writeFiles(root, { 'a.txt': `one\n${'a long line '.repeat(20)}\n`, 'new.txt': 'new\n' });
    const agent = await startStandIn(home, { cwd: root });
    await open(agent);
    await page.run('Terminal and Changes');
    await page.click('[aria-label="Comment on line 1"]');
    await page.find('.changes textarea:focus');
    await page.enter('Why?');
    await eventually(async () =>
      expect((await home.client.transcript(agent.id)).entries).toContainEqual(
        expect.objectContaining({ kind: 'prompt', text: 'Review comment on `a.txt`, line 1:\n> one\nWhy?' }),
      ),
    );
  });

  test('follows a conversation to its end', async ({ home, open }) => {
    await open(await startStandIn(home));
    await page.click('.pane-header button', 'Conversation');
    await page.find('.composer textarea:focus');
    await page.enter('SAY 40');
    await eventually(async () => {
      const [last, composer] = [await page.find('.answer p', 'Paragraph 40.'), await page.find('.composer')];
      expect(composer.top - last.top).toSatisfy((gap) => gap > 0 && gap < 200);
    });
  });

  test('uploads a dropped file', async ({ home, open }) => {
    const puppet = await home.puppet();
    await open(puppet);
    // Neither driver can drag from outside the browser.
    await driver.evaluate(() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['dropped'], 'a b.txt'));
      const init = { dataTransfer, bubbles: true, cancelable: true };
      for (const type of ['dragenter', 'dragover', 'drop'])
        document.querySelector('.xterm-screen').dispatchEvent(new DragEvent(type, init));
    });
    await eventually(() => expect(readFileSync(puppet.input().trim(), 'utf8')).toBe('dropped'));
  });

  test('uploads an image from the clipboard', async ({ home, open }) => {
    const puppet = await home.puppet();
    await open(puppet);
    await desktop.copy(PNG, 'image/png');
    await driver.press('Control', 'Shift', 'V');
    // A browser may encode the image anew, so only the header with its size is the same.
    await eventually(() => expect(readFileSync(puppet.input().trim()).subarray(0, 24)).toEqual(PNG.subarray(0, 24)));
  });
});
