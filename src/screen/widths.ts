// Measures and cuts text as berth's terminals lay it out.

import { cellsOf } from './clusters.ts';

export function textWidth(text: string): number {
  return cellsOf(text).reduce((sum, cell) => sum + cell.width, 0);
}

export function cut(text: string, width: number, keepsEnd = false): string {
  if (textWidth(text) <= width) return text;
  const cells = keepsEnd ? cellsOf(text).reverse() : cellsOf(text);
  let room = width - 1;
  const kept = cells.flatMap((cell) => {
    room -= cell.width;
    return room >= 0 ? cell.text : [];
  });
  return keepsEnd ? `…${kept.reverse().join('')}` : `${kept.join('')}…`;
}
