// Images for tests, in each protocol.

import { crc32, deflateSync } from 'node:zlib';

export const COLORS = [
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [255, 255, 0],
];

/** Each quarter has one of the colours. */
export const colorAt = (x, y, width, height) => COLORS[Number(x >= width / 2) + 2 * Number(y >= height / 2)];

export function rgb(width, height) {
  const pixels = Array.from({ length: width * height }, (_, i) => colorAt(i % width, (i / width) | 0, width, height));
  return Buffer.from(pixels.flat());
}

/** `declared` is the size in its header. */
export function png(width, height, declared = [width, height]) {
  const word = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (name, data) => {
    const body = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const pixels = rgb(width, height);
  const rows = Array.from({ length: height }, (_, y) => [
    Buffer.of(0),
    pixels.subarray(3 * width * y, 3 * width * (y + 1)),
  ]);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.concat([...declared.map(word), Buffer.of(8, 2, 0, 0, 0)])),
    chunk('IDAT', deflateSync(Buffer.concat(rows.flat()))),
    chunk('IEND', Buffer.of()),
  ]);
}

export function kitty(keys, data = Buffer.of()) {
  const chunks = data.toString('base64').match(/.{1,4096}/g) ?? [];
  if (chunks.length === 0) return `\x1b_G${keys}\x1b\\`;
  return chunks
    .map((chunk, i) => `\x1b_G${i ? '' : `${keys},`}m=${Number(i < chunks.length - 1)};${chunk}\x1b\\`)
    .join('');
}

export const iterm = (file, more = '') => `\x1b]1337;File=inline=1${more}:${file.toString('base64')}\x07`;

/** The height must be a multiple of 12. */
export function sixel(width, height) {
  const colors = COLORS.map(
    (color, i) =>
      `#${i};2;${color
        .map((part) => part / 2.55)
        .map(Math.round)
        .join(';')}`,
  );
  const bands = Array.from({ length: height / 6 }, (_, band) => {
    const left = band < height / 12 ? 0 : 2;
    return `#${left}!${width / 2}~#${left + 1}!${width / 2}~`;
  });
  return `\x1bPq"1;1;${width};${height}${colors.join('')}${bands.join('-')}\x1b\\`;
}

const MARKS = '\u0305\u030d\u030e\u0310\u0312\u033d';

/** kitty's Unicode placeholders. Only the first cell of each row has a mark. */
export function placeholders(id, cols, rows) {
  const lines = Array.from({ length: rows }, (_, row) => `\u{10eeee}${MARKS[row]}${'\u{10eeee}'.repeat(cols - 1)}`);
  return `\x1b[38;5;${id}m${lines.join('\r\n')}\x1b[39m`;
}
