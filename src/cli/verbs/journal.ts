// The verbs that report on past commands: journal and quote.

import { resolve } from 'node:path';
import { printableLines } from '../../common/text.ts';
import type { JournalQuery, JournalRow, QuoteRequest } from '../../protocol/activity.ts';
import { fullName } from '../../protocol/names.ts';
import type { Invocation } from '../invocation.ts';
import { table } from '../table.ts';
import { toJson } from '../text.ts';
import { localTime } from '../times.ts';

interface JournalOptions extends Omit<JournalQuery, 'workspaceOf'> {
  workspace?: string;
  format?: 'jsonl' | 'csv';
  follow?: boolean;
}

const PAGE_ROWS = 1000;
const DEFAULT_ROWS = 50;
const COLUMNS = [
  { title: 'STARTED' },
  { title: 'TERMINAL', least: 10 },
  { title: 'RESULT' },
  { title: 'ACTOR', least: 6 },
  { title: 'COMMAND', least: 20 },
];
const CSV_TITLES =
  'id,startedAt,endedAt,terminal,name,workspace,cwd,actorKind,actorName,approval,command,outcome,exitCode,signal,detectedBy';

export async function quote(invocation: Invocation, terminal: string, request: QuoteRequest): Promise<void> {
  const quoted = await invocation.client.quote(terminal, request);
  invocation.report(quoted, printableLines(quoted.markdown));
}

/**
 * A leading apostrophe keeps a spreadsheet from taking the text for a formula, a number or a date. Control characters
 * are spelt out, also for a file or a pipe: either may end up on a terminal.
 */
function csvField(value: string | number | null): string {
  if (typeof value !== 'string') return `${value ?? ''}`;
  const text = printableLines(value);
  return `"${(/^\s*[=+\-@＝＋－＠]|^[\t']|^[\d\s.,:/eE-]+$/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function toCsv(row: JournalRow): string {
  const fields = { ...row, actorKind: row.actor.kind, actorName: row.actor.name } as unknown as Record<
    string,
    string | number | null
  >;
  return `${CSV_TITLES.split(',')
    .map((title) => csvField(fields[title] ?? null))
    .join(',')}\r`;
}

function toCells({
  startedAt,
  terminal,
  name,
  outcome,
  exitCode,
  signal,
  detectedBy,
  actor,
  command,
}: JournalRow): string[] {
  const ending = `${signal ?? exitCode ?? outcome}`;
  const results = {
    estimated: 'estimated',
    prompt: 'sent',
    agent: `${ending} (reported)`,
    marker: ending,
    exec: ending,
  };
  return [
    localTime(startedAt),
    fullName({ id: terminal, name }),
    results[detectedBy],
    actor.name,
    command.replaceAll('\n', ' ↵ ') || '(not recorded)',
  ];
}

async function* pages({ client }: Invocation, query: JournalQuery, limit: number): AsyncGenerator<JournalRow[]> {
  let { before } = query;
  for (let left = limit; left > 0; left -= PAGE_ROWS) {
    const rows = await client.journal({ ...query, before, limit: Math.min(left, PAGE_ROWS) });
    yield rows;
    if (rows.length < PAGE_ROWS) return;
    before = rows.at(-1)?.id;
  }
}

/** The last rows, oldest first, and then each command as it ends. */
async function* followed({ client }: Invocation, query: JournalQuery, limit: number): AsyncGenerator<JournalRow[]> {
  const { lastEventId } = await client.status();
  const first = (await client.journal({ ...query, limit: Math.min(limit, PAGE_ROWS) })).filter(
    ({ outcome }) => outcome !== 'running',
  );
  yield first.toReversed();
  for await (const { type, host, terminal, data } of client.events({ after: lastEventId })) {
    const id = data.id as number;
    if (type !== 'command.finished' || (query.host ?? host) !== host || first.some((row) => row.id === id)) continue;
    const rows = await client.journal({ ...query, id, host: query.terminal === undefined ? host : query.host });
    yield rows.filter((row) => row.terminal === terminal);
  }
}

export async function journal(invocation: Invocation, options: JournalOptions): Promise<void> {
  const {
    workspace,
    follow,
    format = follow && invocation.isJson ? 'jsonl' : undefined,
    limit: given,
    ...filter
  } = options;
  const query = { ...filter, workspaceOf: workspace && resolve(workspace) };
  // An export includes every row unless a limit is given.
  const limit = (given ?? (format && !follow ? 0 : DEFAULT_ROWS)) || Number.POSITIVE_INFINITY;
  const print = (lines: string[]): Promise<unknown> =>
    new Promise((done) => process.stdout.write(lines.map((line) => `${line}\n`).join(''), done));
  const all: JournalRow[] = [];
  if (format === 'csv') await print([`${CSV_TITLES}\r`]);
  for await (const rows of (follow ? followed : pages)(invocation, query, limit)) {
    if (format) await print(rows.map((row) => (format === 'csv' ? toCsv(row) : toJson(row))));
    else if (follow) await print(table(COLUMNS, rows.map(toCells)).slice(1));
    else all.push(...rows);
  }
  if (format) return;
  invocation.report(all, all.length > 0 ? table(COLUMNS, all.map(toCells)).join('\n') : 'No commands match.');
  if (all.length === limit && !invocation.isJson)
    process.stderr.write(`For older ones, add: --before ${all.at(-1)?.id}\n`);
}
