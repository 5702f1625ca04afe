// How the SDK reaches a daemon. Everything above this is the same in Node and in a browser.

import type { DirectOffer } from '../protocol/hosts.ts';

export interface Request {
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  /** JSON. */
  body?: string;
  signal?: AbortSignal;
  /** In Node, the request fails after this much silence. A first signal would cost a command a millisecond or two. */
  silenceMs?: number;
}

export interface Response {
  status: number;
  warning: string | undefined;
  body: AsyncIterable<string>;
}

export interface SocketListener {
  open(): void;
  message(frame: Uint8Array): void;
  /** Called exactly once, also if it never opened. `lateMs` is how much sooner this was due, had the caller not been asleep. */
  close(code: number, lateMs?: number): void;
}

export interface Socket {
  send(frame: Uint8Array): void;
  close(): void;
}

export type OpenSocket = (path: string, listener: SocketListener) => Promise<Socket>;

/** One way to another host's own daemon. */
export interface DirectWay {
  open: OpenSocket;
  /** The address is on this machine, so it accepts or refuses, and never swallows packets. */
  isLocal: boolean;
}

export function isLoopback({ hostname }: { hostname: string }): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
}

export interface Transport {
  /** Returns undefined if no daemon is there, so nothing was sent. Throws if the connection breaks. */
  request(request: Request): Promise<Response | undefined>;
  openSocket: OpenSocket;
  /** Opens a local terminal's stream without a WebSocket. Resolves with undefined if the daemon does not grant that. */
  openBare?(path: string, listener: SocketListener): Promise<Socket | undefined>;
  /** Returns the ways to reach another host's daemon directly, the best first. */
  waysTo(offer: DirectOffer): DirectWay[];
  /** Whether the daemon must send it pulse messages, since a page cannot see pings. */
  readonly needsPulse?: boolean;
  /** Adapts an error's message for a front end that is not the command line. */
  reword?(message: string): string;
  /** Resolves once a daemon is there. */
  startDaemon(): Promise<void>;
}

const FIRST_RETRY_MS = 20;
const MAX_RETRY_MS = 500;

/** Waits longer with each attempt, by a random share, so that clients do not all come back at the same instant. */
export function backOff(attempt: number): Promise<void> {
  const ms = Math.min(FIRST_RETRY_MS * 2 ** attempt, MAX_RETRY_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function randomId(): string {
  return Array.from({ length: 3 }, () => Math.random().toString(36).slice(2)).join('');
}
