// What a browser runs in: an X display with a real clipboard, an empty home, and no way to other machines.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { eventually } from '../support/eventually.ts';

export const WINDOW = { width: 1280, height: 800 };

/** A proxy that forwards nothing, and lists what it was asked for. */
async function startProxy() {
  const requests = [];
  const refuse = ({ url, socket }) => {
    requests.push(url);
    socket.destroy();
  };
  const server = createServer(refuse).on('connect', refuse);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, requests, close: () => server.close() };
}

export async function startDesktop() {
  const home = mkdtempSync(join(tmpdir(), 'berth-desktop-'));
  const screen = `${WINDOW.width}x${WINDOW.height}x24`;
  // Xvfb picks a free display, and prints its number once it is ready.
  const xvfb = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', screen, '-nolisten', 'tcp', '-noreset'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [display] = await once(xvfb.stdout, 'data');
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', DISPLAY: `:${Number(display)}` };
  const proxy = await startProxy();
  /** The processes that end with the desktop. */
  const children = [xvfb];
  const selection = (type) => ['-selection', 'clipboard', '-target', type];
  const read = async (type) =>
    (await promisify(execFile)('xclip', [...selection(type), '-out'], { env, encoding: 'buffer' })).stdout;
  return {
    env,
    proxy,
    children,
    clipboard: async () => `${await read('UTF8_STRING')}`,
    /** Copies as another application does. */
    async copy(content, type = 'UTF8_STRING') {
      const xclip = spawn('xclip', [...selection(type), '-quiet'], { env, stdio: ['pipe', 'ignore', 'ignore'] });
      children.push(xclip);
      xclip.stdin.end(content);
      await eventually(async () => expect(await read(type)).toEqual(Buffer.from(content)));
    },
    async close() {
      proxy.close();
      for (const child of children.toReversed()) if (child.kill()) await once(child, 'exit');
      rmSync(home, { recursive: true, maxRetries: 5 });
    },
  };
}
