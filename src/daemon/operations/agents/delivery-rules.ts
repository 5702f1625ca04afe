// Which queued prompts go next, and which failures are worth another attempt. Pure.

import type { BerthError, ErrorCode } from '../../../protocol/errors.ts';
import type { SavedPrompt } from '../../agents/prompt-observer.ts';

const PASSING: ErrorCode[] = [
  'terminal_busy',
  'dialog_open',
  'not_controller',
  'journal_unavailable',
  'keeper_unreachable',
];

interface AgentFacts {
  ownCommand: RegExp | undefined;
  /** It takes several lines as one prompt. */
  takesLines: boolean;
}

/** A draft, a dialog or someone's control is in the way only for a while. */
export function isPassing({ code }: BerthError): boolean {
  return PASSING.includes(code);
}

/** What one sender has queued in a row goes as one prompt. A command of the agent's own goes alone. */
export function nextBatch(queue: SavedPrompt[], { ownCommand, takesLines }: AgentFacts): SavedPrompt[] {
  const begun = queue.filter(({ state }) => state === 'sending');
  if (begun.length > 0) return begun;
  const waiting = queue.filter(({ state }) => state === 'waiting');
  const joins = ({ actor, text }: SavedPrompt): boolean =>
    takesLines && actor.id === waiting[0]?.actor.id && !ownCommand?.test(text.trim());
  const end = waiting.findIndex((one) => !joins(one));
  return end < 0 ? waiting : waiting.slice(0, Math.max(1, end));
}
