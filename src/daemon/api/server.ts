// The one API: HTTP and WebSocket on the owner's Unix socket, wherever `api.listen` says, and on the web port.

import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import rateLimit from '@fastify/rate-limit';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { MiB } from '../../common/bytes.ts';
import { platform } from '../../platform/index.ts';
import { BerthError, ERROR_STATUS, type ErrorReport } from '../../protocol/errors.ts';
import type { Paths } from '../../protocol/paths.ts';
import { CLOSE_DAEMON_STOPPED, MAX_VIEWER_FRAME_BYTES, SUBPROTOCOL } from '../../protocol/stream.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { isOwnerOrSignedIn } from '../base/principal.ts';
import type { Database } from '../base/storage/database.ts';
import type { Journal } from '../commands/journal.ts';
import type { GatewaySessions } from '../hosts/gateway-sessions.ts';
import type { KeeperPool } from '../keepers/pool.ts';
import { servePages, withoutSubPath } from '../web/pages.ts';
import type { Site } from '../web/site.ts';
import { peers, warn } from './admission.ts';
import { type App, ZOD_COMPILERS } from './context.ts';
import type { TokenListener } from './token-listener.ts';

const MAX_BODY_BYTES = 32 * MiB;
const DISCARD_MS = 3000;
/** The routes of `list`, `status` and `journal`. On every answer, the notice would get in the way of scripts. */
const DAMAGE_NOTICE_ROUTES = [`GET ${API_PREFIX}/terminals`, `GET ${API_PREFIX}/status`, `POST ${API_PREFIX}/journal`];

function toBerthError(error: FastifyError): BerthError {
  if (error instanceof BerthError) return error;
  if (error.validation) {
    const problems = error.validation.map(
      ({ instancePath, message }) =>
        `${instancePath.slice(1).replaceAll('/', '.') || error.validationContext}: ${message}`,
    );
    return new BerthError('invalid_request', `Invalid ${problems.slice(0, 5).join('; ')}.`);
  }
  if (error.statusCode === 413) {
    return new BerthError(
      'request_too_large',
      `A request may be ${MAX_BODY_BYTES / MiB} MiB at most. Send it in parts.`,
    );
  }
  if ((error.statusCode ?? 500) < 500)
    return new BerthError('invalid_request', `${error.message}. See ${API_PREFIX}/openapi.json.`);
  return BerthError.from(error);
}

/** The reason why a host is unreachable reveals the owner's logins, so others get only the first sentence. */
function errorReportFor({ admission }: FastifyRequest, error: BerthError): ErrorReport {
  const isPrivate =
    error.code === 'host_unreachable' && !(admission instanceof BerthError) && !isOwnerOrSignedIn(admission);
  return isPrivate ? { ...error.toJSON(), message: error.message.replace(/\. .*/s, '.') } : error.toJSON();
}

