// Requests for a person to answer a program's prompt. The answer goes from them to that program, and is kept nowhere here.

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { maskCredentials } from '../../common/credentials.ts';
import { printable, unmistakable } from '../../common/text.ts';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import { type AskInput, type InputRequest, inputRequestSchema, type RespondRequest } from '../../protocol/requests.ts';
import type { Actor } from '../../protocol/schemas.ts';
import { PendingRequests } from '../access/pending-requests.ts';
import type { KnownActor } from '../base/principal.ts';
import { publicActor } from '../base/principal.ts';
import { commandsOf } from '../commands/command-observer.ts';
import { TypeAheadGuard } from '../commands/type-ahead.ts';
import { InputHistory } from '../terminals/input-history.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { findPrompt, type ProgramPrompt } from './prompt.ts';

/** How long to wait for a new program to show its prompt, and for a woken one to read again. */
const APPEAR_MS = 3000;
const READING_MS = 500;
const POLL_MS = 25;

export interface StoredInputRequest extends Omit<InputRequest, 'actor' | 'prompt'> {
  actor: KnownActor;
  /** A hash of the command, the prompt's text and the tty's mode, which together identify the question. */
  digest: string;
  /**
   * When Enter was last pressed before the request. Any other value means a later Enter, even if the clock was set
   * back.
   */
  enteredBefore?: number;
}

function wasEntered({ launch }: Terminal, { enteredBefore, createdAt }: StoredInputRequest): boolean {
  const enteredAt = launch?.observer(InputHistory).enteredAt ?? 0;
  return enteredBefore === undefined ? enteredAt > Date.parse(createdAt) : enteredAt !== enteredBefore;
}

function digestOf({ commandKey, text, tty }: ProgramPrompt): string {
  return createHash('sha256')
    .update(JSON.stringify([commandKey, text, tty.echo, tty.canonical]))
    .digest('hex');
}

async function poll(
  terminal: Terminal,
  ms: number,
  isEnough: (prompt: ProgramPrompt) => boolean,
): Promise<ProgramPrompt | undefined> {
  for (const since = performance.now(); ; await sleep(POLL_MS)) {
    await terminal.running().catchUp();
    const prompt = await findPrompt(terminal);
    if ((prompt && isEnough(prompt)) || performance.now() - since >= ms) return prompt;
  }
}

export class InputRequests extends PendingRequests<StoredInputRequest> {
  protected readonly kind = {
    event: 'input',
    letter: 'i',
    missing: 'input_request_not_found',
    verb: 'input-requests',
  } as const;
  /** A prompt is a program's output, so it stays in memory. */
  private readonly prompts = new Map<string, string>();

  describe(item: StoredInputRequest): InputRequest {
    return inputRequestSchema.parse({ ...item, prompt: this.prompts.get(item.id) ?? null });
  }

  async ask(terminal: Terminal, { reason, secret }: AskInput, actor: KnownActor): Promise<StoredInputRequest> {
    if (!system.capabilities.ttyModes)
      throw new BerthError(
        'unsupported',
        `This system does not tell whether a program reads an answer, or hides it. Ask a person to type it in the terminal: berth attach ${terminal.record.name}`,
      );
    const isReady = ({ isReading, tty }: ProgramPrompt): boolean => isReading && !(secret && tty.echo);
    const prompt = await poll(terminal, APPEAR_MS, isReady);
    if (prompt && isReady(prompt)) return this.createRequest(terminal, prompt, { reason, secret }, actor);
    const cause = !prompt?.isReading
      ? 'no program there is asking for input. Start the one that asks first'
      : `${printable(prompt.program.name)} would show what is typed. Ask a person to take the terminal, or ask for no secret`;
    throw new BerthError('no_prompt', `Nothing was asked in ${terminal.record.name}, since ${cause}.`);
  }

  /** Files a request for a command that was seen to ask for a secret. */
  async offer(terminal: Terminal, actor: KnownActor): Promise<StoredInputRequest | undefined> {
    const prompt = await findPrompt(terminal);
    if (prompt?.tty.echo !== false) return undefined;
    const same = this.pendingOn(terminal).find(
      ({ digest, actor: { id } }) => digest === digestOf(prompt) && id === actor.id,
    );
    return (
      same ?? this.createRequest(terminal, prompt, { reason: 'The command asks for a secret', secret: true }, actor)
    );
  }

  /** Returns `now` if a request for a secret waits for its line, and `earlier` if one was made since that time. */
  secretAskedIn(terminal: Terminal, since: string): 'now' | 'earlier' | undefined {
    const last = this.store.all().findLast((item) => item.terminal === terminal.record.id && item.secret);
    if (last?.state === 'pending') return wasEntered(terminal, last) ? 'earlier' : 'now';
    return last && last.createdAt >= since ? 'earlier' : undefined;
  }

