// Follows whether the outer window has the focus, by the reports that the program has asked for (mode 1004), as coding
// agents do. berth asks for none itself, so the outer terminal's modes stay the program's. Strings here are latin1.

import { EventEmitter } from 'node:events';
import { CSI, setMode } from '../../screen/ansi.ts';

const FOCUS_MODE = 1004;

export class Focus extends EventEmitter<{ changed: []; used: [] }> {
  /** A terminal that reports nothing is taken to have it. */
  isFocused = true;

  /** Once the reports are off, none would say that the focus is back. The daemon sends each mode in a sequence of its own. */
  drawn(output: string): void {
    const isOff = output.lastIndexOf(setMode(FOCUS_MODE, false)) > output.lastIndexOf(setMode(FOCUS_MODE, true));
    if (isOff) this.set(true);
  }

  /** `isKey` says that the token was typed, and keys reach only a window that has the focus. */
  received(token: string, isKey: boolean): void {
    if (token === `${CSI}O`) this.set(false);
    else if (isKey || token === `${CSI}I`) this.used();
  }

  used(): void {
    this.set(true);
    this.emit('used');
  }

  private set(isFocused: boolean): void {
    if (isFocused === this.isFocused) return;
    this.isFocused = isFocused;
    this.emit('changed');
  }
}
