// Handles each escape and control sequence. This is an allow-list: viewers are sent only what the model knows, so a
// viewer never gets a query, or a state that a snapshot lacks.

import { clamp } from '../protocol/grid.ts';
import {
  ASCII_CHARSETS,
  CSI,
  END_CLUSTER,
  moveTo,
  moveToColumn,
  RESTORE_CURSOR,
  SAVE_CURSOR,
  setCharsets,
  setMode,
} from './ansi.ts';
import { isCellDisputed } from './clusters.ts';
import type { HandlerContext } from './context.ts';
import { onAlternate, popKitty, resetModes, setPointer } from './modes.ts';
import { promptAtCursor } from './prompt.ts';
import { PROGRESS, removeProperty } from './properties.ts';
import { answerControl, sizeReport } from './queries.ts';
import type { ControlSequence } from './scanner.ts';
import { MODE_DEFAULTS, MOUSE_MODE_GROUPS, Mode, type Title } from './state.ts';

type Handler = (context: HandlerContext, values: number[], sequence: ControlSequence) => void;

const MAX_PARAMETER = 9999;
/** As in xterm. */
const MAX_REPEAT = 65_535;
// The depths that xterm.js keeps.
const KITTY_STACK_DEPTH = 16;
const TITLE_STACK_DEPTH = 10;
const KITTY_FLAGS = 0b11111;
const SCREEN_MODES = [47, 1047, 1049];
const SOFT_RESET_MODES = [
  Mode.cursorKeys,
  Mode.cursorVisible,
  45,
  Mode.keypad,
  1004,
  Mode.bracketedPaste,
  Mode.synchronized,
  Mode.colorScheme,
];

const LEFTOVER_MODES = [...SOFT_RESET_MODES, ...MOUSE_MODE_GROUPS.flat(), 1005, 1015];

function control(name: string, parameters: string | number): string {
  const marker = /^[<-?]/.test(name) ? name.charAt(0) : '';
  return CSI + marker + parameters + name.slice(marker.length);
}

const pass: Handler = (context, _values, { name, parameters }) => {
  context.draw(
    control(
      name,
      parameters.replace(/\d{5,}/g, (digits) => `${Math.min(Number(digits), MAX_PARAMETER)}`),
    ),
  );
};

/** Caps the count of a sequence that the emulator runs as a loop. A count above `most` has no further effect. */
function counted(most: (context: HandlerContext) => number): Handler {
  return (context, [count = 0], { name }) => context.draw(control(name, clamp(count, 1, most(context))));
}

const byRows = counted(({ emulator }) => emulator.rows);
const byColumns = counted(({ emulator }) => emulator.cols);

/** Terminals differ on what they repeat of a disputed cell, so that is printed again, at most a row's worth of times. */
const repeat: Handler = (context, values, sequence) => {
  const { emulator } = context;
  const cell = isCellDisputed(emulator.clusterState) && emulator.cellBeforeCursor();
  if (!cell) return counted(() => MAX_REPEAT)(context, values, sequence);
  for (let left = clamp(values[0] ?? 0, 1, emulator.cols); left > 0; left--) {
    context.draw(END_CLUSTER);
    context.print(cell.text);
  }
  context.draw(END_CLUSTER);
};

/** Passes on a sequence that can cut a wide character in two, and repairs the cells. */
function passAndRepair(extent: 'row' | 'screen'): Handler {
  return (context, values, sequence) => {
    pass(context, values, sequence);
    const { emulator } = context;
    if (extent === 'row') emulator.repairRows(emulator.y, emulator.y + 1);
    else emulator.repairRows(0, emulator.rows);
  };
}

function resetPointer(context: HandlerContext): void {
  if (context.settings.pointer) context.draw(setPointer(''));
  context.settings.pointer = '';
}

/** While a wrap is pending, xterm's cursor is on the last column, and xterm.js's is past it. */
function cancelPendingWrap(context: HandlerContext): void {
  const { x, cols } = context.emulator;
  if (x >= cols) context.draw(moveToColumn(cols - 1));
}

