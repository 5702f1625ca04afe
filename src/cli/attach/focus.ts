// Follows whether the outer window has the focus. berth keeps focus reports (mode 1004) on for itself, and passes
// them to the program only while that has asked for them. Strings here are latin1.

import { EventEmitter } from 'node:events';
import { CSI, setMode } from '../../screen/ansi.ts';

const FOCUS_MODE = 1004;
export const REPORT_FOCUS = setMode(FOCUS_MODE, true);
export const STOP_REPORTING_FOCUS = setMode(FOCUS_MODE, false);
/** The daemon sends each mode in a sequence of its own. A soft reset turns this one off in some terminals. */
const MODE_CHANGE = /\x1b\[(?:\?1004[hl]|!p)/g;

export class Focus extends EventEmitter<{ changed: []; used: [] }> {
  /** A terminal that reports nothing is taken to have it. */
  isFocused = true;
  private isWanted = false;

  /** Notes what the program asks for, and returns its output with the reports left on. */
  filter(output: string): string {
    return output.replace(MODE_CHANGE, (sequence) => {
      this.isWanted = sequence === REPORT_FOCUS;
      if (sequence === STOP_REPORTING_FOCUS) return '';
      return this.isWanted ? sequence : sequence + REPORT_FOCUS;
    });
  }

  /** Returns true for a report that the program must not get. */
  takeReport(token: string): boolean {
    if (token !== `${CSI}I` && token !== `${CSI}O`) return false;
    this.set(token === `${CSI}I`);
    return !this.isWanted;
  }

  /** Keys reach only a window that has the focus. */
  typed(): void {
    this.set(true);
  }

  private set(isFocused: boolean): void {
    const hasChanged = isFocused !== this.isFocused;
    this.isFocused = isFocused;
    if (hasChanged) this.emit('changed');
    if (isFocused) this.emit('used');
  }
}
