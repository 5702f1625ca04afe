// Turns a `write` or `keys` request into bytes, for the program's current modes. Pure.

import type { KeysRequest, WriteRequest } from '../../../protocol/schemas.ts';
import { PASTE_END, PASTE_START } from '../../../screen/ansi.ts';
import { encodeKey, type KeyModes, parseKey } from '../../../screen/keys.ts';
import { hasUploads, splitAtUploads } from '../../uploads/upload-paths.ts';

/** Programs that take a burst of keys for a paste would take an Enter within it for a line break. */
const BEFORE_ENTER_MS = 150;
/** Shorter text with no Enter may be a few command keys, such as vi's. */
const MIN_MESSAGE_LENGTH = 16;
const [LF, CR] = [0x0a, 0x0d];
const CLASSIC: KeyModes = { cursorKeys: false, newline: false, kittyFlags: 0, modifyOtherKeys: 0 };

export interface InputModes extends KeyModes {
  bracketedPaste: boolean;
  isAlternate: boolean;
  /** A coding agent's own interface is on screen. */
  isHarness: boolean;
  /** A hooked shell's own line editor reads the input. */
  isAtPrompt: boolean;
}

export interface ScriptPart {
  bytes: Uint8Array;
  /** The pause before this part, if the program reads key by key. */
  pauseMs?: number;
  /** What follows waits until a coding agent's input box shows this part. */
  awaitsBox?: boolean;
}

export interface Script extends Pick<WriteRequest, 'ifScreen' | 'hold'> {
  /** The input as a terminal with no modes set would send it. */
  readonly keys: string;
  /** An array does not depend on the modes, so no screen has to be woken for it. */
  parts: ScriptPart[] | ((modes: InputModes) => ScriptPart[]);
}

/** With an ESC in it, pasted text could end the paste and go on as typing. */
function bracket(bytes: Buffer): Buffer {
  return Buffer.from(PASTE_START + bytes.toString('latin1').replace(/\x1b|\xc2\x9b/g, '') + PASTE_END, 'latin1');
}

function pasteParts(bytes: Buffer, { isHarness }: InputModes): ScriptPart[] {
  const text = isHarness ? bytes.toString() : '';
  if (!hasUploads(text)) return [{ bytes: bracket(bytes) }];
  return splitAtUploads(text).map((piece) => ({ bytes: bracket(Buffer.from(piece)), awaitsBox: piece.trim() !== '' }));
}

const enterKey = (modes: KeyModes): Buffer => Buffer.from(encodeKey(parseKey('Enter'), modes));

/** A shell's Enter needs no pause. Nor does one that comes alone and depends on the screen, which must not have time to change. */
function enterPart(modes: InputModes, isUrgent = false): ScriptPart {
  return { bytes: enterKey(modes), pauseMs: modes.isAtPrompt || isUrgent ? 0 : BEFORE_ENTER_MS };
}

const isProse = (text: string): boolean => !/[\0-\x08\x0b-\x1f\x7f]/.test(text);

/** A full-screen editor asks for pastes too, but would insert keys that were meant as commands. */
function autoPasteParts(text: string, modes: InputModes): ScriptPart[] {
  const body = text.replace(/\r\n/g, '\n').replace(/[\r\n]$/, '');
  const wantsPaste = modes.isHarness ? body.length > 1 : body.includes('\n') && !modes.isAlternate;
  const bytes = Buffer.from(body.replaceAll('\n', '\r'));
  return modes.bracketedPaste && isProse(body) && wantsPaste ? pasteParts(bytes, modes) : [{ bytes }];
}

export function textScript({ text, encoding = 'utf8', paste, enter, ifScreen, hold }: WriteRequest): Script {
  const bytes = Buffer.from(text, encoding);
  const endsInEnter = bytes.at(-1) === CR;
  const mayBeMessage = encoding === 'utf8' && paste === undefined && (endsInEnter || text.length >= MIN_MESSAGE_LENGTH);
  function parts(modes: InputModes): ScriptPart[] {
    const ending = (body: ScriptPart[]): ScriptPart[] => [
      ...body,
      enterPart(modes, ifScreen !== undefined && body.every((part) => part.bytes.length === 0)),
    ];
    if (paste === 'auto') {
      const body = autoPasteParts(bytes.toString(), modes);
      return enter || endsInEnter || bytes.at(-1) === LF ? ending(body) : body;
    }
    const isRaw = !enter && !paste;
    if (isRaw && !modes.isHarness) return [{ bytes }];
    const words = isRaw && endsInEnter ? bytes.subarray(0, -1) : bytes;
    // A coding agent has to guess where typed text ends, but knows where a paste does.
    const isMessage = modes.isHarness && words.length > 1 && isProse(words.toString());
    const body = (paste ?? isMessage) && modes.bracketedPaste ? pasteParts(words, modes) : [{ bytes: words }];
    return enter || words !== bytes ? ending(body) : body;
  }
  return {
    ifScreen,
    hold,
    parts: paste || enter || mayBeMessage ? parts : [{ bytes }],
    get keys() {
      return bytes.toString() + (enter ? '\r' : '');
    },
  };
}

export function keysScript({ keys, ifScreen, hold }: KeysRequest): Script {
  const parsed = keys.map(parseKey);
  const classic = parsed.map((key) => encodeKey(key, CLASSIC));
  return {
    ifScreen,
    hold,
    keys: classic.join(''),
    parts: (modes) =>
      parsed.map((key, index) => {
        // The text before a first Enter may have come in an earlier request.
        const pauses = classic[index] === '\r' && classic[index - 1] !== '\r';
        const { pauseMs = 0 } = pauses ? enterPart(modes, ifScreen !== undefined && index === 0) : {};
        return { bytes: Buffer.from(encodeKey(key, modes)), pauseMs };
      }),
  };
}
