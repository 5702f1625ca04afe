// What one slice of parsing has produced for viewers.

import { concat } from '../../common/bytes.ts';
import type { OutputKind } from '../../screen/screen.ts';

/** A function is called when its bytes are first wanted. */
type Part = Uint8Array | (() => Uint8Array);

export class Batch {
  private readonly parts: Part[] = [];
  private readonly kinds: OutputKind[] = [];
  private all: Uint8Array | undefined;

  get length(): number {
    return this.parts.length;
  }

  add(part: Part, kind: OutputKind): void {
    const last = this.parts.length - 1;
    const joined = kind === this.kinds[last] && join(this.parts[last] as Part, part);
    if (joined) this.parts[last] = joined;
    else {
      this.parts.push(part);
      this.kinds.push(kind);
    }
  }

  /** The output of these kinds, in order. */
  bytes(...wanted: OutputKind[]): Uint8Array {
    if (!this.kinds.every((kind) => wanted.includes(kind))) return this.select(wanted);
    this.all ??= this.select(wanted);
    return this.all;
  }

  private select(wanted: OutputKind[]): Uint8Array {
    const selected: Uint8Array[] = [];
    for (let index = 0; index < this.parts.length; index++) {
      if (!wanted.includes(this.kinds[index] as OutputKind)) continue;
      const part = this.parts[index] as Part;
      const bytes = typeof part === 'function' ? part() : part;
      this.parts[index] = bytes;
      selected.push(bytes);
    }
    return concat(selected);
  }
}

/** Spans that were cut from the same bytes are joined again without a copy. */
function join(first: Part, second: Part): Uint8Array | undefined {
  if (typeof first === 'function' || typeof second === 'function') return undefined;
  const adjoins = first.buffer === second.buffer && first.byteOffset + first.length === second.byteOffset;
  return adjoins ? new Uint8Array(first.buffer, first.byteOffset, first.length + second.length) : undefined;
}
