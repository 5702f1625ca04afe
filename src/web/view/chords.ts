// Key chords such as `Mod+Alt+Backslash`. They name the physical key, so they hold on any layout. Pure, but for the platform.

export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);

const SIGNS: Record<string, string> = {
  ...{ Backquote: '`', Backslash: '\\', BracketLeft: '[', BracketRight: ']', Minus: '-', Equal: '=', Comma: ',' },
  ...{
    Period: '.',
    Slash: '/',
    Semicolon: ';',
    Quote: "'",
    ArrowUp: '↑',
    ArrowDown: '↓',
    ArrowLeft: '←',
    ArrowRight: '→',
  },
  ...(IS_APPLE ? { Mod: '⌘', Meta: '⌘', Ctrl: '⌃', Alt: '⌥', Shift: '⇧' } : { Mod: 'Ctrl' }),
};

/** Undefined for a modifier by itself, and for a key that is making a character. */
export function chordOf(event: KeyboardEvent): string | undefined {
  // Windows reports AltGr as Ctrl and Alt. On a Mac, Firefox reports Option as AltGr.
  const makesCharacter = event.isComposing || (!IS_APPLE && event.getModifierState('AltGraph'));
  if (makesCharacter || /^(Control|Alt|Shift|Meta|OS|$)/.test(event.code)) return undefined;
  const held = { Ctrl: event.ctrlKey, Meta: event.metaKey, Alt: event.altKey, Shift: event.shiftKey };
  return [...Object.entries(held).flatMap(([name, isHeld]) => (isHeld ? name : [])), event.code].join('+');
}

export function matches(binding: string, chord: string): boolean {
  return ['Ctrl', 'Meta'].some((modifier) => binding.replace('Mod', modifier) === chord);
}

/** Any other would take a key away from typing. */
export function isBindable(chord: string): boolean {
  return /^(Ctrl|Meta|Alt)\+|(^|\+)F\d+$/.test(chord);
}

export function describeChord(binding: string): string {
  return binding
    .split('+')
    .map((part) => SIGNS[part] ?? part.replace(/^(Key|Digit)/, ''))
    .join(IS_APPLE ? '' : '+');
}
