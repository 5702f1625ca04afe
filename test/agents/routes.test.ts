// Every route, with every kind of actor. A route that is not in the table fails the test.

import { mkdirSync } from 'node:fs';
import { request } from 'node:http';
import { expect } from 'vitest';
import { connect } from '../../dist/client.js';
import { test } from '../support/home.ts';

const OWNER = ['owner'];
const SIGNED_IN = [...OWNER, 'browser'];
const PEOPLE = [...SIGNED_IN, 'person'];
const AGENTS = ['agent', 'run'];
const ACTORS = [...PEOPLE, ...AGENTS];
const ALL = [...ACTORS, 'watching person', 'watching agent'];
const WATCHERS = [...ALL, 'guest', 'typing guest'];
const TYPISTS = [...ACTORS, 'typing guest'];

/** Who gets past the door, and a body that is valid. What a route names does not exist, so nothing is done. */
const ROUTES = {
  'GET /terminals': [WATCHERS],
  'POST /terminals': [ACTORS, { command: ['/no/such/program'] }],
  'POST /worktrees/list': [ALL, {}],
  'POST /worktrees/remove': [ACTORS, { worktree: 'none' }],
  'GET /terminals/{terminal}': [WATCHERS],
  'DELETE /terminals/{terminal}': [ACTORS],
  'GET /terminals/{terminal}/stream': [WATCHERS],
  'POST /terminals/{terminal}/read': [WATCHERS],
  'POST /terminals/{terminal}/landmarks': [WATCHERS],
  'POST /terminals/{terminal}/diagnose': [WATCHERS],
  'POST /terminals/{terminal}/direct': [WATCHERS],
  'POST /terminals/{terminal}/events': [ALL],
  'POST /terminals/{terminal}/message': [[...PEOPLE, 'typing guest'], { text: 'x' }],
  'POST /terminals/{terminal}/upload': [
    [...PEOPLE, 'typing guest'],
    { id: 'x', name: 'x', size: 0, offset: 0, data: '' },
  ],
  'POST /terminals/{terminal}/cancel-upload': [[...PEOPLE, 'typing guest'], { id: 'x' }],
  'POST /terminals/{terminal}/share': [SIGNED_IN],
  'POST /terminals/{terminal}/quote': [ALL],
  'POST /terminals/{terminal}/printed': [ALL, { row: 1 }],
  'POST /terminals/{terminal}/wait': [ALL],
  'POST /terminals/{terminal}/outcome': [ALL],
  'POST /terminals/{terminal}/output': [ACTORS, { requestId: 'none', from: 0 }],
  'POST /terminals/{terminal}/stdin': [ACTORS, { requestId: 'none', offset: 0, data: '' }],
  'POST /terminals/{terminal}/write': [TYPISTS, { text: 'x' }],
  'POST /terminals/{terminal}/keys': [TYPISTS, { keys: ['x'] }],
  'POST /terminals/{terminal}/request-input': [ACTORS, { reason: 'x', secret: true }],
  'POST /terminals/{terminal}/take': [TYPISTS],
  'POST /terminals/{terminal}/yield': [TYPISTS],
  'POST /terminals/{terminal}/signal': [ACTORS, { signal: 'WINCH' }],
  'POST /terminals/{terminal}/kill': [ACTORS],
  'POST /terminals/{terminal}/resize': [ACTORS, { cols: 9, rows: 9 }],
  'POST /terminals/{terminal}/rename': [ACTORS, { name: 'x' }],
  'POST /terminals/{terminal}/record': [PEOPLE, { on: true }],
  'POST /terminals/{terminal}/override': [PEOPLE],
  'POST /terminals/{terminal}/recover': [PEOPLE],
  'POST /terminals/{terminal}/restart': [PEOPLE],
  'POST /terminals/{terminal}/restore': [PEOPLE],
  'POST /terminals/{terminal}/ask': [ACTORS, { text: 'x' }],
  'POST /terminals/{terminal}/answer': [ALL],
  'POST /terminals/{terminal}/transcript': [ALL],
  'GET /terminals/{terminal}/prompts': [PEOPLE],
  'POST /terminals/{terminal}/prompts': [PEOPLE, { text: 'x' }],
  'POST /terminals/{terminal}/prompts/withdraw': [PEOPLE, { prompt: 'none' }],
  'POST /terminals/{terminal}/interrupt': [PEOPLE],
  'POST /terminals/{terminal}/diff': [ACTORS],
  'GET /agents': [ALL],
  'GET /push': [PEOPLE],
  'POST /push': [PEOPLE, { endpoint: 'https://none.invalid', keys: { p256dh: 'A'.repeat(87), auth: 'A'.repeat(22) } }],
  'DELETE /push': [PEOPLE],
  'POST /push/test': [PEOPLE],
  'POST /agents': [ACTORS, { kind: 'none' }],
  'POST /projects/describe': [ACTORS],
  'POST /projects/up': [ACTORS],
  'POST /projects/down': [ACTORS],
  'POST /projects/confirm': [PEOPLE, { path: '/none/berth.toml', digest: 'none' }],
  'POST /journal': [ALL],
  'POST /search': [ALL, { text: 'x' }],
  'POST /terminals/{terminal}/locate': [ALL, { epoch: 1, line: 1, offset: 0 }],
  'POST /exec': [ACTORS, { command: 'true', terminal: 'none' }],
  'GET /recordings': [ALL],
  'GET /recordings/{id}': [ALL],
  'GET /approvals': [ALL],
  'GET /approvals/{id}': [ALL],
  'POST /approvals/{id}/wait': [ALL],
  'POST /approvals/{id}/approve': [PEOPLE],
  'POST /approvals/{id}/deny': [PEOPLE],
  'POST /approvals/{id}/preview': [PEOPLE],
  'POST /approvals/{id}/cancel': [PEOPLE],
  'POST /approvals/{id}/withdraw': [[...AGENTS, 'watching agent']],
  'GET /grants': [ALL],
  'DELETE /grants/{id}': [PEOPLE],
  'GET /input-requests': [ALL],
  'GET /input-requests/{id}': [ALL],
  'POST /input-requests/{id}/wait': [ALL],
  'POST /input-requests/{id}/respond': [PEOPLE, { value: 'x' }],
  'POST /input-requests/{id}/reject': [PEOPLE],
  'GET /hosts': [ALL],
  'POST /hosts': [OWNER, { name: 'local' }],
  'POST /hosts/{id}/reconnect': [SIGNED_IN],
  'POST /hosts/{id}/accept': [OWNER],
  'DELETE /hosts/{id}': [OWNER],
  'GET /broker': [OWNER],
  'POST /broker': [OWNER, { servers: ['none'] }],
  'DELETE /broker': [OWNER],
  'POST /gateways': [OWNER],
  'GET /link': [OWNER],
  'GET /workspaces': [ALL],
  'POST /workspaces/switch': [SIGNED_IN, { workspaceOf: '/', host: 'none' }],
  'GET /whoami': [WATCHERS],
  'GET /profiles': [SIGNED_IN],
  'POST /profiles/{name}/create': [OWNER],
  'POST /profiles/{name}/use': [OWNER],
  'POST /profiles/{name}/archive': [OWNER],
  'POST /profiles/{name}/restore': [OWNER],
  'GET /tokens': [SIGNED_IN],
  'POST /tokens': [OWNER, { terminal: 'none' }],
  'DELETE /tokens/{id}': [SIGNED_IN],
  'POST /web': [OWNER],
  'POST /links': [SIGNED_IN],
  'POST /session': [[...WATCHERS, 'stranger', 'revoked', 'unused link']],
  'POST /conversation': [[...WATCHERS, 'stranger', 'revoked', 'unused link']],
  'POST /tickets': [WATCHERS],
  'GET /locality': [PEOPLE],
  'GET /launcher': [PEOPLE],
  'DELETE /web': [OWNER],
  'POST /runs': [ALL],
  'GET /events': [WATCHERS],
  'GET /notifications': [PEOPLE],
  'GET /status': [ALL],
  'GET /config': [OWNER],
  'GET /doctor': [OWNER],
  'GET /openapi.json': [ALL],
  'POST /shutdown': [OWNER, { force: 'is not valid' }],
  // These two do what they say, so they come last.
  'DELETE /runs/current': [[...AGENTS, 'watching agent']],
  'POST /daemon/stop': [OWNER],
};

