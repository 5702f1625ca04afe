// Keeps a count before the outer terminal's title, whatever the program does with that. Strings here are latin1.

import { printable } from '../../common/text.ts';
import { CSI, osc } from '../../screen/ansi.ts';

export const PUSH_TITLE = `${CSI}22;0t`;
export const POP_TITLE = `${CSI}23;0t`;
/** The only forms in which the daemon sends a change of title. */
const TITLE_CHANGE = /\x1b\]([02]);([^\x1b]*)\x1b\\|\x1b\[(22|23);2t/g;

export class Title {
  private count = 0;
  /** Stands in for the title of a program that has set none. */
  private name = '';
  private text = '';
  /** The titles that the program has pushed. The outer terminal's copy of one may have a count that is out of date. */
  private readonly stack: { text: string; hasCount: boolean }[] = [];

  /** Notes the program's titles, and returns its output with the count in them. */
  filter(output: string): string {
    return output.replace(TITLE_CHANGE, (sequence, kind?: string, text?: string, operation?: string) => {
      if (operation === '22') {
        this.stack.push({ text: this.text, hasCount: this.count > 0 });
        return sequence;
      }
      const popped = operation ? this.stack.pop() : undefined;
      this.text = text ?? popped?.text ?? '';
      if (this.count === 0 && !popped?.hasCount) return sequence;
      if (operation) return sequence + this.sequence;
      return (kind === '0' ? osc(`1;${text}`) : '') + this.sequence;
    });
  }

  /** Returns the sequences that bring the title up to date. */
  setCount(count: number, name: string): string {
    const before = this.sequence;
    this.count = count;
    this.name = Buffer.from(printable(name)).toString('latin1');
    return this.sequence === before ? '' : this.sequence;
  }

  /** Returns the sequences that bring back the user's own title, or the count if there is one. */
  reset(): string {
    this.text = '';
    this.stack.length = 0;
    return POP_TITLE + PUSH_TITLE + (this.count > 0 ? this.sequence : '');
  }

  private get sequence(): string {
    const { count, text, name, stack } = this;
    if (count > 0) return osc(`2;(${count}) ${text || name}`);
    // With no title of the program's, the user's own comes back where the terminal has a stack.
    return osc(`2;${text}`) + (text === '' && stack.length === 0 ? POP_TITLE + PUSH_TITLE : '');
  }
}
