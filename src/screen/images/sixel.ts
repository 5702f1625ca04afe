// Reads and writes DEC's sixel format. Pixels are square, and those that are not drawn are transparent.

import { KiB, MiB } from '../../common/bytes.ts';
import { MAX_SIXEL_SIDE, type Size } from '../../protocol/images.ts';

const [REPEAT, RASTER, COLOR, RETURN, NEXT_BAND, SEPARATOR, ZERO, NINE, BLANK, FULL] = Array.from('!"#$-;09?~', (c) =>
  c.charCodeAt(0),
) as [number, number, number, number, number, number, number, number, number, number];
const BAND = 6;
export const SIXEL_REGISTERS = 256;
const MAX_PARAMETER = 1_000_000;
/** A few bytes can draw over the same pixels again and again. This bounds the work of decoding. */
const MAX_SIXELS = 64 * MiB;
const STEP_BYTES = 4 * KiB;

/** The VT340's colours, in percent. */
const DEFAULT_COLORS = [
  [0, 0, 0, 20, 20, 80, 80, 13, 13, 20, 80, 20, 80, 20, 80, 20, 80, 80, 80, 80, 20, 53, 53, 53],
  [26, 26, 26, 33, 33, 60, 60, 26, 26, 33, 60, 33, 60, 33, 60, 33, 60, 60, 60, 60, 33, 80, 80, 80],
].flat();

export interface SixelState extends Size {
  x: number;
  y: number;
  /** The command whose parameters are being read, or 0. */
  command: number;
  parameters: number[];
  drawn: number;
}

interface Canvas {
  color(parameters: number[]): void;
  draw(x: number, y: number, count: number, bits: number): void;
}

export function newSixelState(): SixelState {
  return { width: 0, height: 0, x: 0, y: 0, command: 0, parameters: [], drawn: 0 };
}

export function isSixelTooLarge({ width, height, drawn }: SixelState): boolean {
  return Math.max(width, height) > MAX_SIXEL_SIDE || drawn > MAX_SIXELS;
}

/** Without a canvas it only measures, in time that depends on the number of bytes alone. */
export function readSixels(state: SixelState, bytes: Uint8Array, canvas?: Canvas): void {
  for (let i = 0; i < bytes.length; i++) {
    const byte = bytes[i] as number;
    const { command, parameters } = state;
    if (byte <= 0x20) continue;
    if (byte >= ZERO && byte <= NINE) {
      if (command) parameters.push(Math.min(MAX_PARAMETER, 10 * (parameters.pop() ?? 0) + byte - ZERO));
      continue;
    }
    if (byte === SEPARATOR) {
      if (command && parameters.length <= 5) parameters.push(0);
      continue;
    }
    if (command === COLOR) canvas?.color(parameters);
    else if (command === RASTER) {
      state.width = Math.max(state.width, parameters[2] ?? 0);
      state.height = Math.max(state.height, parameters[3] ?? 0);
    }
    state.command = 0;
    if (byte >= BLANK && byte <= FULL)
      drawSixels(state, (command === REPEAT && parameters[0]) || 1, byte - BLANK, canvas);
    else if (byte === RETURN || byte === NEXT_BAND) {
      state.x = 0;
      if (byte === NEXT_BAND) state.y += BAND;
    } else if (byte === REPEAT || byte === RASTER || byte === COLOR) {
      state.command = byte;
      state.parameters = [0];
    }
  }
}

function drawSixels(state: SixelState, count: number, bits: number, canvas: Canvas | undefined): void {
  if (bits !== 0) {
    canvas?.draw(state.x, state.y, count, bits);
    state.drawn += count;
    state.width = Math.max(state.width, state.x + count);
    state.height = Math.max(state.height, state.y + 32 - Math.clz32(bits));
  }
  state.x += count;
}

