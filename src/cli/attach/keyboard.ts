// Sorts what the outer terminal sends into input for the program, prefix commands, and replies to our own queries.
// Strings here are latin1: a character stands for one byte.

import { isPrintableAscii } from '../../common/bytes.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import { CTRL, controlCode, parseKey } from '../../screen/keys.ts';
import type { Focus } from './focus.ts';
import type { OutputAcks } from './output-acks.ts';
import type { ThemeProbe } from './theme.ts';

const TOKEN = /\x1b\[M.{3}|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1bO.|[^\0-\x1f]+|./gs;
const UNFINISHED = /\x1b(\[[0-?]{0,64}|\][^\x07\x1b]{0,64}\x1b?)?$/;
const KITTY_KEY = /^\x1b\[(\d+)(?::(\d*))?(?::(\d+))?(?:;(\d*)(?::(\d))?(?:;[\d:]*)?)?u$/;
const OTHER_KEY = /^\x1b\[27;(\d+);(\d+)~$/;
/** Focus and mouse reports, and the release of a key that is not a character. */
const NOT_A_PRESS = /^\x1b\[([IO]$|[M<]|[\d;]+:3[~A-S]$)/;
const SHIFT = 1;
const LOCKS = 64 | 128;
/** In kitty's numbering: the lock keys, and Shift, Ctrl and the other modifiers on their own. */
const isModifierKey = (code: number): boolean => (code >= 57358 && code <= 57360) || (code >= 57441 && code <= 57454);

// How long the rest of a sequence is waited for. A lone Escape normally goes at once, as editors need.
const ESCAPE_MS = 100;
const SEQUENCE_MS = 250;
const REPLY_MS = 3000;

export interface KeyboardListener {
  /** The bytes are valid only during the call. */
  input(bytes: Uint8Array): void;
  /** The key after the prefix. */
  command(key: string): void;
}

/** Converts a key press from any encoding to the classic one. Returns undefined for anything else. */
function pressed(token: string): string | undefined {
  const [, code, shifted, base, modifiers, event] = KITTY_KEY.exec(token) ?? [];
  const [, otherModifiers, otherCode] = OTHER_KEY.exec(token) ?? [];
  const number = Number(code ?? otherCode);
  if (Number.isNaN(number)) return NOT_A_PRESS.test(token) ? undefined : token;
  if (event === '3' || isModifierKey(number)) return undefined;
  const held = (Number(modifiers || otherModifiers || 1) - 1) & ~LOCKS;
  const toCharacter = (given: number): string => (given < 0x80 ? String.fromCharCode(given) : token);
  const own = toCharacter(held & SHIFT && shifted ? Number(shifted) : number);
  const character = held & SHIFT && own === '/' ? '?' : own;
  if ((held & ~SHIFT) === 0) return character;
  // On a non-Latin layout the key is identified by its position. Ctrl-Shift-A is not Ctrl-A.
  const isControl = held === CTRL || (held === (CTRL | SHIFT) && /^[_^]$/.test(character));
  return (isControl && (controlCode(character) ?? controlCode(toCharacter(Number(base ?? 0))))) || token;
}

/** Splits the input after its first token. The key is undefined if that token is not a key press. */
export function firstKey(input: string): [key: string | undefined, rest: string] {
  const [token = ''] = input.startsWith('\x1b') ? (input.match(TOKEN) ?? []) : (/^.[\x80-\xbf]*/s.exec(input) ?? []);
  return [pressed(token), input.slice(token.length)];
}

export class Keyboard {
  private readonly prefix: string | undefined;
  private isAfterPrefix = false;
  private isPasting = false;
  private unfinished = '';
  private timer: NodeJS.Timeout | undefined;
  private pending = '';
  /** Kitty's numbers of the keys whose press berth consumed. The program must not see their release. */
  private readonly taken = new Set<string>();

  constructor(
    prefix: string,
    private readonly probe: ThemeProbe,
    private readonly focus: Focus,
    private readonly listener: KeyboardListener,
    private readonly acks?: OutputAcks,
  ) {
    this.prefix = controlCode(parseKey(prefix).character);
  }

  feed(bytes: Uint8Array): void {
    const isBetweenKeys = !this.unfinished && !this.isAfterPrefix && !this.isPasting && this.taken.size === 0;
    if (isBetweenKeys && isPrintableAscii(bytes)) {
      // The window has the focus, and saying so can wait until the key is on its way.
      this.listener.input(bytes);
      return this.focus.used();
    }
    clearTimeout(this.timer);
    const text = this.unfinished + Buffer.from(bytes).toString('latin1');
    const end = UNFINISHED.exec(text.slice(-80))?.[0] ?? '';
    this.dispatch(text.slice(0, text.length - end.length));
    this.unfinished = end;
    if (end === '\x1b' && !this.probe.isAwaited && !this.isPasting) return this.flushUnfinished();
    if (!this.unfinished && !this.isPasting) return;
    const isReply = /^\x1b\]\d/.test(end) || (end.length > 1 && this.probe.isAwaited);
    const ms = isReply || this.isPasting ? REPLY_MS : end === '\x1b' ? ESCAPE_MS : SEQUENCE_MS;
    this.timer = setTimeout(() => this.flushUnfinished(), ms).unref();
  }

  private flushUnfinished(): void {
    const { unfinished } = this;
    this.unfinished = '';
    this.dispatch(unfinished);
    // A paste that never ends must not disable the prefix.
    this.isPasting = false;
  }

  private dispatch(text: string): void {
    for (const [token] of text.matchAll(TOKEN)) this.take(token);
    this.flush();
  }

  private take(token: string): void {
    // A terminal may answer in the middle of a long paste.
    if (this.acks?.takeReply(token)) return;
    if (token === PASTE_START || this.isPasting) {
      this.isPasting = token !== PASTE_END;
      this.pending += token;
      return;
    }
    if (this.probe.takeReply(token)) return;
    const key = pressed(token);
    this.focus.received(token, key !== undefined);
    const number = KITTY_KEY.exec(token)?.[1] ?? '';
    if (key === undefined) {
      if (!this.taken.delete(number)) this.pending += token;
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
