// kitty's graphics protocol: direct transmission, placements and deletion.

import { KiB } from '../../common/bytes.ts';
import { MAX_IMAGE_BYTES, type Rectangle, type Size } from '../../protocol/images.ts';
import { CSI, moveToColumn, ST } from '../ansi.ts';
import type { HandlerContext } from '../context.ts';
import { isWithinBounds, readFileHeader } from './file-header.ts';
import { erase, INDEX, type Layout, layOut, place } from './placing.ts';
import type { Image, StoredPlacement } from './store.ts';
import { Transfer } from './transfer.ts';

const NUMBER_KEYS = 'qfsvSiIpmxywhXYcrCUzP';
type Letters<Text> = Text extends `${infer First}${infer Rest}` ? First | Letters<Rest> : never;
export type Keys = Record<Letters<typeof NUMBER_KEYS>, number> & Record<'a' | 't' | 'o' | 'd', string>;

const PNG = 100;
const BYTES_PER_PIXEL: Record<number, number | undefined> = { 24: 3, 32: 4 };
/** It holds a PNG's header, and cannot inflate to more than a megabyte. */
const COMPRESSED_HEAD_BYTES = KiB;

export function parseKeys(header: string): Keys {
  const keys: Record<string, number | string> = { a: 't', t: 'd', o: '', d: 'a' };
  for (const name of NUMBER_KEYS) keys[name] = 0;
  for (const [, name = '', value = ''] of header.matchAll(/(?:^|,)(\w)=([^,]*)/g)) {
    const number = name === 'z' ? Number(value) | 0 : Math.max(0, Number(value)) >>> 0;
    keys[name] = NUMBER_KEYS.includes(name) ? number : value;
  }
  return { ...keys, f: keys.f || 32 } as Keys;
}

/** The key of an image's virtual placement. Cells may name it before it exists, and after it has been replaced. */
export function virtualKey(id: number): string {
  return `u${id}`;
}

function reply(context: HandlerContext, { i, I, p, q }: Keys, error?: string, id = i): void {
  if ((!i && !I) || q >= (error ? 2 : 1)) return;
  const names = Object.entries({ i: id, I, p }).filter(([, value]) => value);
  context.reply(`\x1b_G${names.map((pair) => pair.join('=')).join(',')};${error ?? 'OK'}${ST}`);
}

function rawBytes({ f, s, v }: Keys): number {
  return s * v * (BYTES_PER_PIXEL[f] ?? 0);
}

/** What can be refused by the keys alone, before any data is looked at. */
function refusalOf(context: HandlerContext, keys: Keys): string | undefined {
  const { a, t, o, f, s, v, S } = keys;
  if (a === 'f') return 'ENOTSUP:animation is not supported';
  if (a === 'q' && !context.images.mayOffer('kitty')) return 'ENOTSUP:the attached terminal cannot show images';
  if (t !== 'd') return 'EPERM:only direct transmission is allowed';
  if (o !== '' && o !== 'z') return 'EINVAL:unknown compression';
  if (f !== PNG && rawBytes(keys) === 0) return 'EINVAL:unknown format, or no size';
  const isTooLarge = Math.max(S, o ? 0 : rawBytes(keys)) > MAX_IMAGE_BYTES || !isWithinBounds({ width: s, height: v });
  return isTooLarge ? 'EFBIG:the image is too large' : undefined;
}

export function startTransfer(context: HandlerContext, header: string, keys: Keys): Transfer {
  // Deflate makes data longer by a fraction at most.
  const needed = keys.f === PNG ? MAX_IMAGE_BYTES : Math.ceil(1.2 * rawBytes(keys)) + KiB;
  const transfer = Transfer.start('kitty', header, Math.min(needed, MAX_IMAGE_BYTES));
  const refusal = refusalOf(context, keys);
  if (refusal) transfer.refuse(refusal);
  return transfer;
}

/** Returns the error if the data is no such image. */
function imageOf({ images }: HandlerContext, keys: Keys, transfer: Transfer): Omit<Image, 'serial'> | string {
  const { f, o, s: width, v: height, S } = keys;
  const { refusal, length } = transfer.state;
  const { blocks } = transfer;
  if (refusal) return refusal;
  const start = (blocks[0] as Uint8Array).subarray(0, COMPRESSED_HEAD_BYTES);
  const head = o ? images.inflateStart(start) : start;
  if (!head) return 'EINVAL:the data is not compressed with zlib';
  if (f === PNG) {
    const file = readFileHeader(head);
    if (file?.format !== 'png') return 'EBADPNG:the data is not a PNG';
    if (!isWithinBounds(file)) return 'EFBIG:the image is too large';
    return { ...file, blocks, inflatedBytes: o ? S || MAX_IMAGE_BYTES : undefined };
  }
  const needed = rawBytes(keys);
  if (o && head.length > needed) return 'EFBIG:too much data';
  if (length === start.length ? head.length < needed : !o && length < needed) return 'ENODATA:too little data';
  return { format: f === 24 ? 'rgb' : 'rgba', width, height, blocks, inflatedBytes: o ? needed : undefined };
}

function layoutOf(keys: Keys, image: Size, cell: Size): Layout | undefined {
  const { x, y, w, h, c, r, U } = keys;
  const [width, height] = [Math.min(w || image.width, image.width - x), Math.min(h || image.height, image.height - y)];
  if (width <= 0 || height <= 0) return undefined;
  const source: Rectangle = [x, y, width, height];
  const [left, top] = U ? [0, 0] : [Math.min(keys.X, cell.width - 1), Math.min(keys.Y, cell.height - 1)];
  const [across, down] = [c && (c * cell.width - left) / width, r && (r * cell.height - top) / height];
  const layout = layOut(source, [left, top, width * (across || down || 1), height * (down || across || 1)], cell);
  if (!U || !c || !r) return layout;
  // A virtual placement is fitted into the middle of its cells, and a direct one is stretched over them.
  const [wide, tall] = [Math.min(1, down / across) * c, Math.min(1, across / down) * r];
  return { ...layout, box: [(c - wide) / 2, (r - tall) / 2, wide, tall] };
}

