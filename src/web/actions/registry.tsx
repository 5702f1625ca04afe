// The registry of named actions. The palette, the shortcuts and the menus are all built from it.

import type { TerminalInfo } from '../../client/browser/index.ts';
import { SwitchHostDialog, switchProblem } from '../dialogs/hosts.tsx';
import { PairDialog, ShareDialog } from '../dialogs/links.tsx';
import { Palette, type PaletteItem } from '../dialogs/palette.tsx';
import { projectDown, projectUp, runningInProject } from '../dialogs/projects.tsx';
import { SettingsDialog } from '../dialogs/settings.tsx';
import type { BindableAction } from '../dialogs/shortcuts.tsx';
import { NewTerminalDialog, RenameDialog } from '../dialogs/terminals.tsx';
import { checkoutOf, OpenWorktreeDialog, RemoveWorktreeDialog } from '../dialogs/worktrees.tsx';
import { copyDiagnostics, copyQuote, copySelection, paste } from '../operations/clipboard.ts';
import { cycle, targetTerminal } from '../operations/navigation.ts';
import { newShell, split } from '../operations/new-terminal.ts';
import {
  endTerminal,
  handBackControl,
  remove,
  restart,
  takeControl,
  toggleRecording,
} from '../operations/terminal.tsx';
import { PAINTERS } from '../painter/registry.ts';
import { attentionItems } from '../state/attention.ts';
import { hostProblem, useDaemonState } from '../state/daemon-state.ts';
import { openFind } from '../state/find-bars.ts';
import { leaves } from '../state/layout.ts';
import { openDialog, runOrToast, toast } from '../state/overlays.ts';
import { hasControl, isGuest } from '../state/session.ts';
import { useDisplay, useSettings } from '../state/settings.ts';
import { viewOf } from '../state/views.ts';
import {
  closePanes,
  currentLayout,
  currentTab,
  currentTerminal,
  type PaneView,
  paneViewOf,
  showPage,
  showPaneView,
  showTerminal,
  terminalsInTabs,
  useWindowState,
} from '../state/window-state.ts';
import { describeBinding, effectiveBinding, IS_APPLE } from '../view/key-bindings.ts';

interface ActionBase {
  title: string;
  /** Extra words by which the palette finds the action. */
  detail?: string;
  /** The default shortcut. `Mod` is Ctrl or Cmd. */
  keys?: string;
  /** The shortcut is ignored in a text field, which uses the same keys. */
  isOffInFields?: boolean;
  isForGuests?: boolean;
  /** Returns why the action is disabled for this terminal. A disabled action is still listed. */
  disabledReason?(terminal: TerminalInfo): string | undefined;
}

export type AppAction = ActionBase &
  ({ run(): unknown } | { on(terminal: TerminalInfo): unknown; when?(terminal: TerminalInfo): boolean });

const isRunning = ({ state }: TerminalInfo): boolean => state === 'running';

function goToNextAttentionItem(): void {
  const items = attentionItems(useDaemonState.getState()).filter(
    ({ profile }) => profile === useWindowState.getState().profile,
  );
  const next = items[(items.findIndex(({ route }) => route === location.hash) + 1) % items.length];
  if (next) location.hash = next.route;
  else toast({ text: 'Nothing needs your attention.' });
}

function leaveTerminal(): void {
  const request = document.querySelector<HTMLElement>('.pane.is-current .request:last-of-type');
  const next =
    request && !request.matches(':focus-within')
      ? request
      : document.querySelector<HTMLElement>('.sidebar [aria-current]');
  (next ?? document.querySelector<HTMLElement>('.sidebar button, .pane button'))?.focus();
}

function togglePaneView(id: string, view: PaneView): void {
  showPaneView(id, paneViewOf(id) === view ? 'terminal' : view);
}

const tabFocuses = (): string[] => currentLayout().tabs.map(({ focus }) => focus);
const panes = (): string[] => leaves(currentTab()?.root ?? '').filter(Boolean);
const needsHost = { disabledReason: ({ host }: TerminalInfo) => hostProblem(host) };
const inRepository = { ...needsHost, when: ({ git, worktreeOf }: TerminalInfo) => Boolean(git ?? worktreeOf) };
const scrollAction = { isForGuests: true, isOffInFields: true };

