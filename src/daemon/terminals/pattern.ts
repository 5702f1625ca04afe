// A user's regular expression, which may take for ever. It gets a moment on the event loop, and if that is
// not enough, a thread of its own that can be stopped.

import { once } from 'node:events';
import { createContext, Script } from 'node:vm';
import { Worker } from 'node:worker_threads';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';

const INLINE_MS = 10;
const THREAD_MS = 2000;
const MAX_THREADS = 4;

const MATCH = 'texts.map((text) => regexp.exec(text)?.[0] ?? null)';
const inline = new Script(MATCH);
const sandbox = createContext({});
const THREAD = `const { parentPort, workerData: regexp } = require('node:worker_threads');
  parentPort.on('message', (texts) => parentPort.postMessage(${MATCH}));`;

let threads = 0;

function compile(source: string): RegExp {
  try {
    return new RegExp(source, 'mu');
  } catch {
    // Unicode mode refuses escapes such as \- that people write out of habit.
  }
  try {
    return new RegExp(source, 'm');
  } catch (error) {
    throw new BerthError(
      'invalid_pattern',
      `${messageOf(error)}. To match a character such as ( or [ itself, put \\ before it.`,
    );
  }
}

const call = new Script('job()');

/** For a job that runs a user's regular expressions. It gives undefined if they take more than a moment. */
export function briefly<T>(job: () => T): T | undefined {
  try {
    return call.runInContext(Object.assign(sandbox, { job }), { timeout: 5 * INLINE_MS });
  } catch {
    return undefined;
  }
}

export function tooSlow(): BerthError {
  return new BerthError(
    'pattern_too_slow',
    'The regular expression takes too long. Nested repeats such as (a+)+ are the usual cause.',
  );
}

export class Pattern {
  private readonly regexp: RegExp;
  private thread: Worker | undefined;
  private isDisposed = false;

  constructor(source: string) {
    this.regexp = compile(source);
  }

  /** What it matches in each text, or null. Calls must not overlap. */
  async match(texts: string[]): Promise<(string | null)[]> {
    if (!this.thread) {
      try {
        return inline.runInContext(Object.assign(sandbox, { regexp: this.regexp, texts }), { timeout: INLINE_MS });
      } catch (error) {
        if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' || threads >= MAX_THREADS || this.isDisposed)
          throw tooSlow();
      } finally {
        sandbox.texts = undefined;
      }
      threads++;
      this.thread = new Worker(THREAD, { eval: true, workerData: this.regexp, execArgv: [] }).on('error', () => {});
    }
    this.thread.postMessage(texts);
    const [matches] = await once(this.thread, 'message', { signal: AbortSignal.timeout(THREAD_MS) }).catch(() => {
      throw tooSlow();
    });
    return matches;
  }

  dispose(): void {
    this.isDisposed = true;
    if (this.thread) threads--;
    void this.thread?.terminate();
    this.thread = undefined;
  }
}
