// A launch's newest checkpoint, in its store. The body is a list of parts. The daemon names those that stay from the
// checkpoint before, and sends only the others. The keeper does not look inside them.

import { concat } from '../common/bytes.ts';
import { BerthError } from '../protocol/errors.ts';
import type { Checkpoint, ToKeeper } from '../protocol/keeper.ts';
import { type Records, records } from './records.ts';
import type { Extent, Store } from './store.ts';

export type CheckpointCall = Omit<ToKeeper['putCheckpoint'], 'key'>;

/** A frame that is in the store, or is about to be. */
type Stored = Extent | Uint8Array;

export class StoredCheckpoint {
  /** Undefined while there is no checkpoint. */
  position: number | undefined;
  private header: Stored | undefined;
  /** By their ids, in the body's order. */
  private parts = new Map<number, Stored>();

  constructor(private readonly store: Store) {}

  /** What a rewrite of the store has to keep. Pass what it returns for these to `moved`. */
  get frames(): Stored[] {
    return this.header ? [this.header, ...this.parts.values()] : [];
  }

  describe(): Checkpoint | null {
    return this.header ? (this.decode(this.header).header as Records['checkpoint']) : null;
  }

  body(): Uint8Array {
    return concat(Array.from(this.parts.values(), (part) => this.decode(part).body));
  }

  /** The new checkpoint counts once the store has been rewritten. */
  replace({ position, summary, parts }: CheckpointCall, bytes: Uint8Array): void {
    const next = new Map<number, Stored>();
    let at = 0;
    for (const [id, length] of parts ?? [[0, bytes.length]]) {
      const part =
        length === undefined ? this.parts.get(id) : records.encode('part', { id }, bytes.subarray(at, at + length));
      if (!part) throw new BerthError('invalid_request', `The checkpoint before this one has no part ${id}.`);
      next.set(id, part);
      at += length ?? 0;
    }
    this.position = position;
    this.header = records.encode('checkpoint', { position, summary });
    this.parts = next;
  }

  moved([header, ...parts]: Extent[]): void {
    this.header = header;
    this.parts = new Map(Array.from(this.parts.keys(), (id, index) => [id, parts[index] as Extent]));
  }

  /** Takes in a record that is in the store. */
  index(header: Records['checkpoint' | 'part'], extent: Extent): void {
    if ('id' in header) this.parts.set(header.id, extent);
    else [this.position, this.header] = [header.position, extent];
  }

  private decode(frame: Stored): { header: unknown; body: Uint8Array } {
    return records.decode(frame instanceof Uint8Array ? frame : this.store.view(frame)) as ReturnType<
      typeof this.decode
    >;
  }
}
