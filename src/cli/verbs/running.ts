// The verbs that run a command, and tell what ran.

import { resolve } from 'node:path';
import type { Executed, JournalQuery, JournalRow, QuoteRequest } from '../../protocol/activity.ts';
import { fullName } from '../../protocol/naming.ts';
import { printable } from '../../protocol/text.ts';
import type { Invocation } from '../invocation.ts';
import { table } from '../table.ts';
import { toJson } from '../text.ts';
import { localTime } from '../times.ts';

interface ExecOptions {
  in?: string;
  host?: string;
  cwd?: string;
  env?: Record<string, string>;
  timeout?: number;
  maxOutput?: number;
  visible?: boolean;
  tty: boolean;
}

interface JournalOptions extends Omit<JournalQuery, 'workspaceOf'> {
  workspace?: string;
  format?: 'jsonl' | 'csv';
  follow?: boolean;
}

const LEFT_RUNNING: Record<Exclude<Executed['outcome'], 'exited' | 'pending_approval' | 'denied'>, string> = {
  running: 'it is still running',
  needs_secret: 'it is asking for a secret',
  needs_input: 'it is waiting for input',
  fullscreen: 'it is a full-screen program',
};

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

export async function exec(invocation: Invocation, words: string[], options: ExecOptions): Promise<void> {
  const { in: terminal, host, cwd, timeout, maxOutput, ...given } = options;
  const result = await invocation.client.exec({
    ...given,
    ...(terminal === undefined && invocation.caller()),
    // As with ssh, the words are joined and the shell reads them.
    command: words.join(' '),
    terminal,
    ...(terminal === undefined ? await invocation.place(host, cwd) : { host, cwd: cwd && resolve(cwd) }),
    timeoutMs: timeout,
    maxOutputBytes: maxOutput,
  });
  const { outcome, exitCode, output, stderr } = result;
  if (stderr === null || invocation.isJson) invocation.report(result, output);
  else {
    process.stdout.write(output);
    process.stderr.write(stderr);
  }
  invocation.exitCode = outcome === 'running' || outcome === 'pending_approval' ? 124 : (exitCode ?? 1);
  if (outcome === 'exited' || invocation.isJson) return;
  const next = result.inputRequest
    ? `Answer it with: berth respond ${result.inputRequest}`
    : `Go to it with: berth attach ${result.terminal}`;
  const told =
    outcome === 'pending_approval' || outcome === 'denied' ? result.reason : `${LEFT_RUNNING[outcome]}. ${next}`;
  process.stderr.write(`berth: ${outcome}: ${printable(told ?? '')}\n`);
}

export async function quote(invocation: Invocation, terminal: string, request: QuoteRequest): Promise<void> {
  const quoted = await invocation.client.quote(terminal, request);
  invocation.report(quoted, quoted.markdown);
}

/** A leading apostrophe keeps a spreadsheet from taking the text for a formula, a number or a date. */
function csvField(value: string | number | null): string {
  if (typeof value !== 'string') return `${value ?? ''}`;
  return `"${(/^\s*[=+\-@＝＋－＠]|^[\t\r']|^[\d\s.,:/eE-]+$/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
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
  const result = detectedBy === 'estimated' ? detectedBy : `${signal ?? exitCode ?? outcome}`;
  return [
    localTime(startedAt),
    fullName({ id: terminal, name }),
    result,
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
  // An export is whole unless it is told otherwise.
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
