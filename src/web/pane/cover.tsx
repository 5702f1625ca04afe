// What a pane or a tile shows in place of the screen, with the terminal's requests and the composer under it. The
// screen stays attached beneath, so it keeps its place, and the daemon knows that a person is looking.

import type { ReactNode } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { useMe } from '../state/session.ts';
import type { PaneView } from '../state/window-state.ts';
import { Activity } from './activity.tsx';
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
  const mayType = useMe()?.scope !== 'observe' && terminal.state === 'running';
  const View = view === 'changes' ? ChangesView : hasConversation(terminal) ? ConversationView : Activity;
  return (
    <div className={`screen-cover ${View === ConversationView ? 'is-chat' : ''}`}>
      <View terminal={terminal} />
      <PinnedRequests terminal={terminal} />
      <StatusBanner terminal={terminal} />
      {mayType && view === 'activity' && <Composer terminal={terminal} />}
    </div>
  );
}
