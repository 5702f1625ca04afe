// The routes for approvals, grants and input requests.

import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { DEFAULT_WAIT_MS } from '../../protocol/limits.ts';
import * as schemas from '../../protocol/requests.ts';
import type { AgentCallers } from '../agents/agent-callers.ts';
import { approvalOf, denialOf } from '../agents/dialog-rules.ts';
import { maskedDialog } from '../agents/dialog-tracker.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { Grants } from '../approvals/grants.ts';
import { type Call, EVERYWHERE } from '../base/principal.ts';
import type { Fleet } from '../hosts/fleet.ts';
import type { DialogAnswers } from '../operations/agents/dialog-answers.ts';
import type { InputRequests } from '../secrets/input-requests.ts';
import type { Registry } from '../terminals/registry.ts';
import { type App, answers, callOf, needs, noOptions, idParams as params, post } from './context.ts';

interface Dependencies {
  registry: Registry;
  approvals: Approvals;
  dialogs: DialogAnswers;
  callers: AgentCallers;
  grants: Grants;
  inputRequests: InputRequests;
  fleet: Fleet;
}

const { approvalSchema, awaitAnswerSchema, grantSchema, inputRequestSchema } = schemas;
/** For this long after a daemon starts, agents may still resend the parts of their requests that are not stored. */
const RESEND_SECONDS = 3;
const LISTED_DENIALS = 100;

function oldestFirst<Item extends { createdAt: string }>(...lists: Item[][]): Item[] {
  return lists.flat().sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
}

/** The mirror holds a host's approval unmasked. An observer gets it masked, as it is stored. */
function masked(approval: schemas.Approval): schemas.Approval {
  const env = Object.fromEntries(Object.keys(approval.env).map((name) => [name, null]));
  return { ...maskedDialog(approval), env };
}

/** No event tells a gateway when an approval that was given runs out. */
function isUnexpired({ state, expiresAt }: schemas.Approval): boolean {
  return state === 'pending' || Date.parse(expiresAt) > Date.now();
}

