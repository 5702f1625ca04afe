// Keeps keys that were meant for a text field from reaching a terminal. A field can go without its person's doing, as
// when its terminal is removed or moves to another host.

import { isImeKey } from '../painter/conventions.ts';
import { toast } from '../state/overlays.ts';

const TEXT_FIELDS = ':is(input, textarea):not([type=checkbox], [type=radio], .berth-view *, .type-ahead)';

/** The field that the person has clicked or typed in, and has done nothing to leave. */
let field: Element | undefined;

export function isTypingInField(): boolean {
  return field === document.activeElement;
}

export function isFieldLost(): boolean {
  return field?.isConnected === false;
}

/** Call this when the person does something that may close the field or move the focus. */
export function leaveField(): void {
  field = undefined;
}

function enterFieldAt({ target }: Event): void {
  field = target instanceof Element && target.matches(TEXT_FIELDS) ? target : undefined;
}

function press(event: KeyboardEvent): void {
  const { key } = event;
  if (!isFieldLost() || document.querySelector('dialog[open]'))
    return /^(Enter|Escape|Tab)$/.test(key) && !isImeKey(event) ? leaveField() : enterFieldAt(event);
  // The browser keeps its shortcuts.
  if (!event.ctrlKey && !event.metaKey) event.preventDefault();
  event.stopImmediatePropagation();
  if (key === 'Escape') leaveField();
  else toast({ text: 'The field that you were typing in is gone, so your keys are ignored. Press Esc to go on.' });
}

/** No field's own handler sees such a key, so none sends on the Enter, or closes on the Escape, that ends a composition. */
function withholdImeKey(event: KeyboardEvent): void {
  if (isImeKey(event) && isTypingInField()) event.stopPropagation();
}

export function guardFields(signal: AbortSignal): void {
  const options = { capture: true, signal };
  addEventListener('keydown', press, options);
  addEventListener('keydown', withholdImeKey, options);
  // A screen reader clicks without a pointer.
  for (const type of ['pointerdown', 'click', 'input']) addEventListener(type, enterFieldAt, options);
  addEventListener('popstate', leaveField, options);
}
