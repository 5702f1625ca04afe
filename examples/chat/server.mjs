// A host's server: it serves its own page, and mints a token for whoever it has signed in.
// Run it with: node examples/chat/server.mjs [PORT]

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'berth-terminal/client';

const port = Number(process.argv[2] ?? 8088);
const origin = `http://localhost:${port}`;
const berth = connect();
const element = import.meta.resolve('berth-terminal/element');
/** It stands in for the host's own sign-in. A token that may type is a shell in this account. */
const secret = randomUUID();

const { path, settings } = await berth.config();
if (!settings.web.origins.includes(origin)) {
  console.error(`Let this page reach berth. In ${path}, add:\n\n[web]\norigins = ["${origin}"]`);
  process.exit(1);
}
const { url } = await berth.startWeb({ callerEnv: /** @type {Record<string, string>} */ (process.env) });

/** @param {string} name */
async function answer(name) {
  if (name === `/${secret}/token`) {
    const { token } = await berth.createToken({
      scope: 'exec',
      workspaceOf: process.cwd(),
      expiresInMs: 8 * 3_600_000,
    });
    return ['application/json', JSON.stringify({ url, token })];
  }
  const [, file] = /^\/berth\/([\w-]+\.js)$/.exec(name) ?? [];
  if (file) return ['text/javascript', await readFile(new URL(file, element))];
  if (name === '/page.js') return ['text/javascript', await readFile(new URL('page.js', import.meta.url))];
  if (name === `/${secret}/`) return ['text/html', await readFile(new URL('index.html', import.meta.url))];
  throw new Error('Not found');
}

const server = createServer((request, response) =>
  answer(request.url ?? '').then(
    ([type, body]) => response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body),
    (error) => response.writeHead(404).end(error.message),
  ),
);
await once(server.listen(port, '127.0.0.1'), 'listening');
console.log(`${origin}/${secret}/`);