export const ACTIONS = {
  palette: {
    title: 'Command palette',
    keys: IS_APPLE ? 'Meta+KeyK' : 'Ctrl+Shift+KeyK',
    run: (): void => openDialog(<Palette actions={paletteActions()} />),
  },
  newShell: { title: 'New shell', keys: 'Ctrl+Backquote', ...needsHost, run: () => newShell() },
  newTerminal: { title: 'New terminal…', run: () => openDialog(<NewTerminalDialog />) },
  activity: {
    title: 'Switch between Terminal and Activity',
    detail: 'conversation, chat',
    ...{ keys: 'Mod+Alt+Backslash', isForGuests: true },
    on: ({ id }) => togglePaneView(id, 'activity'),
  },
  changes: {
    title: 'Switch between Terminal and Changes',
    detail: 'review, git diff, comment',
    keys: 'Mod+Alt+Shift+KeyD',
    on: ({ id }) => togglePaneView(id, 'changes'),
  },
  splitRight: {
    title: 'Split right',
    keys: 'Mod+Alt+Shift+Backslash',
    ...needsHost,
    on: ({ id }) => split(id, 'right'),
  },
  splitDown: { title: 'Split down', keys: 'Mod+Alt+Minus', ...needsHost, on: ({ id }) => split(id, 'down') },
  nextPane: { title: 'Next pane', keys: 'Mod+Alt+Shift+BracketRight', run: () => cycle(panes(), 1) },
  previousPane: { title: 'Previous pane', keys: 'Mod+Alt+Shift+BracketLeft', run: () => cycle(panes(), -1) },
  nextTab: { title: 'Next tab', keys: 'Mod+Alt+BracketRight', run: () => cycle(tabFocuses(), 1) },
  previousTab: { title: 'Previous tab', keys: 'Mod+Alt+BracketLeft', run: () => cycle(tabFocuses(), -1) },
  closePane: { title: 'Close pane', keys: 'Mod+Alt+Shift+KeyW', on: ({ id }) => closePanes(id) },
  closeOthers: {
    title: 'Close the other tabs',
    on: () => closePanes(...terminalsInTabs().filter((id) => !panes().includes(id))),
    when: () => currentTerminal() !== undefined,
  },
  nextNeed: { title: 'Next that needs attention', keys: 'Mod+Alt+Shift+KeyA', run: goToNextAttentionItem },
  leave: {
    title: 'Move the keyboard out of the terminal',
    keys: 'Mod+Alt+Shift+KeyB',
    isForGuests: true,
    run: leaveTerminal,
  },
  control: {
    title: 'Take control, or hand it back',
    keys: 'Mod+Alt+Shift+KeyY',
    when: isRunning,
    on: (one) => (hasControl(one) ? handBackControl(one) : takeControl(one)),
  },
  find: {
    title: 'Find',
    ...{ keys: IS_APPLE ? 'Meta+KeyF' : 'Ctrl+Shift+KeyF', isForGuests: true },
    on({ id }) {
      const { title, capabilities } = PAINTERS[useDisplay.getState().view.painter.name];
      if (!capabilities.find)
        return toast({ text: `This painter (${title}) cannot find. Choose another in Settings.` });
      showPaneView(id, 'terminal');
      openFind(id);
    },
  },
  copy: { title: 'Copy', keys: 'Ctrl+Shift+KeyC', isForGuests: true, on: copySelection },
  paste: { title: 'Paste', when: isRunning, on: paste },
  quote: { title: 'Copy as a quote', keys: IS_APPLE ? 'Mod+Alt+Shift+Quote' : 'Mod+Alt+Shift+KeyQ', on: copyQuote },
  previousCommand: {
    title: 'Scroll to the previous command',
    keys: 'Mod+Shift+ArrowUp',
    ...scrollAction,
    on: ({ id }) => viewOf(id)?.jumpToCommand(-1),
  },
  nextCommand: {
    title: 'Scroll to the next command',
    keys: 'Mod+Shift+ArrowDown',
    ...scrollAction,
    on: ({ id }) => viewOf(id)?.jumpToCommand(1),
  },
  top: {
    title: 'Scroll to the top',
    keys: 'Mod+Shift+Home',
    ...scrollAction,
    on: ({ id }) => viewOf(id)?.painter.scrollBackTo(Number.POSITIVE_INFINITY),
  },
  bottom: {
    title: 'Scroll to the end',
    keys: 'Mod+Shift+End',
    ...scrollAction,
    on: ({ id }) => viewOf(id)?.showPrompt(),
  },
  diagnostics: { title: 'Copy diagnostics', isForGuests: true, on: copyDiagnostics },
  rename: { title: 'Rename…', on: (terminal) => openDialog(<RenameDialog terminal={terminal} />) },
  share: { title: 'Share…', on: (terminal) => openDialog(<ShareDialog terminal={terminal} />) },
  record: { title: 'Start recording', when: (one) => isRunning(one) && !one.recording, on: toggleRecording },
  stopRecording: { title: 'Stop recording', when: (one) => one.recording !== null, on: toggleRecording },
  switchHost: {
    title: 'Switch host…',
    disabledReason: switchProblem,
    on: (terminal) => openDialog(<SwitchHostDialog terminal={terminal} />),
  },
  restart: { title: 'Restart', ...needsHost, on: restart },
  end: { title: 'End…', ...needsHost, when: isRunning, on: endTerminal },
  remove: { title: 'Remove from the list', when: (one) => !isRunning(one), on: remove },
  projectUp: { title: 'Project up', detail: 'start the terminals of berth.toml', ...needsHost, on: projectUp },
  projectDown: {
    title: 'Project down…',
    detail: 'end the terminals of berth.toml',
    ...needsHost,
    when: (one) => runningInProject(one).length > 0,
    on: projectDown,
  },
  openWorktree: {
    title: 'Open in a worktree…',
    detail: 'start a shell or an agent on a branch of its own',
    ...inRepository,
    on: (terminal) => openDialog(<OpenWorktreeDialog {...checkoutOf(terminal)} />),
  },
  removeWorktree: {
    title: 'Remove a worktree…',
    ...inRepository,
    on: (terminal) => openDialog(<RemoveWorktreeDialog {...checkoutOf(terminal)} />),
  },
  overview: { title: 'Overview', run: () => showPage('overview') },
  grid: { title: 'Grid of live terminals', run: () => showPage('grid') },
  inbox: { title: 'Inbox', run: () => showPage('inbox') },
  journal: { title: 'Journal', run: () => showPage('journal') },
  pair: { title: 'Pair a phone…', run: () => openDialog(<PairDialog />) },
  settings: {
    title: 'Settings',
    detail: 'font, theme, painter, shortcuts, devices, sign out',
    keys: 'Mod+Alt+Comma',
    isForGuests: true,
    run: (): void => openDialog(<SettingsDialog actions={bindableActions()} />),
  },
} satisfies Record<string, AppAction>;

