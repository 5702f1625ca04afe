// A tool call's name and arguments in a form that can be read. Pure.

import { isWindowsPath } from '../../../common/host-paths.ts';
import { parseJson } from '../../../common/json.ts';
import type { TranscriptEntry } from '../../../protocol/agents.ts';

/** The arguments that say most about a call, as the agents name them. */
const TELLING = /^(pattern|query|url|(file|absolute|dir|notebook)?_?path|description|question)$/i;
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.*)/gm;
const MAX_SUBJECT_LENGTH = 200;

/** An MCP tool's own name comes before its server's, since a narrow screen cuts off the end. */
export function titleOf(name: string): string {
  return name.replace(/^mcp__(.+?)(?:__|\.)(.+)/, '$2 ($1)');
}

/** Pairs of a name and a value. Arguments that are no JSON object, such as a patch, are one value with no name. */
export function argumentsOf(text: string): [string, string][] {
  const parsed = parseJson(text);
  if (typeof parsed !== 'object' || parsed === null) return text ? [['', text]] : [];
  return Object.entries(parsed).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value, null, 2),
  ]);
}

/** One line that says what a call is about. A path in `cwd` is relative. */
export function subjectOf({ text, tool }: TranscriptEntry, cwd: string): string {
  const all = argumentsOf(text);
  const [, value = ''] = all.find(([name]) => TELLING.test(name)) ?? all[0] ?? [];
  const files = [...value.matchAll(PATCHED_FILE)].map(([, path]) => path).join(', ');
  const subject = tool?.command ?? (files || value).replaceAll(cwd + (isWindowsPath(cwd) ? '\\' : '/'), '');
  return subject.slice(0, MAX_SUBJECT_LENGTH).replace(/\s+/g, ' ');
}