/** As the bytes red, green, blue and alpha, on a little-endian machine. */
function pixelOf(percents: number[]): number {
  return percents.reduce(
    (pixel, part, i) => pixel | (Math.round((Math.min(100, part) * 255) / 100) << (8 * i)),
    0xff << 24,
  );
}

/** DEC's hues start at blue. */
function fromHls([hue = 0, lightness = 0, saturation = 0]: number[]): number[] {
  const light = Math.min(100, lightness);
  const reach = (Math.min(100, saturation) / 100) * Math.min(light, 100 - light);
  return [0, 8, 4].map((offset) => {
    const sector = (offset + (hue + 240) / 30) % 12;
    return light - reach * Math.max(-1, Math.min(sector - 3, 9 - sector, 1));
  });
}

/** The size must be the one that was measured. */
export function* decodeSixel(data: Uint8Array, { width, height }: Size): Generator<void, Uint32Array<ArrayBuffer>> {
  const pixels = new Uint32Array(width * height);
  // Some programs use more registers than they were offered.
  const registers = Uint32Array.from({ length: 16 * SIXEL_REGISTERS }, (_, i) =>
    pixelOf(DEFAULT_COLORS.slice(3 * i, 3 * i + 3)),
  );
  let register = 0;
  const canvas: Canvas = {
    color([number = 0, space, ...parts]) {
      register = number % registers.length;
      if (space === 1 || space === 2) registers[register] = pixelOf(space === 1 ? fromHls(parts) : parts.slice(0, 3));
    },
    draw(x, y, count, bits) {
      const pixel = registers[register] as number;
      for (let rest = bits, at = y * width + x; rest !== 0; rest >>= 1, at += width)
        if (rest & 1) for (let i = 0; i < count; i++) pixels[at + i] = pixel;
    },
  };
  const state = newSixelState();
  for (let at = 0; at < data.length; at += STEP_BYTES) {
    readSixels(state, data.subarray(at, at + STEP_BYTES), canvas);
    yield;
  }
  return pixels;
}

function runLengths(sixels: Uint8Array): string {
  let out = '';
  for (let x = 0, end = 0; x < sixels.length; x = end) {
    while (sixels[end] === sixels[x]) end++;
    const character = String.fromCharCode(BLANK + (sixels[x] as number));
    out += end - x > 3 ? `!${end - x}${character}` : character.repeat(end - x);
  }
  return out;
}

/** An image with more colours than there are registers is reduced to eight bits. */
const REDUCED = 0xffc0e0e0;

export function* encodeSixel(
  pixelAt: (x: number, y: number) => number,
  size: Size,
  mask = 0xffffffff,
): Generator<void, string> {
  const { width, height } = size;
  const registers = new Map<number, number>();
  const bands: string[] = [];
  for (let top = 0; top < height; top += BAND) {
    const byRegister = new Map<number, Uint8Array>();
    for (let y = top; y < Math.min(height, top + BAND); y++) {
      for (let x = 0; x < width; x++) {
        const pixel = pixelAt(x, y) & mask;
        if (pixel === 0) continue;
        const register = registers.get(pixel) ?? registers.size;
        if (register === SIXEL_REGISTERS) return yield* encodeSixel(pixelAt, size, REDUCED);
        const sixels = byRegister.get(register) ?? new Uint8Array(width);
        sixels[x] = (sixels[x] as number) | (1 << (y - top));
        registers.set(pixel, register);
        byRegister.set(register, sixels);
      }
    }
    bands.push(Array.from(byRegister, ([register, sixels]) => `#${register}${runLengths(sixels)}`).join('$'));
    yield;
  }
  const percents = (pixel: number): number[] => [0, 8, 16].map((shift) => Math.round(((pixel >> shift) & 0xff) / 2.55));
  const colors = Array.from(registers, ([pixel, register]) => `#${register};2;${percents(pixel).join(';')}`);
  return `"1;1;${width};${height}${colors.join('')}${bands.join('-')}`;
}
