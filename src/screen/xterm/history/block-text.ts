// A block's text, straight from its packed cells. It is what `readText` gives row by row, and many times as fast.

import { NO_BYTES, toText, withRoom } from '../../../common/bytes.ts';
import { LF } from '../../ascii.ts';
import { type Block, openBlock } from './block.ts';
import { MAX_TEXT_GROWTH, writeText } from './packed-cells.ts';
import { IndexCursor, WRAPPED } from './row-index.ts';

let scratch = NO_BYTES;

/** Each line starts with a newline. */
export function textOfBlock(block: Block): string {
  const opened = openBlock(block);
  let at = 0;
  for (const row = new IndexCursor(block.index); row.next(); ) {
    scratch = withRoom(scratch, at + 1 + (row.end - row.start) * MAX_TEXT_GROWTH);
    if (!(row.flags & WRAPPED)) scratch[at++] = LF;
    at = writeText(opened, row.start, row.end, scratch, at);
  }
  return toText(scratch.subarray(0, at));
}
