// The one door: HTTP and WebSocket on the owner's Unix socket.

import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import swagger from '@fastify/swagger';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { listenPrivately, trustedPeer } from '../../platform/sockets.ts';
import { MiB } from '../../protocol/bytes.ts';
import { BerthError, ERROR_STATUS } from '../../protocol/errors.ts';
import { CLOSE_DAEMON_STOPPED, MAX_INPUT_FRAME_BYTES, SUBPROTOCOL } from '../../protocol/stream.ts';
import { API_PREFIX, VERSION, WARNING_HEADER } from '../../protocol/version.ts';
import { activityRoutes } from './activity.ts';
import type { Daemon } from './context.ts';
import { eventRoutes } from './events.ts';
import { streamRoutes } from './stream.ts';
import { systemRoutes } from './system.ts';
import { terminalRoutes } from './terminals.ts';

const MAX_BODY_BYTES = 32 * MiB;
const DISCARD_MS = 3000;
const MAX_WARNING_LENGTH = 1000;

function explain(error: FastifyError): BerthError {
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

function refuseMalformed(error: Error, socket: Socket): void {
  const body = JSON.stringify({
    error: new BerthError('invalid_request', `This is not an HTTP request that berth can read: ${error.message}.`),
  });
  const head = `HTTP/1.1 400 Bad Request\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
  socket.end(`${head}\r\nConnection: close\r\n\r\n${body}`, () => socket.destroy());
}

export class ApiServer {
  private readonly app: FastifyInstance;

  constructor(private readonly daemon: Daemon) {
    const { config, userRules, journal, log } = daemon.services;
    const app = Fastify({
      bodyLimit: MAX_BODY_BYTES,
      routerOptions: { maxParamLength: 1024 },
      clientErrorHandler: refuseMalformed,
      frameworkErrors: (error, _request, reply) =>
        void reply.raw.writeHead(400).end(JSON.stringify({ error: explain(error) })),
      // Zod does both, so their JSON Schema counterparts need not be loaded.
      schemaController: {
        compilersFactory: {
          buildValidator: (() => validatorCompiler) as never,
          buildSerializer: (() => serializerCompiler) as never,
        },
      },
    });
    this.app = app;
    app.server.prependListener('connection', (socket: Socket) => {
      if (trustedPeer(socket) === undefined) socket.destroy();
    });
    app.addHook('onRequest', (_request, reply, done) => {
      config.refresh();
      userRules.refresh();
      const warning =
        config.problem ?? userRules.problem ?? (journal.problem && `The journal cannot be written: ${journal.problem}`);
      if (warning)
        reply.header(WARNING_HEADER, encodeURIComponent(Buffer.from(warning.slice(0, MAX_WARNING_LENGTH)).toString()));
      done();
    });
    app.setErrorHandler(async (thrown: FastifyError, request, reply) => {
      const error = explain(thrown);
      // A client that is still sending would get a broken pipe in place of the answer.
      if (thrown.statusCode === 413)
        await finished(request.raw.resume(), { signal: AbortSignal.timeout(DISCARD_MS) }).catch(() => {});
      if (error.code === 'internal_error')
        log.error({ err: thrown, route: request.routeOptions.url }, 'a request failed');
      return reply.code(ERROR_STATUS[error.code]).send({ error: error.toJSON() });
    });
    app.setNotFoundHandler(({ method, url }) => {
      throw new BerthError('not_found', `There is no route ${method} ${url}. See ${API_PREFIX}/openapi.json.`);
    });
    app.register(swagger, { openapi: { info: { title: 'berth', version: VERSION } }, transform: jsonSchemaTransform });
    app.register(websocket, {
      options: {
        // Room for a header. A larger message closes the stream with the code 1009.
        maxPayload: 2 * MAX_INPUT_FRAME_BYTES,
        handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
      },
      errorHandler: (_error, socket) => socket.close(),
    });
    for (const routes of [terminalRoutes, activityRoutes, streamRoutes, eventRoutes, systemRoutes]) {
      app.register(async (scope) => routes(scope.withTypeProvider(), daemon), { prefix: API_PREFIX });
    }
  }

  listen(): Promise<void> {
    const path = this.daemon.services.paths.socket;
    return listenPrivately(path, () => this.app.listen({ path }));
  }

  /** Viewers learn that this was asked for, so they wait for a daemon and do not start one. */
  close(): void {
    this.app.server.close();
    for (const client of this.app.websocketServer?.clients ?? []) client.close(CLOSE_DAEMON_STOPPED);
  }
}
