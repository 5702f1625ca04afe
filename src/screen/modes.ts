// Takes a terminal from its defaults to given Settings, and back.

import {
  ASCII_CHARSETS,
  CSI,
  defaultTabStops,
  osc,
  RESTORE_CURSOR,
  SAVE_CURSOR,
  setCharsets,
  setMode,
  setTabStops,
} from './ansi.ts';
import { resetColor } from './colors.ts';
import { PROGRESS, removal } from './properties.ts';
import { type KittyStack, MODE_DEFAULTS, Mode, type Settings, type Title } from './state.ts';
import type { Emulator } from './xterm/emulator.ts';

/** Resets the state that plain output can change. That state is not tracked, so it is always reset. */
const RESET_DRAWING = [
  // Resetting the margins would send the cursor home.
  `${SAVE_CURSOR}${CSI}r${RESTORE_CURSOR}`,
  `${CSI}0m${CSI}0"q`,
  osc('8;;'),
  setCharsets(ASCII_CHARSETS),
  setMode(Mode.autowrap, true),
].join('');

/**
 * Runs the sequences on the alternate screen, and switches back. The primary screen and its saved cursor are untouched.
 */
export function onAlternate(sequences: string): string {
  return sequences && setMode(47, true) + sequences + setMode(47, false);
}

export function pushKitty([base, ...pushed]: KittyStack): string {
  return (base ? `${CSI}=${base}u` : '') + pushed.map((flags) => `${CSI}>${flags}u`).join('');
}

export function popKitty([base, ...pushed]: KittyStack): string {
  return (pushed.length > 0 ? `${CSI}<${pushed.length}u` : '') + (base ? `${CSI}=0u` : '');
}

/** `kind` is 2 for the title and 1 for the icon's name, both in the OSC and in the push. */
function setTitle({ text, stack }: Title, kind: 1 | 2): string {
  if (text === '' && stack.length === 0) return '';
  return stack.map((pushed) => `${osc(`${kind};${pushed}`)}${CSI}22;${kind}t`).join('') + osc(`${kind};${text}`);
}

function resetTitle({ text, stack }: Title, kind: 1 | 2): string {
  return `${CSI}23;${kind}t`.repeat(stack.length) + (text === '' && stack.length === 0 ? '' : osc(`${kind};`));
}

export function setTitles({ title, icon }: Settings): string {
  return setTitle(title, 2) + setTitle(icon, 1);
}

export function resetTitles({ title, icon }: Settings): string {
  return resetTitle(title, 2) + resetTitle(icon, 1);
}

/** Not every terminal takes an empty name for its default, which is the shape for text. */
export function setPointer(shape: string): string {
  return (shape ? '' : osc('22;text')) + osc(`22;${shape}`);
}

/** Applies the settings that do not affect drawing. Synchronized output is never left on. */
export function setModes({ modes, cursorStyle, pointer, modifyOtherKeys, colors }: Settings): string {
  return [
    ...Array.from(modes, ([mode, on]) =>
      mode === Mode.synchronized || mode === Mode.cursorVisible ? '' : setMode(mode, on),
    ),
    cursorStyle ? `${CSI}${cursorStyle} q` : '',
    pointer && setPointer(pointer),
    modifyOtherKeys ? `${CSI}>4;${modifyOtherKeys}m` : '',
    ...Array.from(colors, ([slot, color]) => osc(`${slot};${color}`)),
  ].join('');
}

/** Undoes everything but the titles, and ends on the primary screen. It erases nothing, and keeps the cursor's row if it can. */
export function resetModes(settings: Settings, emulator: Emulator): string {
  const { active, cols } = emulator;
  const { origin } = active === 'primary' ? emulator.cursor() : emulator.layout('primary').saved;
  const { kitty, modes, colors } = settings;
  const always = new Set<number>([Mode.synchronized, Mode.cursorVisible]);
  const changed = [...modes].filter(([mode]) => !always.has(mode));
  return [
    active === 'alternate'
      ? `${popKitty(kitty.alternate)}${CSI}r${setMode(1049, false)}`
      : onAlternate(popKitty(kitty.alternate)),
    popKitty(kitty.primary),
    RESET_DRAWING,
    origin ? setMode(Mode.origin, false) : '',
    settings.properties.has(PROGRESS) ? removal(PROGRESS) : '',
    settings.pointer ? setPointer('') : '',
    settings.insert ? `${CSI}4l` : '',
    settings.newline ? `${CSI}20l` : '',
    settings.tabStopsChanged ? setTabStops(defaultTabStops(cols)) : '',
    settings.cursorStyle ? `${CSI}0 q` : '',
    settings.modifyOtherKeys ? `${CSI}>4;0m` : '',
    ...changed.map(([mode, on]) => setMode(mode, MODE_DEFAULTS.get(mode) ?? !on)),
    ...Array.from(colors.keys(), resetColor),
    setMode(Mode.cursorVisible, true),
    setMode(Mode.synchronized, false),
  ].join('');
}
