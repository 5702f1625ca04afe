// The messages that are on their way to a coding agent, or did not get there.

import { Check, CircleAlert, Clock } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { QueuedPrompt, TerminalInfo } from '../../client/browser/index.ts';
import { Button } from '../components/button.tsx';
import { useTick } from '../components/hooks.ts';
import { useDaemonState } from '../state/daemon-state.ts';
import { useDraft } from '../state/drafts.ts';
import { describeProgress, refreshQueue, usePromptQueues, withdrawPrompt } from '../state/prompt-queues.ts';
import { isGuest, useMe } from '../state/session.ts';
import { focusCurrentTerminal } from '../state/window-state.ts';

const POLL_MS = 3000;
const ICONS = { waiting: Clock, sending: Clock, delivered: Check, failed: CircleAlert };
/** Of an attached file only the name is worth the room. */
const UPLOAD_FOLDER = /(?<![^\s"'])\/\S{0,1024}\/uploads\/u[\da-f]{12}\//g;

interface QueueProps {
  terminal: TerminalInfo;
  /** A prompt that was delivered after this time is shown, since the transcript does not have it yet. */
  shownUntil?: number;
}

function Prompt({ prompt, terminal }: { prompt: QueuedPrompt; terminal: TerminalInfo }): ReactNode {
  const { requestId, text, state, sender, problem } = prompt;
  const [, setDraft] = useDraft(`message ${terminal.id}`);
  const isOwn = useMe()?.actor.name === sender;
  const Icon = ICONS[state];
  async function edit(): Promise<void> {
    await withdrawPrompt(terminal.id, requestId);
    setDraft((draft) => [text, draft].filter(Boolean).join('\n\n'));
    focusCurrentTerminal();
  }
  return (
    <li className={`prompt is-${state}`}>
      <p className="bubble">{text.replace(UPLOAD_FOLDER, '…/')}</p>
      <div className="delivery">
        <span role="status">
          <Icon aria-hidden />
          {!isOwn && `From ${sender}. `}
          {describeProgress(prompt, terminal)}
        </span>
        {(state === 'waiting' || problem) && (
          <span>
            {terminal.state === 'running' && (
              <Button tone="quiet" onPress={edit}>
                Edit
              </Button>
            )}
            <Button tone="quiet" onPress={() => withdrawPrompt(terminal.id, requestId)}>
              Discard
            </Button>
          </span>
        )}
      </div>
    </li>
  );
}

export function QueuedPrompts({ terminal, shownUntil = Number.POSITIVE_INFINITY }: QueueProps): ReactNode {
  const { id } = terminal;
  const maySee = useMe()?.scope !== 'observe' && !isGuest;
  const version = useDaemonState(({ versions }) => versions[id]);
  const tick = useTick(POLL_MS);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another device may queue one at any time
  useEffect(() => (maySee ? refreshQueue(id) : undefined), [id, maySee, version, terminal.agent && tick]);
  const shown = usePromptQueues((queues) => queues[id])?.filter(
    ({ state, text, sentAt }) => state !== 'delivered' || (text && Date.parse(sentAt ?? '') > shownUntil),
  );
  if (!shown?.length) return null;
  return (
    <ol className="messages" aria-label="Queued messages">
      {shown.map((prompt) => (
        <Prompt key={prompt.requestId} prompt={prompt} terminal={terminal} />
      ))}
    </ol>
  );
}
