// The routes by which a browser subscribes to push notifications.

import type { FastifyRequest } from 'fastify';
import { BerthError } from '../../protocol/errors.ts';
import { type PushState, pushStateSchema, pushTestSchema, subscriptionSchema } from '../../protocol/push.ts';
import type { PushDevices } from '../notifications/push/devices.ts';
import type { WaitingList } from '../notifications/waiting-list.ts';
import { type App, answers, callOf, needs } from './context.ts';

function tokenOf(request: FastifyRequest): string {
  const { token, forwarded } = callOf(request);
  if (token !== undefined && !forwarded) return token;
  throw new BerthError('invalid_request', 'A subscription belongs to a sign-in or a token, and this caller has none.');
}

export function pushRoutes(app: App, devices: PushDevices, waiting: WaitingList): void {
  const response = answers(pushStateSchema);
  const describe = async (request: FastifyRequest): Promise<PushState> =>
    devices.describe(tokenOf(request), await waiting.causes());

  app.get('/push', {
    ...needs('person'),
    schema: { summary: "Get the key to subscribe to push notifications with, and the caller's subscription", response },
    handler: describe,
  });
  app.post('/push', {
    ...needs('person'),
    schema: {
      summary: "Send push notifications to a browser, for as long as the caller's sign-in or token lasts",
      body: subscriptionSchema,
      response,
    },
    async handler(request) {
      const [token, causes] = [tokenOf(request), await waiting.causes()];
      devices.subscribe(token, request.body, causes);
      return devices.describe(token, causes);
    },
  });
  app.delete('/push', {
    ...needs('person'),
    schema: { summary: "End the caller's subscription", response },
    handler(request) {
      devices.unsubscribe(tokenOf(request));
      return describe(request);
    },
  });
  app.post('/push/test', {
    ...needs('person'),
    schema: {
      summary: "Send a test notification to the caller's browser. For the owner, send one to every device and to ntfy",
      response: answers(pushTestSchema),
    },
    handler: (request) => devices.test(callOf(request).rank === 'owner' ? undefined : tokenOf(request)),
  });
}
