// What a `write` or `keys` request comes to, in the program's current modes. Pure.

import type { KeysRequest, WriteRequest } from '../../protocol/schemas.ts';
import { PASTE_END, PASTE_START } from '../../screen/ansi.ts';
import { encodeKey, type KeyModes, parseKey } from '../../screen/keys.ts';

/** Programs that take a burst of keys for a paste would take an Enter within it for a line break. */
const BEFORE_ENTER_MS = 150;
const CLASSIC: KeyModes = { cursorKeys: false, newline: false, kittyFlags: 0, modifyOtherKeys: 0 };

export interface Modes extends KeyModes {
  bracketedPaste: boolean;
  isAlternate: boolean;
  /** A coding agent's own interface is on screen. */
  isHarness: boolean;
}

export interface Part {
  bytes: Uint8Array;
  /** Before it, if the program reads key by key. */
  pauseMs?: number;
}

export interface Script extends Pick<WriteRequest, 'ifScreen' | 'hold'> {
  /** As a plain terminal would send it. */
  readonly keys: string;
  /** Text that goes as it is need not wake a screen for its modes. */
  parts: Part[] | ((modes: Modes) => Part[]);
}

/** With an ESC in it, pasted text could end the paste and go on as typing. */
function bracket(bytes: Buffer): Buffer {
  return Buffer.from(PASTE_START + bytes.toString('latin1').replace(/\x1b|\xc2\x9b/g, '') + PASTE_END, 'latin1');
}

const enterKey = (modes: KeyModes): Buffer => Buffer.from(encodeKey(parseKey('Enter'), modes));

/** A full-screen editor asks for pastes too, but would insert keys that were meant as commands. */
function asWanted(text: string, enter: boolean | undefined, modes: Modes): Part[] {
  const body = text.replace(/\r\n/g, '\n').replace(/[\r\n]$/, '');
  const isProse = !/[\0-\x08\x0b-\x1f\x7f]/.test(body);
  const wantsPaste = modes.isHarness ? body.length > 1 : body.includes('\n') && !modes.isAlternate;
  const bytes = Buffer.from(body.replaceAll('\n', '\r'));
  const first = { bytes: modes.bracketedPaste && isProse && wantsPaste ? bracket(bytes) : bytes };
  const last = { bytes: enterKey(modes), pauseMs: body ? BEFORE_ENTER_MS : 0 };
  return enter || /[\r\n]$/.test(text) ? [first, last] : [first];
}

export function textScript({ text, encoding = 'utf8', paste, enter, ifScreen, hold }: WriteRequest): Script {
  const bytes = Buffer.from(text, encoding);
  function parts(modes: Modes): Part[] {
    if (paste === 'auto') return asWanted(bytes.toString(), enter, modes);
    const body = { bytes: paste && modes.bracketedPaste ? bracket(bytes) : bytes };
    return enter ? [body, { bytes: enterKey(modes) }] : [body];
  }
  return {
    ifScreen,
    hold,
    parts: paste || enter ? parts : [{ bytes }],
    get keys() {
      return bytes.toString() + (enter ? '\r' : '');
    },
  };
}

export function keysScript({ keys, ifScreen, hold }: KeysRequest): Script {
  const parsed = keys.map(parseKey);
  return {
    ifScreen,
    hold,
    keys: parsed.map((key) => encodeKey(key, CLASSIC)).join(''),
    parts: (modes) => parsed.map((key) => ({ bytes: Buffer.from(encodeKey(key, modes)) })),
  };
}
