// TOML. A new table goes at the end of the file, and a new key at the end of its table.

import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { type Format, isObject, lineEndOf, type Path, splice } from './format.ts';

function treeOf(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: '1.1' });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new Error(`It is not valid TOML: ${error.message.toLowerCase()} in line ${error.lineNumber}`);
  }
}

function tableAt(text: string, at: Path): AST.TOMLTable | undefined {
  const tables = treeOf(text).body[0].body.filter((node) => node.type === 'TOMLTable');
  return tables.find(({ resolvedKey }) => resolvedKey.join('\0') === at.join('\0'));
}

function notATable(at: Path): Error {
  return new Error(`berth can change ${at.join('.')} only if it is written as a table, under [${at.join('.')}]`);
}

/** Strings, booleans and lists of them are written as in JSON. */
function lineOf([key, value]: [Path[0] | undefined, unknown]): string {
  return `${key} = ${JSON.stringify(value).replaceAll('","', '", "')}`;
}

function appendTable(text: string, at: Path, table: Record<string, unknown>): string {
  const entries = Object.entries(table);
  const [key = '', inner] = entries[0] ?? [];
  if (isObject(inner)) return appendTable(text, [...at, key], inner);
  const lineEnd = lineEndOf(text);
  const lines = [`[${at.join('.')}]`, ...entries.map(lineOf)].join(lineEnd);
  const end = text.search(/[\r\n]*$/);
  const appended = text ? splice(text, end, end, lineEnd + lineEnd + lines) : lines + lineEnd;
  try {
    treeOf(appended);
  } catch {
    // An inline table cannot be continued elsewhere.
    throw notATable(at.slice(0, -1));
  }
  return appended;
}

function insert(text: string, at: Path, value: unknown): string {
  if (isObject(value)) return appendTable(text, at, value);
  const table = tableAt(text, at.slice(0, -1));
  if (!table) throw notATable(at.slice(0, -1));
  const end = table.range[1] + text.slice(table.range[1]).search(/[\r\n]|$/);
  return splice(text, end, end, lineEndOf(text) + lineOf([at.at(-1), value]));
}

function remove(text: string, at: Path): string {
  const isWanted = ({ key }: AST.TOMLKeyValue): boolean => getStaticTOMLValue(key).join('\0') === at.at(-1);
  const node = tableAt(text, at) ?? tableAt(text, at.slice(0, -1))?.body.find(isWanted);
  if (!node) throw notATable(at);
  const [start, end] = node.range;
  const lineEnds = node.type === 'TOMLTable' ? /(\r?\n){0,2}[ \t]*$/ : /\r?\n[ \t]*$/;
  return splice(text, text.slice(0, start).search(lineEnds), end);
}

export const toml: Format = {
  empty: '',
  parse: (text) => getStaticTOMLValue(treeOf(text)),
  insert,
  remove,
  paddingAt: () => '',
};
