// Reads a TOML file as editors save it, and names what is wrong by its key and line.

import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { maskCredentials } from '../../../common/credentials.ts';
import { BerthError } from '../../../protocol/errors.ts';
import { type KeyPath, lineOf, valueAt } from './lines.ts';

export type ConfigProblem = [key: KeyPath, what: string];

const MAX_PROBLEMS = 5;

/** The decoder drops a byte order mark. */
export function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const encoding =
    first === 0xff && second === 0xfe ? 'utf-16le' : first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function knownKeys(schema: unknown, table: KeyPath): string {
  if (schema instanceof z.ZodPrefault || schema instanceof z.ZodDefault) return knownKeys(schema.unwrap(), table);
  if (schema instanceof z.ZodRecord) return knownKeys(schema.valueType, table.slice(1));
  if (schema instanceof z.ZodArray) return knownKeys(schema.element, table.slice(1));
  const shape = schema instanceof z.ZodObject ? schema.shape : {};
  return table.length === 0
    ? Object.keys(shape).join(', ')
    : knownKeys(valueAt(shape, table.slice(0, 1)), table.slice(1));
}

function describe(issue: z.core.$ZodIssue, schema: z.ZodType, document: unknown): ConfigProblem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => [
      [...path, key],
      `unknown key "${[...path, key].join('.')}" (known here: ${knownKeys(schema, path)})`,
    ]);
  }
  if (valueAt(document, path) === undefined) return [[path.slice(0, -1), `${path.join('.')} is missing`]];
  const expected = issue.code === 'invalid_value' ? `must be one of ${issue.values.join(', ')}` : issue.message;
  return [[path, `${path.join('.')} = ${JSON.stringify(valueAt(document, path))}: ${expected}`]];
}

/** Formats the first few problems, each with its line number. The file must be valid TOML. */
export function formatProblems(problems: ConfigProblem[], bytes: Uint8Array, path: string): string {
  const text = decode(bytes);
  const located = problems.slice(0, MAX_PROBLEMS).map(([key, what]) => `${path}, line ${lineOf(text, key)}: ${what}`);
  return located.join('\n');
}

export function parseToml<Schema extends z.ZodType>(schema: Schema, bytes: Uint8Array, path: string): z.output<Schema> {
  const text = decode(bytes);
  let document: unknown;
  try {
    document = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const [reason = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    const line = maskCredentials(text.split('\n')[error.line - 1] ?? '')
      .trim()
      .slice(0, 80);
    throw new BerthError('invalid_config', `${path}, line ${error.line}: ${reason}, in: ${line}`);
  }
  const { data, error } = schema.safeParse(document);
  if (!error) return data;
  const problems = error.issues.slice(0, MAX_PROBLEMS).flatMap((issue) => describe(issue, schema, document));
  throw new BerthError('invalid_config', formatProblems(problems, bytes, path));
}