/**
 * As in xterm, erasing under a pending wrap takes the last character and cancels the wrap. But grep and gcc erase to the
 * right after each change of colour, in mid-text. So that erases only straight after the character, and is else dropped.
 */
function sparesLastCharacter({ emulator }: HandlerContext, extent = 0): boolean {
  return extent === 0 && emulator.x >= emulator.cols && emulator.lastWidth === 0;
}

const eraseInLine: Handler = (context, values, sequence) => {
  if (sparesLastCharacter(context, values[0])) return;
  cancelPendingWrap(context);
  (sequence.name === 'K' ? pass : passAndRepair('row'))(context, values, sequence);
};

const tabBackward: Handler = (context, values, sequence) => {
  cancelPendingWrap(context);
  byColumns(context, values, sequence);
};

function switchScreen(context: HandlerContext, mode: number, on: boolean): void {
  const { emulator } = context;
  if (on === (emulator.active === 'alternate')) {
    // Switching to the screen in use would mix up the two keyboard stacks in xterm.js.
    if (mode === 1049) context.draw(on ? SAVE_CURSOR : RESTORE_CURSOR);
    return;
  }
  // Some terminals keep a pointer for each screen, and others one for both.
  resetPointer(context);
  const { marginTop, marginBottom } = emulator.layout(emulator.active);
  context.draw(setMode(mode, on));
  const { x, y, origin } = emulator.cursor();
  const own = emulator.layout(emulator.active);
  // In xterm the two screens share their margins. In xterm.js each has its own.
  const differs = own.marginTop !== marginTop || own.marginBottom !== marginBottom;
  if (differs) context.draw(`${CSI}${marginTop + 1};${marginBottom + 1}r`);
  // Setting them sends the cursor home. And in origin mode no snapshot can put the cursor outside them.
  if (differs || (origin && (y < marginTop || y > marginBottom)))
    context.draw(moveTo(x, origin ? Math.max(0, y - marginTop) : y));
}

function changeMode(context: HandlerContext, mode: number, on: boolean): void {
  const { modes } = context.settings;
  if (SCREEN_MODES.includes(mode)) switchScreen(context, mode, on);
  else if (mode === 1048) context.draw(on ? SAVE_CURSOR : RESTORE_CURSOR);
  else if (mode === Mode.origin || mode === Mode.autowrap) context.draw(setMode(mode, on));
  else if (mode === Mode.clusters) context.measureByCluster(on);
  else if (mode === Mode.sizeReports) {
    context.settings.reportsSize = on;
    if (on) context.reply(sizeReport(context));
  } else if (MODE_DEFAULTS.has(mode)) {
    for (const other of MOUSE_MODE_GROUPS.find((group) => group.includes(mode)) ?? []) {
      // Some terminals keep these apart, and would be left with one that nothing undoes.
      if (modes.delete(other) && other !== mode) context.draw(setMode(other, false));
    }
    if (mode === Mode.bracketedPaste)
      context.prompt = on ? (context.prompt ?? promptAtCursor(context.emulator)) : undefined;
    if (on === MODE_DEFAULTS.get(mode)) modes.delete(mode);
    else modes.set(mode, on);
    context.draw(setMode(mode, on));
  }
}

const changePrivateModes: Handler = (context, modes, { name }) => {
  for (const mode of modes) changeMode(context, mode, name === '?h');
};

const changeAnsiModes: Handler = (context, modes, { name }) => {
  for (const mode of modes.filter((known) => known === 4 || known === 20)) {
    context.settings[mode === 4 ? 'insert' : 'newline'] = name === 'h';
    context.draw(control(name, mode));
  }
};

