// Sorts what the outer terminal sends into input for the program, prefix commands, and replies to our own queries.
// Strings here are latin1: a character stands for one byte.

import { isPrintableAscii } from '../../common/bytes.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import { CTRL, controlCode, parseKey } from '../../screen/keys.ts';
import type { Focus } from './focus.ts';
import type { OuterQueries } from './outer-queries.ts';

/** The start of an OSC, a DCS or an APC that is a reply. Alt with `]`, `P` or `_` starts in the same way. */
const STRING = /\x1b(?:\]\d|P[01>!][$+|]|_G)[^\0-\x1f]*/.source;
const TOKEN = new RegExp(
  String.raw`\x1b\[M.{3}|\x1b\[[0-?]*[ -/]*[@-~]|${STRING}(?:\x07|\x1b\\)|\x1bO.|[^\0-\x1f]+|.`,
  'gs',
);
const UNFINISHED = new RegExp(String.raw`(${STRING}\x1b?|\x1b(\[[0-?]*[ -/]*|\])?)$`);
/** While a reply can come, these may be its start too. */
const UNFINISHED_REPLY = new RegExp(String.raw`${UNFINISHED.source}|\x1b(P[01>!]?|_)$`);
/** No key starts like this. */
const STARTED_REPLY = /^\x1b(\[[?>]|\]\d+;|P..|_G.*[=;])/;
/** In a menu, Escape and a character are one key, with Alt. */
const FIRST_KEY =
  /^(?:\x1b?\x1b(?:\[M.{3}|\[[0-?]*[ -/]*[@-~]|O.)|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b(?!\x1b))?.[\x80-\xbf]*)/s;
const KITTY_KEY = /^\x1b\[(\d+)(?::(\d*))?(?::(\d+))?(?:;(\d*)(?::(\d))?(?:;([\d:]*))?)?u$/;
const OTHER_KEY = /^\x1b\[27;(\d+);(\d+)~$/;
/** Focus and mouse reports, and the release of a key that is not a character. */
const NOT_A_PRESS = /^\x1b\[([IO]$|[M<]|[\d;]+:3[~A-S]$)/;
const RELEASE = /^\x1b\[[\d:]*;\d+:3[\d;:]*[u~A-S]$/;
const SHIFT = 1;
const ALT = 2;
const SHIFTED: Record<string, string> = { '/': '?', '\t': '\x1b[Z' };
const LOCKS = 64 | 128;
/** In kitty's numbering: the lock keys, and Shift, Ctrl and the other modifiers on their own. */
const isModifierKey = (code: number): boolean => (code >= 57358 && code <= 57360) || (code >= 57441 && code <= 57454);
/** kitty numbers the keys that are no character in the Private Use Area. */
const isCharacter = (code: number): boolean => code < 0xe000 || (code > 0xf8ff && code <= 0x10ffff);

// How long the rest of a sequence is waited for. A lone Escape normally goes at once, as editors need.
const ESCAPE_MS = 100;
const SEQUENCE_MS = 250;
const REPLY_MS = 10_000;
const MAX_UNFINISHED_LENGTH = 1024;
/** A paste that stalls for this long is over. */
export const PASTE_PAUSE_MS = 3000;

export interface KeyboardListener {
  /** The bytes are valid only during the call. */
  input(bytes: Uint8Array): void;
  /** The key after the prefix. */
  command(key: string): void;
  /** While it is, Escape waits for the rest of a sequence, which would otherwise close the menu and reach the program. */
  isMenuOpen(): boolean;
}

/** Converts a key press from any encoding to the classic one. Returns undefined for anything else. */
function pressed(token: string): string | undefined {
  const [, code, shifted, base, modifiers, event, text] = KITTY_KEY.exec(token) ?? [];
  const [, otherModifiers, otherCode] = OTHER_KEY.exec(token) ?? [];
  const number = Number(code ?? otherCode);
  if (Number.isNaN(number)) return NOT_A_PRESS.test(token) ? undefined : token;
  if (event === '3' || isModifierKey(number)) return undefined;
  const held = (Number(modifiers || otherModifiers || 1) - 1) & ~LOCKS;
  const toCharacter = (given: number): string =>
    isCharacter(given) ? Buffer.from(String.fromCodePoint(given)).toString('latin1') : token;
  const own = toCharacter(held & SHIFT && shifted ? Number(shifted) : number);
  const character = held & SHIFT ? (SHIFTED[own] ?? own.replace(/^[a-z]$/, (letter) => letter.toUpperCase())) : own;
  if ((held & ~SHIFT) === 0) return text ? text.split(':').map(Number).map(toCharacter).join('') : character;
  if (held === ALT && character !== token) return `\x1b${character}`;
  // On a non-Latin layout the key is identified by its position. Ctrl-Shift-A is not Ctrl-A.
  const isControl = held === CTRL || (held === (CTRL | SHIFT) && /^[_^]$/.test(character));
  return (isControl && (controlCode(character) ?? controlCode(toCharacter(Number(base ?? 0))))) || token;
}

/** Splits the input after its first token. The key is undefined if that token is not a key press. */
export function firstKey(input: string): [key: string | undefined, rest: string] {
  const [token = ''] = FIRST_KEY.exec(input) ?? [];
  return [pressed(token), input.slice(token.length)];
}

/** For input that was sent under other modes than its program's: keeps the key presses, in the classic encoding. */
export function classicKeys(input: string): string {
  return input.replace(TOKEN, (token) => (token.startsWith('\x1b') ? (pressed(token) ?? '') : token));
}

export class Keyboard {
  private readonly prefix: string | undefined;
  private isAfterPrefix = false;
  private isPasting = false;
  private dropsReleases = false;
  private unfinished = '';
  private timer: NodeJS.Timeout | undefined;
  private pending = '';
  /** Kitty's numbers of the keys whose press berth consumed. The program must not see their release. */
  private readonly taken = new Set<string>();

  constructor(
    prefix: string,
    private readonly queries: OuterQueries,
    private readonly focus: Focus,
    private readonly listener: KeyboardListener,
  ) {
    this.prefix = controlCode(parseKey(prefix).character);
  }

  feed(bytes: Uint8Array): void {
    const isBetweenKeys = !this.unfinished && !this.isAfterPrefix && !this.isPasting;
    if (isBetweenKeys && isPrintableAscii(bytes)) {
      // The window has the focus, and saying so can wait until the key is on its way.
      this.listener.input(bytes);
      this.dropsReleases = false;
      return this.focus.used();
    }
    clearTimeout(this.timer);
    this.timer = undefined;
    const received = Buffer.from(bytes).toString('latin1');
    const { isUnanswered } = this.queries;
    const goesOn = (isUnanswered ? /^[[\]OP_]/ : /^[[\]O]/).test(received);
    if (this.unfinished === '\x1b' && !this.isPasting && !goesOn) this.flushUnfinished();
    const text = this.unfinished + received;
    const end = (isUnanswered ? UNFINISHED_REPLY : UNFINISHED).exec(text.slice(-MAX_UNFINISHED_LENGTH))?.[0] ?? '';
    this.dispatch(text.slice(0, text.length - end.length));
    this.unfinished = end;
    if (end || this.isPasting) this.awaitRest();
  }

  /** Drops releases until the next press. A menu's last keys may come up when the program asks for releases again. */
  menuClosed(): void {
    this.dropsReleases = true;
  }

  private awaitRest(): void {
    const { unfinished, queries } = this;
    const flushIn = (ms: number): NodeJS.Timeout => setTimeout(() => this.flushUnfinished(), ms).unref();
    if (this.isPasting) this.timer = flushIn(PASTE_PAUSE_MS);
    else if (STARTED_REPLY.test(unfinished)) this.timer = flushIn(REPLY_MS);
    else if (queries.isAwaited) {
      // The bytes that are on their way will show whether this is a key or the start of a reply.
      const timer = flushIn(REPLY_MS);
      this.timer = timer;
      void queries.settled().then(() => this.timer === timer && this.flushUnfinished());
    } else if (unfinished !== '\x1b') this.timer = flushIn(SEQUENCE_MS);
    else if (this.listener.isMenuOpen()) this.timer = flushIn(ESCAPE_MS);
    else this.flushUnfinished();
  }

  private flushUnfinished(): void {
    const { unfinished } = this;
    this.unfinished = '';
    if (this.isPasting || !STARTED_REPLY.test(unfinished)) this.dispatch(unfinished);
    // A paste that never ends must not disable the prefix.
    this.isPasting = false;
  }

  private dispatch(text: string): void {
    for (const [token] of text.matchAll(TOKEN)) this.take(token);
    this.flush();
  }

  private take(token: string): void {
    // A terminal may answer in the middle of a long paste.
    const mayBeReply = !this.isPasting || this.queries.isUnanswered || token.startsWith('\x1b[?');
    if (mayBeReply && this.queries.take(token)) return;
    if (token === PASTE_START || this.isPasting) {
      this.isPasting = token !== PASTE_END;
      this.pending += token;
      return;
    }
    const key = pressed(token);
    this.focus.received(token, key !== undefined);
    const number = KITTY_KEY.exec(token)?.[1] ?? '';
    this.dropsReleases &&= key === undefined;
    if (key === undefined) {
      if (!this.taken.delete(number) && !(this.dropsReleases && RELEASE.test(token))) this.pending += token;
    } else if (this.isAfterPrefix && key !== this.prefix) {
      this.isAfterPrefix = false;
      if (number) this.taken.add(number);
      this.flush();
      const [command = key, rest] = firstKey(token);
      this.listener.command(command);
      this.pending += rest;
    } else if (key === this.prefix && !this.isAfterPrefix) {
      this.isAfterPrefix = true;
      if (number) this.taken.add(number);
    } else {
      this.isAfterPrefix = false;
      this.taken.delete(number);
      this.pending += token;
    }
  }

  private flush(): void {
    const { pending } = this;
    this.pending = '';
    if (pending) this.listener.input(Buffer.from(pending, 'latin1'));
  }
}
