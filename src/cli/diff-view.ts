// A diff for a person to read. Nothing that a file holds reaches their terminal as a control character.

import { plural, printable } from '../common/text.ts';
import type { ChangedFile } from '../protocol/diff.ts';
import { readablePatch, remarksOn, totalsOf } from '../protocol/diff-text.ts';
import { cut, textWidth } from '../screen/widths.ts';
import { styled } from './styled-text.ts';

const STYLES = { header: '1', '@': '36', '+': '32', '-': '31' };
const MAX_BAR = 40;
const MIN_NAME = 20;
/** The columns that a name leaves for what follows it. */
const AFTER_NAME = 24;

type Paint = (sgr: string, text: string) => string;

const painter = (hasColor: boolean): Paint => (hasColor ? styled : (_, text) => text);

export function patchBytes({ patch, encoding }: ChangedFile): Buffer {
  return Buffer.from(patch ?? '', encoding);
}

export function patchView(file: ChangedFile, hasColor: boolean): string {
  const paint = painter(hasColor);
  let isHeader = true;
  return readablePatch(patchBytes(file).toString()).replace(/[^\n]+/g, (line) => {
    isHeader = line.startsWith('diff ') || (isHeader && !line.startsWith('@@'));
    const style = STYLES[isHeader ? 'header' : (line[0] as keyof typeof STYLES)];
    return style ? paint(style, line) : line;
  });
}

/** In the manner of `git diff --stat`. */
export function statView(files: ChangedFile[], width: number, hasColor: boolean): string {
  const paint = painter(hasColor);
  const names = files.map(({ oldPath, path }) => printable(oldPath === null ? path : `${oldPath} => ${path}`));
  const most = Math.max(1, ...files.map(({ additions, deletions }) => additions + deletions));
  const nameWidth = Math.min(Math.max(...names.map(textWidth)), Math.max(MIN_NAME, width - AFTER_NAME));
  const rows = files.map((file, index) => {
    const { additions, deletions, omitted } = file;
    const name = cut(names[index] ?? '', nameWidth, true);
    const count = `${additions + deletions || ''}`.padStart(`${most}`.length);
    const start = ` ${name}${' '.repeat(nameWidth - textWidth(name))} | ${count}`;
    return { start, additions, deletions, remarks: [...remarksOn(file), ...(omitted ? ['left out'] : [])].join(', ') };
  });
  const room = Math.min(MAX_BAR, ...rows.map(({ start, remarks }) => width - textWidth(start + remarks) - 4));
  const bar = (sign: '+' | '-', lines: number): string =>
    paint(STYLES[sign], sign.repeat(Math.ceil(lines * Math.min(1, Math.max(1, room) / most))));
  const lines = rows.map(({ start, additions, deletions, remarks }) =>
    [start, bar('+', additions) + bar('-', deletions), remarks].filter(Boolean).join(' ').trimEnd(),
  );
  const { additions, deletions } = totalsOf(files);
  const total = ` ${plural(files.length, 'file')} changed, ${plural(additions, 'insertion')}(+), ${plural(deletions, 'deletion')}(-)`;
  return `${[...lines, total].join('\n')}\n`;
}
