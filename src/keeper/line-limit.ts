// A tty in canonical mode drops the end of a long line, so at the limit the rest is held back. It is written once the
// program leaves that mode, or is reading. In the second case an end-of-file byte first delivers the part so far, and
// adds nothing to it.

import { platform } from '../platform/index.ts';
import type { Pty, TtyMode } from '../platform/platform.ts';

/** If the OS cannot tell whether the program is reading, it is assumed to be after this long. */
const PRESUME_READING_MS = 2000;
const TAB = 0x09;
const ESC = 0x1b;
const DEL = 0x7f;

/** Any other control character may end, erase or discard the line. */
function lengthAfter(length: number, byte: number): number {
  return (byte >= 0x20 && byte !== DEL) || byte === TAB || byte === ESC ? length + 1 : 0;
}

/** With no end-of-file byte, nothing can be done for a long line. */
function isLimited(mode: Partial<TtyMode> | undefined): mode is TtyMode {
  return Boolean(mode?.canonical && mode.endOfFile !== 0 && mode.endOfFile !== 0xff);
}

export class LineLimit {
  private heldSince: number | undefined;

  constructor(
    private readonly pty: Pty,
    private length: number,
  ) {
    if (length >= platform.maxCanonicalLine) this.heldSince = performance.now();
  }

  get isHolding(): boolean {
    return this.heldSince !== undefined;
  }

  reset(): void {
    this.length = 0;
    this.heldSince = undefined;
  }

  /** Returns how many of the bytes may be written now. */
  admit(bytes: Uint8Array): number {
    // They fit in either mode, so a key is written before the tty is asked.
    if (this.length + bytes.length < platform.maxCanonicalLine) return bytes.length;
    const facts = this.pty.facts();
    if (!facts || !isLimited(facts)) {
      this.reset();
      return bytes.length;
    }
    if (this.heldSince !== undefined) {
      const reading = platform.readsTerminal(this.pty.pid, facts);
      const isReading =
        reading === 'yes' || (reading !== 'no' && performance.now() - this.heldSince > PRESUME_READING_MS);
      if (!isReading || this.pty.write(Uint8Array.of(facts.endOfFile)) === 0) return 0;
      this.reset();
    }
    // At least one byte goes first: on an empty line, the end-of-file byte would end the input.
    let fitting = 0;
    for (
      let length = this.length;
      fitting < bytes.length && (fitting === 0 || length < platform.maxCanonicalLine);
      fitting++
    ) {
      length = lengthAfter(length, bytes[fitting] as number);
    }
    return fitting;
  }

  /** Call this with what the tty took of them. Returns the length of the unfinished line. */
  wrote(bytes: Uint8Array): number {
    this.length = isLimited(this.pty.mode()) ? bytes.reduce(lengthAfter, this.length) : 0;
    if (this.length < platform.maxCanonicalLine) this.heldSince = undefined;
    else if (bytes.length > 0) this.heldSince = performance.now();
    return this.length;
  }
}
