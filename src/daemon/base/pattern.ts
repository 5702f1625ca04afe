// Runs a user's regular expression, which may never finish. It gets a few milliseconds on the event loop, and then a
// thread that can be stopped. Both limits count processor time, so a busy machine makes no pattern too slow.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import { Worker } from 'node:worker_threads';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { Semaphore } from './semaphore.ts';

const INLINE_MS = 10;
const RULES_MS = 50;
const THREAD_MS = 2000;
const POLL_MS = 100;
const threads = new Semaphore<object>(4);

const THREAD = `const { parentPort, workerData: { regexp, texts } } = require('node:worker_threads');
  parentPort.postMessage(texts.map((text) => regexp.exec(text)?.[0] ?? null));`;

const call = new Script('job()');
const sandbox = createContext({});

type Matches = (string | null)[];

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function compilePattern(source: string, flags = ''): RegExp {
  try {
    return new RegExp(source, `mu${flags}`);
  } catch {
    // Unicode mode refuses escapes such as \- that people write out of habit.
  }
  try {
    return new RegExp(source, `m${flags}`);
  } catch (error) {
    throw new BerthError(
      'invalid_pattern',
      `${messageOf(error)}. To match a character such as ( or [ itself, put \\ before it.`,
    );
  }
}

export function patternTooSlow(): BerthError {
  return new BerthError(
    'pattern_too_slow',
    'The regular expression takes too long. Nested repeats such as (a+)+ are the usual cause.',
  );
}

/** Runs a job that uses a user's regular expressions. Returns undefined if it exceeds the time limit. */
export function withTimeLimit<T>(job: () => T, limitMs = RULES_MS): T | undefined {
  // The timeout goes by the wall clock. A job that was mostly kept from running is tried again, with more time.
  for (let timeout = limitMs; ; timeout *= 2) {
    const before = processorMs();
    try {
      return call.runInContext(Object.assign(sandbox, { job }), { timeout });
    } catch (error) {
      if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' || processorMs() - before >= limitMs / 2) return undefined;
    } finally {
      sandbox.job = undefined;
    }
  }
}

/** The time limit counts the whole process's processor time, of which the thread gets its fair share. */
async function matchOnThread(regexp: RegExp, texts: string[]): Promise<Matches> {
  const thread = new Worker(THREAD, { eval: true, workerData: { regexp, texts }, execArgv: [] }).on('error', () => {});
  const answer = once(thread, 'message').then(([matches]) => matches as Matches);
  const [startedAt, before] = [performance.now(), processorMs()];
  try {
    while (Math.min(performance.now() - startedAt, processorMs() - before) < THREAD_MS) {
      const matches = await Promise.race([answer, sleep(POLL_MS)]);
      if (matches) return matches;
    }
  } catch (error) {
    // A pattern can also run out of stack.
    if (!(error instanceof RangeError)) throw error;
  } finally {
    void thread.terminate();
  }
  throw patternTooSlow();
}

/** Returns the match in each text, or null where there is none. */
export async function matchEach(regexp: RegExp, texts: string[]): Promise<Matches> {
  const matches = withTimeLimit(() => texts.map((text) => regexp.exec(text)?.[0] ?? null), INLINE_MS);
  if (matches) return matches;
  await threads.acquire(texts);
  return matchOnThread(regexp, texts).finally(() => threads.release(texts));
}
