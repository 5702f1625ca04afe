// Which colour a slot has: the program's own choice, else the theme's, else xterm's.

import type { Theme } from '../protocol/stream-schemas.ts';
import { osc } from './ansi.ts';
import type { Settings } from './state.ts';

const XTERM_COLORS =
  '000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff'.split(
    ' ',
  );

function toHex(channels: number[]): string {
  return `#${channels.map((channel) => channel.toString(16).padStart(2, '0')).join('')}`;
}

function channelsOf(color: string): string[] {
  return color.slice(1).match(/../g) ?? [];
}

/** An X11 colour, `rgb:r/g/b` or `#rgb` with one to four digits a channel, as `#rrggbb`. */
export function parseColor(spec: string): string | undefined {
  const scaled = /^rgba?:([\da-f]{1,4})\/([\da-f]{1,4})\/([\da-f]{1,4})/i.exec(spec)?.slice(1);
  if (scaled) return toHex(scaled.map((hex) => Math.round((Number.parseInt(hex, 16) * 255) / (16 ** hex.length - 1))));
  if (!/^#([\da-f]{3}){1,4}$/i.test(spec)) return undefined;
  const digits = (spec.length - 1) / 3;
  return toHex(
    [0, 1, 2].map((i) => Number.parseInt(`${spec.slice(1 + i * digits, 1 + (i + 1) * digits)}0`.slice(0, 2), 16)),
  );
}

function xtermColor(index: number): string {
  if (index < 16) return `#${XTERM_COLORS[index]}`;
  if (index >= 232) return toHex(Array(3).fill(8 + (index - 232) * 10));
  const steps = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return toHex(steps.map((step) => (step === 0 ? 0 : 55 + step * 40)));
}

function colorOf(slot: string, settings: Settings, theme: Theme): string {
  const chosen = parseColor(settings.colors.get(slot) ?? '');
  if (chosen) return chosen;
  // A selection is taken to be in reverse video.
  if (slot === '11' || slot === '19') return theme.background ?? xtermColor(0);
  if (!slot.startsWith('4;')) return theme.foreground ?? xtermColor(7);
  const index = Number(slot.slice(2));
  return theme.palette?.[index] ?? xtermColor(index);
}

export function reportColor(slot: string, settings: Settings, theme: Theme): string {
  return `rgb:${channelsOf(colorOf(slot, settings, theme))
    .map((channel) => channel + channel)
    .join('/')}`;
}

export function resetColor(slot: string): string {
  return osc(slot.startsWith('4;') ? `10${slot}` : `1${slot}`);
}

export function isDark(settings: Settings, theme: Theme): boolean {
  const [red = 0, green = 0, blue = 0] = channelsOf(colorOf('11', settings, theme)).map((hex) =>
    Number.parseInt(hex, 16),
  );
  return 0.299 * red + 0.587 * green + 0.114 * blue < 128;
}