const eraseInDisplay: Handler = (context, values, sequence) => {
  const [extent] = values;
  if (extent === 3) return context.eraseHistory();
  if (!sparesLastCharacter(context, extent)) cancelPendingWrap(context);
  (sequence.name === 'J' ? pass : passAndRepair('screen'))(context, values, sequence);
  const { active, history, x, y } = context.emulator;
  if (active !== 'primary' || extent === 1) return;
  if (extent === 2 || x + y === 0) context.clearing();
  context.commands.erased(extent === 2 ? history.lineAt(0) : history.lineAt(y) + Number(x > 0));
};

const changeKittyFlags: Handler = (context, [first = 0, how = 1], { name }) => {
  const stack = context.settings.kitty[context.emulator.active];
  const flags = first & KITTY_FLAGS;
  const current = stack.at(-1) ?? 0;
  if (name === '>u') {
    if (stack.push(flags) > KITTY_STACK_DEPTH + 1) stack.shift();
    context.draw(`${CSI}>${flags}u`);
  } else if (name === '=u') {
    stack[stack.length - 1] = [flags, flags, current | flags, current & ~flags][how] ?? current;
    context.draw(`${CSI}=${stack.at(-1)}u`);
  } else if (Math.max(first, 1) < stack.length - 1) {
    context.draw(`${CSI}<${stack.splice(-Math.max(first, 1)).length}u`);
  } else {
    // Popping too far would take the outer terminal's own entries.
    context.draw(popKitty(stack.splice(0, stack.length, 0)));
  }
};

function moveTitle(context: HandlerContext, title: Title, kind: 1 | 2, push: boolean): void {
  // As with keyboard flags, an outer terminal's own entries are out of the program's reach.
  if (!push && title.stack.length === 0) return;
  if (!push) title.text = title.stack.pop() ?? '';
  else if (title.stack.push(title.text) > TITLE_STACK_DEPTH) title.stack.shift();
  context.draw(`${CSI}${push ? 22 : 23};${kind}t`);
}

const windowOperation: Handler = (context, values, sequence) => {
  const [operation, which = 0] = values;
  if (operation !== 22 && operation !== 23) return answerControl(context, values, sequence);
  if (which === 0 || which === 2) moveTitle(context, context.settings.title, 2, operation === 22);
  if (which === 0 || which === 1) moveTitle(context, context.settings.icon, 1, operation === 22);
};

const changeModifyOtherKeys: Handler = (context, [resource, level = 0], { name, parameters }) => {
  if (parameters !== '' && resource !== 4) return;
  context.settings.modifyOtherKeys = name === '>m' ? Math.min(level, 3) : 0;
  context.draw(`${CSI}>4;${context.settings.modifyOtherKeys}m`);
};

const changeCursorStyle: Handler = (context, [style = 0]) => {
  if (style > 6) return;
  context.settings.cursorStyle = style;
  context.draw(`${CSI}${style} q`);
};

function resetMeasure(context: HandlerContext): void {
  if (!context.emulator.measure.byCluster) context.measureByCluster(true);
}

/** Terminals disagree on what DECSTR resets, so what xterm.js resets is spelled out around it. */
function softReset(context: HandlerContext): void {
  const { settings, emulator } = context;
  const { primary, alternate } = settings.kitty;
  for (const mode of SOFT_RESET_MODES.filter((changed) => settings.modes.has(changed))) {
    changeMode(context, mode, MODE_DEFAULTS.get(mode) ?? false);
  }
  resetMeasure(context);
  const keyboard = popKitty(emulator.active === 'primary' ? primary : alternate);
  context.draw(`${keyboard}${CSI}!p${CSI}0m${CSI}4l${settings.cursorStyle ? `${CSI}0 q` : ''}`);
  context.draw(setMode(Mode.autowrap, true) + setCharsets(ASCII_CHARSETS));
  Object.assign(settings, { insert: false, cursorStyle: 0, kitty: { primary: [0], alternate: [0] } });
}