  /** Closes the terminal's request if its question is no longer being asked. */
  async review(terminal: Terminal): Promise<void> {
    for (const { id } of this.pendingOn(terminal)) {
      // If the keeper does not answer, the prompt's state is unknown.
      if (terminal.isRunning && !(await terminal.probe())) return;
      const prompt = await findPrompt(terminal).catch(() => undefined);
      const item = this.store.get(id);
      // An answer may be on its way, which changes the prompt too.
      if (item?.state !== 'pending' || (terminal.isRunning && terminal.lifecycle.jobs > 0)) continue;
      if (prompt && this.isSame(terminal, item, prompt)) this.prompts.set(id, unmistakable(prompt.text));
      else this.abandon(item);
    }
  }

  respond(
    terminal: Terminal,
    { id }: StoredInputRequest,
    { value, acceptRaw }: RespondRequest,
    by: KnownActor,
  ): Promise<StoredInputRequest> {
    return terminal.lifecycle.run(async () => {
      const item = this.store.get(id) as StoredInputRequest;
      this.assertPending(item);
      if (item.raw && item.secret && !acceptRaw) {
        const warning = `${item.program.name} has the terminal in raw mode, so berth cannot tell whether it will hide your answer or run it`;
        throw new BerthError('confirmation_required', `${warning}. Look at the terminal, and confirm.`);
      }
      // If the program exits without reading the answer, the input is flushed before the shell can read it.
      if (commandsOf(terminal.running()).state.phase === 'running') await terminal.features.get(TypeAheadGuard).arm();
      const prompt = await poll(terminal, READING_MS, ({ isReading }) => isReading);
      const isAsking =
        prompt?.isReading && this.isSame(terminal, item, prompt) && this.store.get(id)?.state === 'pending';
      const line = Buffer.from(`${value}${item.raw ? '\r' : '\n'}`);
      if (isAsking && (await terminal.input.answer(by, line, prompt.tty, item.secret ? value : undefined)))
        return this.close(item, { state: 'answered', answeredBy: publicActor(by) });
      this.abandon(item);
      throw new BerthError('no_prompt', `${item.program.name} is no longer asking this, so your answer was not sent.`);
    });
  }

  reject(item: StoredInputRequest, by: Actor): StoredInputRequest {
    this.assertPending(item);
    return this.answer(item, { state: 'rejected' }, by);
  }

  abandon(item: StoredInputRequest): void {
    if (this.store.get(item.id)?.state === 'pending') this.close(item, { state: 'superseded' });
  }

  protected eventData(item: StoredInputRequest): [object, object] {
    const { prompt, ...stored } = this.describe(item);
    return [stored, { prompt }];
  }

  protected release(id: string): void {
    this.prompts.delete(id);
  }

  private pendingOn({ record }: Terminal): StoredInputRequest[] {
    return this.pending().filter(({ terminal }) => terminal === record.id);
  }

  /** False if someone has answered at the keyboard, even if the same question is asked again. */
  private isSame(terminal: Terminal, item: StoredInputRequest, prompt: ProgramPrompt): boolean {
    return !wasEntered(terminal, item) && item.digest === digestOf(prompt) && prompt.pids.includes(item.program.pid);
  }

  private createRequest(
    terminal: Terminal,
    prompt: ProgramPrompt,
    asked: AskInput,
    actor: KnownActor,
  ): StoredInputRequest {
    const { tty, program, command, text } = prompt;
    const digest = digestOf(prompt);
    // The answer is a secret if the program hides it, whatever the request says.
    const secret = asked.secret || (tty.canonical === true && !tty.echo);
    const reason = unmistakable(maskCredentials(asked.reason));
    const [earlier] = this.pendingOn(terminal);
    if (
      earlier?.digest === digest &&
      earlier.actor.id === actor.id &&
      earlier.secret === secret &&
      this.isSame(terminal, earlier, prompt)
    )
      return this.store.putBestEffort({ ...earlier, reason });
    if (earlier) this.abandon(earlier);
    const fields = {
      enteredBefore: terminal.launch?.observer(InputHistory).enteredAt ?? 0,
      ...terminal.subject,
      name: terminal.record.name,
      actor,
      reason,
      secret,
      digest,
      raw: !tty.canonical,
      program: { ...program, name: unmistakable(program.name) },
      command: unmistakable(maskCredentials(command)),
    };
    return this.create(fields, (id) => this.prompts.set(id, unmistakable(text)));
  }
}
