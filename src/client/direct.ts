// Opens a stream straight to another host's daemon. If that fails for any reason, the gateway relays the viewer.

import type { DirectOffer } from '../protocol/hosts.ts';
import { hostOf, LOCAL_HOST, withoutHost } from '../protocol/names.ts';
import { toViewer } from '../protocol/stream.ts';
import { API_PREFIX } from '../protocol/version.ts';
import type { DirectWay, Socket, SocketListener, Transport } from './transport.ts';

/** An address that drops packets costs this much time, and is then avoided for a while. */
const ANSWER_MS = 1000;
/** An address on this machine refuses at once, so silence there is most likely a busy host, which a relay would wait for too. */
const LOCAL_ANSWER_MS = 10_000;
const AVOID_MS = 60_000;
const OFFER_MS = 10_000;

/** The time of the last failure, by transport and then by host. */
const failures = new WeakMap<Transport, Map<string, number>>();

/** Another program may be listening at this address, so nothing is sent until the host has sent its proof. */
function openProven(
  { open, isLocal }: DirectWay,
  path: string,
  proof: string,
  listener: SocketListener,
): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    let state: 'waiting' | 'proven' | 'failed' = 'waiting';
    const conclude = (isProven: boolean): void => {
      if (state !== 'waiting') return;
      state = isProven ? 'proven' : 'failed';
      clearTimeout(timer);
      resolve(isProven ? opening : undefined);
      if (!isProven) opening.then((socket) => socket.close()).catch(() => {});
    };
    const timer = setTimeout(conclude, isLocal ? LOCAL_ANSWER_MS : ANSWER_MS, false);
    const opening = open(path, {
      open() {},
      close: (code, lateMs) => (state === 'proven' ? listener.close(code, lateMs) : conclude(false)),
      message(bytes) {
        if (state === 'proven') return listener.message(bytes);
        const expected = toViewer.encode('proof', { proof });
        conclude(bytes.length === expected.length && expected.every((byte, index) => byte === bytes[index]));
      },
    });
    opening.catch(() => conclude(false));
  });
}

async function askForOffer(transport: Transport, path: string): Promise<DirectOffer | null | undefined> {
  const body = JSON.stringify({ pulse: transport.needsPulse });
  const response = await transport.request({ method: 'POST', path, body, signal: AbortSignal.timeout(OFFER_MS) });
  let text = '';
  for await (const piece of response?.body ?? []) text += piece;
  return JSON.parse(text).offer;
}

/** Returns a socket that is already open. `offerPath` is the gateway's route for a ticket. */
export async function openDirect(
  transport: Transport,
  terminal: string,
  offerPath: string,
  listener: SocketListener,
): Promise<Socket | undefined> {
  const host = hostOf(terminal);
  const failedAt = failures.get(transport) ?? new Map<string, number>();
  if (host === LOCAL_HOST || performance.now() - (failedAt.get(host) ?? -AVOID_MS) < AVOID_MS) return undefined;
  const offer = await askForOffer(transport, offerPath).catch(() => undefined);
  if (!offer) return undefined;
  const path = `${API_PREFIX}/terminals/${encodeURIComponent(withoutHost(terminal))}/stream?direct=${encodeURIComponent(offer.ticket)}`;
  const ways = transport.waysTo(offer);
  for (const way of ways) {
    const socket = await openProven(way, path, offer.proof, listener);
    if (socket) return socket;
  }
  if (ways.length > 0) failures.set(transport, failedAt.set(host, performance.now()));
  return undefined;
}
