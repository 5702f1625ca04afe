// Sorts what the outer terminal sends into input for the program, prefix commands, and replies to our own queries.
// Strings here are latin1: a character stands for one byte.

import { isPrintableAscii } from '../../common/bytes.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import { controlCode, parseKey } from '../../screen/keys.ts';
import type { Focus } from './focus.ts';
import { commandOf, firstKey, identifyKey, readPress } from './key-presses.ts';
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
const RELEASE = /^\x1b\[[\d:]*;\d+:3[\d;:]*[u~A-S]$/;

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
  /** The next key is a command, or no longer is. */
  prefixed(isOn: boolean): void;
  /** The key after the prefix. */
  command(key: string): void;
  /** While it is, Escape waits for the rest of a sequence, which would otherwise close the menu and reach the program. */
  isMenuOpen(): boolean;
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
  private readonly taken = new Set<number | undefined>();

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
    const press = readPress(token);
    const { code, isRepeat } = identifyKey(token);
    this.focus.received(token, press !== undefined);
    this.dropsReleases &&= !press;
    if (!press) {
      if (!this.taken.delete(code) && !(this.dropsReleases && RELEASE.test(token))) this.pending += token;
      return;
    }
    if (isRepeat && this.taken.has(code)) return;
    const isPrefix = press.key === this.prefix;
    // The prefix after the prefix is for the program.
    const isTaken = isPrefix !== this.isAfterPrefix;
    if (isTaken && code !== undefined) this.taken.add(code);
    else this.taken.delete(code);
    if (!isTaken) this.pending += token;
    if (!isPrefix && !this.isAfterPrefix) return;
    this.flush();
    this.isAfterPrefix = !this.isAfterPrefix;
    this.listener.prefixed(this.isAfterPrefix);
    if (isPrefix) return;
    const [command = press, rest] = firstKey(token);
    this.listener.command(commandOf(command));
    this.pending += rest;
  }

  private flush(): void {
    const { pending } = this;
    this.pending = '';
    if (pending) this.listener.input(Buffer.from(pending, 'latin1'));
  }
}
