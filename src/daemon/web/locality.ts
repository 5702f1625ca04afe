// Whether a browser runs on this machine. An address of 127.0.0.1 does not prove it, since a tunnel ends there too.

import type { IncomingMessage } from 'node:http';
import { platform } from '../../platform/index.ts';
import { ancestryOf } from '../../platform/process-tree.ts';
import { isLoopback } from './addresses.ts';

/** Programs that carry connections from other machines. */
const FORWARDER =
  /^(ssh|dropbear|socat|tailscaled|cloudflared|ngrok|docker-proxy|rootlessport|rootlesskit|code-tunnel)/;
/** A remote editor's server does so too. It runs from a folder such as `.vscode-server`. */
const EDITOR_SERVER = /[\\/]\.[\w-]+-server[\\/]/;

export async function isFromThisMachine({ socket, headers }: IncomingMessage): Promise<boolean> {
  const { remoteAddress = '', remotePort, localPort } = socket;
  const address = remoteAddress.replace(/^::ffff:/, '');
  const askedPort = Number(/:(\d+)$/.exec(headers.host ?? '')?.[1] ?? localPort);
  if (!isLoopback(address) || askedPort !== localPort) return false;
  const ends = (await platform.connectedSockets()).filter((one) => one.address === address && one.port === remotePort);
  const [pid] = (await platform.holdersOf(ends.map(({ id }) => id))).values();
  // What sshd has open cannot be seen.
  const [client] = pid === undefined ? [] : await ancestryOf(pid);
  return client !== undefined && !FORWARDER.test(client.name) && !EDITOR_SERVER.test(client.commandLine);
}
