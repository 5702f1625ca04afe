// The routes for terminals. Each is one call into `terminals/`.

import { z } from 'zod';
import { quotedSchema, quoteSchema, recordingSchema } from '../../protocol/activity.ts';
import * as schemas from '../../protocol/schemas.ts';
import { quote } from '../exec/quote.ts';
import { switchRecording } from '../recordings/switching.ts';
import { describe } from '../terminals/describing.ts';
import { killTerminal, survivorsOf } from '../terminals/ending.ts';
import { openTerminal } from '../terminals/opening.ts';
import { workspaceAt } from '../terminals/preflight.ts';
import { read } from '../terminals/reading.ts';
import { recoverHarness, restartTerminal } from '../terminals/restarting.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { wait } from '../terminals/waiting.ts';
import { overrideBlock, pressKeys, sendSignal, write } from '../terminals/writing.ts';
import { type App, answers, type Daemon, terminalParams as params, whenAbandoned } from './context.ts';

const { terminalSchema, writtenSchema } = schemas;

export function terminalRoutes(app: App, { registry }: Daemon): void {
  const response = answers(terminalSchema);

  /** `POST /terminals/{terminal}/{name}`. A request without a body is one with no options. */
  function action<Body extends z.ZodType, Answer extends z.ZodType>(
    name: string,
    summary: string,
    [body, answer]: [Body, Answer],
    act: (terminal: Terminal, body: z.output<Body>, abandoned: AbortSignal) => Promise<z.input<Answer>>,
  ): void {
    app.post<{ Params: z.output<typeof params> }>(`/terminals/:terminal/${name}`, {
      schema: { summary, params, body, response: answers(answer) } as object,
      preValidation: async (request) => {
        request.body ??= {};
      },
      handler: (request, reply) =>
        act(registry.find(request.params.terminal), request.body as z.output<Body>, whenAbandoned(reply)),
    });
  }

  app.get('/terminals', {
    schema: {
      summary: 'List terminals, oldest first',
      querystring: schemas.listSchema,
      response: answers(z.array(terminalSchema)),
    },
    async handler({ query: { workspaceOf: directory } }) {
      const workspace = directory && (await workspaceAt(directory));
      return Promise.all(
        registry
          .all()
          .filter(({ record }) => !workspace || record.workspace === workspace)
          .filter(({ record, isRunning }) => isRunning || record.exec?.visible !== false)
          .map(describe),
      );
    },
  });

  app.post('/terminals', {
    schema: { summary: 'Open a terminal, or find the running one of that name', body: schemas.openSchema, response },
    handler: async ({ body }, reply) => describe(await openTerminal(registry, body, whenAbandoned(reply))),
  });

  app.get('/terminals/:terminal', {
    schema: { summary: 'Describe a terminal', params, response },
    async handler(request) {
      const terminal = registry.find(request.params.terminal);
      return { ...(await describe(terminal)), survivors: await survivorsOf(terminal) };
    },
  });

  app.delete('/terminals/:terminal', {
    schema: { summary: 'Forget a terminal that has ended', params, response },
    async handler(request) {
      const terminal = registry.find(request.params.terminal);
      const info = await describe(terminal);
      await terminal.lifecycle.run(() => registry.remove(terminal));
      return info;
    },
  });

  action('read', 'Read the screen, the history, or what is new', [schemas.readSchema, schemas.readingSchema], read);
  action('write', 'Write text', [schemas.writeSchema, writtenSchema], write);
  action('keys', 'Press named keys', [schemas.keysSchema, writtenSchema], pressKeys);
  action('quote', 'Give the last command or some lines as Markdown', [quoteSchema, quotedSchema], quote);
  action(
    'record',
    'Start or stop recording',
    [z.strictObject({ on: z.boolean() }), recordingSchema],
    (terminal, { on }) => switchRecording(terminal, on),
  );
  action(
    'override',
    'Let a person type while the journal cannot be written',
    [z.strictObject({}), terminalSchema],
    (terminal) => {
      overrideBlock(terminal);
      return describe(terminal);
    },
  );
  action(
    'recover',
    'Bring a stopped harness back, unless that has just failed',
    [schemas.restartSchema, terminalSchema],
    async (terminal, caller) => {
      await recoverHarness(registry, terminal, caller);
      return describe(terminal);
    },
  );
  action('wait', 'Wait for one condition', [schemas.waitSchema, schemas.waitedSchema], wait);
  action(
    'signal',
    'Signal the foreground job',
    [schemas.signalSchema, schemas.signalSchema],
    async (terminal, { signal }) => ({
      signal: await sendSignal(terminal, signal),
    }),
  );
  action('resize', 'Set the grid', [schemas.gridSchema, terminalSchema], async (terminal, grid) => {
    await terminal.resizer.request(grid);
    return describe(terminal);
  });
  action('rename', 'Change the name', [schemas.renameSchema, terminalSchema], async (terminal, { name }) => {
    await registry.rename(terminal, name);
    return describe(terminal);
  });
  action(
    'restart',
    'Start it anew, ending it first if it runs',
    [schemas.restartSchema, terminalSchema],
    async (terminal, caller) => {
      await restartTerminal(registry, terminal, caller);
      return describe(terminal);
    },
  );
  action(
    'kill',
    'End it and what it started',
    [schemas.killSchema, schemas.killedSchema],
    async (terminal, request) => {
      const ending = await killTerminal(terminal, request);
      return { ...(await describe(terminal)), ...ending };
    },
  );
}
