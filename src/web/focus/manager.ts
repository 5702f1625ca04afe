// Manages the keyboard's focus. The focus returns to the current pane or tile, unless it is in a dialog, a menu or a
// text field, or on a control that a person reached without a pointer.

import { useEffect } from 'react';
import { useDisplay } from '../state/settings.ts';
import { viewOf } from '../state/views.ts';
import { makeCurrent, useWindowState } from '../state/window-state.ts';
import { guardFields, isFieldLost, isTypingInField } from './field-guard.ts';

const OVERLAYS = 'dialog[open], :popover-open, .type-ahead:focus';
const FIELDS = ':is(input, textarea, .berth-view *):not([inert] *)';

/** The control that was reached by Tab, a shortcut or a screen reader. */
let chosenControl: HTMLElement | null = null;
/** The current terminal should get the focus and does not have it yet. It then takes the focus even from an idle field. */
let isFocusPending = false;
/** A closing overlay returns the focus to its button, which must not count as the person's choice. */
let hadOverlay = false;
let isPointerDown = false;

/** Returns the current terminal's id, and the field over its screen if that field takes the keys. */
export function focusTarget(): { field?: HTMLElement; id?: string } {
  const current = document.querySelector<HTMLElement>('[data-terminal].is-current');
  const fields = [
    '.composer textarea',
    '.activity',
    '.transcript',
    '.changed-files',
    '.changes',
    '.find.is-active input',
  ];
  const [field] = fields.flatMap((selector) => current?.querySelector<HTMLElement>(selector) ?? []);
  return { field, id: current?.dataset.terminal };
}

function shouldRefocus(): boolean {
  const { activeElement } = document;
  return isFocusPending || !(activeElement?.matches(FIELDS) || activeElement === chosenControl);
}

/** Returns false on a page that has no current terminal. */
export function focusTerminal(): boolean {
  const { field, id } = focusTarget();
  const target = field ?? viewOf(id)?.painter;
  if (!target) return false;
  isFocusPending = false;
  target.focus();
  return true;
}

function hasSelection(): boolean {
  return getSelection()?.isCollapsed === false;
}

/** Runs after anything that may have moved the focus. */
function updateFocus(): void {
  const hasOverlay = document.querySelector(OVERLAYS) !== null;
  if (hadOverlay && !hasOverlay && document.activeElement === document.body) chosenControl?.focus();
  hadOverlay = hasOverlay;
  if (isTypingInField()) isFocusPending = false;
  if (hadOverlay) return;
  // A dialog that closes hands the focus back by itself.
  if (isFieldLost()) return (document.activeElement as HTMLElement | null)?.blur();
  if (!shouldRefocus()) return;
  // Moving the focus now would end a drag, close a list or drop a selection. The next key moves it instead.
  if (!isFocusPending && (isPointerDown || hasSelection() || document.activeElement?.matches('select'))) return;
  // On a touch screen, focusing opens the virtual keyboard. Only Find should do that.
  if (useDisplay.getState().isTouch && !(isFocusPending && focusTarget().field?.matches('.find *')))
    isFocusPending = false;
  else focusTerminal();
}

/** When no field has the focus, focuses the terminal and replays the key there. */
function redirectKey(event: KeyboardEvent): void {
  if (/^(Control|Shift|Alt|Meta|Tab)/.test(event.key) || document.querySelector(OVERLAYS)) return;
  isPointerDown = false;
  if (event.key === 'Escape' && event.target === chosenControl) return void focusTerminal();
  const mayCopy = (event.ctrlKey || event.metaKey) && hasSelection();
  if (!event.isTrusted || !shouldRefocus() || mayCopy || !focusTerminal()) return;
  event.stopPropagation();
  if (!document.activeElement?.dispatchEvent(new KeyboardEvent('keydown', event))) event.preventDefault();
}

function selectTerminalAt({ target }: Event): void {
  const id = (target as Element).closest<HTMLElement>('[data-terminal]')?.dataset.terminal;
  if (id) makeCurrent(id);
}

function watchFocus(signal: AbortSignal): void {
  const options = { capture: true, signal };
  function pointerDown(): void {
    [isPointerDown, isFocusPending, chosenControl] = [true, false, null];
  }
  function pointerUp(): void {
    isPointerDown = false;
    updateFocus();
  }
  function focusIn(event: FocusEvent): void {
    const target = event.target as HTMLElement;
    if (!hadOverlay && !target.closest(OVERLAYS)) {
      chosenControl = isPointerDown || target.matches(FIELDS) ? null : target;
      isFocusPending = false;
      selectTerminalAt(event);
    }
    queueMicrotask(updateFocus);
  }
  addEventListener('pointerdown', pointerDown, options);
  // The click that follows may open something.
  for (const type of ['pointerup', 'pointercancel']) addEventListener(type, () => setTimeout(pointerUp), options);
  // A divider can be grabbed from just inside a pane. It cancels the pointer's event, so no `mousedown` follows.
  addEventListener('mousedown', selectTerminalAt, options);
  addEventListener('focusin', focusIn, options);
  addEventListener('toggle', updateFocus, options);
  addEventListener('keydown', redirectKey, options);
  // Browsers fire no event when the focused element is removed.
  const observer = new MutationObserver(updateFocus);
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['open', 'inert'] });
  signal.addEventListener('abort', () => observer.disconnect());
}

export function FocusManager(): null {
  const focusRequests = useWindowState((state) => state.focusRequests);
  useEffect(() => {
    const mounted = new AbortController();
    guardFields(mounted.signal);
    watchFocus(mounted.signal);
    return () => mounted.abort();
  }, []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each request moves the focus, once its page is drawn
  useEffect(() => {
    isFocusPending = true;
    updateFocus();
  }, [focusRequests]);
  return null;
}
