// Finds out which image protocols the outer terminal speaks. Until it has answered, images show as placeholders.

import { ownTty } from '../../platform/own-tty.ts';
import { IMAGE_PROTOCOLS, type ImageProtocol, type Size } from '../../protocol/images.ts';
import type { Theme } from '../../protocol/stream-schemas.ts';
import { CSI, osc, ST } from '../../screen/ansi.ts';
import type { OuterQueries } from './outer-queries.ts';

const SIXEL = 4;
const VT220 = 62;
const KITTY_QUERY = `\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA${ST}`;
/** iTerm2's images have no query of their own, but the terminals that show them answer this. */
const ITERM_QUERY = osc('1337;ReportCellSize');
const CELL_QUERY = `${CSI}16t`;

export class ImageProbe {
  found: Pick<Theme, 'images' | 'cell'> = {};
  private mayAsk = false;
  private readonly spoken = new Set<ImageProtocol>();
  private cell: Size | undefined;
  private hasAsked = false;

  constructor(
    private readonly queries: OuterQueries,
    private readonly onChange: () => void,
  ) {
    queries.read((token) => this.takeReply(token));
  }

  /** It starts from the next reply to a request for device attributes. */
  start(): void {
    this.mayAsk = true;
  }

  stop(): void {
    this.mayAsk = false;
  }

  /** The font may have changed. */
  resized(): void {
    if (this.found.images?.length) void this.publish();
  }

  private takeReply(token: string): boolean {
    const attributes = /^\x1b\[\?([\d;]*)c$/.exec(token)?.[1];
    if (attributes !== undefined && this.mayAsk && !this.hasAsked) void this.ask(attributes.split(';').map(Number));
    if (token.startsWith('\x1b_Gi=31;OK')) this.spoken.add('kitty');
    const [, ...size] = /^\x1b\]1337;ReportCellSize=([\d.]+);([\d.]+)(?:;([\d.]+))?/.exec(token) ?? [];
    if (size.length === 0) return false;
    this.spoken.add('iterm');
    this.setCell(size.map((points) => Math.round(Number(points) * Number(size[2] ?? 1))));
    return true;
  }

  private setCell([height = 0, width = 0]: number[]): void {
    if (Math.min(width, height) >= 1 && Math.max(width, height) <= 1000) this.cell = { width, height };
  }

  private async askForCell(): Promise<undefined> {
    const stopReading = this.queries.read((token) => {
      const [, ...size] = /^\x1b\[6;(\d+);(\d+)t$/.exec(token) ?? [];
      this.setCell(size.map(Number));
      return size.length > 0;
    });
    if (this.mayAsk) await this.queries.ask(CELL_QUERY);
    stopReading();
  }

  private async ask([level = 0, ...features]: number[]): Promise<void> {
    this.hasAsked = true;
    if (features.includes(SIXEL)) this.spoken.add('sixel');
    // Those that claim less, such as tmux and macOS's Terminal, would take kitty's query for a title or print it.
    if (level >= VT220) await this.queries.ask(KITTY_QUERY + ITERM_QUERY);
    await this.publish();
  }

  /** An image must fit its cells exactly. Not every such terminal answers a query for their size, but a Unix tty has it. */
  private async publish(): Promise<void> {
    const images = IMAGE_PROTOCOLS.filter((protocol) => this.spoken.has(protocol));
    const told = images.length > 0 ? await (ownTty.cellSize?.() ?? this.askForCell()) : undefined;
    const cell = told ?? this.cell;
    this.found = { images, ...(cell && { cell }) };
    this.onChange();
  }
}
