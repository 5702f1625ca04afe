// Opens a terminal in a new tab or in a split.

import type { Opened, OpenRequest, TerminalInfo } from '../../client/browser/index.ts';
import { fitGrid, type Grid } from '../../protocol/grid.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { withTypeAhead } from '../focus/type-ahead.ts';
import { storeTerminal, terminalOf, useDaemonState } from '../state/daemon-state.ts';
import { type SplitDirection, splitProblem, withSplit } from '../state/layout.ts';
import { client } from '../state/session.ts';
import { useDisplay } from '../state/settings.ts';
import { changeLayout, currentLayout, currentTab, showTerminal, useWindowState } from '../state/window-state.ts';
import { focusedTerminal, revealTerminal } from './navigation.ts';

/** A cell's estimated size, in font sizes. It errs large, because a prompt survives growing better than shrinking. */
const CELL = { width: 0.65, height: 1.5 };
/** A terminal opened on a phone gets a standard size, because it may be used on a desktop later. */
const PHONE_GRID = { cols: 80, rows: 24 };

/** Splits whose terminals are still opening. They count against a tab's limits. */
const pendingSplits = new Set<{ beside: string; direction: SplitDirection; id: string }>();

/** Returns the terminal from which a new one takes its host and directory. */
export function sourceTerminal(): TerminalInfo | undefined {
  return focusedTerminal() ?? terminalOf(currentLayout().current);
}

export function gridForNewTerminal(direction?: SplitDirection): Grid {
  const { view, isPhone } = useDisplay.getState();
  const { clientWidth = 0, clientHeight = 0 } = document.querySelector(direction ? '.pane.is-current' : 'main') ?? {};
  const [columnShares, rowShares] = [direction === 'right' ? 2 : 1, direction === 'down' ? 2 : 1];
  const grid = {
    cols: Math.floor(clientWidth / columnShares / (CELL.width * view.fontSize)),
    rows: Math.floor(clientHeight / rowShares / (CELL.height * view.fontSize)) - 3,
  };
  return isPhone ? PHONE_GRID : fitGrid(grid);
}

export async function openTerminal(request: OpenRequest = {}, direction?: SplitDirection): Promise<Opened> {
  const { profile = 'default' } = useWindowState.getState();
  const grid = gridForNewTerminal(direction);
  const open = (location: Pick<OpenRequest, 'host' | 'cwd'>): Promise<Opened> =>
    client.inProfile(profile).open({ ...location, grid, ...request });
  const start = { cwd: useDaemonState.getState().launcher?.cwd };
  const { host, cwd } = sourceTerminal() ?? {};
  // The current terminal's directory may have been removed under it.
  return storeTerminal(
    await open(host ? { host, cwd } : start).catch((error) =>
      error.code === 'bad_directory' && !request.cwd
        ? open(host === LOCAL_HOST ? start : { host })
        : Promise.reject(error),
    ),
  );
}

export function withShell(shell: string | undefined): OpenRequest {
  return shell ? { env: { SHELL: shell } } : {};
}

export async function openAndShow(request: OpenRequest): Promise<void> {
  await withTypeAhead(openTerminal(request), revealTerminal);
}

export function newShell(shell?: string): Promise<void> {
  return openAndShow(withShell(shell));
}

function checkPendingSplits(beside: string, direction: SplitDirection): void {
  const tabs = [...pendingSplits].reduce(
    (all, one) => withSplit(all, one.beside, one.direction, one.id),
    currentLayout().tabs,
  );
  const { clientWidth = 0, clientHeight = 0 } = document.querySelector('main') ?? {};
  const { root = beside } = currentTab({ tabs, current: beside }) ?? {};
  const disabledReason = splitProblem(root, direction, direction === 'right' ? clientWidth : clientHeight);
  if (disabledReason) throw new Error(disabledReason);
}

/** Splits a pane. `what` is the shell to open in the new pane, or an existing terminal. */
export async function split(beside: string, direction: SplitDirection, what?: string | TerminalInfo): Promise<void> {
  const pending = { beside, direction, id: `pending ${Math.random()}` };
  pendingSplits.add(pending);
  try {
    checkPendingSplits(beside, direction);
    const opening = typeof what === 'object' ? Promise.resolve(what) : openTerminal(withShell(what), direction);
    await withTypeAhead(opening, ({ id }) => {
      changeLayout({ tabs: withSplit(currentLayout().tabs, beside, direction, id) });
      showTerminal(id);
    });
  } finally {
    pendingSplits.delete(pending);
  }
}
