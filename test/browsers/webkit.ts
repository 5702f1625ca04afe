// Drives WebKitGTK's MiniBrowser through WebDriver. `firefox.ts` has the same methods.

import { spawn } from 'node:child_process';
import { eventually } from '../support/eventually.ts';
import { freePort } from '../support/relay.ts';
import { WINDOW } from './desktop.ts';

/** WebDriver's code points for the keys that type nothing. */
const KEYS = {
  Backspace: '\uE003',
  Tab: '\uE004',
  Enter: '\uE006',
  Shift: '\uE008',
  Control: '\uE009',
  Alt: '\uE00A',
  Escape: '\uE00C',
  PageUp: '\uE00E',
  ArrowLeft: '\uE012',
  ArrowUp: '\uE013',
};

const key = (type) => (name) => ({ type, value: KEYS[name] ?? name });
const stroke = (keys) => [...keys.map(key('keyDown')), ...keys.toReversed().map(key('keyUp'))];
const moveTo = ({ x, y }) => ({ type: 'pointerMove', x, y });
const [DOWN, UP] = ['pointerDown', 'pointerUp'].map((type) => ({ type, button: 0 }));

/** MiniBrowser has no telemetry or updates to switch off. */
export async function startWebKit({ env, proxy, children }) {
  const port = await freePort();
  const address = `http://127.0.0.1:${proxy.port}`;
  // With WebDriver's own `proxy` capability, MiniBrowser crashes in about one start of ten.
  const proxied = { ...env, http_proxy: address, https_proxy: address, no_proxy: '127.0.0.1,localhost' };
  children.push(spawn('WebKitWebDriver', [`--port=${port}`], { env: proxied, stdio: 'ignore' }));
  async function call(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }
  await eventually(() => call('GET', '/status'));
  const { sessionId } = await call('POST', '/session', { capabilities: {} });
  const session = `/session/${sessionId}`;
  const perform = (type, actions) => call('POST', `${session}/actions`, { actions: [{ type, id: type, actions }] });
  await call('POST', `${session}/window/rect`, WINDOW);
  return {
    goTo: (url) => call('POST', `${session}/url`, { url }),
    evaluate: (script, ...args) =>
      call('POST', `${session}/execute/sync`, { script: `return (${script})(...arguments)`, args }),
    type: (text) =>
      perform(
        'key',
        [...text].flatMap((character) => stroke([character])),
      ),
    press: (...keys) => perform('key', stroke(keys)),
    click: (at) => perform('pointer', [moveTo(at), DOWN, UP]),
    drag: (from, to) => perform('pointer', [moveTo(from), DOWN, moveTo(to), UP]),
    async wheel(at, deltaY) {
      await perform('wheel', [{ type: 'scroll', ...at, deltaX: 0, deltaY }]);
      // The driver would subtract this delta from the next one.
      await call('DELETE', `${session}/actions`);
    },
    screenshot: async () => Buffer.from(await call('GET', `${session}/screenshot`), 'base64'),
    close: () => call('DELETE', session),
  };
}
