// A window's WebSocket, on which it is told what needs its person.

import { MiB } from '../../common/bytes.ts';
import { BerthError } from '../../protocol/errors.ts';
import { fromWindow, toWindow } from '../../protocol/notifications.ts';
import { SUBPROTOCOL } from '../../protocol/stream.ts';
import type { ConfigFile } from '../base/config/file.ts';
import type { Window, Windows } from '../notifications/windows.ts';
import { keepAlive } from '../web/keepalive.ts';
import type { Site } from '../web/site.ts';
import { type App, callOf, needs } from './context.ts';

interface Dependencies {
  windows: Windows;
  site: Site;
  config: ConfigFile;
}

const MAX_UNSENT_BYTES = MiB;
const CLOSE_INVALID_FRAME = 1007;

export function notificationRoutes(app: App, { windows, site, config }: Dependencies): void {
  app.route({
    ...needs('person'),
    method: 'GET',
    url: '/notifications',
    schema: { summary: `Follow what needs a person, over a WebSocket with the subprotocol ${SUBPROTOCOL}` },
    handler: () => {
      throw new BerthError('invalid_request', `This route is a WebSocket with the subprotocol ${SUBPROTOCOL}.`);
    },
    wsHandler(socket, request) {
      keepAlive(socket, request, site, config);
      const call = callOf(request);
      const window: Window = {
        principal: call,
        usedAt: Number.MIN_SAFE_INTEGER,
        send: (kind, header) =>
          socket.bufferedAmount > MAX_UNSENT_BYTES ? socket.terminate() : socket.send(toWindow.encode(kind, header)),
      };
      call.cancelled.addEventListener('abort', () => socket.terminate());
      socket.once('close', windows.add(window));
      socket.on('message', (data: Buffer) => {
        try {
          const agoMs = fromWindow.decode(data)?.header.agoMs;
          if (typeof agoMs === 'number' && agoMs >= 0) window.usedAt = performance.now() - agoMs;
        } catch {
          socket.close(CLOSE_INVALID_FRAME);
        }
      });
    },
  });
}
