// Follows, for one outer terminal, a program that clears the screen soon after a resize. Rows that scroll off are then
// withheld, until it is known which of them the outer scrollback has already.

import { type Clearing, findSequel, seenPart } from '../../screen/reprints.ts';
import type { Screen } from '../../screen/screen.ts';

/** How long a program may take to begin its new print, and then to finish it. Without that bound, any `clear` would count. */
const REPRINT_MS = 3000;

interface Reprint {
  /** The first clearing, which took away what the outer terminal was showing. */
  clearing: Clearing;
  /** Where the outer scrollback ended then, once that is known. */
  seenTop?: number;
  /** The row at which the newest print starts. */
  from: number;
  startedAt: number;
  /** Whether the old history ended on the screen, when it was last looked for. */
  endsOnScreen?: boolean;
}

export class ReprintWatch {
  private resizedAt = Number.NEGATIVE_INFINITY;
  /** The screen's clearings as last seen. Undefined until the outer terminal has been sent anything. */
  private known: Clearing[] | undefined;
  private reprint: Reprint | undefined;

  get isWithholding(): boolean {
    return this.reprint !== undefined;
  }

  resized(): void {
    this.resizedAt = performance.now();
    this.paused();
  }

  /**
   * Call this when the print has paused. If it has come as far as the old history, it is over, and the outer scrollback
   * lacks nothing. Returns whether a snapshot is due.
   */
  paused(): boolean {
    if (!this.reprint) return false;
    const { endsOnScreen, startedAt } = this.reprint;
    if (endsOnScreen) this.reprint = undefined;
    return endsOnScreen || performance.now() - startedAt >= REPRINT_MS;
  }

  sent({ clearings }: Screen): void {
    this.known = clearings.latest;
  }

  /**
   * Call this after all output. Returns whether a new print has begun in it. A snapshot then has to take its place,
   * since some terminals copy the screen into their scrollback when it is cleared.
   */
  hasBegun({ clearings: { latest } }: Screen): boolean {
    const { known } = this;
    if (!known || known === latest) return false;
    this.known = latest;
    const [clearing, last] = [latest.find((one) => !known.includes(one)), latest.at(-1)];
    const now = performance.now();
    if (!clearing || !last || now - this.resizedAt >= REPRINT_MS) return false;
    this.reprint = { clearing, ...this.reprint, from: last.top, startedAt: now, endsOnScreen: false };
    return true;
  }

  /** Whether `resume` would end the withholding. */
  isDue(screen: Screen): boolean {
    return this.sequel(screen, false) !== undefined;
  }

  /** `top` is where the outer scrollback ends. Returns the row from which history is to be sent. */
  resume(screen: Screen, top: number, isLast: boolean): number {
    const { reprint } = this;
    if (!reprint) return top;
    reprint.seenTop ??= top;
    const sequel = this.sequel(screen, isLast);
    if (sequel !== undefined) this.reprint = undefined;
    return Math.min(sequel ?? Number.POSITIVE_INFINITY, screen.emulator.top);
  }

  private sequel({ emulator }: Screen, isLast: boolean): number | undefined {
    if (!this.reprint) return undefined;
    const { from, startedAt, seenTop = from } = this.reprint;
    const clearing = seenPart(this.reprint.clearing, seenTop);
    const isWhole = isLast || performance.now() - startedAt >= REPRINT_MS || clearing.rows.join('') === '';
    const found = findSequel(clearing, emulator, from, isWhole);
    // If it was no new print after all, the rows from before the clearing count too, as far as they are left.
    if (isWhole) return found ?? seenTop;
    // Rows that are still on the screen may yet scroll off.
    this.reprint.endsOnScreen = found !== undefined && found > emulator.top;
    return this.reprint.endsOnScreen ? undefined : found;
  }
}
