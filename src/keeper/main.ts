// The keeper: parent of every program and holder of its PTY. It parses nothing, so that it need never change.
// Started as `keeper.js SOCKET LOCK`. One that replaces a dead keeper gets more arguments, which say what it inherits.
// It ends when it holds no terminal and no daemon is connected.

import { existsSync, rmSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { FrameSocket } from '../platform/frame-socket.ts';
import { platform } from '../platform/index.ts';
import { Memory } from '../platform/memory.ts';
import { compileEagerly, tuneHeapForOutput } from '../platform/v8-flags.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Frame } from '../protocol/frames.ts';
import {
  fromKeeper,
  HEARTBEAT_MS,
  inheritanceArguments,
  KEEPER_VERSION,
  MAX_HELLO_LENGTH,
  MAX_KEEPER_FRAME_BYTES,
  type ToKeeper,
  toKeeper,
} from '../protocol/keeper.ts';
import { type Answer, Terminals } from './calls.ts';
import { Follower } from './follower.ts';
import { Watchdog } from './watchdog.ts';

/** How many ticks an empty keeper waits for a daemon, such as the one that started it. */
const EMPTY_TICKS = 10;

const [socketPath = '', lockPath = '', ...rest] = process.argv.slice(2);
const inheritance = inheritanceArguments.decode(rest);
const lock = platform.lockAt(lockPath, inheritance?.lock);
/** The lock file can only be missing if its whole directory is. */
function isInstalled(): boolean {
  lock.renew();
  return existsSync(lockPath);
}
const watchdog = new Watchdog(isInstalled, inheritance?.entry);
const memory = new Memory();
let daemon: FrameSocket | undefined;
const follower = new Follower((frame) => daemon?.send(frame, true));
let server: Server | undefined;
let emptyTicks = 0;

function exitIfEmpty(): void {
  if (terminals.byKey.size > 0) return;
  for (const path of [socketPath, lockPath]) rmSync(path, { force: true });
  process.exit(0);
}

function dropDaemon(): void {
  daemon?.socket.destroy();
  daemon = undefined;
  terminals.sharing.close();
  for (const terminal of terminals.byKey.values()) terminal.log.unfollow();
}

function dispatch(socket: FrameSocket, pid: number, call: Frame<ToKeeper>, answer: Answer): void {
  if (call.kind === 'hello' && typeof call.header.entry?.file === 'string') {
    if (socket !== daemon) dropDaemon();
    daemon = socket;
    watchdog.connected(pid, call.header.entry);
    const held = terminals.describe(call.header.mayDefer ? MAX_HELLO_LENGTH : Number.POSITIVE_INFINITY);
    const lastCall = platform.capabilities.handOver ? terminals.lastCall : undefined;
    answer({ pid: process.pid, version: KEEPER_VERSION, lastCall, ...held });
  } else if (call.kind === 'share' && daemon && pid === platform.trustedPeer(daemon.socket)) {
    const notify = (isComplete: boolean): unknown => daemon?.send(fromKeeper.encode('shared', { isComplete }));
    terminals.sharing.open(socket.socket, terminals.sharedKeys, notify);
  } else if (call.kind === 'hello' || call.kind === 'share' || socket !== daemon) {
    throw new BerthError('invalid_frame', 'A connection starts with a hello that gives an entry point.');
  } else if (call.kind === 'heartbeat' || call.kind === 'goodbye') {
    if (call.kind === 'goodbye') watchdog.goodbye();
    answer(null);
  } else terminals.handle(call, answer, follower);
}

function receive(socket: FrameSocket, pid: number, call: Frame<ToKeeper>): void {
  const { id } = call.header;
  if (call.kind === 'release') memory.freed();
  else if (call.kind === 'putCheckpoint') memory.freed(call.body.length);
  try {
    dispatch(socket, pid, call, (value, body) => {
      if (id !== undefined) socket.send(fromKeeper.encode('result', { id, value }, body));
    });
  } catch (error) {
    if (id !== undefined) socket.send(fromKeeper.encode('failure', { id, ...BerthError.from(error).toJSON() }));
  }
}

function accept(connection: Socket): void {
  const pid = platform.trustedPeer(connection);
  if (pid === undefined) return void connection.destroy();
  const socket: FrameSocket = new FrameSocket(connection, MAX_KEEPER_FRAME_BYTES, {
    heard: () => socket === daemon && watchdog.heard(),
    frame(frame) {
      const call = toKeeper.decode(frame);
      if (call) receive(socket, pid, call);
    },
    error(error) {
      socket.send(fromKeeper.encode('failure', { id: 0, ...BerthError.from(error).toJSON() }));
      socket.socket.destroySoon();
    },
  });
  connection.on('close', () => {
    if (socket !== daemon) return;
    dropDaemon();
    watchdog.disconnected();
    exitIfEmpty();
  });
}

async function listen(): Promise<void> {
  server?.close();
  server = createServer(accept).on('error', () => {});
  platform.ensurePrivateDirectory(dirname(socketPath));
  await platform.listenPrivately(server, socketPath);
}

function tick(): void {
  lock.renew();
  watchdog.tick();
  memory.tick();
  terminals.tick();
  if (daemon) return;
  if (++emptyTicks > EMPTY_TICKS) exitIfEmpty();
  // Something that tidies temporary files may have taken the socket.
  if (!existsSync(socketPath) && isInstalled()) void listen();
}

if (!lock.take()) process.exit(1);
for (const fd of inheritance ? [inheritance.lock, ...inheritance.launches.flat()] : []) platform.closeOnExec(fd);
const terminals = new Terminals(inheritance?.launches);
compileEagerly();
platform.leaveLoginNamespace();
platform.shortenTimeSlice();
tuneHeapForOutput();
process.title = `berth-keeper ${dirname(lockPath)}`;
// An error in one terminal must not end the keeper, and with it all terminals.
process.on('uncaughtException', (error) => console.error('keeper:', error));
process.on('SIGHUP', () => {});
platform.adoptOrphans((pid) => terminals.isProgram(pid) || watchdog.isChild(pid));
process.on('SIGCHLD', () => terminals.takeStopReports());
setInterval(tick, HEARTBEAT_MS);
void listen();
