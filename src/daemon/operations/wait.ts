// `wait`: for text, for quiet, for the exit, for a prompt or for a status.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../../common/bytes.ts';
import { startTimer } from '../../common/timers.ts';
import { BerthError } from '../../protocol/errors.ts';
import { clamp, type Grid } from '../../protocol/grid.ts';
import { DEFAULT_WAIT_MS } from '../../protocol/limits.ts';
import type { Waited, WaitRequest } from '../../protocol/schemas.ts';
import { snapshot } from '../../screen/snapshot.ts';
import { trimBlanks } from '../../screen/text.ts';
import { compilePattern, matchEach } from '../base/pattern.ts';
import type { Call, KnownActor } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { shellOf } from '../commands/replacement-shell.ts';
import { hasCaughtUp, hasSettled } from '../commands/shell-idle.ts';
import { Transcript } from '../launch/transcript.ts';
import { StatusMonitor } from '../status/monitor.ts';
import { isIdleOrFinished, type StatusState } from '../status/verdict.ts';
import { mayType } from '../terminals/control-rules.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { transcribeSince } from './read.ts';

const POLL_MS = 50;
/** A shell without marks that has the foreground and has been quiet for this long is taken to be at its prompt. */
const PROMPT_QUIET_MS = 200;
/** Each wait for text needs a screen of its own. */
const MAX_TEXT_WAITS = 32;
/** Past this, parsing waits for the pattern to catch up. */
const MAX_UNMATCHED_LENGTH = 4 * MiB;

/** With and without blanks at the ends of lines, so that both `done$` and `\$ $` find what they mean. */
function textVariants(lines: string[]): string[] {
  return [...new Set([lines.map(trimBlanks).join('\n'), lines.join('\n')])];
}

async function untilText(
  terminal: Terminal,
  source: string,
  { since, from }: WaitRequest,
  signal: AbortSignal,
): Promise<string> {
  const launch = terminal.readable();
  const pattern = compilePattern(source);
  let transcript: Transcript | undefined;
  const unmatched: string[] = [];
  let unmatchedLength = 0;
  let matching: Promise<(string | null)[]> | undefined;
  const backpressure = (): Promise<unknown> | undefined =>
    unmatchedLength > MAX_UNMATCHED_LENGTH ? matching?.catch(() => {}) : undefined;

  function queueForMatching(lines: string[]): void {
    for (const text of lines.length > 0 ? textVariants(lines) : []) {
      unmatchedLength += text.length;
      unmatched.push(text);
    }
  }
  function* observe(output: Uint8Array, grid: Grid): Generator<void, void> {
    if (!transcript || output.length === 0) return;
    queueForMatching(yield* transcript.addAndCaptureErased(output, grid));
    queueForMatching(yield* since === undefined ? transcript.takeVisible() : transcript.take());
  }
  const subscriber = { output: observe, backpressure };

  try {
    await launch.withScreen(function* (screen) {
      const { grid } = screen;
      if (launch.subscribers.size >= MAX_TEXT_WAITS) {
        throw new BerthError(
          'limit_reached',
          `${MAX_TEXT_WAITS} waits for text are already open on this terminal. Let one end first.`,
        );
      }
      if (from !== undefined && from < launch.position)
        queueForMatching(yield* (yield* transcribeSince(launch, screen, { since: from })).transcript.take());
      if (since === undefined) {
        transcript = new Transcript(grid);
        yield* transcript.add(yield* snapshot(screen, 0), grid);
        queueForMatching(yield* transcript.takeVisible());
      } else {
        ({ transcript } = yield* transcribeSince(launch, screen, { since }));
        queueForMatching(yield* transcript.take());
      }
      launch.subscribers.add(subscriber);
    });
    for (;;) {
      signal.throwIfAborted();
      if (unmatched.length > 0) {
        unmatchedLength = 0;
        matching = matchEach(pattern, unmatched.splice(0));
        const match = (await matching).find((found) => found !== null);
        matching = undefined;
        if (match !== undefined) return match;
      } else if (launch.exit || launch.isClosed) {
        throw new BerthError(
          'terminal_exited',
          `${terminal.record.name} ended without showing /${source}/. See what it showed with: berth read`,
        );
      } else await launch.nextProgress(signal);
    }
  } finally {
    launch.subscribers.delete(subscriber);
  }
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    signal.addEventListener('abort', stop);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}