function send(socketPath, token, route, names = {}) {
  const [method, template] = route.split(' ');
  const path = `/api/v1${template.replace(/\{(\w+)\}/, (_, part) => names[part] ?? 'none')}`;
  const body = method === 'POST' ? JSON.stringify(ROUTES[route]?.[1] ?? {}) : undefined;
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body && { 'content-type': 'application/json' }),
  };
  return new Promise((resolve, reject) => {
    const sent = request({ socketPath, method, path, headers, agent: false }, async (response) => {
      if (template === '/events' && response.statusCode === 200) return resolve(response.destroy() && {});
      resolve(JSON.parse(Buffer.concat(await response.toArray())));
    });
    sent.on('error', reject).end(body);
  });
}

test('each route lets in exactly those that it is for', async ({ home }) => {
  home.configure(`[api]\nlisten = "${home.root}/api.sock"\n`);
  const { socket } = await home.client.status();
  const agent = { kind: 'agent', workspaceOf: home.work };
  const tokenFor = async (name, how) => (await home.guest({ name, ...how })).token;
  const revoked = await tokenFor('revoked');
  await home.client.revokeToken('revoked');
  const { url } = await home.client.startWeb();
  const secretOf = (link) => link.url.split('=').at(-1);
  const { id } = await home.open('cat');
  const body = JSON.stringify({ code: secretOf(await home.client.createLink()) });
  const signedIn = await fetch(`${url}api/v1/session`, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json' },
  });
  const callers = {
    'unused link': [socket, secretOf(await home.client.createLink())],
    guest: [socket, secretOf(await home.client.share(id))],
    'typing guest': [socket, secretOf(await home.client.share(id, { control: true }))],
    browser: [socket, /=([^;]+)/.exec(signedIn.headers.get('set-cookie'))[1]],
    stranger: [`${home.root}/api.sock`],
    revoked: [socket, revoked],
    'watching person': [socket, await tokenFor('a', { scope: 'observe' })],
    'watching agent': [socket, await tokenFor('b', { ...agent, scope: 'observe' })],
    person: [`${home.root}/api.sock`, await tokenFor('c')],
    agent: [socket, await tokenFor('d', agent)],
    run: [socket, (await home.client.startRun({ name: 'e', workspaceOf: home.work })).token],
    owner: [socket],
  };
  const { paths } = await send(socket, undefined, 'GET /openapi.json');
  const served = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace('/api/v1', '')}`),
  );
  expect(served.sort()).toEqual(Object.keys(ROUTES).sort());

  for (const [route, [allowed]] of Object.entries(ROUTES)) {
    for (const [name, [address, token]] of Object.entries(callers)) {
      const code = (await send(address, token, route, { name: 'default' })).error?.code;
      const hasNoToken =
        ['stranger', 'revoked', 'unused link'].includes(name) || (name === 'run' && route === 'POST /daemon/stop');
      const got = code === 'unauthorized' || code === 'forbidden' ? code : 'let in';
      expect(`${route}, ${name}: ${got}`).toBe(
        `${route}, ${name}: ${allowed.includes(name) ? 'let in' : hasNoToken ? 'unauthorized' : 'forbidden'}`,
      );
    }
  }
});

test('on each route a terminal that is out of scope is not found', async ({ home }) => {
  mkdirSync(`${home.root}/other`);
  const { socket } = await home.client.status();
  const { token } = await home.guest({ name: 'fenced', workspaceOf: home.work });
  const client = connect({ home: home.dir, token });
  for (const place of [{ cwd: `${home.root}/other` }, { profile: 'work' }]) {
    const { id } = await home.open('cat', place);
    for (const route of Object.keys(ROUTES).filter((one) => one.includes('{terminal}') && !/(stream|share)$/.test(one)))
      expect([route, (await send(socket, token, route, { terminal: id })).error?.code]).toEqual([
        route,
        'terminal_not_found',
      ]);
    await expect(client.exec({ terminal: id, command: 'true' })).rejects.toMatchObject({ code: 'terminal_not_found' });
    expect((await client.attach(id, { onSnapshot() {}, onOutput() {} }).closed).error.code).toBe('terminal_not_found');
  }
});
