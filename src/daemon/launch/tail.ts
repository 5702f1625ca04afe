// The newest output, as viewers got it. It answers "what is new since this sequence", which a screen cannot.
// The start of the last command's output is kept too, however much follows it.

import { KiB, MiB } from '../../common/bytes.ts';
import { Compressible } from '../../common/compressible.ts';
import { zlib } from './compression.ts';
import { type Piece, readPieces, type TailBlock, TailBlockWriter } from './tail-block.ts';

/** At least this much is held. Output is dropped a block at a time. */
const MIN_BYTES = 512 * KiB;
/** Each piece takes some bytes of its own, so a program that writes a byte at a time gets fewer. */
const MAX_PIECES = 16_384;
const MAX_COMMANDS = 1000;
/** How much of a command's start is kept. An exec gets more, since its caller may page through it. */
const START_BYTES = 32 * KiB;
const EXEC_START_BYTES = 2 * MiB;

export interface TailBounds {
  /** Output before this position is gone, except for the kept start. */
  start: number;
  /** The kept start reaches from `from` to `to`, in the first `count` blocks, and may grow by `room` bytes. */
  kept?: { from: number; to: number; count: number; room: number };
  /** The log positions around the output of each command that has ended, oldest first. */
  commands?: [start: number, end: number][];
}

export interface SavedTail extends TailBounds {
  blocks: Omit<TailBlock, 'content'>[];
}

function total(blocks: TailBlock[], key: 'bytes' | 'pieces'): number {
  return blocks.reduce((sum, block) => sum + block[key], 0);
}

export class Tail {
  private writer = new TailBlockWriter();

  constructor(
    private readonly bounds: TailBounds = { start: 0 },
    private readonly blocks: TailBlock[] = [],
  ) {}

  /** `parts` has the content of each block. */
  static restore({ blocks, ...bounds }: SavedTail, parts: Uint8Array[]): Tail {
    const restored = blocks.map((block, i) => ({ ...block, content: new Compressible(parts[i] as Uint8Array, zlib) }));
    // The last block is the writer's, even if it is empty.
    const unfinished = restored.pop();
    const tail = new Tail(bounds, restored);
    for (const piece of unfinished ? readPieces(unfinished) : []) tail.writer.add(piece);
    return tail;
  }

  keepStart(from: number, isExec: boolean): void {
    this.blocks.splice(0, this.bounds.kept?.count ?? 0);
    this.bounds.kept = { from, to: from, count: 0, room: isExec ? EXEC_START_BYTES : START_BYTES };
  }

  /** Remembers where each new command ends. `latest` is oldest first. */
  noteEnds(latest: { start: number; end?: number }[]): void {
    this.bounds.commands ??= [];
    const { commands } = this.bounds;
    for (const { start, end } of latest)
      if (end !== undefined && start > (commands.at(-1)?.[0] ?? -1)) commands.push([start, end]);
    commands.splice(0, commands.length - MAX_COMMANDS);
  }

  endOf(start: number): number | undefined {
    return this.bounds.commands?.findLast(([one]) => one === start)?.[1];
  }

  add(piece: Piece): void {
    this.writer.add(piece);
    if (!this.writer.isFull) return;
    this.blocks.push(this.writer.toBlock());
    this.writer = new TailBlockWriter();
    this.dropOldest();
  }

  /** Returns the output in this range of the log. If some is no longer held, it was before the piece at index `gapAt`. */
  between(since: number, until: number): { pieces: Piece[]; gapAt: number | undefined } {
    const { start, kept } = this.bounds;
    const pieces = [...this.blocks, this.writer.toBlock()]
      .filter(({ end }, index, all) => end > since && (all[index - 1]?.end ?? 0) < until)
      .flatMap(readPieces)
      .filter(({ end }) => end > since && end <= until && (end > start || end > (kept?.from ?? 0)));
    const isKept = kept && since >= kept.from && kept.to >= Math.min(start, until);
    if (since >= start || isKept) return { pieces, gapAt: undefined };
    return { pieces, gapAt: pieces.filter(({ end }) => end <= start).length };
  }

  /** A finished block gives the same part each time. */
  *save(): Generator<void, { tail: SavedTail; parts: Uint8Array[] }> {
    const blocks: SavedTail['blocks'] = [];
    const parts: Uint8Array[] = [];
    for (const { content, ...facts } of [...this.blocks, this.writer.toBlock()]) {
      blocks.push(facts);
      parts.push(content.compressed(zlib));
      yield;
    }
    return { tail: { ...this.bounds, blocks }, parts };
  }

  private dropOldest(): void {
    const { blocks, bounds } = this;
    const { kept } = bounds;
    for (;;) {
      const first = kept?.count ?? 0;
      const [oldest, ...newer] = blocks.slice(first);
      if (!oldest || (total(newer, 'bytes') < MIN_BYTES && total(newer, 'pieces') < MAX_PIECES)) return;
      const { end, bytes } = oldest;
      bounds.start = end;
      if (kept && end > kept.from && kept.room > 0 && total(blocks.slice(0, first), 'pieces') < MAX_PIECES)
        Object.assign(kept, { to: end, count: first + 1, room: kept.room - Math.min(bytes, end - kept.from) });
      else blocks.splice(first, 1);
    }
  }
}
