// The menu that answers a coding agent's own dialog, from any terminal.

import type { Client } from '../../client/client.ts';
import { printable } from '../../common/text.ts';
import type { Approval } from '../../protocol/requests.ts';
import { cut } from '../../screen/widths.ts';
import { LineEditor } from '../line-editor.ts';
import { approvalLines, IRREVERSIBLE } from '../requests.ts';
import { wrap } from '../table.ts';
import { CANCEL, fullPage, type Menu, type MenuResult, page } from './menus.ts';
import { windowSize } from './outer.ts';

type Dialog = NonNullable<Approval['dialog']>;

/** A line that is being typed, and what Enter does with it. */
interface Entry {
  label: string;
  editor: LineEditor;
  enter(text: string): Promise<MenuResult> | undefined;
}

/** With more choices than this, a number needs Enter. */
const MAX_DIGIT = 9;
const TOO_LARGE = 'This dialog does not fit the window. Press g to go to its terminal, or Esc to go back.';

export class DialogMenu implements Menu {
  readonly isPrivate = true;
  private entry: Entry | undefined;

  constructor(
    private readonly client: Client,
    private readonly approval: Approval,
    private readonly dialog: Dialog,
  ) {}

  paint(): string {
    return this.draw() ?? page(wrap(TOO_LARGE, windowSize().cols));
  }

  press(key: string, shortcut: string): MenuResult | Promise<MenuResult> {
    const { client, approval, dialog, entry } = this;
    if (entry) {
      const ending = entry.editor.press(key);
      if (ending === 'cancelled') this.entry = undefined;
      return ending === 'entered' && this.draw() ? entry.enter(entry.editor.text.trim()) : undefined;
    }
    if (CANCEL.test(shortcut)) return null;
    if (shortcut === 'g' && approval.terminal) return client.get(approval.terminal);
    // A dialog can be answered only if all of it is on screen.
    if (!this.draw()) return undefined;
    if (shortcut === 'y' && this.allowsOnce) return client.approve(approval.id).then(() => 'approved');
    if (shortcut === 'n' && dialog.canDeny) this.askToDeny();
    if (!/^[1-9]$/.test(key)) return undefined;
    if (dialog.choices.length <= MAX_DIGIT) return this.choose(Number(key));
    this.ask('Number, then Enter', (text) => this.choose(Number(text))).press(key);
    return undefined;
  }

  private get allowsOnce(): boolean {
    return this.dialog.choices.some(({ effect }) => effect === 'allow');
  }

  private draw(): string | undefined {
    const { approval, entry } = this;
    const { cols } = windowSize();
    const last = entry
      ? `${entry.label}: ${cut(printable(entry.editor.text), Math.max(1, cols - entry.label.length - 2), true)}`
      : this.keys;
    return fullPage([...approvalLines(approval, cols), '', last], approval.irreversible && IRREVERSIBLE);
  }

  private get keys(): string {
    const { choices, canDeny } = this.dialog;
    const keys = [this.allowsOnce && 'y approve once', choices.length > 0 && 'a number chooses', canDeny && 'n deny'];
    return [...keys.filter(Boolean), 'g go there', 'Esc go back'].join(', ');
  }

  private choose(choice: number): Promise<MenuResult> | undefined {
    const answer = (text?: string): Promise<MenuResult> =>
      this.client.approve(this.approval.id, { choice, text }).then(() => 'answered');
    const chosen = this.dialog.choices[choice - 1];
    if (!chosen?.takesText) return chosen && answer();
    this.ask('Your answer, then Enter', (text) => (text ? answer(text) : undefined));
    return undefined;
  }

  /** Denying ends with Enter for every request, so that no Enter is left over for the program. */
  private askToDeny(): void {
    const takesReason = this.dialog.choices.some(({ effect, takesText }) => effect === 'deny' && takesText);
    this.ask(takesReason ? 'Reason to give, then Enter' : 'Enter denies', (reason) =>
      this.client.deny(this.approval.id, reason).then(() => 'denied'),
    );
  }

  private ask(label: string, enter: Entry['enter']): LineEditor {
    this.entry = { label, editor: new LineEditor(), enter };
    return this.entry.editor;
  }
}