function refuseMalformed(error: Error, socket: Socket): void {
  const body = JSON.stringify({
    error: new BerthError('invalid_request', `This is not an HTTP request that berth can read: ${error.message}.`),
  });
  const head = `HTTP/1.1 400 Bad Request\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  socket.end(`${head}\r\nConnection: close\r\n\r\n${body}`, () => socket.destroy());
}

export interface ServerDependencies {
  listener: TokenListener;
  site: Site;
  gateways: GatewaySessions;
  config: ConfigFile;
  userRules: Pick<ConfigFile, 'problem' | 'refresh'>;
  database: Database;
  journal: Journal;
  keepers: Pick<KeeperPool, 'takeWarning'>;
  paths: Paths;
  log: Logger;
  /** The addresses of the web apps of the other hosts. */
  hostUrls(): string[];
  addRoutes(app: App): void;
}

export class ApiServer {
  readonly stopping = new AbortController();
  private readonly app: FastifyInstance;

  constructor(private readonly dependencies: ServerDependencies) {
    const { listener, site, gateways, config, userRules, database, journal, keepers, log, hostUrls, addRoutes } =
      dependencies;
    const app = Fastify({
      bodyLimit: MAX_BODY_BYTES,
      exposeHeadRoutes: false,
      routerOptions: { maxParamLength: 1024 },
      rewriteUrl: ({ url = '/', socket }) => (site.has(socket) ? withoutSubPath(url, site) : url),
      clientErrorHandler: refuseMalformed,
      frameworkErrors: (error, _request, reply) =>
        void reply.raw.writeHead(400).end(JSON.stringify({ error: toBerthError(error) })),
      schemaController: ZOD_COMPILERS,
    });
    this.app = app;
    site.serve = (socket) => app.server.emit('connection', socket);
    gateways.serve = (channel) => app.server.emit('connection', channel);
    listener.serve = site.serve;
    app.server.prependListener('connection', (socket: Socket) => {
      if (listener.has(socket) || site.has(socket) || gateways.of(socket)) return;
      const peer = platform.trustedPeer(socket);
      if (peer === undefined) socket.destroy();
      else peers.set(socket, peer);
    });
    app.addHook('onRequest', (request, reply, done) => {
      config.refresh();
      userRules.refresh();
      const unwritten = journal.problem && `The journal cannot be written: ${journal.problem}`;
      const warning =
        peers.has(request.raw.socket) &&
        (config.problem ?? userRules.problem ?? unwritten ?? listener.problem ?? site.problem ?? config.warning);
      if (warning) warn(reply, warning);
      done();
    });
    app.addHook('onSend', ({ method, routeOptions, admission }, reply, _payload, done) => {
      const showsNotice = DAMAGE_NOTICE_ROUTES.includes(`${method} ${routeOptions.url}`);
      const damage =
        showsNotice &&
        admission &&
        !(admission instanceof BerthError) &&
        isOwnerOrSignedIn(admission) &&
        database.damage;
      if (damage) warn(reply, damage);
      // Whoever has just opened a keeper's first terminal is told, and no client that only polls.
      const isOwners = admission && !(admission instanceof BerthError) && admission.rank === 'owner';
      const logout = isOwners && method === 'POST' && keepers.takeWarning();
      if (logout) warn(reply, logout);
      done();
    });
    app.setErrorHandler(async (thrown: FastifyError, request, reply) => {
      const error = toBerthError(thrown);
      // A client that is still sending would get a broken pipe in place of the answer.
      if (thrown.statusCode === 413)
        await finished(request.raw.resume(), { signal: AbortSignal.timeout(DISCARD_MS) }).catch(() => {});
      if (error.code === 'internal_error')
        log.error({ err: thrown, route: request.routeOptions.url }, 'a request failed');
      return reply.code(ERROR_STATUS[error.code]).send({ error: errorReportFor(request, error) });
    });
    app.setNotFoundHandler(({ method, url }) => {
      throw new BerthError('not_found', `There is no route ${method} ${url}. See ${API_PREFIX}/openapi.json.`);
    });
    app.register(websocket, {
      options: {
        // A larger message closes the stream with the code 1009.
        maxPayload: MAX_VIEWER_FRAME_BYTES,
        handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
      },
      errorHandler: (_error, socket) => socket.close(),
    });
    app.register(rateLimit, { global: false });
    // After the WebSocket plugin's own hooks, which close the socket of an upgrade that is refused.
    app.after(() => servePages(app, site, config, hostUrls));
    app.register(async (scope) => addRoutes(scope.withTypeProvider()), { prefix: API_PREFIX });
  }

  async listen(): Promise<void> {
    await this.app.ready();
    await this.refresh();
    await platform.listenPrivately(this.app.server, this.dependencies.paths.socket);
  }

  /** Run once a second. */
  async refresh(): Promise<void> {
    const { listener, config, site } = this.dependencies;
    await Promise.all([listener.follow(config.settings.api.listen), site.refresh()]);
  }

  /** The close code tells viewers that the stop was requested, so they wait for a daemon and do not start one. */
  close(): void {
    this.app.server.close();
    this.stopping.abort();
    for (const client of this.app.websocketServer?.clients ?? []) client.close(CLOSE_DAEMON_STOPPED);
    this.dependencies.listener.close();
    this.dependencies.site.close();
  }
}
