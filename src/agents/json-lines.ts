// Follows a transcript that an agent appends to, with one JSON value on each line.

import { open } from 'node:fs/promises';
import { MiB } from '../common/bytes.ts';
import { parseJson } from '../common/json.ts';
import type { TranscriptEntry } from '../protocol/agents.ts';
import type { TranscriptReader } from './definition.ts';

/** Of a longer transcript only the end is read. */
export const MAX_TRANSCRIPT_BYTES = 32 * MiB;

/** `entriesOf` gets the value of each whole line once, in order. */
export function followJsonLines(path: string, entriesOf: (value: unknown) => TranscriptEntry[]): TranscriptReader {
  let position = 0;
  return {
    async read() {
      const file = await open(path);
      try {
        const { size } = await file.stat();
        const start = Math.max(size < position ? 0 : position, size - MAX_TRANSCRIPT_BYTES);
        const entries: TranscriptEntry[] = [];
        let unfinished: Buffer[] = [];
        let offset = start;
        // It is read in pieces, so that a long transcript does not hold up other terminals.
        for await (const piece of file.createReadStream({ start, autoClose: false }) as AsyncIterable<Buffer>) {
          const end = piece.lastIndexOf('\n') + 1;
          if (end > 0) {
            const lines = Buffer.concat([...unfinished, piece.subarray(0, end)])
              .toString()
              .split('\n');
            // The first line may have been cut, and a crash may have left half of one.
            for (const value of lines.slice(0, -1).map(parseJson)) if (value) entries.push(...entriesOf(value));
            [unfinished, position] = [[], offset + end];
          }
          unfinished.push(piece.subarray(end));
          offset += piece.length;
        }
        return entries;
      } finally {
        await file.close();
      }
    },
  };
}
