// A push service on loopback, with the browsers behind it. It checks the sender's signature (RFC 8292) and decrypts
// (RFC 8291) by itself, so it shares no code with the library that sends.

import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'vitest';
import { eventually } from './home.ts';

const derive = (key, salt, info, length) => Buffer.from(hkdfSync('sha256', key, salt, info, length));

function decrypt(body, own, auth) {
  const [salt, senderKey, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), own.getPublicKey(), senderKey]);
  const secret = derive(own.computeSecret(senderKey), auth, info, 32);
  const key = derive(secret, salt, 'Content-Encoding: aes128gcm\0', 16);
  const cipher = createDecipheriv('aes-128-gcm', key, derive(secret, salt, 'Content-Encoding: nonce\0', 12));
  cipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}

/** Undefined if the signature is wrong. */
function signerOf(authorization) {
  const [, signed, signature, publicKey] = /^vapid t=(.+)\.(.+), ?k=(.+)$/.exec(authorization);
  const point = Buffer.from(publicKey, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
  if (!verify('sha256', signed, { key, dsaEncoding: 'ieee-p1363' }, Buffer.from(signature, 'base64url'))) return;
  return { publicKey, ...JSON.parse(Buffer.from(signed.split('.')[1], 'base64url')) };
}

class Browser {
  own = createECDH('prime256v1');
  auth = randomBytes(16);
  /** The statuses of the next answers. After them it is 201. */
  answers = [];
  pushes = [];
  taken = 0;

  constructor(endpoint) {
    const keys = { p256dh: this.own.generateKeys('base64url'), auth: this.auth.toString('base64url') };
    this.subscription = { endpoint, expirationTime: null, keys };
  }

  receive({ headers }, body) {
    const status = body.length > 4096 ? 413 : (this.answers.shift() ?? 201);
    if (status !== 201) return status;
    const text = decrypt(body, this.own, this.auth);
    this.pushes.push({ ...JSON.parse(text), text, headers, signer: signerOf(headers.authorization) });
    return status;
  }

  /** The oldest push that has not been taken. */
  async next() {
    await eventually(() => expect(this.pushes.length).toBeGreaterThan(this.taken));
    return this.pushes[this.taken++];
  }

  async nextShown() {
    for (;;) {
      const { show } = await this.next();
      if (show) return show;
    }
  }
}

export async function startPushService(home) {
  const browsers = new Map();
  /** The requests that are for no browser. */
  const others = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const { method, url, headers } = request;
    if (!browsers.has(url)) others.push({ method, url, headers, body: `${body}` });
    response.writeHead(browsers.get(url)?.receive(request, body) ?? 200, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  home.beforeRemoval.push(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    others,
    /** The start of a config.toml that allows it. */
    settings: `[notify]\ndesktop = false\npush_services = ["${origin}"]\n`,
    browser() {
      const path = `/push/${browsers.size}`;
      browsers.set(path, new Browser(origin + path));
      return browsers.get(path);
    },
  };
}

/** What a program prints to report its status. */
export const report = (state, message = '') =>
  `\x1b]7501;state=${state}:msg=${Buffer.from(message).toString('base64')}\x07`;
