// What a pane or a tile shows in place of the screen, with the terminal's requests and the composer under it. The
// screen stays attached beneath, so it keeps its place, and the daemon knows that a person is looking.

import { type ReactNode, useRef } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { attachToMessage } from '../operations/attachments.ts';
import { toast } from '../state/overlays.ts';
import { useMe } from '../state/session.ts';
import type { PaneView } from '../state/window-state.ts';
import { Activity } from './activity.tsx';
import { useFileTransfer } from './attachments.tsx';
import { Composer } from './composer.tsx';
import { ChangesView, ConversationView, hasConversation } from './lazy-views.tsx';
import { PinnedRequests } from './pinned-requests.tsx';
import { StatusBanner } from './status-banner.tsx';

export function ScreenCover({
  terminal,
  view,
}: {
  terminal: TerminalInfo;
  view: Exclude<PaneView, 'terminal'>;
}): ReactNode {
  const hasComposer = useMe()?.scope !== 'observe' && terminal.state === 'running' && view === 'activity';
  const View = view === 'changes' ? ChangesView : hasConversation(terminal) ? ConversationView : Activity;
  const isChat = View === ConversationView;
  const cover = useRef<HTMLDivElement>(null);
  useFileTransfer(cover, (files) =>
    hasComposer ? attachToMessage(terminal.id, files) : toast({ text: 'Files cannot be attached here.' }),
  );
  return (
    <div ref={cover} className={`screen-cover ${isChat ? 'is-chat' : ''}`}>
      <View terminal={terminal} />
      <PinnedRequests terminal={terminal} isChat={isChat} />
      <StatusBanner terminal={terminal} />
      {hasComposer && <Composer terminal={terminal} />}
    </div>
  );
}
