// The running terminals side by side, live and open to typing. A tile shows the part around the cursor, so none is resized.

import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type CSSProperties, type ReactNode, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { fullName } from '../../protocol/names.ts';
import { Button } from '../components/button.tsx';
import { ActorLabel } from '../components/labels.tsx';
import { StatusDot, summaryOf } from '../components/terminal-status.tsx';
import { linkTo } from '../operations/navigation.ts';
import { ScreenCover } from '../pane/cover.tsx';
import { TerminalScreen } from '../pane/screen.tsx';
import { StatusBanner } from '../pane/status-banner.tsx';
import { ViewSwitch } from '../pane/view-switch.tsx';
import { useTerminals } from '../state/daemon-state.ts';
import { assignSlots, type GridSlot, positionOf } from '../state/grid-slots.ts';
import { useDisplay } from '../state/settings.ts';
import { paneViewOf, useWindowState } from '../state/window-state.ts';
import { activeActorOf } from '../view/active-actor.ts';
import { NoTerminals, Page } from './page.tsx';

const TILES = { desktop: 9, phone: 2 };

function Tile({ terminal, style }: { terminal: TerminalInfo; style: CSSProperties }): ReactNode {
  const isCurrent = useWindowState((state) => state.tile === terminal.id);
  const isCovered = useWindowState((state) => paneViewOf(terminal.id, state) === 'activity');
  const activeActor = activeActorOf(terminal);
  const isRunning = terminal.state === 'running';
  return (
    <section
      className={`tile ${isCurrent ? 'is-current' : ''}`}
      aria-label={fullName(terminal)}
      data-terminal={terminal.id}
      style={style}
    >
      <header>
        <a {...linkTo(terminal)}>
          <StatusDot terminal={terminal} />
          <b className="truncate">{fullName(terminal)}</b>
          <span className="muted truncate grow">{summaryOf(terminal)}</span>
          {activeActor && <ActorLabel actor={activeActor} />}
        </a>
        <ViewSwitch terminal={terminal} views={['terminal', 'activity']} />
      </header>
      <div className="screen-area">
        <TerminalScreen terminal={terminal} sizing="pan" isCovered={isCovered} />
        {isCovered ? (
          <ScreenCover terminal={terminal} view="activity" />
        ) : (
          <div className="floating">{isRunning && <StatusBanner terminal={terminal} />}</div>
        )}
      </div>
      {!isRunning && !isCovered && <StatusBanner terminal={terminal} />}
    </section>
  );
}

/** Terminals keep their slots for as long as the page is open. */
function useSlots(terminals: TerminalInfo[]): GridSlot[] {
  const [before, setSlots] = useState<GridSlot[]>([]);
  const slots = assignSlots(before, terminals);
  if (slots.join() !== before.join()) setSlots(slots);
  return slots;
}

export function Grid(): ReactNode {
  const terminals = useTerminals();
  const slots = useSlots(terminals);
  const isPhone = useDisplay((display) => display.isPhone);
  const [wanted, setPage] = useState(0);
  const size = isPhone ? TILES.phone : TILES.desktop;
  const pageCount = Math.ceil(slots.length / size);
  const page = Math.min(wanted, pageCount - 1);
  const shown = slots.slice(page * size, (page + 1) * size);
  function goToPage(next: number): void {
    useWindowState.setState({ tile: undefined });
    setPage(next);
  }
  const tools = pageCount > 1 && (
    <>
      <span className="muted push">
        {page * size + 1}–{page * size + shown.length} of {slots.length}
      </span>
      <Button icon={ChevronLeft} label="Previous terminals" disabled={page === 0} onPress={() => goToPage(page - 1)} />
      <Button
        icon={ChevronRight}
        label="Next terminals"
        disabled={page === pageCount - 1}
        onPress={() => goToPage(page + 1)}
      />
    </>
  );
  return (
    <Page title="Grid" tools={tools}>
      {shown.length === 0 ? (
        <NoTerminals />
      ) : (
        <div className="tiles">
          {shown.map((id, index) => {
            const terminal = terminals.find((one) => one.id === id);
            const key = id ?? `free ${index}`;
            const [gridRow, gridColumn] = isPhone ? [index + 1, 1] : positionOf(index);
            const style = { gridRow, gridColumn };
            return terminal ? <Tile key={key} terminal={terminal} style={style} /> : <div key={key} style={style} />;
          })}
        </div>
      )}
    </Page>
  );
}
