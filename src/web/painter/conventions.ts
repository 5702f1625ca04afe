// Key and clipboard conventions that all painters share.

import { toText } from '../../common/bytes.ts';
import { CSI } from '../../screen/ansi.ts';

/** The most lines that one wheel event reports to a program. */
export const MAX_REPORTED_LINES = 100;

export const NAMED_KEY =
  /^(Enter|Tab|Escape|Backspace|Home|End|PageUp|PageDown|Insert|Delete|F([1-9]|1[0-2])|Arrow\w+)$/;
const OPTION_MAKES_CHARACTERS = /Mac|iPhone|iPad/.test(navigator.platform);

/** Outside full-screen programs, Alt and an arrow is sent as Alt-B or Alt-F, which every line editor knows. */
export const WORD_MOTIONS = new Map([
  [`${CSI}1;3D`, '\x1bb'],
  [`${CSI}1;3C`, '\x1bf'],
]);

function isClipboardKey({ code, ctrlKey, shiftKey, metaKey, altKey }: KeyboardEvent): boolean {
  if (code === 'Insert') return shiftKey !== ctrlKey;
  return !altKey && (metaKey || (ctrlKey && shiftKey)) && (code === 'KeyC' || code === 'KeyV');
}

/** Ctrl+_ is undo in line editors. On a French keyboard, 0 is a shifted key that zooms without Shift. */
function isZoomKey({ key, code, ctrlKey, shiftKey, metaKey, altKey }: KeyboardEvent): boolean {
  return (ctrlKey || metaKey) && !altKey && (/^[-+=0]$/.test(key) || (code === 'Digit0' && !shiftKey));
}

/** The browser keeps these keys, whatever a program has asked for. */
export function isBrowserKey(event: KeyboardEvent): boolean {
  return isClipboardKey(event) || isZoomKey(event);
}

/**
 * Whether an input method has taken the key, such as the Enter that confirms a composition. Safari sends that Enter
 * after the composition has ended, so only its `keyCode` tells.
 */
export function isImeKey({ isComposing, keyCode }: KeyboardEvent): boolean {
  return isComposing || keyCode === 229;
}

/** Returns a name for `parseKey`, or undefined for a key that types text or belongs to the browser. */
export function keyNameOf(event: KeyboardEvent): string | undefined {
  if (isImeKey(event) || isBrowserKey(event)) return undefined;
  const { key, code, ctrlKey, altKey, shiftKey } = event;
  const isNamed = NAMED_KEY.test(key);
  const hasModifier = ctrlKey || (altKey && !OPTION_MAKES_CHARACTERS);
  if (event.metaKey || !(isNamed || (hasModifier && [...key].length === 1 && !event.getModifierState('AltGraph'))))
    return undefined;
  // On a layout without Latin letters, Ctrl combines with the physical key.
  const name = isNamed
    ? key.replace('Arrow', '')
    : key > '~' && code.startsWith('Key')
      ? code.slice(3).toLowerCase()
      : key;
  return `${ctrlKey ? 'C-' : ''}${altKey ? 'M-' : ''}${shiftKey && /^[a-z]/i.test(name) ? 'S-' : ''}${name}`;
}

/** Returns how many pages a key scrolls the history by. */
export function pagesOf({ key, shiftKey, ctrlKey, altKey }: KeyboardEvent): number {
  return shiftKey && !ctrlKey && !altKey ? Number(key === 'PageDown') - Number(key === 'PageUp') : 0;
}

export function toLatin1(text: string): Uint8Array {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** Returns the text of an OSC 52, or undefined if it is not base64. */
export function clipboardText(payload: string): string | undefined {
  try {
    return toText(toLatin1(atob(payload.replace(/^[^;]*;/, ''))));
  } catch {
    return undefined;
  }
}
