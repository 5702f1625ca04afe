// A menu on the outer terminal's alternate screen, for as long as it is open.

import { messageOf } from '../../protocol/errors.ts';
import { setMode } from '../../screen/ansi.ts';
import { Mode } from '../../screen/state.ts';
import { firstKey } from './key-presses.ts';
import type { Menu, MenuResult } from './menus.ts';
import type { OuterTerminal } from './outer.ts';

export interface Closing {
  choice: Exclude<MenuResult, undefined>;
  /** The input that came after the closing key. */
  rest: string;
}

export class MenuScreen {
  private readonly closing = new AbortController();

  constructor(
    private readonly outer: OuterTerminal,
    readonly menu: Menu,
  ) {
    outer.resetModes();
    void outer.write(setMode(1049, true) + setMode(Mode.cursorVisible, false) + this.pasteMode(true));
    if (menu.hasShortcuts) outer.keyPositions.start();
    menu.follow?.(() => void this.paint(), this.closing.signal);
    void this.paint();
  }

  async paint(): Promise<void> {
    const drawing = !this.closing.signal.aborted && this.menu.paint();
    if (drawing) await this.outer.write(drawing);
  }

  /** Returns undefined if the menu stays open. */
  async type(input: string): Promise<Closing | undefined> {
    for (let remaining = input; remaining; ) {
      const [press, rest] = firstKey(remaining);
      remaining = rest;
      if (!press) continue;
      const choice = await (async () => this.menu.press(press.key, press.shortcut))().catch(messageOf);
      if (choice !== undefined) return { choice, rest: this.menu.isPrivate ? '' : rest };
    }
    await this.paint();
    return undefined;
  }

  onClose(listener: () => void): void {
    this.closing.signal.addEventListener('abort', listener);
  }

  close(): void {
    this.closing.abort();
    this.outer.keyPositions.stop();
    void this.outer.write(this.pasteMode(false) + setMode(1049, false) + setMode(Mode.cursorVisible, true));
  }

  private pasteMode(isOn: boolean): string {
    return this.menu.takesPastes ? setMode(Mode.bracketedPaste, isOn) : '';
  }
}
