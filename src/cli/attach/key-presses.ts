// Reads a key press in any of its encodings: the classic one, modifyOtherKeys, or kitty's protocol.
// Strings here are latin1: a character stands for one byte.

import { CSI } from '../../screen/ansi.ts';
import { CTRL, controlCode } from '../../screen/keys.ts';

const KITTY_KEY = /^\x1b\[(\d+)(?::(\d*))?(?::(\d+))?(?:;(\d*)(?::(\d))?(?:;([\d:]*))?)?u$/;
const OTHER_KEY = /^\x1b\[27;(\d+);(\d+)~$/;
/** An arrow, a function key or the like, with modifiers. */
const FUNCTION_KEY = /^\x1b\[(\d+);(\d+)(?::(\d))?([~A-S])$/;
const FOCUS_OR_MOUSE = /^\x1b\[([IO]$|[M<])/;
/** In a menu, Escape and a character are one key, with Alt. */
const FIRST_KEY =
  /^(?:\x1b?\x1b(?:\[M.{3}|\[[0-?]*[ -/]*[@-~]|O.)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b(?!\x1b))?.[\x80-\xbf]*)/s;
const SEQUENCE = /\x1b\[M.{3}|\x1b\[[0-?]*[ -/]*[@-~]/gs;

const SHIFT = 1;
const ALT = 2;
const CAPS_LOCK = 64;
const LOCKS = CAPS_LOCK | 128;
const REPEAT = '2';
const RELEASE = '3';
/** For a terminal that does not say what Shift makes of a key. */
const SHIFTED: Record<string, string> = { '/': '?', '\t': '\x1b[Z' };
/** kitty numbers the keypad's keys from here on, in this order. */
const FIRST_KEYPAD_KEY = 57399;
const KEYPAD = [
  ...'0123456789./*-+\r=,',
  ...['D', 'C', 'A', 'B', '5~', '6~', 'H', 'F', '2~', '3~'].map((end) => CSI + end),
];

/** The letter keys of common layouts that have no Latin letters, for a terminal that does not say where a key is. */
const LATIN_KEYS = 'qwertyuiopasdfghjklzxcvbnm';
const OTHER_LAYOUTS = ['йцукенгшщзфывапролдячсмить', ' ςερτυθιοπασδφγηξκλζχψωβνμ', '  קראטוןםפשדגכעיחלךזסבהנמצ'];

/** In kitty's numbering: the lock keys, and Shift, Ctrl and the other modifiers on their own. */
const isModifierKey = (code: number): boolean => (code >= 57358 && code <= 57360) || (code >= 57441 && code <= 57454);
/** kitty numbers the keys that are no character in the Private Use Area. */
const isCharacter = (code: number): boolean => code < 0xe000 || (code > 0xf8ff && code <= 0x10ffff);
const isOtherScript = (character: string): boolean => /^[^\p{Script=Latin}\0-\xff]/u.test(character);
const toLatin1 = (text: string): string => Buffer.from(text).toString('latin1');

function characterOf(code: number): string | undefined {
  return isCharacter(code) ? String.fromCodePoint(code) : KEYPAD[code - FIRST_KEYPAD_KEY];
}

function guessPosition(character: string): string | undefined {
  if (!isOtherScript(character)) return undefined;
  return OTHER_LAYOUTS.map((keys) => LATIN_KEYS[keys.indexOf(character.toLowerCase())]).find(Boolean);
}

export interface KeyPress {
  /** In the classic encoding, if it has one. */
  key: string;
  /** What it means to a menu: Caps Lock is ignored, and a letter of another script counts as the Latin one on its key. */
  shortcut: string;
}

interface KeyEvent {
  code: number;
  shifted?: number;
  /** The key in the same place on a US keyboard. */
  base?: number;
  modifiers: number;
  type?: string;
  text?: string;
}

function parseEvent(token: string): KeyEvent | undefined {
  const [, otherModifiers, otherCode] = OTHER_KEY.exec(token) ?? [];
  if (otherCode) return { code: Number(otherCode), modifiers: Number(otherModifiers) - 1 };
  const [, code, shifted, base, modifiers, type, text] = KITTY_KEY.exec(token) ?? [];
  if (!code) return undefined;
  return {
    code: Number(code),
    shifted: Number(shifted) || undefined,
    base: Number(base) || undefined,
    modifiers: Number(modifiers || 1) - 1,
    type,
    text: text?.replace(/\d+:?/g, (point) => characterOf(Number.parseInt(point, 10)) ?? ''),
  };
}

/**
 * A key that is ASCII means what it says: Dvorak's Ctrl-' is not Ctrl-Q. The exception is the backslash, which many
 * layouts have only behind AltGr. Any other key counts by its position.
 */
function controlCodeOf(character: string, position: string | undefined): string | undefined {
  const byPosition = character > '\x7f' ? (position ?? guessPosition(character)) : position === '\\' && position;
  return controlCode(character) ?? (byPosition ? controlCode(byPosition) : undefined);
}

function classicKey({ code, shifted, base, modifiers, text }: KeyEvent): string | undefined {
  const held = modifiers & ~LOCKS;
  // Windows reports AltGr as Ctrl and Alt.
  if (text && [0, CTRL | ALT].includes(held & ~SHIFT)) return text;
  const own = characterOf(held & SHIFT && shifted ? shifted : code);
  if (own === undefined) return undefined;
  const character = held & SHIFT && !shifted ? (SHIFTED[own] ?? own) : own;
  if ((held & ~SHIFT) === 0) {
    const isUpper = Boolean(held & SHIFT) !== Boolean(modifiers & CAPS_LOCK);
    if (!/^\p{L}$/u.test(character)) return character;
    return isUpper ? character.toUpperCase() : character.toLowerCase();
  }
  if (held === ALT) return `\x1b${character}`;
  if (held === CTRL) return controlCodeOf(character, base ? characterOf(base) : undefined);
  // Ctrl-Shift-A is not Ctrl-A, but a layout may need Shift for a sign.
  return held === (CTRL | SHIFT) && /^[[\\\]^_@]$/.test(character) ? controlCode(character) : undefined;
}

function shortcutOf({ code, base, modifiers }: KeyEvent, key: string): string {
  if ((modifiers & ~LOCKS) !== 0 || !/^[\p{L}\p{M}]$/u.test(key)) return key;
  return (isOtherScript(key) && base && characterOf(base)) || (code && characterOf(code)) || key;
}

/** Returns undefined if the token is no key press, but a release, a modifier or a report. */
export function readPress(token: string): KeyPress | undefined {
  const event = parseEvent(token);
  if (event) {
    if (event.type === RELEASE || isModifierKey(event.code)) return undefined;
    const key = classicKey(event) ?? token;
    return { key: toLatin1(key), shortcut: toLatin1(shortcutOf(event, key)) };
  }
  const [, number, modifiers, type, final] = FUNCTION_KEY.exec(token) ?? [];
  if (type === RELEASE || FOCUS_OR_MOUSE.test(token)) return undefined;
  const held = (Number(modifiers) - 1) & ~LOCKS;
  const start = held ? `${number};${held + 1}` : final === '~' ? number : '';
  const key = final ? CSI + start + final : token;
  return { key, shortcut: key };
}

/** Kitty's number for the key that the token is about, and whether that key is only being held down. */
export function identifyKey(token: string): { code?: number; isRepeat: boolean } {
  const event = KITTY_KEY.test(token) ? parseEvent(token) : undefined;
  return { code: event?.code, isRepeat: event?.type === REPEAT };
}

/** Splits the input after its first token. */
export function firstKey(input: string): [press: KeyPress | undefined, rest: string] {
  const [token = ''] = FIRST_KEY.exec(input) ?? [];
  return [token ? readPress(token) : undefined, input.slice(token.length)];
}

/** Which command a key after the prefix is. A wrong guess does no harm here, as it could in a menu that approves. */
export function commandOf({ shortcut }: KeyPress): string {
  const character = Buffer.from(shortcut, 'latin1').toString();
  return guessPosition(character) ?? shortcut.replace(/^[A-Z]$/, (letter) => letter.toLowerCase());
}

/** For input that was sent under other modes than its program's: keeps the key presses, in the classic encoding. */
export function classicKeys(input: string): string {
  return input.replace(SEQUENCE, (token) => readPress(token)?.key ?? '');
}

/** Like `classicKeys`, but it keeps reports of the focus and the mouse. */
export function withoutKeyEvents(input: string): string {
  return input.replace(SEQUENCE, (token) => (FOCUS_OR_MOUSE.test(token) ? token : classicKeys(token)));
}
