// Reads config.toml as editors save it, and names what is wrong by its key and line.

import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { type Config, configSchema } from '../../protocol/config.ts';
import { BerthError } from '../../protocol/errors.ts';

type KeyPath = readonly PropertyKey[];

const MAX_PROBLEMS = 5;

/** The decoder drops a byte order mark. */
function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const encoding =
    first === 0xff && second === 0xfe ? 'utf-16le' : first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function valueAt(value: unknown, path: KeyPath): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], value);
}

/** The parser keeps no positions, so this finds the shortest start of the file that has the key. */
function lineOf(text: string, path: KeyPath): number {
  const lines = text.split('\n');
  let lastWithout = 0;
  for (let count = 1; count <= lines.length; count++) {
    try {
      if (valueAt(parse(lines.slice(0, count).join('\n')), path) !== undefined) break;
      lastWithout = count;
    } catch {
      // The cut fell inside a value of several lines.
    }
  }
  return lastWithout + 1;
}

function knownKeys(table: KeyPath): string {
  const inner = table.length === 0 ? configSchema : (valueAt(configSchema.shape, table) as z.ZodPrefault).unwrap();
  return inner instanceof z.ZodObject ? Object.keys(inner.shape).join(', ') : '';
}

function describe(issue: z.core.$ZodIssue, document: unknown): [KeyPath, string][] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => [
      [...path, key],
      `unknown key "${[...path, key].join('.')}" (known here: ${knownKeys(path)})`,
    ]);
  }
  const expected = issue.code === 'invalid_value' ? `must be one of ${issue.values.join(', ')}` : issue.message;
  return [[path, `${path.join('.')} = ${JSON.stringify(valueAt(document, path))}: ${expected}`]];
}

export function parseConfig(bytes: Uint8Array, path: string): Config {
  const text = decode(bytes);
  let document: unknown;
  try {
    document = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const [reason = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    const line = text.split('\n')[error.line - 1]?.trim().slice(0, 80);
    throw new BerthError('invalid_config', `${path}, line ${error.line}: ${reason}, in: ${line}`);
  }
  const { data, error } = configSchema.safeParse(document);
  if (data) return data;
  const problems = error.issues.flatMap((issue) => describe(issue, document)).slice(0, MAX_PROBLEMS);
  throw new BerthError(
    'invalid_config',
    problems.map(([key, what]) => `${path}, line ${lineOf(text, key)}: ${what}`).join('\n'),
  );
}
