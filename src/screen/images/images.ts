// A screen's images: it takes the sequences of all three protocols, and keeps the data as it was sent.
// Only headers are read, so no image costs more than the time to copy it.

import { DEFAULT_CELL, type ImageProtocol, MAX_SIXEL_SIDE, type Size } from '../../protocol/images.ts';
import { CSI, moveToColumn, osc } from '../ansi.ts';
import type { HandlerContext, ImageState } from '../context.ts';
import { finishFile, startFile } from './iterm.ts';
import { finishTransfer, handleKitty, type Keys, parseKeys, startTransfer, takesData } from './kitty.ts';
import { INDEX, layOut, place } from './placing.ts';
import { SIXEL_REGISTERS, type SixelState } from './sixel.ts';
import { ImageStore, type SavedStore } from './store.ts';
import { parseTile, TILE } from './tile.ts';
import { Transfer, type TransferState } from './transfer.ts';

export interface ImageOptions {
  /** The first serial. With another for each launch, tiles that are copied from elsewhere name nothing here. */
  firstSerial?: number;
  /** Inflates the start of some zlib data. Returns undefined if it is not that. */
  inflateStart?(bytes: Uint8Array): Uint8Array | undefined;
}

export interface SavedImages extends SavedStore {
  transfer?: TransferState;
  hasTiles: boolean;
  parts: Uint8Array[];
}

const FILE_PART = '1337;FilePart=';

export class Images implements ImageState {
  readonly store: ImageStore;
  /** What images are laid out by. It changes only through the log, so that a replay covers the same cells. */
  cell: Size = DEFAULT_CELL;
  /** It outlasts one sequence if the image comes in chunks. */
  transfer: Transfer | undefined;
  /** Set within a sequence that has data. */
  private open: { protocol: ImageProtocol; finish(): void } | undefined;

  constructor(
    private readonly context: HandlerContext,
    private readonly options: ImageOptions = {},
  ) {
    this.store = new ImageStore(options.firstSerial ?? 1);
  }

  get bytes(): number {
    return this.store.bytes + (this.transfer?.state.length ?? 0);
  }

  /** False as long as no cell has had one, so that a screen without images is never searched for them. */
  get hasTiles(): boolean {
    return this.context.emulator.hasTiles;
  }

  /** A program that hears of no protocol draws with characters, which is better than a placeholder. */
  mayOffer(protocol: ImageProtocol): boolean {
    return this.context.theme.images?.includes(protocol) ?? true;
  }

  inflateStart(bytes: Uint8Array): Uint8Array | undefined {
    return this.options.inflateStart?.(bytes);
  }

  /** `header` is all of a sequence before its data, from the byte after ESC. */
  start(header: string): void {
    const body = header.slice(1);
    if (header.startsWith('_')) this.startKitty(body.slice(1).replace(/;$/, ''));
    else if (body === FILE_PART) this.open = { protocol: 'iterm', finish() {} };
    else {
      const isSixel = header.startsWith('P');
      this.transfer = isSixel ? Transfer.start('sixel', '') : startFile(body.slice(body.indexOf('=') + 1, -1));
      this.open = { protocol: this.transfer.state.protocol, finish: () => this.finish() };
    }
  }

  data(bytes: Uint8Array): void {
    if (this.open?.protocol === this.transfer?.state.protocol) this.transfer?.add(bytes);
  }

  end(isAborted: boolean): void {
    if (isAborted) this.transfer = undefined;
    else this.open?.finish();
    this.open = undefined;
  }

  /** Returns false if the OSC is not about images. */
  handleCommand(payload: string): boolean {
    const { context } = this;
    if (payload.startsWith(`${TILE};`)) {
      if (parseTile(payload.replace(/^\d+;\d{1,4};/, ''))) context.draw(osc(payload));
    } else if (payload.startsWith('1337;MultipartFile='))
      this.transfer = startFile(payload.slice(payload.indexOf('=') + 1));
    else if (payload === '1337;FileEnd') {
      if (this.transfer?.state.protocol === 'iterm') this.finish();
    } else if (payload === '1337;ReportCellSize') {
      const { width, height } = context.theme.cell ?? this.cell;
      context.reply(osc(`${payload}=${height}.0;${width}.0;1.0`));
    } else return false;
    return true;
  }

  /** XTSMGRAPHICS. The number of colours and the largest size can be read, and stay as they are. */
  report(parameters: string): void {
    const [item = 0, action = 0] = parameters.split(';').map((parameter) => Number.parseInt(parameter, 10) || 0);
    const { emulator, theme } = this.context;
    const cell = theme.cell ?? this.cell;
    const size = [emulator.cols * cell.width, emulator.rows * cell.height].map((side) =>
      action === 4 ? MAX_SIXEL_SIDE : Math.min(side, MAX_SIXEL_SIDE),
    );
    const value = item === 1 ? SIXEL_REGISTERS : size.join(';');
    const error = item !== 1 && item !== 2 ? 1 : action < 1 || action > 4 ? 2 : this.mayOffer('sixel') ? 0 : 3;
    this.context.reply(`${CSI}?${Math.min(item, 9999)};${error};${error ? 0 : value}S`);
  }

  save(): SavedImages {
    const parts: Uint8Array[] = [];
    const store = this.store.save(parts);
    const { transfer } = this;
    return {
      ...store,
      hasTiles: this.hasTiles,
      transfer: transfer && { ...transfer.state },
      parts: [...parts, ...(transfer?.blocks ?? [])],
    };
  }

  restore(saved: SavedImages): void {
    const parts = [...saved.parts];
    this.store.restore(saved, parts);
    this.context.emulator.hasTiles = saved.hasTiles;
    this.transfer = saved.transfer && new Transfer(saved.transfer, parts);
  }

  /** Only the first chunk has all the keys. Any other command ends a transfer that is under way. */
  private startKitty(header: string): void {
    const keys = parseKeys(header);
    const { context } = this;
    const isChunk = /^(?:(?:[mqi]=\d+|a=[tTf])(?:,|$))*$/.test(header) && this.transfer?.state.protocol === 'kitty';
    if (!isChunk) this.transfer = takesData(keys) ? startTransfer(context, header, keys) : undefined;
    this.open = { protocol: 'kitty', finish: () => this.finishKitty(keys) };
  }

  private finishKitty(keys: Keys): void {
    const { transfer, context } = this;
    if (!takesData(keys)) return handleKitty(context, keys);
    if (keys.m === 1 || !transfer) return;
    this.transfer = undefined;
    finishTransfer(context, transfer, keys.q);
  }

  private finish(): void {
    const { transfer } = this;
    this.transfer = undefined;
    if (!transfer || transfer.state.refusal) return;
    if (transfer.state.sixel) this.showSixel(transfer.state.sixel, transfer.blocks);
    else finishFile(this.context, transfer);
  }

  /** As on a VT340, the cursor keeps its column, and goes down to the last row or to where the next band would start. */
  private showSixel({ width, height, y }: SixelState, blocks: Uint8Array[]): void {
    const { context, cell } = this;
    if (width === 0 || height === 0) return;
    const image = this.store.add({ format: 'sixel', width, height, blocks });
    const layout = layOut([0, 0, width, height], [0, 0, width, height], cell);
    const { x } = context.emulator;
    place(context, image, { ...layout, key: image.serial.toString(36), serial: image.serial });
    context.draw((y >= layout.rows * cell.height ? INDEX : '') + moveToColumn(x));
  }
}
