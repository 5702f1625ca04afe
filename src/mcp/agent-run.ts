// The agent's run: its token, its connection to the daemon, and how much it has read of each terminal.

import { posix, win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../client/client.ts';
import { transportFor } from '../client/node-transport.ts';
import type { ConnectOptions } from '../client/options.ts';
import type { SocketTransport } from '../client/sockets.ts';
import type { Transport } from '../client/transport.ts';
import { expandHome, isAbsolutePath, isWindowsPath, isWithin } from '../common/host-paths.ts';
import type { Run } from '../protocol/access.ts';
import type { AgentAnswer } from '../protocol/agents.ts';
import { codeOf } from '../protocol/errors.ts';
import { type Caller, nameSchema } from '../protocol/schemas.ts';
import { PendingCalls } from './pending-calls.ts';

const END_TIMEOUT_MS = 1500;
const POLL_MS = 250;

export interface RunOptions {
  connection: ConnectOptions;
  caller: Caller;
  name: string | undefined;
  /** The directory that the run is limited to. The default is the workspace that contains `startedIn`. */
  workspaceOf?: string;
  startedIn?: string;
  /** The client's root. It takes the place of `startedIn`. */
  root?: string;
  /** How long the client waits for a result. The default goes by its name. */
  clientTimeoutMs?: number;
}

function toName(given = ''): string {
  const plain = [...given.replace(/[/\p{C}\p{Z}]+/gu, ' ').replace(/^[-\s]+/, '')].slice(0, 64).join('');
  return nameSchema.safeParse(plain.trim()).data ?? 'agent';
}

/** Background work waits for a daemon and never starts one, since it must not undo a `daemon stop`. */
function withoutAutoStart(transport: SocketTransport): Transport {
  return {
    request: (request) => transport.request(request),
    openSocket: (path, listener) => transport.openSocket(path, listener),
    waysTo: (offer) => transport.waysTo(offer),
    async startDaemon() {
      while (!(await transport.isListening())) await sleep(POLL_MS);
    },
  };
}

export class AgentRun {
  readonly client: Client;
  readonly pendingCalls: PendingCalls;
  /** By terminal id: how far `terminal_read` has returned the output, and the position of the last input. */
  readonly readTo = new Map<string, { epoch: number; sequence: number }>();
  readonly wroteAt = new Map<string, number>();
  /** By terminal id: where a wait for text began that has timed out, and the last answer of the agent there. */
  readonly waitedFrom = new Map<string, { text: string; from: number }>();
  readonly answers = new Map<string, AgentAnswer>();
  private readonly background: Client;

  private constructor(
    transport: SocketTransport,
    profile: string | undefined,
    readonly caller: Caller,
    private readonly directory: string,
    private readonly ownsToken: boolean,
  ) {
    this.client = new Client(transport, { profile });
    this.background = new Client(withoutAutoStart(transport), { profile });
    this.pendingCalls = new PendingCalls(this.client, this.background);
    this.followEvents().catch(() => {});
  }

  static async start(options: RunOptions): Promise<AgentRun> {
    const { connection, caller, name, workspaceOf, startedIn, root } = options;
    const starter = new Client(transportFor(connection), { profile: connection.profile });
    const request = {
      name: toName(name),
      workspaceOf,
      callerEnv: caller.callerEnv,
      terminal: process.env.BERTH_TERMINAL,
    };
    const startIn = (directory: string | undefined): Promise<Run> =>
      starter.startRun({ ...request, startedIn: directory });
    const { token, profile, workspace } = await startIn(root ?? startedIn).catch((error) => {
      // The root may be outside what the token reaches.
      if (root === undefined || codeOf(error) !== 'forbidden') throw error;
      return startIn(startedIn);
    });
    const transport = transportFor({ ...connection, token: token ?? connection.token });
    // An agent's own token has its workspace, wherever this process was started.
    const candidates = root && !isWithin(startedIn ?? '', root) ? [root, startedIn] : [startedIn, root];
    const directory = candidates.find((one) => one && workspace && isWithin(one, workspace)) ?? workspace ?? '/';
    return new AgentRun(transport, profile ?? undefined, caller, directory, token !== null);
  }

  resolve(cwd = '.'): string {
    const { HOME, USERPROFILE } = this.caller.callerEnv ?? {};
    const path = expandHome(cwd, HOME ?? USERPROFILE ?? '~');
    // Either may be another host's.
    return (isWindowsPath(isAbsolutePath(path) ? path : this.directory) ? win32 : posix).resolve(this.directory, path);
  }

  /** The run's terminals keep running, and it gives up control of them. */
  async end(): Promise<void> {
    if (this.ownsToken) await Promise.race([this.background.endRun(), sleep(END_TIMEOUT_MS)]);
  }

  private async followEvents(): Promise<void> {
    for await (const { type, terminal } of this.background.events()) {
      if (type !== 'terminal.removed' && type !== 'terminal.restarted') continue;
      for (const known of [this.readTo, this.wroteAt, this.waitedFrom, this.answers]) known.delete(terminal ?? '');
    }
  }
}