async function untilIdle(terminal: Terminal, idleMs: number, signal: AbortSignal): Promise<void> {
  const startedAt = performance.now();
  const left = (): number => idleMs - Math.min(performance.now() - startedAt, terminal.quietMs);
  await terminal.readable().replayed();
  while (terminal.isRunning) {
    await sleep(clamp(left(), 1, 10 * POLL_MS), undefined, { signal });
    if (left() > 0 || !terminal.isRunning) continue;
    // The terminal is not idle if output is still on its way from the keeper.
    if (!(await unlessAborted(hasCaughtUp(terminal), signal))) await sleep(POLL_MS, undefined, { signal });
    else if (left() <= 0) return;
  }
}

async function untilPrompt(terminal: Terminal, signal: AbortSignal): Promise<void> {
  const { state: commands } = commandsOf(terminal.running());
  const monitor = terminal.features.get(StatusMonitor);
  async function isAtPrompt(): Promise<boolean> {
    if (commands.phase === 'prompt') return true;
    if (commands.phase !== 'unhooked' && !terminal.record.harness) return false;
    if ((await terminal.probe())?.foregroundGroup !== shellOf(terminal).group) return false;
    // A coding agent has the foreground all the time, and may be quiet while it works.
    const { state } = await monitor.latest();
    return !monitor.agent || isIdleOrFinished(state);
  }
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    // A line that was just entered has not yet left the prompt.
    if (commands.phase === 'unhooked' || terminal.input.sinceTypedMs < PROMPT_QUIET_MS)
      await untilIdle(terminal, PROMPT_QUIET_MS, signal);
    if ((await hasSettled(terminal)) && (await isAtPrompt())) return;
  }
}

async function untilStatus(terminal: Terminal, wanted: StatusState[], signal: AbortSignal): Promise<StatusState> {
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    // At a shell's prompt, a line that was just entered may have yet to start.
    const isAtPrompt = terminal.isRunning && terminal.launch && commandsOf(terminal.launch).isShellBack;
    if (isAtPrompt && (terminal.input.sinceTypedMs < POLL_MS || !(await hasSettled(terminal)))) continue;
    const { status } = await terminal.features.get(StatusMonitor).current();
    const { state } = terminal.record;
    const isIdle = state === 'running' && isIdleOrFinished(status.state);
    if (wanted.includes(status.state) || (isIdle && wanted.includes('idle'))) return status.state;
    if (state !== 'running') throw terminal.exitedError();
  }
}

async function untilControllable(terminal: Terminal, actor: KnownActor, signal: AbortSignal): Promise<void> {
  while (!mayType(terminal.control.holder, actor)) await once(terminal.control, 'change', { signal });
  terminal.running();
}

async function untilMet(
  terminal: Terminal,
  actor: KnownActor,
  request: WaitRequest,
  signal: AbortSignal,
): Promise<Pick<Waited, 'match' | 'status'>> {
  const { text, idleMs, exit, prompt, status, control } = request;
  if ([text, idleMs, exit, prompt, status, control].filter((given) => given !== undefined).length !== 1) {
    throw new BerthError(
      'invalid_request',
      'Give exactly one of text, idleMs, exit, prompt, status and control to wait for.',
    );
  }
  if (text !== undefined) return { match: await untilText(terminal, text, request, signal) };
  if (status) return { match: null, status: await untilStatus(terminal, [status].flat(), signal) };
  if (idleMs !== undefined) await untilIdle(terminal, idleMs, signal);
  else if (prompt) await untilPrompt(terminal, signal);
  else if (control) await untilControllable(terminal, actor, signal);
  else if (terminal.isRunning) await once(terminal, 'ended', { signal });
  return { match: null };
}

export async function wait(
  terminal: Terminal,
  request: WaitRequest,
  { actor, cancelled }: Pick<Call, 'actor' | 'cancelled'>,
): Promise<Waited> {
  const { timeoutMs = DEFAULT_WAIT_MS } = request;
  const ending = new AbortController();
  const stopTimer = startTimer(timeoutMs || Number.POSITIVE_INFINITY, () => ending.abort());
  cancelled.addEventListener('abort', () => ending.abort());
  try {
    const met = await untilMet(terminal, actor, request, ending.signal);
    const { state, exit } = terminal.record;
    return { ...met, sequence: terminal.launch?.position ?? 0, state, exit };
  } catch (error) {
    cancelled.throwIfAborted();
    if (!ending.signal.aborted) throw error;
    throw new BerthError(
      'timeout',
      `Timed out waiting on ${terminal.record.name}. It goes on running: wait again, or give a longer timeout.`,
    );
  } finally {
    stopTimer();
  }
}
