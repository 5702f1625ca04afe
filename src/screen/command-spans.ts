// Which command printed which lines. Lines are counted with their wrapped rows joined, so no resize changes a span.

/** It lasts until the next span starts. */
export interface CommandSpan {
  line: number;
  /** A number of the caller's choice. The lines between two commands have none. */
  command?: number;
  /** A search leaves these lines out. */
  isUnsearched?: true;
}

/** The older half is dropped when there are more. */
const MAX_SPANS = 20_000;

export function spanAt(spans: readonly CommandSpan[], line: number): CommandSpan | undefined {
  return spans.findLast((span) => span.line <= line);
}

export class CommandSpans {
  constructor(private spans: CommandSpan[] = []) {}

  /** The span's line is where the command was typed. */
  begin(span: CommandSpan): void {
    const last = this.spans.at(-1);
    // After output without a last newline, the prompt is on a line that belongs to the command before.
    const isShared = last?.line === span.line + 1 && last.command === undefined;
    this.add(isShared ? { ...span, line: last.line } : span);
  }

  end(nextLine: number): void {
    this.add({ line: nextLine });
  }

  /** The lines from this one on were erased, so what appears there is printed by whatever runs now. */
  erased(line: number): void {
    const last = this.spans.at(-1);
    if (last && last.line > line) this.add({ ...last, line });
  }

  /** Returns the spans that reach this line or a later one, and forgets the others. */
  since(line: number): CommandSpan[] {
    const first = this.spans.findLastIndex((span) => span.line <= line);
    this.spans = this.spans.slice(Math.max(0, first));
    return [...this.spans];
  }

  private add(span: CommandSpan): void {
    const { spans } = this;
    spans.length = 1 + spans.findLastIndex(({ line }) => line < span.line);
    if (spans.push(span) > MAX_SPANS) spans.splice(0, MAX_SPANS / 2);
  }
}
