// The routes that turn the web app on, and let browsers into it.

import { stringifySetCookie } from 'cookie';
import type { FastifyRequest } from 'fastify';
import { tokenSchema } from '../../protocol/access.ts';
import { BerthError } from '../../protocol/errors.ts';
import * as schemas from '../../protocol/web.ts';
import type { Tokens } from '../access/tokens.ts';
import type { ConfigFile } from '../base/config/file.ts';
import { milliseconds } from '../base/config/file.ts';
import { OWNER } from '../base/owner.ts';
import { EVERYWHERE } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { Router } from '../hosts/router.ts';
import { launcherFor } from '../operations/launch-defaults.ts';
import type { Registry } from '../terminals/registry.ts';
import { isFromThisMachine } from '../web/locality.ts';
import type { Site } from '../web/site.ts';
import type { Tickets } from '../web/tickets.ts';
import { credentialOf } from './admission.ts';
import type { AttemptLimiter } from './attempt-limiter.ts';
import { type App, answers, callOf, needs, post } from './context.ts';
import { terminalSubjectOf } from './relay.ts';

interface Dependencies {
  site: Site;
  tokens: Tokens;
  tickets: Tickets;
  attempts: AttemptLimiter;
  config: ConfigFile;
  registry: Registry;
  router: Router;
  fleet: Fleet;
}

const SHARE_LIFE_MS = 3_600_000;
const OWNER_ACCESS = { ...EVERYWHERE, scope: 'exec', terminal: null } as const;

export function webRoutes(app: App, dependencies: Dependencies): void {
  const { site, tokens, tickets, attempts, config } = dependencies;
  const response = answers(schemas.webSchema);

  function siteAddress(): { url: string; isLoopback: boolean } {
    const { url, isLoopback } = site.describe();
    if (url) return { url, isLoopback };
    throw new BerthError('web_off', site.problem ?? 'The web app is off. Turn it on with: berth web');
  }

  /** The cookie has no Path, so it is sent only to the API, under whatever sub-path the browser uses. */
  function cookie({ headers }: FastifyRequest, value: string, expires: Date): string {
    const secure = headers.origin?.startsWith('https:') ?? site.url?.startsWith('https:');
    return stringifySetCookie({ name: site.cookieName, value, expires, secure, httpOnly: true, sameSite: 'strict' });
  }

  app.post('/web', {
    ...needs('owner'),
    schema: { summary: 'Turn the web app on, or change how it is served', body: schemas.startWebSchema, response },
    handler: ({ body }) => site.turnOn(body).then(() => site.describe()),
  });
  app.delete(
    '/web',
    {
      ...needs('owner'),
      schema: { summary: 'Turn the web app off. Browsers stay signed in for the next time', response },
    },
    () => {
      site.turnOff();
      return site.describe();
    },
  );

  // Secrets go in the fragment, which no proxy logs and no link preview fetches.
  app.post('/links', {
    ...needs('signed-in'),
    schema: {
      summary: 'Create a link that signs one browser in to the web app',
      response: answers(schemas.linkSchema),
    },
    handler(request) {
      const parent = callOf(request).token ?? null;
      const { url, isLoopback } = siteAddress();
      const life = milliseconds(config.settings.web.link_life);
      const { id, token, expiresAt } = tokens.issue(
        { ...OWNER_ACCESS, name: 'unused link', type: 'link', parent },
        OWNER,
        life,
      );
      return { id, url: `${url}#sign-in=${token}`, expiresAt: expiresAt as string, isLoopback };
    },
  });
  post(
    app,
    ['/terminals/:terminal/share', 'signed-in', 'Create a link that lets a guest see one terminal'],
    [schemas.shareSchema, schemas.sharedSchema],
    async (reference, { name = 'guest', control, expiresInMs = SHARE_LIFE_MS }, call) => {
      const subject = await terminalSubjectOf(dependencies, call, reference);
      const { url, isLoopback } = siteAddress();
      const { token, ...share } = tokens.issue(
        { ...subject, name, type: 'share', parent: call.token ?? null, scope: control ? 'exec' : 'observe' },
        'person',
        expiresInMs,
      );
      return { ...share, url: `${url}#share=${token}`, isLoopback };
    },
  );

  app.post('/session', {
    ...needs('nothing'),
    bodyLimit: 1024,
    schema: {
      summary: "Sign a browser in, by exchanging a sign-in link's code for a cookie",
      body: schemas.signInSchema,
      response: answers(tokenSchema),
    },
    async handler(request, reply) {
      const { code, device = 'a browser' } = request.body;
      await attempts.begin(request, 'link', code);
      const link = tokens.withSecret(code);
      if (link?.type !== 'link') {
        attempts.noteRefusal('link', code);
        throw new BerthError('unauthorized', 'This link has been used, or has expired. Get another with: berth web');
      }
      tokens.end(link, 'used');
      await attempts.succeed(request, 'link');
      // A browser that is signed in stays one sign-in, and its other windows keep their streams.
      const held = tokens.withSecret(credentialOf(request, site) ?? '');
      if (held?.type === 'browser') return held;
      const session = tokens.issue(
        { ...OWNER_ACCESS, name: device, type: 'browser' },
        OWNER,
        milliseconds(config.settings.web.sign_in_life),
      );
      return reply
        .header('set-cookie', cookie(request, session.token, new Date(session.expiresAt as string)))
        .send(session);
    },
  });

  app.post('/tickets', {
    ...needs('observe'),
    schema: {
      summary: 'Get a single-use ticket to open a WebSocket on the web port',
      body: schemas.ticketRequestSchema,
      response: answers(schemas.ticketSchema),
    },
    handler: (request) => ({
      ticket: tickets.issue({ ...request.body, credential: credentialOf(request, site) }),
      pulseMs: milliseconds(config.settings.web.keepalive),
    }),
  });

  app.get('/locality', {
    ...needs('person'),
    schema: {
      summary: 'Say whether a browser runs on this machine, and does not come through a tunnel',
      response: answers(schemas.localitySchema),
    },
    handler: async ({ raw }) => ({ isSameMachine: await isFromThisMachine(raw) }),
  });

  app.get('/launcher', {
    ...needs('person'),
    schema: {
      summary: 'List the installed shells, and the directory in which a new one would start',
      querystring: schemas.launcherQuerySchema,
      response: answers(schemas.launcherSchema),
    },
    handler: (request) => launcherFor(site, callOf(request), request.query.cwd),
  });
}
