// Lists the dialogs of coding agents as requests for approval, and types a person's answer into one.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startTimer } from '../../../common/timers.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { Approval } from '../../../protocol/requests.ts';
import type { DialogAnswer, JudgedDialog } from '../../agents/dialog-rules.ts';
import { DialogTracker, maskedDialog } from '../../agents/dialog-tracker.ts';
import { TranscriptFollower } from '../../agents/transcript-follower.ts';
import { type Call, type Principal, publicActor } from '../../base/principal.ts';
import { hasSettled } from '../../commands/shell-idle.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import { summaryOf } from '../../status/status-observer.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import { partsOf } from '../input/script-writer.ts';
import { keysScript, type Script, textScript } from '../input/scripts.ts';

/** Agents take keys that come together for a paste, and read a key against the frame that they last drew. */
const BETWEEN_KEYS_MS = 100;
const MAX_PAUSES = 30;
/** Claude Code ignores keys just after a dialog opens, since they were meant for its input box. */
const OPENING_MS = 700;

const trackerOf = ({ features }: Terminal): DialogTracker => features.get(DialogTracker);

function shownTo({ rank }: Principal, request: Approval): Approval {
  return rank === 'observe' ? maskedDialog(request) : request;
}

function notFoundError(id: string): BerthError {
  return new BerthError(
    'approval_not_found',
    `There is no request "${id}" here. Its dialog may have closed. See: berth approvals`,
  );
}

function goneError(terminal: Terminal, id: string): BerthError {
  const { answeredBy, state } = trackerOf(terminal).find(id) ?? {};
  const cause = answeredBy
    ? `${state} by ${answeredBy.name}`
    : 'its dialog has changed, or was answered in the terminal';
  return new BerthError('already_answered', `${id} is no longer pending: ${cause}. See: berth approvals`);
}

async function pauseBetweenKeys(terminal: Terminal): Promise<void> {
  for (let pauses = 0; pauses < MAX_PAUSES; pauses++) {
    await sleep(BETWEEN_KEYS_MS);
    if (terminal.quietMs < terminal.input.sinceTypedMs && (await hasSettled(terminal))) return;
  }
}

export class DialogAnswers {
  constructor(private readonly registry: Registry) {}

  /** An agent is listed only its own requests, and these are not. */
  async pending(call: Call): Promise<Approval[]> {
    const terminals = call.actor.kind === 'person' ? this.registry.all(call.scope) : [];
    const agents = terminals.filter(({ isRunning, record }) => isRunning && record.agent);
    await Promise.all(agents.map(({ features }) => features.get(StatusMonitor).summarizeInTime()));
    return agents.flatMap((terminal) => trackerOf(terminal).pending ?? []).map((request) => shownTo(call, request));
  }

  /** Whether this is the id of a dialog, and not of one of berth's own requests. */
  owns(id: string): boolean {
    return /^d\w{7}$/.test(id);
  }

  /** Returns the request once it is over, or as it is after `timeoutMs`. 0 is no limit. */
  async find(id: string, call: Call, timeoutMs?: number): Promise<Approval> {
    const terminal = this.terminalOf(id, call);
    await terminal.features.get(StatusMonitor).latest();
    const request = trackerOf(terminal).find(id);
    if (!request) throw notFoundError(id);
    if (timeoutMs === undefined || request.state !== 'pending') return shownTo(call, request);
    const late = new AbortController();
    const stopTimer = startTimer(timeoutMs || Number.POSITIVE_INFINITY, () => late.abort());
    await once(trackerOf(terminal), 'change', { signal: AbortSignal.any([call.cancelled, late.signal]) })
      .catch(() => call.cancelled.throwIfAborted())
      .finally(stopTimer);
    return this.find(id, call);
  }

  answer(id: string, call: Call, choose: (dialog: JudgedDialog) => DialogAnswer): Promise<Approval> {
    const terminal = this.terminalOf(id, call);
    const { input, features } = terminal;
    const tracker = trackerOf(terminal);
    const { actor } = call;
    let number = 0;
    const press = (bytes: Uint8Array): Promise<unknown> =>
      input.send({ kind: 'keys', actor, writer: `dialog ${id}`, number: number++, isDialogAnswer: true }, bytes);
    const bytesOf = async (script: Script): Promise<Buffer> =>
      Buffer.concat((await partsOf(terminal, script)).map(({ bytes }) => bytes));

    return input.senders.run(async () => {
      const { lastTyped } = input;
      const openMs = Date.now() - Date.parse(terminal.record.dialog?.createdAt ?? '');
      if (openMs >= 0 && openMs < OPENING_MS) await sleep(OPENING_MS - openMs);
      const { dialog: before } = tracker;
      await features.get(TranscriptFollower).catchUp();
      await features.get(StatusMonitor).latest();
      tracker.review();
      const { dialog } = tracker;
      if (!dialog || terminal.record.dialog?.id !== id) throw goneError(terminal, id);
      // The choices are numbered without those that an irreversible command does not have.
      if (before && before.irreversible !== dialog.irreversible)
        throw new BerthError('screen_changed', `More of the command of ${id} is known now. Look at it again.`);
      const { keys, text, isDenial } = choose(dialog);
      const [first, ...rest] = await Promise.all(keys.map((key) => bytesOf(keysScript({ keys: [key] }))));
      if (input.lastTyped !== lastTyped || terminal.record.dialog?.id !== id) throw goneError(terminal, id);
      const pressed = press(first ?? Buffer.alloc(0));
      const request = tracker.answered(isDenial ? 'denied' : 'approved', publicActor(actor));
      await pressed;
      for (const key of rest) await pauseBetweenKeys(terminal).then(() => press(key));
      if (text !== undefined) {
        await pauseBetweenKeys(terminal);
        await press(await bytesOf(textScript({ text, paste: 'auto' })));
        await pauseBetweenKeys(terminal);
        await features.get(StatusMonitor).latest();
        // Enter would send the text to the model as a prompt, or run it.
        if (!summaryOf(terminal)?.agent)
          throw new BerthError('screen_changed', 'The agent has ended, so your answer was not entered.');
        await press(await bytesOf(keysScript({ keys: ['Enter'] })));
      }
      return request as Approval;
    });
  }

  private terminalOf(id: string, { scope }: Principal): Terminal {
    const found = this.registry
      .all(scope)
      .find((terminal) => terminal.record.dialog?.id === id || trackerOf(terminal).find(id));
    if (found) return found;
    throw notFoundError(id);
  }
}
