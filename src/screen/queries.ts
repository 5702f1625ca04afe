// Answers a program's queries. A reply never repeats text that the program chose: it would arrive as typed input. For
// the same reason title reports get no reply at all.

import type { Grid } from '../protocol/grid.ts';
import type { Size } from '../protocol/images.ts';
import { VERSION } from '../protocol/version.ts';
import { CSI, ST } from './ansi.ts';
import { isDark } from './colors.ts';
import type { HandlerContext } from './context.ts';
import type { ControlSequence } from './scanner.ts';
import { isModeSet, MODE_DEFAULTS, Mode } from './state.ts';

const MAX_CAPABILITIES_AT_ONCE = 64;

/** An empty value marks a boolean capability. */
const CAPABILITIES = new Map([
  ['TN', 'xterm-256color'],
  ['name', 'xterm-256color'],
  ['Co', '256'],
  ['colors', '256'],
  ['RGB', '8/8/8'],
  ['Tc', ''],
  ['Su', ''],
  ['Smulx', '\x1b[4:%p1%dm'],
  ['Ms', '\x1b]52;%p1%s;%p2%s\x07'],
  ['indn', '\x1b[%p1%dS'],
]);

function cursorReport({ emulator }: HandlerContext): string {
  const { x, y, origin } = emulator.cursor();
  const firstRow = origin ? emulator.layout(emulator.active).marginTop : 0;
  return `${y - firstRow + 1};${Math.min(x + 1, emulator.cols)}`;
}

function privateMode({ emulator, settings }: HandlerContext, mode: number): boolean | undefined {
  if (mode === Mode.origin) return emulator.cursor().origin;
  if (mode === Mode.autowrap) return emulator.cursor().autowrap;
  if (mode === Mode.clusters) return emulator.measure.byCluster;
  if (mode === Mode.sizeReports) return settings.reportsSize;
  if (mode === 47 || mode === 1047 || mode === 1049) return emulator.active === 'alternate';
  return MODE_DEFAULTS.has(mode) ? isModeSet(settings, mode) : undefined;
}

function modeReport(mode: number, isSet: boolean | undefined): string {
  return `${Math.min(mode, 99_999)};${isSet === undefined ? 0 : isSet ? 1 : 2}$y`;
}

export function colorSchemeReport({ settings, theme }: HandlerContext): string {
  return `${CSI}?997;${isDark(settings, theme) ? 1 : 2}n`;
}

function cellOf({ theme, images }: HandlerContext): Size {
  return theme.cell ?? images.cell;
}

function sizeInPixels({ rows, cols }: Grid, { width, height }: Size): string {
  return `${rows * height};${cols * width}`;
}

/** For mode 2048. Both sizes are those in the log, so each change is reported once. */
export function sizeReport({ emulator, images }: HandlerContext): string {
  return `${CSI}48;${emulator.rows};${emulator.cols};${sizeInPixels(emulator, images.cell)}t`;
}

function answer(context: HandlerContext, name: string, value: number): string | undefined {
  const { emulator, settings } = context;
  if (name === '?$p') return `${CSI}?${modeReport(value, privateMode(context, value))}`;
  if (name === '$p')
    return CSI + modeReport(value, value === 4 ? settings.insert : value === 20 ? settings.newline : undefined);
  switch (`${name} ${value}`) {
    // A VT220 with colour (22), and perhaps sixel (4).
    case 'c 0':
      return `${CSI}?62;${context.images.mayOffer('sixel') ? '4;' : ''}22c`;
    case '>c 0':
      return `${CSI}>1;10;0c`;
    case '=c 0':
      return `\x1bP!|00000000${ST}`;
    case '>q 0':
      return `\x1bP>|berth(${VERSION})${ST}`;
    case 'n 5':
      return `${CSI}0n`;
    case 'n 6':
      return `${CSI}${cursorReport(context)}R`;
    case '?n 6':
      return `${CSI}?${cursorReport(context)}R`;
    case '?n 996':
      return colorSchemeReport(context);
    case '?u 0':
      return `${CSI}?${settings.kitty[emulator.active].at(-1)}u`;
    case '?m 4':
      return `${CSI}>4;${settings.modifyOtherKeys}m`;
    case 't 14':
      return `${CSI}4;${sizeInPixels(emulator, cellOf(context))}t`;
    case 't 16':
      return `${CSI}6;${cellOf(context).height};${cellOf(context).width}t`;
    case 't 18':
      return `${CSI}8;${emulator.rows};${emulator.cols}t`;
    case 't 19':
      return `${CSI}9;${emulator.rows};${emulator.cols}t`;
    default:
      return undefined;
  }
}

export function answerControl(context: HandlerContext, [value = 0]: number[], { name }: ControlSequence): void {
  const reply = answer(context, name, value);
  if (reply) context.reply(reply);
}

/** DECRQSS. */
function settingReport({ emulator, settings }: HandlerContext, setting: string): string {
  const { style } = emulator.cursor();
  const { marginTop, marginBottom } = emulator.layout(emulator.active);
  const value = new Map([
    ['m', `0${style.sgr}`],
    ['r', `${marginTop + 1};${marginBottom + 1}`],
    [' q', `${settings.cursorStyle}`],
    ['"q', style.guarded ? '1' : '0'],
    ['"p', '62;1'],
  ]).get(setting);
  return value === undefined ? `\x1bP0$r${ST}` : `\x1bP1$r${value}${setting}${ST}`;
}

function toHex(text: string): string {
  return Array.from(text, (character) => character.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()).join('');
}

/** XTGETTCAP. */
function capabilityReport(hexName: string): string {
  for (const [name, value] of CAPABILITIES) {
    if (toHex(name) === hexName.toUpperCase()) return `\x1bP1+r${toHex(name)}${value && `=${toHex(value)}`}${ST}`;
  }
  return `\x1bP0+r${ST}`;
}

export function answerDeviceControl(context: HandlerContext, payload: string): void {
  const subject = payload.slice(2);
  if (payload.startsWith('$q')) context.reply(settingReport(context, subject));
  else if (payload.startsWith('+q'))
    context.reply(subject.split(';', MAX_CAPABILITIES_AT_ONCE).map(capabilityReport).join(''));
}
