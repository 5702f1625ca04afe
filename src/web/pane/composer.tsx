// The field that sends a message to the program from Activity or Conversation. A coding agent's is queued.

import { MessageSquareWarning, SendHorizontal, Square, X } from 'lucide-react';
import { type FormEvent, type KeyboardEvent, type ReactNode, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { Button } from '../components/button.tsx';
import { baseName } from '../components/format.ts';
import { attachToMessage, withUploads } from '../operations/attachments.ts';
import { viewListenerFor } from '../operations/view-listener.ts';
import { removeAttached, useAttachedFiles } from '../state/attached-files.ts';
import { refresh } from '../state/daemon-sync.ts';
import { useDraft } from '../state/drafts.ts';
import { queuePrompt } from '../state/prompt-queues.ts';
import { useRequests } from '../state/requests.ts';
import { client } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { useUploads } from '../state/uploads.ts';
import { showPaneView } from '../state/window-state.ts';
import { AttachButton } from './attachments.tsx';
import { hasConversation } from './lazy-views.tsx';

export function Composer({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { id, name, dialog, status } = terminal;
  const isQueued = hasConversation(terminal);
  const isWorking = isQueued && status.state === 'working';
  const hasCard = useRequests((one) => one.terminal === id || one.origin?.terminal === id).pending.length > 0;
  const [text, setText] = useDraft(`message ${id}`);
  const [isSending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const isTouch = useDisplay((display) => display.isTouch);
  const files = useAttachedFiles((attached) => attached[id]) ?? [];
  const isUploading = useUploads(({ active }) => active.some((one) => one.terminal === id));
  const isComplete = (text.trim() !== '' || files.length > 0) && !isUploading;

  async function send(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (isSending || !isComplete) return;
    setSending(true);
    setRefusal(undefined);
    try {
      const message = files.length > 0 ? withUploads(text, files) : text;
      await (isQueued ? queuePrompt(id, { text: message }) : client.message(id, message));
      removeAttached(id, files);
      setText((since) => since.replace(text, ''));
    } catch (thrown) {
      const error = BerthError.from(thrown);
      if (error.code === 'terminal_busy') setRefusal(error.message);
      else viewListenerFor(id).refused(error);
    }
    setSending(false);
    void refresh();
  }

  async function stop(): Promise<void> {
    await client.interruptAgent(id).catch((error) => viewListenerFor(id).refused(BerthError.from(error)));
    await refresh();
  }

  function press(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.shiftKey && !isTouch) void send(event);
  }

  return (
    <form className="composer" onSubmit={send}>
      {dialog && !(isQueued && hasCard) && (
        <div className="banner blocked" role="status">
          <MessageSquareWarning aria-hidden />
          <p>
            <b>The program is showing a dialog,</b> so a message {isQueued ? 'waits' : 'would not reach it'}:{' '}
            {printable(dialog)}
          </p>
          <Button onPress={() => showPaneView(id, 'terminal')}>Go to the terminal</Button>
        </div>
      )}
      {refusal && !dialog && (
        <div className="banner blocked" role="alert">
          <MessageSquareWarning aria-hidden />
          <p>{refusal}</p>
          <Button onPress={() => showPaneView(id, 'terminal')}>Go to the terminal</Button>
        </div>
      )}
      {files.length > 0 && (
        <ul className="attached" aria-label="Attached files">
          {files.map((file) => (
            <li key={file.path}>
              <span className="truncate">{baseName(file.path)}</span>
              <Button
                tone="quiet"
                icon={X}
                label={`Remove ${baseName(file.path)}`}
                onPress={() => removeAttached(id, [file])}
              />
            </li>
          ))}
        </ul>
      )}
      <div className="row">
        <AttachButton onFiles={(picked) => attachToMessage(id, picked)} />
        <textarea
          rows={1}
          aria-label="Message"
          placeholder={isWorking ? 'Queue a message' : `Message ${name}`}
          autoCapitalize={isQueued ? 'sentences' : 'off'}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={press}
        />
        {isWorking && <Button className="stop" icon={Square} label="Stop" onPress={stop} />}
        <Button
          type="submit"
          tone="primary"
          icon={SendHorizontal}
          label="Send"
          aria-busy={isSending}
          disabled={(dialog !== null && !isQueued) || !isComplete}
        />
      </div>
    </form>
  );
}