/** RIS would wipe an outer terminal's scrollback, so its effects are sent one by one. */
function fullReset(context: HandlerContext): void {
  const { settings, emulator } = context;
  context.draw(resetModes(settings, emulator));
  context.draw(`${CSI}H${onAlternate(SAVE_CURSOR)}${SAVE_CURSOR}${CSI}2J`);
  context.commands.erased(emulator.history.lineAt(0));
  context.eraseHistory();
  context.resetSettings();
  resetMeasure(context);
}

/** Turns off what a full-screen program that was killed has left on. The shell sets what it needs for itself. */
export function clearLeftovers(context: HandlerContext): void {
  const { settings, emulator } = context;
  const dropKitty = (): void => changeKittyFlags(context, [KITTY_STACK_DEPTH], { name: '<u', parameters: '' });
  if (emulator.active === 'alternate') {
    dropKitty();
    context.draw(`${CSI}r`);
    changeMode(context, 1049, false);
  }
  dropKitty();
  // A program that sets mode 2027 resets it as it ends, whatever it was before.
  resetMeasure(context);
  for (const mode of LEFTOVER_MODES.filter((left) => settings.modes.has(left)))
    changeMode(context, mode, MODE_DEFAULTS.get(mode) ?? false);
  if (settings.modifyOtherKeys) changeModifyOtherKeys(context, [4, 0], { name: '>m', parameters: '' });
  settings.reportsSize = false;
  resetPointer(context);
  removeProperty(context, PROGRESS);
}

const CONTROLS = new Map<string, Handler>([
  ...[...'mHfABCDEFGda`eXPrsu', '"q'].map((name) => [name, pass] as const),
  ...[...'LMST'].map((name) => [name, byRows] as const),
  ...[' @', ' A', "'}", "'~"].map((name) => [name, passAndRepair('screen')] as const),
  ...['>u', '<u', '=u'].map((name) => [name, changeKittyFlags] as const),
  ['I', byColumns],
  ['Z', tabBackward],
  ['b', repeat],
  // Another spelling of SD, which few terminals know.
  ['^', (context, values, sequence) => byRows(context, values, { ...sequence, name: 'T' })],
  ['@', passAndRepair('row')],
  ['K', eraseInLine],
  ['?K', eraseInLine],
  ['J', eraseInDisplay],
  ['?J', eraseInDisplay],
  ['h', changeAnsiModes],
  ['l', changeAnsiModes],
  ['?h', changePrivateModes],
  ['?l', changePrivateModes],
  ['>m', changeModifyOtherKeys],
  ['>n', changeModifyOtherKeys],
  [' q', changeCursorStyle],
  ['t', windowOperation],
  ['!p', softReset],
  [
    'g',
    (context, values, sequence) => {
      context.settings.tabStopsChanged = true;
      pass(context, values, sequence);
    },
  ],
]);

export function handleControl(context: HandlerContext, sequence: ControlSequence): void {
  const values = sequence.parameters.split(';').map((parameter) => Number.parseInt(parameter, 10) || 0);
  (CONTROLS.get(sequence.name) ?? answerControl)(context, values, sequence);
}

/** Rarer ways to shift and designate character sets, as the common ones that xterm.js takes them for. */
const SYNONYMS: Record<string, string> = { '}': 'n', '|': 'o', '-': ')', '.': '*' };

export function handleEscape(context: HandlerContext, given: string): void {
  const name = (SYNONYMS[given.charAt(0)] ?? given.charAt(0)) + given.slice(1);
  if (name === '~') context.draw('\x0e');
  if (name === 'H') context.settings.tabStopsChanged = true;
  if (/^([78DEHMno]|#8|[()*+][04-7=A-CEHKQRYZ])$/.test(name)) context.draw(`\x1b${name}`);
  else if (name === '=' || name === '>') changeMode(context, Mode.keypad, name === '=');
  else if (name === 'c') fullReset(context);
  else if (name === 'Z') answerControl(context, [0], { name: 'c', parameters: '' });
  // These would take an outer terminal out of UTF-8; here they only select ASCII.
  else if (name === '%@' || name === '%G') context.draw('\x0f\x1b(B');
}