function removePlacements(context: HandlerContext, placements: StoredPlacement[], frees: boolean): void {
  erase(context, new Set(placements.filter(({ kitty }) => !kitty?.isVirtual).map(({ key }) => key)));
  for (const placement of placements) context.images.store.removePlacement(placement, frees);
}

/** Returns the error, if any. */
function put(context: HandlerContext, keys: Keys, image: Image): string | undefined {
  const { emulator, images } = context;
  const { store } = images;
  const layout = layoutOf(keys, image, images.cell);
  if (!layout) return 'EINVAL:the source rectangle is empty';
  if (keys.P) return 'ENOTSUP:relative placements are not supported';
  const kitty = { id: image.id ? keys.p : 0, z: keys.z, isVirtual: keys.U === 1 };
  const key = kitty.isVirtual ? virtualKey(image.id ?? 0) : store.newSerial().toString(36);
  const placement = { ...layout, key, serial: image.serial, kitty };
  const replaced = kitty.id ? store.placementsOf(image).filter((other) => other.kitty?.id === kitty.id) : [];
  removePlacements(context, replaced, false);
  if (kitty.isVirtual) return void store.addPlacement(placement);
  const left = Math.min(emulator.x, emulator.cols - 1);
  // Cells cannot be below the screen. A program that keeps the cursor goes on to print lines that bring them into view.
  const mayScroll = keys.C !== 1 || (emulator.active === 'primary' && layout.rows <= emulator.rows);
  const down = place(context, image, placement, mayScroll);
  if (keys.C === 1) context.draw((down > 0 ? `${CSI}${down}A` : '') + moveToColumn(left));
  else context.draw(left + layout.cols < emulator.cols ? moveToColumn(left + layout.cols) : `\r${INDEX}`);
  return undefined;
}

/** `quiet` is that of the last chunk. */
export function finishTransfer(context: HandlerContext, transfer: Transfer, quiet: number): void {
  const { store } = context.images;
  const first = parseKeys(transfer.state.header);
  const keys = { ...first, q: quiet || first.q };
  const given = keys.i && keys.I ? 'EINVAL:both an id and a number' : imageOf(context, keys, transfer);
  if (typeof given === 'string') return reply(context, keys, given);
  if (keys.a === 'q') return reply(context, keys);
  const replaced = keys.i ? store.newest(({ id }) => id === keys.i) : undefined;
  if (replaced) {
    removePlacements(context, store.placementsOf(replaced), false);
    store.remove(replaced);
  }
  const taken = new Set(Array.from(store.images.values(), ({ id }) => id));
  let id = keys.i;
  while (keys.I && (id === 0 || taken.has(id))) id++;
  const image = store.add({ ...given, id, number: keys.I });
  reply(context, keys, keys.a === 'T' ? put(context, keys, image) : undefined, id);
}

function named({ images }: HandlerContext, { i, I }: Keys): Image | undefined {
  return images.store.newest(({ id, number }) => (i ? id === i : I > 0 && number === I));
}

/** The placements on the screen that a deletion means. */
function placedAt({ emulator, images }: HandlerContext, keys: Keys, how: string): StoredPlacement[] {
  const { x, y } = how === 'c' ? emulator : { x: keys.x - 1, y: keys.y - 1 };
  const found = new Set<StoredPlacement>();
  for (let row = 0; row < emulator.rows; row++) {
    if ('cpqy'.includes(how) && row !== y) continue;
    for (const strip of emulator.strips(emulator.active, row)) {
      const placement = images.store.placements.get(strip.tile.key);
      if (!placement?.kitty || placement.kitty.isVirtual) continue;
      if ('cpqx'.includes(how) && (x < strip.x || x >= strip.x + strip.width)) continue;
      if (!'qz'.includes(how) || placement.kitty.z === keys.z) found.add(placement);
    }
  }
  return [...found];
}

function remove(context: HandlerContext, keys: Keys): void {
  const { store } = context.images;
  const how = keys.d.toLowerCase();
  const frees = how !== keys.d;
  if (/^[acpqxyz]$/.test(how)) return removePlacements(context, placedAt(context, keys, how), frees);
  const inRange = ({ id }: Image): boolean => how === 'r' && !!id && id >= keys.x && id <= keys.y;
  const one = how === 'i' || how === 'n' ? named(context, keys) : undefined;
  const images = one ? [one] : [...store.images.values()].filter(inRange);
  const placements = images.flatMap((image) => store.placementsOf(image));
  const isMeant = ({ kitty }: StoredPlacement): boolean => !one || !keys.p || kitty?.id === keys.p;
  removePlacements(context, placements.filter(isMeant), false);
  for (const image of images) if (frees && store.placementsOf(image).length === 0) store.remove(image);
}

export function takesData({ a }: Keys): boolean {
  return /^[tTqf]$/.test(a);
}

/** A command that comes without data. */
export function handleKitty(context: HandlerContext, keys: Keys): void {
  if (keys.i && keys.I) return reply(context, keys, 'EINVAL:both an id and a number');
  if (keys.a === 'd') return remove(context, keys);
  if (keys.a !== 'p') return reply(context, keys, 'ENOTSUP:animation is not supported');
  const image = named(context, keys);
  reply(context, keys, image ? put(context, keys, image) : 'ENOENT:no such image', image?.id);
}
