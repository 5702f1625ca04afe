// An element in a host's page, on another origin and under a strict CSP.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { DIST, eventually } from './home.ts';

const EVENTS = ['status', 'title', 'exit', 'control', 'error', 'toggle'];

/** Gives the daemon's `url`, and the `origin` of a page that loads the elements. */
export async function serveHostPage(home, isListed = true) {
  const { url } = await home.client.startWeb({ callerEnv: home.env });
  const csp = `default-src 'self'; connect-src ${url} ${url.replace('http', 'ws')}`;
  const server = createServer((request, response) => {
    const isScript = request.url.endsWith('.js');
    response.writeHead(200, {
      'content-type': isScript ? 'text/javascript' : 'text/html',
      'content-security-policy': csp,
    });
    response.end(
      isScript
        ? readFileSync(join(DIST, 'element', basename(request.url)))
        : '<!doctype html><script type="module" src="index.js"></script><input><button>Open</button>',
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  if (isListed) home.configure(`[web]\norigins = ["${origin}"]\n`);
  return { url, origin };
}

export async function host(home, web, tag, properties, { isListed, ...options } = {}) {
  const { url, origin } = await serveHostPage(home, isListed);
  const app = await web.open({ url: origin, reaches: [url], ...options });
  app.pane = () => app.page.locator('berth-terminal');
  const element = await app.page.evaluateHandle(
    ([name, given, types]) => {
      const made = document.body.appendChild(Object.assign(document.createElement(name), given));
      made.heard = Object.fromEntries(types.map((type) => [type, []]));
      for (const type of types)
        document.addEventListener(`berth-${type}`, ({ detail }) =>
          made.heard[type].push(detail?.code && detail.message ? detail.message : detail),
        );
      document.querySelector('button').onclick = () => made.toggle();
      return made;
    },
    [tag, { url, ...properties }, EVENTS],
  );
  const hears = (type, detail) =>
    eventually(async () =>
      expect(await element.evaluate(({ heard }, which) => heard[which], type)).toContainEqual(detail),
    );
  return {
    app,
    element,
    url,
    origin,
    hears,
    set: (changes) => element.evaluate((one, given) => void Object.assign(one, given), changes),
  };
}

export async function drawerHost(home, web, properties, options) {
  const { token } = await home.client.createToken({ scope: 'exec', workspaceOf: home.work });
  return host(home, web, 'berth-drawer', { token, scope: 'me/one', ...properties }, options);
}
