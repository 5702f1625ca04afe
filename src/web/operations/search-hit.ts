// Opens a terminal at a line that a search has found.

import type { Located, SearchHit, TerminalInfo } from '../../client/browser/index.ts';
import { PAINTERS } from '../painter/registry.ts';
import { useFindBars } from '../state/find-bars.ts';
import { client } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { useViews, viewOf } from '../state/views.ts';
import { showPaneView } from '../state/window-state.ts';
import { revealTerminal } from './navigation.ts';

/** Showing a terminal may resize it, and the snapshot of that moves every row. Those that come this soon are followed. */
const SETTLE_MS = 1500;
const HISTORY_TIMEOUT_MS = 20_000;

/** Calls `listener` whenever the view has drawn a snapshot with its history, until the time is up. */
function followSnapshots(id: string, ms: number, listener: () => void): () => void {
  const stop = useViews.subscribe((views, before) => {
    if (views[id]?.wholeSnapshots && views[id].wholeSnapshots !== before[id]?.wholeSnapshots) listener();
  });
  setTimeout(stop, ms);
  return stop;
}

function historyDrawn(id: string): Promise<void> {
  if (viewOf(id)?.state.wholeSnapshots) return Promise.resolve();
  return new Promise((resolve) => followSnapshots(id, HISTORY_TIMEOUT_MS, resolve));
}

async function scrollToHit({ terminal, anchor }: SearchHit, text: string): Promise<Located> {
  const located = await client.locate(terminal, anchor);
  const view = viewOf(terminal);
  if (!view || located.row === null || located.alternate) return located;
  const y = located.row - view.top;
  view.painter.scrollBackTo(Math.floor((view.state.grid?.rows ?? 0) / 2) - y);
  view.painter.find(text, { fromRow: y });
  return located;
}

/** Resolves with where the line is, since the screen may be unable to show it. */
export async function goToHit(terminal: TerminalInfo, hit: SearchHit): Promise<Located> {
  const { id } = terminal;
  const text = hit.text.slice(hit.match.start, hit.match.end);
  revealTerminal(terminal);
  showPaneView(id, 'terminal');
  await historyDrawn(id);
  if (PAINTERS[useDisplay.getState().view.painter.name].capabilities.find)
    useFindBars.setState({ [id]: { text, matchCase: false, isActive: false } });
  followSnapshots(id, SETTLE_MS, () => void scrollToHit(hit, text).catch(() => {}));
  return scrollToHit(hit, text);
}
