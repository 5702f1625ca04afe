// Listens at `api.listen`, where every request needs a token. It is for callers who must not have the owner's socket.

import { chmodSync, lstatSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { system } from '../../platform/system.ts';
import { messageOf } from '../../protocol/errors.ts';

/** A socket that a killed daemon left behind is replaced. A live one, or any other file, is not. */
async function clearStale(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const isLive = await new Promise((resolve) => {
    const probe = connect(path, () => resolve(probe.destroy())).on('error', () => resolve(false));
  });
  if (!isLive) rmSync(path, { force: true });
}

export class TokenListener {
  /** In the form that a client's BERTH_URL takes. */
  url: string | null = null;
  problem: string | undefined;
  /** Set by the API server, which takes the connections. */
  serve: (socket: Socket) => void = (socket) => socket.destroy();
  private address = 'off';
  private server: Server | undefined;
  private readonly sockets = new Set<Socket>();

  has(socket: Socket): boolean {
    return this.sockets.has(socket);
  }

  /** Listens at this address. If that fails, the next call tries again. */
  async follow(address: string): Promise<void> {
    if (address === this.address && (this.server || address === 'off')) return;
    this.close();
    this.address = address;
    this.problem = address === 'off' ? undefined : this.problem;
    if (address === 'off') return;
    const server = createServer({ noDelay: true }, (socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
      this.serve(socket);
    });
    this.server = server;
    try {
      this.url = await this.listen(server, address);
      this.problem = undefined;
    } catch (error) {
      this.server = undefined;
      this.problem = `api.listen: cannot listen on ${address}: ${messageOf(error)}`;
    }
  }

  close(): void {
    this.server?.close();
    for (const socket of this.sockets) socket.destroy();
    this.server = undefined;
    this.url = null;
  }

  private async listen(server: Server, address: string): Promise<string> {
    const isPath = address.startsWith('/');
    const [host, port] = address.split(':');
    if (isPath && !system.hasUnixSockets)
      throw new Error('this system has no Unix sockets. Give a loopback address such as "127.0.0.1:7780"');
    if (isPath) await clearStale(address);
    await new Promise<void>((resolve, reject) =>
      server.on('error', reject).listen(isPath ? { path: address } : { host, port: Number(port) }, resolve),
    );
    if (!isPath) return `http://${host}:${(server.address() as { port: number }).port}`;
    // Who can reach it is up to its directory.
    chmodSync(address, 0o666);
    return `unix:${address}`;
  }
}
