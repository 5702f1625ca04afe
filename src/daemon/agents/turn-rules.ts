// Whether a coding agent's turn is over, and what came of it. Pure.

import type { AgentAnswer, TranscriptEntry } from '../../protocol/agents.ts';
import type { Status } from '../status/verdict.ts';

/** Between two steps of a turn an agent may look finished for a moment. */
const BETWEEN_STEPS_MS = 1000;
/** A transcript that does not have the end of the turn by now will not get it. */
const TRANSCRIPT_LAG_MS = 3000;
/** An agent that shows no work for this long has dealt with the prompt by itself, or was too quick to be seen. */
const NO_WORK_MS = 6000;

export interface TurnFacts {
  status: Status;
  /** How long it has been seen to be in that state, with nothing to do. */
  restingMs: number;
  /** It has been seen to work since the prompt. */
  hasWorked: boolean;
  /** The transcript's latest entries if it has the prompt, `late` if it may yet get it, and `none` if there is none. */
  entries: TranscriptEntry[] | 'late' | 'none';
  /** The end of its last message, as the screen shows it. */
  onScreen: string;
  /** What `onScreen` was before the prompt. It is given only if a transcript can tell that from the same answer twice. */
  earlier?: string;
}

export type TurnResult = Pick<AgentAnswer, 'outcome' | 'message' | 'source'>;

/** An answer may come in several parts. */
function lastAnswerIn(entries: TranscriptEntry[]): string {
  const parts = entries.slice(1 + entries.findLastIndex(({ kind }) => kind !== 'answer'));
  return parts.map(({ text }) => text).join('\n\n');
}

/** For an agent that is neither working nor blocked. Undefined if it is too early to say. */
export function resultOfTurn(facts: TurnFacts): TurnResult | undefined {
  const { status, restingMs, hasWorked, entries, onScreen, earlier } = facts;
  const last = typeof entries === 'string' ? undefined : entries.at(-1);
  // A status that the agent reports is exact. One from its screen may be of a frame between two steps.
  const isSure = status.source === 'report' || restingMs >= BETWEEN_STEPS_MS / 4;
  if (isSure && last?.kind === 'error') return { outcome: 'error', message: last.text, source: 'transcript' };
  if (isSure && last?.kind === 'answer' && status.state !== 'error' && typeof entries !== 'string')
    return { outcome: 'done', message: lastAnswerIn(entries), source: 'transcript' };
  // An agent that is still resuming seems to work, may drop the prompt, and then draws its previous answer.
  const isUnchanged = onScreen !== '' && onScreen === earlier;
  const hasBegun = last ? last.kind !== 'prompt' : hasWorked && !isUnchanged;
  const lagMs = entries === 'none' ? BETWEEN_STEPS_MS : TRANSCRIPT_LAG_MS;
  if (restingMs < (hasBegun ? lagMs : NO_WORK_MS)) return undefined;
  if (status.state === 'error') return { outcome: 'error', message: status.message ?? onScreen, source: 'screen' };
  if ((last && status.state === 'idle') || (isUnchanged && !hasBegun))
    return { outcome: 'error', message: 'It stopped without an answer.', source: 'transcript' };
  return { outcome: 'done', message: onScreen, source: 'screen' };
}
