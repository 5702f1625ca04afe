// Where xterm.js's own handling of keys is not what programs and people expect.

import type { Terminal } from '@xterm/xterm';
import { CSI } from '../../screen/ansi.ts';
import type { PainterListener } from './contract.ts';

/** Every line editor knows these, and only some know Alt and an arrow. */
const BY_WORD = new Map([
  [`${CSI}1;3D`, '\x1bb'],
  [`${CSI}1;3C`, '\x1bf'],
]);

/** The browser's own, which xterm.js would encode for a program that asked for kitty's keys. */
function isClipboardKey({ code, ctrlKey, shiftKey, metaKey, altKey }: KeyboardEvent): boolean {
  if (code === 'Insert') return shiftKey !== ctrlKey;
  return !altKey && (metaKey ? code === 'KeyC' || code === 'KeyV' : ctrlKey && shiftKey && code === 'KeyV');
}

export function bindInput(terminal: Terminal, listener: PainterListener): void {
  let modifyOtherKeys = 0;
  terminal.parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level]) => {
    if (resource === 4 || resource === 0) modifyOtherKeys = Number(level ?? 0);
    return true;
  });

  /** What to send in its place. Nothing leaves it to xterm.js. */
  function encodingOf(event: KeyboardEvent): string | undefined {
    const modifiers = Number(event.shiftKey) + 4 * Number(event.ctrlKey);
    const isModifiedEnter = event.key === 'Enter' && modifiers > 0 && !event.altKey && !event.isComposing;
    return isModifiedEnter && modifyOtherKeys > 0 ? `${CSI}27;${modifiers + 1};13~` : undefined;
  }

  function scrollsPage({ key, shiftKey, ctrlKey, altKey }: KeyboardEvent): number {
    const pages = key === 'PageUp' ? -1 : key === 'PageDown' ? 1 : 0;
    return shiftKey && !ctrlKey && !altKey && terminal.buffer.active.type === 'normal' ? pages : 0;
  }

  // Under kitty's protocol a release is input too. That of a shortcut, or of the key that closed a dialog, is not.
  const pressed = new Set<string>();
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type === 'keyup') return pressed.delete(event.code);
    const [encoded, pages] = [encodingOf(event), scrollsPage(event)];
    if (isClipboardKey(event)) return false;
    if (!encoded && !pages) return Boolean(pressed.add(event.code));
    event.preventDefault();
    if (encoded) terminal.input(encoded);
    else terminal.scrollPages(pages);
    return false;
  });
  terminal.textarea?.addEventListener('blur', () => pressed.clear());
  terminal.onData((data) => listener.input((terminal.buffer.active.type === 'normal' && BY_WORD.get(data)) || data));
  terminal.onBinary((data) => listener.input(Uint8Array.from(data, (character) => character.charCodeAt(0))));
}