export function requestRoutes(app: App, dependencies: Dependencies): void {
  const { registry, approvals, dialogs, callers, grants, inputRequests, fleet } = dependencies;

  async function untilFullyKnown(call: Call): Promise<void> {
    while (process.uptime() < RESEND_SECONDS && !approvals.pending(call).every((item) => approvals.isFullyKnown(item)))
      await sleep(20);
  }

  /** Nobody is shown a question that is no longer being asked. */
  async function reviewPrompts(call: Call): Promise<void> {
    const asking = new Set(inputRequests.pending(call).map(({ terminal }) => terminal));
    await Promise.all(
      registry.all().flatMap((terminal) => (asking.has(terminal.record.id) ? inputRequests.review(terminal) : [])),
    );
  }

  async function open(call: Call): Promise<schemas.Approval[]> {
    await untilFullyKnown(call);
    const own = [...approvals.pending(call), ...approvals.waiting(call)].map((item) => approvals.describe(item, call));
    const remote = await fleet.remoteRequests(call, [
      '/approvals?state=open',
      approvalSchema,
      ({ mirror }) => mirror.approvals.filter(isUnexpired),
    ]);
    return oldestFirst(own, await dialogs.pending(call), call.rank === 'observe' ? remote.map(masked) : remote);
  }

  async function denied(call: Call): Promise<schemas.Approval[]> {
    const own = approvals.inState('denied', call).slice(-LISTED_DENIALS);
    const remote = await fleet.gather(call, approvalSchema, { path: '/approvals?state=denied' });
    return oldestFirst(
      own.map((item) => approvals.describe(item)),
      // An older host answers with its pending ones.
      remote.filter(({ state }) => state === 'denied'),
    ).slice(-LISTED_DENIALS);
  }

  app.get('/approvals', {
    ...needs('observe'),
    schema: {
      summary: "List agents' requests for approval, oldest first",
      querystring: schemas.approvalsQuerySchema,
      response: answers(z.array(approvalSchema)),
    },
    async handler(request) {
      const { state = 'pending' } = request.query;
      if (state === 'denied') return denied(callOf(request));
      return (await open(callOf(request))).filter((approval) => state === 'open' || approval.state === state);
    },
  });
  app.get('/approvals/:id', {
    ...needs('observe'),
    schema: { summary: 'Describe a request for approval', params, response: answers(approvalSchema) },
    async handler(request) {
      if (dialogs.owns(request.params.id)) return dialogs.find(request.params.id, callOf(request));
      await untilFullyKnown(callOf(request));
      return approvals.describe(approvals.find(request.params.id, callOf(request)), callOf(request));
    },
  });
  post(
    app,
    ['/approvals/:id/wait', 'observe', 'Wait until a request for approval is answered'],
    [awaitAnswerSchema, approvalSchema],
    async (id, { timeoutMs = DEFAULT_WAIT_MS }, call) =>
      dialogs.owns(id)
        ? dialogs.find(id, call, timeoutMs)
        : approvals.describe(await approvals.untilAnswered(approvals.find(id, call), timeoutMs, call.cancelled), call),
  );
  post(
    app,
    ['/approvals/:id/approve', 'person', "Approve an agent's request"],
    [schemas.approveSchema, approvalSchema],
    async (id, body, call) => {
      await callers.assertPerson(call);
      if (dialogs.owns(id)) return dialogs.answer(id, call, (dialog) => approvalOf(dialog, body));
      const item = approvals.approve(approvals.find(id, call), body, call.actor);
      // The approver gives up control that they gained by typing, so that the agent can use the terminal.
      if (item.terminal) registry.lookUp(item.terminal, EVERYWHERE)?.control.lapse(call.actor);
      return approvals.describe(item);
    },
  );
  post(
    app,
    ['/approvals/:id/deny', 'person', "Deny an agent's request"],
    [schemas.denySchema, approvalSchema],
    async (id, { reason }, call) => {
      await callers.assertPerson(call);
      if (dialogs.owns(id)) return dialogs.answer(id, call, (dialog) => denialOf(dialog, reason));
      return approvals.describe(approvals.deny(approvals.find(id, call), reason, call.actor));
    },
  );
  post(
    app,
    [
      '/approvals/:id/preview',
      'person',
      'Preview the grants that approving a request with `always` or `prefix` would store',
    ],
    [schemas.previewSchema, schemas.previewedSchema],
    async (id, { prefix }, call) => ({ always: approvals.preview(approvals.find(id, call), prefix) }),
  );
  post(
    app,
    ['/approvals/:id/cancel', 'person', 'Cancel an approval that was given, before its command starts'],
    [noOptions, approvalSchema],
    async (id, _, call) => approvals.describe(approvals.cancel(approvals.find(id, call), call.actor)),
  );
  post(
    app,
    ['/approvals/:id/withdraw', 'agent', 'Withdraw a request for approval, as the agent that made it'],
    [noOptions, approvalSchema],
    async (id, _, call) => approvals.describe(approvals.abandon(approvals.find(id, call))),
  );

  app.get('/grants', {
    ...needs('observe'),
    schema: {
      summary: 'List grants, which are stored approvals, oldest first',
      response: answers(z.array(grantSchema)),
    },
    async handler(request) {
      const call = callOf(request);
      return oldestFirst(grants.all(call.scope), await fleet.gather(call, grantSchema, { path: '/grants' }));
    },
  });
  app.delete('/grants/:id', {
    ...needs('person'),
    schema: { summary: 'Revoke a grant', params, response: answers(grantSchema) },
    handler: (request) => grants.revoke(request.params.id, callOf(request).scope),
  });

  app.get('/input-requests', {
    ...needs('observe'),
    schema: {
      summary: 'List the pending input requests, oldest first',
      response: answers(z.array(inputRequestSchema)),
    },
    async handler(request) {
      const call = callOf(request);
      await reviewPrompts(call);
      const own = inputRequests.pending(call).map((item) => inputRequests.describe(item));
      return oldestFirst(
        own,
        await fleet.remoteRequests(call, ['/input-requests', inputRequestSchema, ({ mirror }) => mirror.inputRequests]),
      );
    },
  });
  app.get('/input-requests/:id', {
    ...needs('observe'),
    schema: { summary: 'Describe an input request', params, response: answers(inputRequestSchema) },
    async handler(request) {
      await reviewPrompts(callOf(request));
      return inputRequests.describe(inputRequests.find(request.params.id, callOf(request)));
    },
  });
  post(
    app,
    ['/input-requests/:id/wait', 'observe', 'Wait until an input request is answered'],
    [awaitAnswerSchema, inputRequestSchema],
    async (id, { timeoutMs }, call) =>
      inputRequests.describe(
        await inputRequests.untilAnswered(inputRequests.find(id, call), timeoutMs, call.cancelled),
      ),
  );
  post(
    app,
    [
      '/input-requests/:id/respond',
      'person',
      "Answer an input request. berth types the answer at the program's prompt",
    ],
    [schemas.respondSchema, inputRequestSchema],
    async (id, body, call) => {
      const item = inputRequests.find(id, call);
      return inputRequests.describe(
        await inputRequests.respond(registry.find(item.terminal, EVERYWHERE), item, body, call.actor),
      );
    },
  );
  post(
    app,
    ['/input-requests/:id/reject', 'person', 'Decline to answer an input request'],
    [noOptions, inputRequestSchema],
    async (id, _, call) => inputRequests.describe(inputRequests.reject(inputRequests.find(id, call), call.actor)),
  );
}
