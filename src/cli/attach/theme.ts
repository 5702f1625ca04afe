// Asks the outer terminal for its colours and cell size, which the daemon needs to answer programs, and asks again
// whenever it says that they have changed (mode 2031). Attaching does not wait for the replies.

import type { Theme } from '../../protocol/stream-schemas.ts';
import { CSI, osc } from '../../screen/ansi.ts';
import { parseColor, resetColor } from '../../screen/colors.ts';
import type { OuterQueries } from './outer-queries.ts';

const PALETTE_SIZE = 16;
const SLOTS = [...Array.from({ length: PALETTE_SIZE }, (_, index) => `4;${index}`), '10', '11'];
const COLORS_CHANGED = /^\x1b\[\?997;\dn$/;

export class ThemeProbe {
  /** As of the last whole answer. A program that is told of a change must find all the new colours. */
  theme: Theme = {};
  private readonly replies: Theme = {};
  private unanswered = 0;
  /** Colours that the program has set. The outer terminal would report those, so it is asked once they are reset. */
  private overridden: string[] = [];
  private skipped: string[] = [];
  private isFollowing = false;

  constructor(
    private readonly queries: OuterQueries,
    private readonly onChange: (theme: Theme) => void,
  ) {
    queries.read((token) => this.takeReply(token));
  }

  start(): void {
    this.isFollowing = true;
    void this.ask();
  }

  /** Asks nothing more, since the replies would go to whoever has the tty next. */
  stop(): void {
    this.isFollowing = false;
  }

  /** Call this with the sequences that undo the program's modes, whenever they have changed. */
  modesChanged(undo: string): void {
    this.overridden = SLOTS.filter((slot) => undo.includes(resetColor(slot)));
    if (this.skipped.some((slot) => !this.overridden.includes(slot))) void this.ask();
  }

  private async ask(): Promise<void> {
    if (!this.isFollowing) return;
    this.skipped = this.overridden;
    const colors = SLOTS.filter((slot) => !this.skipped.includes(slot)).map((slot) => osc(`${slot};?`));
    this.unanswered++;
    await this.queries.ask(`${CSI}16t${colors.join('')}`);
    this.unanswered--;
    this.publish();
  }

  private takeReply(token: string): boolean {
    if (COLORS_CHANGED.test(token)) {
      void this.ask();
      return true;
    }
    const [, slot, spec = ''] = /^\x1b\](4;\d+|10|11);([^\x07\x1b]*)/.exec(token) ?? [];
    const [, height, width] = /^\x1b\[6;(\d+);(\d+)t$/.exec(token)?.map(Number) ?? [];
    if (slot === undefined && height === undefined) return false;
    const { replies } = this;
    const color = parseColor(spec);
    if (height && width && Math.max(height, width) <= 1000) replies.cell = { width, height };
    else if (color && slot === '10') replies.foreground = color;
    else if (color && slot === '11') replies.background = color;
    else if (color)
      replies.palette = Array.from({ length: PALETTE_SIZE }, (_, i) =>
        slot === `4;${i}` ? color : (replies.palette?.[i] ?? null),
      );
    // The background is asked last. It ends an answer that comes after it was given up.
    if (slot === '11') this.publish();
    return true;
  }

  private publish(): void {
    if (this.unanswered > 0 || JSON.stringify(this.replies) === JSON.stringify(this.theme)) return;
    this.theme = { ...this.replies };
    this.onChange(this.theme);
  }
}
