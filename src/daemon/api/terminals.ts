// The routes for terminals. Most are one call into `operations/`.

import * as z from 'zod';
import {
  executedSchema,
  outcomeRequestSchema,
  printedRequestSchema,
  printedSchema,
  quotedSchema,
  quoteSchema,
  recordingSchema,
} from '../../protocol/activity.ts';
import { diagnosisSchema } from '../../protocol/diagnosis.ts';
import { BerthError } from '../../protocol/errors.ts';
import { askInputSchema, inputRequestSchema } from '../../protocol/requests.ts';
import { restoredSchema, restoreSchema } from '../../protocol/restore.ts';
import * as schemas from '../../protocol/schemas.ts';
import type { AgentCallers } from '../agents/agent-callers.ts';
import type { AgentJournal } from '../agents/agent-journal.ts';
import { assertNoDialogFor } from '../agents/dialog-guard.ts';
import type { TerminationGate } from '../approvals/termination-gate.ts';
import type { EventLog } from '../base/event-log.ts';
import { type Call, type RequiredAccess, type RetryableCall, retryable } from '../base/principal.ts';
import type { Journal } from '../commands/journal.ts';
import type { TerminalDescriber } from '../operations/describer.ts';
import { diagnoseTerminal } from '../operations/diagnosis.ts';
import type { OutcomeReporter } from '../operations/exec/outcome-reporter.ts';
import { quote } from '../operations/exec/quote.ts';
import type { AgentInput } from '../operations/input/agent-input.ts';
import { checkInputBox, sendMessage } from '../operations/input/message.ts';
import { sendScript } from '../operations/input/script-writer.ts';
import { keysScript, type Script, textScript } from '../operations/input/scripts.ts';
import { printedBy } from '../operations/journal-output.ts';
import { overrideBlock } from '../operations/journal-override.ts';
import { survivorsOf, type TerminalKiller } from '../operations/killer.ts';
import { withCallerEnvironment, withProgramEnvironment } from '../operations/launch-defaults.ts';
import type { LoginPath } from '../operations/login-path.ts';
import { read } from '../operations/read.ts';
import { switchRecording } from '../operations/record.ts';
import type { TerminalRestarter } from '../operations/restarter.ts';
import type { TerminalRestorer } from '../operations/restorer.ts';
import { sendSignal } from '../operations/signal.ts';
import { wait } from '../operations/wait.ts';
import type { WorktreeOpener } from '../operations/worktrees/worktree-opener.ts';
import type { PortTracker } from '../ports/port-tracker.ts';
import type { RecordingStore } from '../recordings/recording-store.ts';
import type { InputRequests } from '../secrets/input-requests.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { hasUploads } from '../uploads/upload-paths.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';
import type { Site } from '../web/site.ts';
import { type App, answers, callOf, needs, noOptions, terminalParams as params, post } from './context.ts';

interface Dependencies {
  registry: Registry;
  opener: WorktreeOpener;
  restarter: TerminalRestarter;
  restorer: TerminalRestorer;
  killer: TerminalKiller;
  describer: TerminalDescriber;
  reporter: OutcomeReporter;
  agentInput: AgentInput;
  agentJournal: AgentJournal;
  callers: AgentCallers;
  terminations: TerminationGate;
  inputRequests: InputRequests;
  recordings: RecordingStore;
  journal: Journal;
  events: EventLog;
  ports: PortTracker;
  site: Site;
  loginPath: LoginPath;
}

const { terminalSchema, writtenSchema } = schemas;

/** `manage` is `exec`, and for an agent only on a terminal that it opened or controls. */
type ActionNeed = RequiredAccess | 'manage';
type Act<Body, Answer> = (terminal: Terminal, body: Body, call: Call) => Answer;

