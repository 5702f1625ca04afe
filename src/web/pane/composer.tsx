// The field that sends a message to the program from the Activity view.

import { MessageSquareWarning, SendHorizontal } from 'lucide-react';
import { type FormEvent, type KeyboardEvent, type ReactNode, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { printable } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import { Button } from '../components/button.tsx';
import { viewListenerFor } from '../operations/view-listener.ts';
import { refresh } from '../state/daemon-sync.ts';
import { useDraft } from '../state/drafts.ts';
import { client } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { showPaneView } from '../state/window-state.ts';

export function Composer({ terminal: { id, name, dialog } }: { terminal: TerminalInfo }): ReactNode {
  const [text, setText] = useDraft(`message ${id}`);
  const [isSending, setSending] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const isTouch = useDisplay((display) => display.isTouch);

  async function send(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (isSending || !text.trim()) return;
    setSending(true);
    setRefusal(undefined);
    try {
      await client.message(id, text);
      setText((since) => since.replace(text, ''));
    } catch (thrown) {
      const error = BerthError.from(thrown);
      if (error.code === 'terminal_busy') setRefusal(error.message);
      else viewListenerFor(id).refused(error);
    }
    setSending(false);
    void refresh();
  }

  function press(event: KeyboardEvent): void {
    if (event.key === 'Enter' && !event.shiftKey && !isTouch) void send(event);
  }

  return (
    <form className="composer" onSubmit={send}>
      {dialog && (
        <div className="banner blocked" role="status">
          <MessageSquareWarning aria-hidden />
          <p>
            <b>The program is showing a dialog,</b> so a message would not reach it: {printable(dialog)}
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
      <div className="row">
        <textarea
          rows={1}
          aria-label="Message"
          placeholder={`Message ${name}`}
          autoCapitalize="off"
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={press}
        />
        <Button
          type="submit"
          tone="primary"
          icon={SendHorizontal}
          label="Send"
          aria-busy={isSending}
          disabled={dialog !== null || !text.trim()}
        />
      </div>
    </form>
  );
}
