// While a key is for berth itself, a terminal that has kitty's protocol is asked to say where on the keyboard it is.
// So a shortcut works in a layout that has no Latin letters. Strings here are latin1.

import { CSI } from '../../screen/ansi.ts';
import type { OuterQueries } from './outer-queries.ts';

/** Every key as a sequence, with its alternates and its text. */
const FLAGS = 1 | 4 | 8 | 16;
/** Output that changes the keyboard's flags, or the screen whose flags count. */
const CHANGES_FLAGS = /\x1b\[([<=>][\d;]*u|\?(47|1047|1049)[hl]|!p)/;

export class KeyPositions {
  private isSupported = false;
  private isWanted = false;
  private isOn = false;
  private endings = 0;

  constructor(
    private readonly queries: OuterQueries,
    private readonly write: (sequences: string) => unknown,
  ) {
    queries.read((token) => {
      const isFlags = /^\x1b\[\?\d+u$/.test(token);
      this.isSupported ||= isFlags;
      return isFlags;
    });
  }

  /** Whether keys may arrive in a form that the program has not asked for. */
  get isInForce(): boolean {
    return this.isOn || this.endings > 0;
  }

  /** The reply comes within the next batch of queries. */
  probe(): void {
    this.write(`${CSI}?u`);
  }

  start(): void {
    this.isWanted = true;
    this.resume();
  }

  stop(): void {
    this.isWanted = false;
    this.pause();
  }

  /** The program's flags must be on top when it changes them. */
  beforeOutput(output: string): void {
    if (this.isOn && CHANGES_FLAGS.test(output)) this.pause();
  }

  pause(): void {
    if (!this.isOn) return;
    this.isOn = false;
    this.endings++;
    void this.queries.ask(`${CSI}<u`).then(() => this.endings--);
  }

  resume(): void {
    if (this.isOn || !this.isWanted || !this.isSupported) return;
    this.isOn = true;
    this.write(`${CSI}>${FLAGS}u`);
  }
}