export function terminalRoutes(app: App, dependencies: Dependencies): void {
  const {
    registry,
    opener,
    restarter,
    restorer,
    killer,
    describer,
    reporter,
    agentInput,
    agentJournal,
    callers,
    terminations,
    inputRequests,
    recordings,
    journal,
    events,
    ports,
    site,
  } = dependencies;
  const response = answers(terminalSchema);
  const describe = (terminal: Terminal): Promise<schemas.TerminalInfo> => describer.describe(terminal);

  async function send(terminal: Terminal, script: Script, call: RetryableCall): Promise<schemas.Written> {
    if (call.actor.kind === 'agent') return agentInput.send(terminal, script, call);
    const isFromAgent = terminal.record.agent && (await callers.agentBehind(call));
    return sendScript(
      terminal,
      script,
      call,
      isFromAgent ? { guard: () => assertNoDialogFor(terminal, script.keys) } : {},
    );
  }

  /** `POST /terminals/{terminal}/{name}`. */
  function action<Body extends z.ZodType, Answer extends z.ZodType>(
    [name, need, summary]: [string, ActionNeed, string],
    shapes: [Body, Answer],
    act: Act<z.output<Body>, Promise<z.input<Answer>>>,
  ): void {
    post(
      app,
      [`/terminals/:terminal/${name}`, need === 'manage' ? 'exec' : need, summary],
      shapes,
      (reference, body, call) => {
        const terminal = registry.find(reference, call.scope);
        if (need === 'manage') terminal.control.assertMayManage(call.actor);
        return act(terminal, body, call);
      },
    );
  }

  /** An action that answers with the terminal as it is afterwards. */
  function change<Body extends z.ZodType>(
    route: [string, ActionNeed, string],
    body: Body,
    act: Act<z.output<Body>, unknown>,
  ): void {
    action(route, [body, terminalSchema], async (terminal, given, call) => {
      await act(terminal, given, call);
      return describe(terminal);
    });
  }

  app.post('/terminals', {
    ...needs('exec'),
    schema: {
      summary: 'Open a terminal, or return the one that already has the given name or key',
      body: schemas.openSchema,
      response: answers(schemas.openedSchema),
    },
    async handler(request) {
      const call = retryable(callOf(request), request.body);
      const { body } = request;
      // A worktree's setup, and git's hooks, are programs too.
      const opening = body.worktree
        ? await withProgramEnvironment(dependencies, body, call)
        : withCallerEnvironment(site, body, call);
      const terminal = await opener.open(opening, call);
      return { ...(await describe(terminal)), reused: terminal.record.requestId !== call.id };
    },
  });

  app.get('/terminals/:terminal', {
    ...needs('observe'),
    schema: { summary: 'Describe a terminal', params, querystring: schemas.getSchema, response },
    async handler(request) {
      const terminal = registry.find(request.params.terminal, callOf(request).scope);
      await ports.refresh();
      await describer.updateGit(terminal, request.query.fresh);
      return { ...(await describe(terminal)), survivors: await survivorsOf(terminal) };
    },
  });

  app.delete('/terminals/:terminal', {
    ...needs('exec'),
    schema: { summary: 'Remove a terminal that has ended', params, response },
    async handler(request) {
      const call = callOf(request);
      const terminal = registry.find(request.params.terminal, call.scope);
      await terminations.permitEnding(terminal, 'remove', call);
      const info = await describe(terminal);
      await terminal.lifecycle.run(() => registry.remove(terminal));
      return info;
    },
  });

  action(
    ['read', 'observe', "Read a terminal's screen, its history, or its output since a position"],
    [schemas.readSchema, schemas.readingSchema],
    read,
  );
  action(
    ['quote', 'observe', "Get a terminal's last command and its output, or a range of lines, as Markdown"],
    [quoteSchema, quotedSchema],
    quote,
  );
  action(
    ['printed', 'observe', 'Get the output of a command in the journal'],
    [printedRequestSchema, printedSchema],
    (terminal, body) => printedBy(journal.store, terminal, body),
  );
  action(
    ['landmarks', 'observe', 'List the lines of a terminal on which commands were entered'],
    [noOptions, schemas.landmarksSchema],
    (terminal) =>
      terminal.readable().withScreen(function* ({ emulator }) {
        yield;
        return { lines: emulator.landmarks() };
      }),
  );
  action(
    ['events', 'observe', "List a terminal's latest stored events, oldest first"],
    [noOptions, z.array(schemas.eventSchema)],
    async ({ record }) => events.about(record.id),
  );
  action(
    ['diagnose', 'observe', 'Diagnose a terminal, from its program to its viewers, without any screen content'],
    [noOptions, diagnosisSchema],
    async (terminal) => diagnoseTerminal(terminal, await describe(terminal)),
  );
  action(
    ['wait', 'observe', 'Wait for exactly one condition in a terminal, such as some text or the exit'],
    [schemas.waitSchema, schemas.waitedSchema],
    wait,
  );
  action(
    ['outcome', 'observe', "Wait for a terminal's latest command, and get its result as `POST /exec` gives it"],
    [outcomeRequestSchema, executedSchema],
    (terminal, body, call) => reporter.ofLatest(terminal, body, retryable(call, body)),
  );

  action(
    ['write', 'exec', 'Type or paste text into a terminal'],
    [schemas.writeSchema, writtenSchema],
    async (terminal, body, call) => {
      // A dialog may open during an upload. Codex would drop the path, and Claude Code would take no answer after it.
      if (terminal.record.agent && body.paste && hasUploads(body.text))
        await checkInputBox(terminal, "the file's path was not typed");
      return send(terminal, textScript(body), retryable(call, body));
    },
  );
  action(
    ['keys', 'exec', 'Press named keys in a terminal'],
    [schemas.keysSchema, writtenSchema],
    (terminal, body, call) => send(terminal, keysScript(body), retryable(call, body)),
  );
  action(
    [
      'message',
      'person',
      'Type a message into a terminal and press Enter, unless a dialog is open or a line is half typed',
    ],
    [schemas.messageSchema, writtenSchema],
    async (terminal, body, given) => {
      const call = retryable(given, body);
      const written = await sendMessage(terminal, body, call);
      if (terminal.record.agent) agentJournal.prompted(terminal, call.id, body.text, call.actor);
      return written;
    },
  );
  action(
    ['request-input', 'exec', 'Ask a person to answer the prompt that a terminal is showing'],
    [askInputSchema, inputRequestSchema],
    async (terminal, body, { actor }) => inputRequests.describe(await inputRequests.ask(terminal, body, actor)),
  );
  change(
    ['take', 'exec', 'Take control of a terminal, so that nobody else can type in it'],
    schemas.takeSchema,
    ({ control }, { from }, { actor }) => control.take(actor, from),
  );
  change(['yield', 'exec', 'Give up control of a terminal'], noOptions, ({ control }, _, { actor }) =>
    control.yield(actor),
  );

  action(
    ['signal', 'exec', "Send a signal to a terminal's foreground job"],
    [schemas.signalSchema, schemas.signalSchema],
    async (terminal, { signal }, call) => {
      await terminations.permitSignal(terminal, signal, call);
      return { signal: await sendSignal(terminal, signal, call.actor) };
    },
  );
  action(
    ['kill', 'exec', "End a terminal's program and the processes that it started"],
    [schemas.killSchema, schemas.killedSchema],
    async (terminal, request, call) => {
      await terminations.permitEnding(terminal, 'kill', call);
      const ending = await killer.kill(terminal, request);
      return { ...(await describe(terminal)), ...ending };
    },
  );
  change(['resize', 'manage', "Set a terminal's size"], schemas.resizeSchema, (terminal, grid) =>
    terminal.features.get(ViewerSet).sizeByHand(grid),
  );
  change(['rename', 'manage', 'Rename a terminal'], schemas.renameSchema, (terminal, { name }, { scope }) =>
    registry.rename(terminal, name, scope),
  );

  action(
    ['record', 'person', 'Start or stop recording a terminal'],
    [z.strictObject({ on: z.boolean().describe('True starts the recording, and false stops it') }), recordingSchema],
    (terminal, { on }) => switchRecording(recordings, terminal, on),
  );
  change(
    ['override', 'person', 'Let a person type in a terminal although the journal cannot be written'],
    noOptions,
    (terminal, _, { actor }) => overrideBlock(journal, terminal, actor),
  );
  change(
    ['recover', 'person', 'Resume a coding agent that has stopped, unless the last attempt to resume it failed'],
    schemas.restartSchema,
    (terminal, caller, call) => restarter.recoverHarness(terminal, withCallerEnvironment(site, caller, call)),
  );
  change(
    ['restart', 'person', "Start a terminal's program again, ending it first if it is running"],
    schemas.restartSchema,
    (terminal, caller, call) => restarter.restart(terminal, withCallerEnvironment(site, caller, call)),
  );
  action(
    ['restore', 'person', 'Bring back a terminal that a reboot or a shutdown has ended, or say how that would be done'],
    [restoreSchema, restoredSchema],
    async (terminal, request, call) => {
      const agent = await callers.agentBehind(call);
      if (agent)
        throw new BerthError(
          'forbidden',
          `Only a person can restore terminals, and this call comes from ${agent.name}.`,
        );
      return restorer.restore(terminal, withCallerEnvironment(site, request, call));
    },
  );
}
