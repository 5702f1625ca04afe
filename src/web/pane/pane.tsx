// A pane: one terminal with its header, requests, banners and input bars.

import { ArrowDownToLine, Scaling } from 'lucide-react';
import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { Button } from '../components/button.tsx';
import { useFindBars } from '../state/find-bars.ts';
import { isGuest, useMe } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { useViews, viewOf } from '../state/views.ts';
import { paneViewOf, useWindowState } from '../state/window-state.ts';
import { ScreenCover } from './cover.tsx';
import { FindBar } from './find-bar.tsx';
import { PaneHeader } from './header.tsx';
import { KeyBar } from './key-bar.tsx';
import { usePhase } from './phase.ts';
import { PinnedRequests } from './pinned-requests.tsx';
import { TerminalScreen } from './screen.tsx';
import { StatusBanner } from './status-banner.tsx';

interface PaneProps {
  terminal: TerminalInfo;
  isCurrent: boolean;
  isSplit: boolean;
}

function Chips({ id }: { id: string }): ReactNode {
  const [isSizedElsewhere, isScrolledBack, grid] = useViews(
    useShallow(({ [id]: view }) => [view?.isSizedElsewhere, view?.isScrolledBack, view?.grid] as const),
  );
  return (
    <div className="chips">
      {isSizedElsewhere && (
        <Button icon={Scaling} onPress={() => viewOf(id)?.takeSize()}>
          {grid?.cols}×{grid?.rows} is set elsewhere. Use this size
        </Button>
      )}
      {isScrolledBack && (
        <Button icon={ArrowDownToLine} label="Scroll to the end" onPress={() => viewOf(id)?.showPrompt()} />
      )}
    </div>
  );
}

export function Pane({ terminal, isCurrent, isSplit }: PaneProps): ReactNode {
  const { id, name, state } = terminal;
  const [view, isFitted] = useWindowState(useShallow((state) => [paneViewOf(id, state), state.fitted === id] as const));
  const isCovered = view !== 'terminal';
  const search = useFindBars((bars) => bars[id]);
  const [isPhone, isTouch] = useDisplay(useShallow((display) => [display.isPhone, display.isTouch]));
  const isPanOnly = useDisplay((display) => display.isPanOnly);
  const mayType = useMe()?.scope !== 'observe' && state === 'running';
  const wanted = isPanOnly || isGuest ? (isFitted ? 'borrow' : 'pan') : 'fill';
  // An ended terminal cannot be resized. Panning keeps its last rows in view above the banner.
  const sizing = state === 'running' ? wanted : 'pan';
  return (
    <section
      className={`pane ${isCurrent ? 'is-current' : ''} ${isSplit ? 'is-split' : ''}`}
      aria-label={name}
      data-terminal={id}
      data-phase={usePhase(terminal)}
    >
      <PaneHeader terminal={terminal} isSplit={isSplit} />
      <div className="screen-area">
        <TerminalScreen terminal={terminal} sizing={sizing} isCovered={isCovered} />
        {view !== 'terminal' && <ScreenCover terminal={terminal} view={view} />}
        {!isCovered && search && <FindBar id={id} search={search} />}
        {!isCovered && (
          <div className="floating">
            <Chips id={id} />
            {!isPhone && <PinnedRequests terminal={terminal} />}
            {state === 'running' && <StatusBanner terminal={terminal} />}
          </div>
        )}
      </div>
      {!isCovered && isPhone && <PinnedRequests terminal={terminal} />}
      {!isCovered && state !== 'running' && <StatusBanner terminal={terminal} />}
      {(isPhone || isTouch) && mayType && !isCovered && <KeyBar terminal={terminal} />}
    </section>
  );
}
