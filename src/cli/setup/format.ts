// How a settings file is read and edited. An edit only inserts or deletes text, and `remove` undoes `insert` exactly.

/** Keys of objects, and indexes of lists. */
export type Path = (string | number)[];

export interface Format {
  /** The text of a file with no settings. */
  empty: string;
  /** Throws an error that names the line. */
  parse(text: string): unknown;
  /** Adds a value at the end of the object or list that holds `at`. That must exist. */
  insert(text: string, at: Path, value: unknown): string;
  /** If this leaves only blanks in the object or list that held it, they become `padding`. */
  remove(text: string, at: Path, padding?: string): string;
  /** The blanks in an object or a list that has nothing else. */
  paddingAt(text: string, at: Path): string;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, at: Path): unknown {
  return at.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], root);
}

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

export function splice(text: string, start: number, end: number, inserted = ''): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
