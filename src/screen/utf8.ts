// Decodes and encodes one character at a time, for the loops that also have to know where each one ends.

/** 0 unless the byte starts a character beyond ASCII. */
export function utf8Length(lead: number): number {
  return lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/** Whether the byte can follow this start of a character. Some second bytes would give a surrogate, or too long a form. */
export function continuesCharacter(start: readonly number[], byte: number): boolean {
  const lead = start.length === 1 ? start[0] : undefined;
  const least = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const most = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  return byte >= least && byte <= most;
}

/** The code point of a character whose bytes are all there, or -1 if they are not valid UTF-8. */
export function decodeAt(bytes: ArrayLike<number>, start: number, length: number): number {
  let code = (bytes[start] as number) & (0x7f >> length);
  for (let i = 1; i < length; i++) {
    const byte = bytes[start + i] as number;
    if ((byte & 0xc0) !== 0x80) return -1;
    code = (code << 6) | (byte & 0x3f);
  }
  if (length === 3 && (code < 0x800 || (code >= 0xd800 && code <= 0xdfff))) return -1;
  return length === 4 && (code < 0x10000 || code > 0x10ffff) ? -1 : code;
}

/** Returns the offset after the character. */
export function encodeAt(bytes: Uint8Array, start: number, code: number): number {
  const length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  bytes[start] = length === 1 ? code : (0xf00 >> length) | (code >> (6 * (length - 1)));
  for (let i = 1; i < length; i++) bytes[start + i] = 0x80 | ((code >> (6 * (length - 1 - i))) & 0x3f);
  return start + length;
}
