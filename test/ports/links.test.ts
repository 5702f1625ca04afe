import { expect, test } from 'vitest';
import { portLink } from '../../src/web/pane/port-links.ts';

const HERE = { pageHost: '127.0.0.1', isSameMachine: true };
const TUNNEL = { pageHost: '127.0.0.1', isSameMachine: false };
const PHONE = { pageHost: 'desk.example', isSameMachine: false };
const onHost = (address) => ({ ...HERE, host: { name: 'box', address } });

test.each([
  ['a loopback port, on the same machine', ['127.0.0.1'], HERE, 'http://localhost:3000/'],
  ['an IPv6 loopback port, on the same machine', ['::1'], HERE, 'http://localhost:3000/'],
  [
    'a page at localhost, whose cookie stays there',
    ['::'],
    { ...HERE, pageHost: 'localhost' },
    'http://127.0.0.1:3000/',
  ],
  ['another loopback address', ['127.0.0.2'], HERE, 'http://127.0.0.2:3000/'],
  ['every address, from a phone', ['0.0.0.0'], PHONE, 'http://desk.example:3000/'],
  ['one address of the network, from a phone', ['127.0.0.1', 'fd00::7'], PHONE, 'http://[fd00::7]:3000/'],
  ['a page at an IPv6 address', ['::'], { ...PHONE, pageHost: '[fd00::7]' }, 'http://[fd00::7]:3000/'],
  ['every address of a host with a name', ['::'], onHost('me@box.example'), 'http://box.example:3000/'],
])('links %s', (_, addresses, viewpoint, url) => {
  expect(portLink(3000, addresses, viewpoint)).toEqual({ url });
});

test.each([
  ['a loopback port, from a phone', ['127.0.0.1'], PHONE, /only on 127.0.0.1 of berth's machine/],
  ['a loopback port, through a tunnel', ['127.0.0.1'], TUNNEL, /only on 127.0.0.1/],
  ['every address, through a tunnel', ['0.0.0.0'], TUNNEL, /knows no address/],
  ["a host's loopback port", ['::1'], onHost('box.example'), /only on ::1 of box/],
  ['a host that ssh reaches at loopback', ['0.0.0.0'], onHost('me@127.0.0.1'), /knows no address/],
  ['a host with an alias', ['0.0.0.0'], onHost('box'), /reaches box/],
  ["a broker's host", ['0.0.0.0'], onHost(null), /reaches box/],
])('says why it does not link %s', (_, addresses, viewpoint, reason) => {
  expect(portLink(3000, addresses, viewpoint).reason).toMatch(reason);
});
