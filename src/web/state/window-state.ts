// This window's state: the page, the profile, and each profile's tabs. The URL is kept in step with it.

import * as z from 'zod/mini';
import { create } from 'zustand';
import { leaves, type Tab, tabsSchema, withoutPane, withReplacement } from './layout.ts';
import { readStored, writeStored } from './storage.ts';

const MAX_TABS = 64;
const PAGES = ['overview', 'grid', 'inbox', 'journal'] as const;

export type PageName = (typeof PAGES)[number] | 'terminal';

export type PaneView = 'terminal' | 'activity' | 'changes';

const savedSchema = z.object({
  profile: z.optional(z.string()),
  /** The layouts, by profile. Browsers have stored them under this key. */
  benches: z.record(z.string(), z.object({ tabs: tabsSchema, current: z.optional(z.string()) })),
});

interface TabLayout {
  tabs: Tab[];
  /** The focused terminal. The tab that holds it is the current tab. */
  current?: string;
}

interface WindowState {
  profile?: string;
  /** By profile. */
  layouts: Record<string, TabLayout>;
  page: PageName | undefined;
  /** By terminal. One that has no entry shows its screen. */
  paneViews: Record<string, PaneView>;
  /** The terminal that a phone or a guest has resized to fit its screen. */
  fitted: string | undefined;
  /** The terminal that is being typed in on the grid. */
  tile: string | undefined;
  /** Incremented when the current terminal should take the focus. */
  focusRequests: number;
}

const EMPTY_LAYOUT: TabLayout = { tabs: [] };

/** A reloaded window restores its own layout. A new window starts with the layout that was saved last. */
const saved = savedSchema.safeParse(readStored('layout', 'sessionStorage') ?? readStored('layout')).data;

export const useWindowState = create<WindowState>(() => ({
  profile: saved?.profile,
  layouts: saved?.benches ?? {},
  page: undefined,
  paneViews: {},
  fitted: undefined,
  tile: undefined,
  focusRequests: 0,
}));

/** The terminal whose conversation a notification has opened. It is set until the view has gone to its end. */
export const useOpenedConversation = create<{ id?: string }>(() => ({}));

useWindowState.subscribe(({ profile, layouts }, before) => {
  if (profile === before.profile && layouts === before.layouts) return;
  for (const area of ['localStorage', 'sessionStorage'] as const)
    writeStored('layout', { profile, benches: layouts }, area);
});

export function currentLayout({ layouts, profile = '' }: WindowState = useWindowState.getState()): TabLayout {
  return (Object.hasOwn(layouts, profile) && layouts[profile]) || EMPTY_LAYOUT;
}

export function currentTab({ tabs, current = '' }: TabLayout = currentLayout()): Tab | undefined {
  return tabs.find(({ root }) => leaves(root).includes(current));
}

export function currentTerminal(state = useWindowState.getState()): string | undefined {
  return state.page === 'terminal' ? currentLayout(state).current : undefined;
}

export function terminalsInTabs(): string[] {
  return currentLayout().tabs.flatMap(({ root }) => leaves(root));
}

export function changeLayout(changes: Partial<TabLayout>): void {
  const { layouts, profile = '' } = useWindowState.getState();
  useWindowState.setState({ layouts: { ...layouts, [profile]: { ...currentLayout(), ...changes } } });
}

function setRoute(route: string, replaces: boolean): void {
  if (route !== location.hash) history[replaces ? 'replaceState' : 'pushState'](null, '', route);
}

interface Route {
  page?: PageName;
  terminal?: string;
  request?: string;
  /** The terminal is opened for what its coding agent has said. */
  isForConversation?: boolean;
}

export function parseRoute(hash = location.hash): Route {
  const [, kind, id] = /^#\/([tcr])\/([\w/-]+)$/.exec(hash) ?? [];
  if (kind) return kind === 'r' ? { request: id } : { terminal: id, isForConversation: kind === 'c' };
  return { page: PAGES.find((page) => hash === `#/${page}`) };
}

export function showPage(page: Exclude<PageName, 'terminal'>, replaces = false): void {
  useWindowState.setState((state) => ({ page, fitted: undefined, tile: page === state.page ? state.tile : undefined }));
  setRoute(`#/${page}`, replaces);
}

/** Shows a terminal of the current profile in its tab, or in a new tab. */
export function showTerminal(id: string, { replaces = false, takesFocus = true } = {}): void {
  const { tabs } = currentLayout();
  const has = ({ root }: Tab): boolean => leaves(root).includes(id);
  const next = tabs.some(has)
    ? tabs.map((tab) => (has(tab) ? { ...tab, focus: id } : tab))
    : [...tabs.slice(1 - MAX_TABS), { root: id, focus: id }];
  changeLayout({ tabs: next, current: id });
  useWindowState.setState(({ fitted, focusRequests }) => ({
    page: 'terminal',
    tile: undefined,
    fitted: fitted === id ? id : undefined,
    focusRequests: focusRequests + Number(takesFocus),
  }));
  setRoute(`#/t/${id}`, replaces);
}

/** Selects the pane or tile that a person clicked or tabbed into, without moving the focus. */
export function makeCurrent(id: string): void {
  const { page } = useWindowState.getState();
  if (page === 'grid') useWindowState.setState({ tile: id });
  else if (page === 'terminal' && id !== currentLayout().current)
    showTerminal(id, { replaces: true, takesFocus: false });
}

/** Closes panes. Their terminals keep running. */
export function closePanes(...ids: string[]): void {
  const { tabs, current = '' } = currentLayout();
  const index = tabs.indexOf(currentTab() as Tab);
  const left = ids.reduce(withoutPane, tabs);
  const next = ids.includes(current) ? left[Math.min(index, left.length - 1)]?.focus : current;
  changeLayout({ tabs: left, current: next });
  if (useWindowState.getState().page !== 'terminal' || next === current) return;
  if (next) showTerminal(next, { replaces: true });
  else showPage('overview', true);
}

/** Replaces a terminal in every profile's tabs. */
export function replaceTerminal(from: string, to: string): void {
  const wasCurrent = currentTerminal() === from;
  const follow = <Id extends string | undefined>(id: Id): Id | string => (id === from ? to : id);
  useWindowState.setState(({ layouts, paneViews, fitted }) => ({
    layouts: Object.fromEntries(
      Object.entries(layouts).map(([profile, { tabs, current }]) => [
        profile,
        { tabs: withReplacement(tabs, from, to), current: follow(current) },
      ]),
    ),
    paneViews: { ...paneViews, [to]: paneViewOf(from) },
    fitted: follow(fitted),
  }));
  if (wasCurrent) showTerminal(to, { replaces: true });
}

export function paneViewOf(id: string, { paneViews } = useWindowState.getState()): PaneView {
  return paneViews[id] ?? 'terminal';
}

export function showPaneView(id: string, view: PaneView): void {
  useWindowState.setState(({ paneViews, focusRequests }) => ({
    paneViews: { ...paneViews, [id]: view },
    focusRequests: focusRequests + 1,
  }));
}

export function focusCurrentTerminal(): void {
  useWindowState.setState(({ focusRequests }) => ({ focusRequests: focusRequests + 1 }));
}
