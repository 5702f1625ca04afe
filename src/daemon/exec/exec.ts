// `exec`: runs a line, and returns when it has ended, needs a person, or has used up its time.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:os';
import { readsTerminal } from '../../platform/processes.ts';
import type { ExecRequest, Executed } from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Command } from '../journal/commands.ts';
import { ASKS_SECRET, textBeforeCursor } from '../journal/typed-line.ts';
import { probe } from '../terminals/ending.ts';
import { openTerminal } from '../terminals/opening.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { commandOutput, DEFAULT_OUTPUT_BYTES, headAndTail } from './output.ts';
import { pipedText } from './pipes.ts';
import { submit } from './submitting.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
const LOOK_EVERY_MS = 100;
/** How long a program must have been quiet to count as waiting: on the kernel's word, and on looks alone. */
const QUIET_MS = 250;
const QUIET_BY_LOOKS_MS = 1500;
const NO_PAGER = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  GH_PAGER: 'cat',
  AWS_PAGER: '',
};

type Outcome = Executed['outcome'];

/** Whether the command is waiting for a person, and for what. */
async function obstacle(terminal: Terminal, quietMs: number): Promise<Outcome | undefined> {
  const tty = await probe(terminal);
  if (!tty) return undefined;
  const { isAlternate, prompt } = await terminal.readable().withScreen(function* ({ emulator }) {
    yield;
    return { isAlternate: emulator.active === 'alternate', prompt: textBeforeCursor(emulator).trim() };
  });
  if (isAlternate) return 'fullscreen';
  if (quietMs < QUIET_MS) return undefined;
  const reading = readsTerminal(terminal.record.pid, tty);
  const looksLikeIt = quietMs >= (tty.canonical && tty.echo ? QUIET_BY_LOOKS_MS : 2 * QUIET_MS) && prompt !== '';
  // One that waits on several things at once is judged by its tty: a line editor or a hidden prompt has changed that.
  const looksLikeQuestion = (reading === 'unknown' ? /[?:>\])]$/ : /\?|\[y\/n\]/i).test(prompt);
  const isWaiting =
    reading === 'yes' || (reading !== 'no' && looksLikeIt && (!tty.canonical || !tty.echo || looksLikeQuestion));
  if (!isWaiting) return undefined;
  return !tty.echo && (tty.canonical || ASKS_SECRET.test(prompt)) ? 'needs_secret' : 'needs_input';
}

async function untilOutcome(
  terminal: Terminal,
  find: () => Command | undefined,
  deadline: number,
  cancelled: AbortSignal,
): Promise<Outcome> {
  const pipeline = terminal.readable();
  const startedAt = Date.now();
  await pipeline.replayed();
  for (let lookedAt = startedAt; find()?.end === undefined; ) {
    cancelled.throwIfAborted();
    if (pipeline.isClosed) throw terminal.lostError();
    if (pipeline.exit) throw terminal.exitedError();
    const now = Date.now();
    if (now >= deadline) return 'running';
    if (now - lookedAt >= LOOK_EVERY_MS) {
      lookedAt = now;
      const found = await obstacle(terminal, now - Math.max(startedAt, terminal.activeAt));
      if (found && find()?.end === undefined) return found;
    } else await once(pipeline, 'progress', { signal: AbortSignal.timeout(LOOK_EVERY_MS) }).catch(() => {});
  }
  return 'exited';
}

async function start(
  registry: Registry,
  request: ExecRequest,
  requestId: string,
  cancelled: AbortSignal,
): Promise<Terminal> {
  const {
    command: line,
    terminal: reference,
    visible = false,
    tty = true,
    cwd,
    env,
    callerEnv,
    cleanEnv,
    umask,
  } = request;
  if (reference === undefined) {
    const { journal } = registry.services;
    if (journal.isBlocked()) throw journal.unavailable();
    const opening = { cwd, callerEnv, cleanEnv, umask, requestId, env: { ...NO_PAGER, ...env } };
    return openTerminal(registry, opening, cancelled, { line, visible, tty });
  }
  if (!tty || cwd || env) {
    throw new BerthError(
      'invalid_request',
      "At a prompt a line runs on that terminal, with the shell's directory and variables. Use a fresh terminal.",
    );
  }
  const terminal = registry.find(reference);
  await submit(terminal, requestId, line, cancelled);
  return terminal;
}

export async function exec(registry: Registry, request: ExecRequest, cancelled: AbortSignal): Promise<Executed> {
  const { requestId = randomUUID(), timeoutMs = DEFAULT_TIMEOUT_MS, maxOutputBytes = DEFAULT_OUTPUT_BYTES } = request;
  const askedAt = Date.now();
  const terminal = await start(registry, request, requestId, cancelled);
  const pipeline = terminal.readable();
  const { state } = pipeline.witness;
  const submittedAt = pipeline.position;
  const find = (): Command | undefined => state.commands.recent.find((command) => command.exec === requestId);
  const outcome = await untilOutcome(
    terminal,
    find,
    timeoutMs > 0 ? askedAt + timeoutMs : Number.POSITIVE_INFINITY,
    cancelled,
  );

  const { entry, start: since = submittedAt, end } = find() ?? {};
  const shown = await commandOutput(
    terminal,
    { start: since, end: outcome === 'exited' ? end : undefined },
    maxOutputBytes,
  );
  const [stdout, stderr] = (request.tty === false ? [state.pipes?.stdout, state.pipes?.stderr] : []).map((piped) => {
    const { text, truncated } = headAndTail(
      pipedText(piped),
      maxOutputBytes,
      () => `; see: berth read ${terminal.record.id} --scrollback`,
    );
    return { text, truncated: truncated || Boolean(piped?.dropped) };
  });
  const signalNumber = entry?.signal && constants.signals[entry.signal as NodeJS.Signals];
  return {
    outcome,
    exitCode: outcome === 'exited' ? (signalNumber ? 128 + signalNumber : (entry?.exitCode ?? null)) : null,
    output: (stdout ?? shown).text,
    stderr: stderr?.text ?? null,
    truncated: (stdout ?? shown).truncated || (stderr?.truncated ?? false),
    page: { since, until: shown.until },
    terminal: terminal.record.id,
    url: null,
    durationMs: Math.max(
      0,
      (entry?.endedAt ? Date.parse(entry.endedAt) : Date.now()) - (entry ? Date.parse(entry.startedAt) : askedAt),
    ),
  };
}
