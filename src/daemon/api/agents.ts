// The routes for coding agents.

import * as z from 'zod';
import * as schemas from '../../protocol/agents.ts';
import { openedSchema } from '../../protocol/schemas.ts';
import { retryable } from '../base/principal.ts';
import type { AgentDriver } from '../operations/agents/agent-driver.ts';
import { PromptQueue } from '../operations/agents/prompt-queue.ts';
import { readTranscript } from '../operations/agents/transcript.ts';
import type { TerminalDescriber } from '../operations/describer.ts';
import { withProgramEnvironment } from '../operations/launch-defaults.ts';
import type { LoginPath } from '../operations/login-path.ts';
import type { AgentCatalog } from '../status/agent-catalog.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Site } from '../web/site.ts';
import { type App, answers, callOf, needs, noOptions, post, terminalParams } from './context.ts';

interface Dependencies {
  registry: Registry;
  catalog: AgentCatalog;
  driver: AgentDriver;
  describer: TerminalDescriber;
  site: Site;
  loginPath: LoginPath;
}

export function agentRoutes(app: App, { registry, catalog, driver, describer, site, loginPath }: Dependencies): void {
  app.get('/agents', {
    ...needs('observe'),
    schema: {
      summary: 'List the kinds of coding agent that berth knows',
      response: answers(z.array(schemas.agentKindSchema)),
    },
    handler: () => catalog.all.map(({ kind, name, programs }) => ({ kind, name, program: programs[0] ?? null })),
  });
  app.post('/agents', {
    ...needs('exec'),
    schema: {
      summary:
        'Start a coding agent in a new terminal, and wait until it is ready, has taken its prompt, or is blocked',
      body: schemas.startAgentSchema,
      response: answers(openedSchema),
    },
    async handler(request) {
      const call = retryable(callOf(request), request.body);
      const terminal = await driver.start(await withProgramEnvironment({ site, loginPath }, request.body, call), call);
      return { ...(await describer.describe(terminal)), reused: terminal.record.requestId !== call.id };
    },
  });
  post(
    app,
    ['/terminals/:terminal/ask', 'exec', 'Prompt a coding agent, and wait for its last message or its question'],
    [schemas.askSchema, schemas.agentAnswerSchema],
    (reference, body, call) => driver.ask(registry.find(reference, call.scope), body, retryable(call, body)),
  );
  post(
    app,
    [
      '/terminals/:terminal/answer',
      'observe',
      'Wait until a coding agent stops working, and get its last message or its question',
    ],
    [schemas.awaitAgentSchema, schemas.agentAnswerSchema],
    (reference, body, call) => driver.answer(registry.find(reference, call.scope), retryable(call, body)),
  );
  post(
    app,
    ['/terminals/:terminal/transcript', 'observe', "Read a coding agent's conversation, from the agent's own files"],
    [schemas.transcriptRequestSchema, schemas.transcriptSchema],
    (reference, body, call) => readTranscript(registry.find(reference, call.scope), body),
  );
  app.get('/terminals/:terminal/prompts', {
    ...needs('person'),
    schema: {
      summary: 'List the prompts that are queued for a coding agent, and what became of the latest',
      params: terminalParams,
      response: answers(schemas.promptQueueSchema),
    },
    async handler(request) {
      const terminal = registry.find(request.params.terminal, callOf(request).scope);
      return { prompts: await terminal.features.get(PromptQueue).list() };
    },
  });
  post(
    app,
    ['/terminals/:terminal/prompts', 'person', 'Queue a prompt, which is typed once the coding agent is ready for it'],
    [schemas.queuePromptSchema, schemas.promptQueueSchema],
    async (reference, body, call) => {
      const terminal = registry.find(reference, call.scope);
      await driver.queue(terminal, body, retryable(call, body));
      return { prompts: await terminal.features.get(PromptQueue).list() };
    },
  );
  post(
    app,
    ['/terminals/:terminal/prompts/withdraw', 'person', 'Take back a queued prompt that has not been delivered'],
    [schemas.withdrawPromptSchema, schemas.promptQueueSchema],
    async (reference, { prompt }, call) => {
      const queue = registry.find(reference, call.scope).features.get(PromptQueue);
      await queue.withdraw(prompt);
      return { prompts: await queue.list() };
    },
  );
  post(
    app,
    ['/terminals/:terminal/interrupt', 'person', "Stop a coding agent's turn, and leave the agent running"],
    [noOptions, schemas.interruptedSchema],
    async (reference, _body, call) => ({
      interrupted: await driver.interrupt(registry.find(reference, call.scope), retryable(call, {})),
    }),
  );
}
