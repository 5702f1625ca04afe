// Keeps the keyboard where a person expects it: in the terminal that they are looking at.

import { flushSync } from 'react-dom';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { returnKeyboard } from '../state/desk.ts';
import { useOverlays } from '../state/overlays.ts';
import { useLook } from '../state/settings.ts';
import { viewOf } from '../state/views.ts';

/** What is typed while a terminal opens is meant for that one, not for the one that had the keyboard. */
export async function holdingKeys(
  opening: Promise<TerminalInfo>,
  show: (terminal: TerminalInfo) => void,
): Promise<void> {
  const held = Object.assign(document.createElement('textarea'), { className: 'unseen', ariaLabel: 'Terminal input' });
  document.body.prepend(held);
  if (!useLook.getState().isTouch) held.focus();
  try {
    const terminal = await opening;
    flushSync(() => show(terminal));
    if (held.value) viewOf(terminal.id)?.type(held.value.replaceAll('\n', '\r'));
  } finally {
    const isStranded = document.activeElement === held;
    held.remove();
    if (isStranded) returnKeyboard();
  }
}

/** Whoever gets about by Tab wants the focus to stay on a button. Whoever clicked one does not. */
export function returnKeyboardAfterClicks(signal: AbortSignal): void {
  let isByMouse = false;
  function review(): void {
    const isInUse = document.activeElement?.matches('input, textarea, select, .berth-view *');
    const isBusy = document.querySelector('dialog[open], :popover-open') || getSelection()?.isCollapsed === false;
    if (isByMouse && !isInUse && !isBusy) returnKeyboard();
  }
  function note(event: Event): void {
    isByMouse = (event as PointerEvent).pointerType === 'mouse';
    if (event.type !== 'keydown') setTimeout(review);
  }
  for (const type of ['pointerup', 'keydown']) addEventListener(type, note, { capture: true, signal });
  signal.addEventListener(
    'abort',
    useOverlays.subscribe(({ dialog }, before) => dialog !== before.dialog && setTimeout(review)),
  );
}