export type ActionName = keyof typeof ACTIONS;

export function actionNames(): ActionName[] {
  return (Object.keys(ACTIONS) as ActionName[]).filter((name) => !isGuest || (ACTIONS[name] as AppAction).isForGuests);
}

export function isAvailable(name: ActionName, terminal: TerminalInfo | undefined): boolean {
  const action: AppAction = ACTIONS[name];
  return (
    (!isGuest || action.isForGuests === true) &&
    ('run' in action || (terminal !== undefined && (action.when?.(terminal) ?? true)))
  );
}

export function disabledReasonOf(name: ActionName, terminal: TerminalInfo | undefined): string | undefined {
  return terminal && (ACTIONS[name] as AppAction).disabledReason?.(terminal);
}

export function perform(name: ActionName, terminal = targetTerminal()): void {
  const action: AppAction = ACTIONS[name];
  if (!isAvailable(name, terminal)) return;
  const disabledReason = disabledReasonOf(name, terminal);
  if (disabledReason) return void toast({ text: disabledReason, isError: true });
  // These actions need a full pane, which a tile of the grid is not.
  if (terminal && !isGuest && /^(find|activity|changes|split)/.test(name) && !currentTerminal())
    showTerminal(terminal.id);
  void runOrToast(() => ('run' in action ? action.run() : terminal && action.on(terminal)));
}

export function bindingOf(name: ActionName, saved = useSettings.getState().shortcuts): string {
  return effectiveBinding(saved[name], (ACTIONS[name] as AppAction).keys);
}

function paletteActions(): PaletteItem[] {
  const terminal = targetTerminal();
  return actionNames()
    .filter((name) => name !== 'palette' && isAvailable(name, terminal))
    .map((name) => ({
      group: 'Actions',
      key: name,
      title: ACTIONS[name].title,
      detail: disabledReasonOf(name, terminal) ?? (ACTIONS[name] as AppAction).detail,
      hint: describeBinding(bindingOf(name)),
      run: () => perform(name, terminal),
    }));
}

function bindableActions(): BindableAction[] {
  return actionNames().map((name) => ({ name, title: ACTIONS[name].title, keys: (ACTIONS[name] as AppAction).keys }));
}
