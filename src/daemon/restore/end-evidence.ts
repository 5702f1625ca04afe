// Gathers what was typed or sent just before a program or a command ended.

import { TranscriptFollower } from '../agents/transcript-follower.ts';
import type { Launch } from '../launch/launch.ts';
import { InputHistory } from '../terminals/input-history.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { EndEvidence } from './interruption-rules.ts';

/** The clocks of the daemon and of an agent's transcript are read a moment apart. */
const PROMPT_SLACK_MS = 100;

/** Both times go by the log's clock. Input from before `from` was meant for something else. */
export function inputBefore(
  { input, features }: Terminal,
  launch: Launch,
  from: number,
  endedAt: number,
): Pick<EndEvidence, 'sinceKeyMs' | 'sinceCancelMs' | 'sinceSignalMs'> {
  const history = launch.observer(InputHistory);
  const typedAt = Math.max(history.typedAt, input.lastTyped.logTime);
  const since = (time: number): number | undefined => (time > from ? endedAt - time : undefined);
  // Keys that an agent took as a prompt did not tell it to quit.
  const wasPrompt =
    features.get(TranscriptFollower).promptedAt + PROMPT_SLACK_MS >= typedAt - launch.clock.state.setBackMs;
  return {
    sinceKeyMs: wasPrompt ? undefined : since(typedAt),
    sinceCancelMs: history.cancelledAt >= history.typedAt ? since(history.cancelledAt) : undefined,
    sinceSignalMs: since(history.signalledAt),
  };
}
