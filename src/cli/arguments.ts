// Turns the words of a command line into values, or says what was expected.

import { InvalidArgumentError } from 'commander';
import { fitGrid, type Grid, MAX_GRID, MIN_GRID, sameGrid } from '../protocol/grid.ts';
import { parseDuration } from '../protocol/units.ts';

export function grid(text: string): Grid {
  const [, cols, rows] = /^(\d+)[x×](\d+)$/i.exec(text) ?? [];
  const given = { cols: Number(cols), rows: Number(rows) };
  if (sameGrid(given, fitGrid(given))) return given;
  const ranges = `${MIN_GRID.cols} to ${MAX_GRID.cols} columns and ${MIN_GRID.rows} to ${MAX_GRID.rows} rows`;
  throw new InvalidArgumentError(`Give COLUMNSxROWS, such as 120x40, with ${ranges}.`);
}

/** A bare number is seconds, as for sleep(1) and timeout(1). */
export function duration(text: string): number {
  const ms = parseDuration(text) ?? parseDuration(`${text}s`);
  if (ms === undefined) throw new InvalidArgumentError('Give a duration such as 500ms, 30s or 2h.');
  return ms;
}

export function count(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function assignments(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Give NAME=VALUE.');
  return { ...earlier, [name]: value };
}
