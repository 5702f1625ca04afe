// Reads a conversation from opencode's database. A subagent's messages are in a session of their own.

import { access } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import type { Conversation, TranscriptReader } from '../definition.ts';
import { MAX_TRANSCRIPT_BYTES } from '../json-lines.ts';

interface Message {
  role: string;
  /** True for the summary that replaces a long history. */
  summary?: unknown;
  path?: { cwd?: string };
  error?: { name: string; data?: { message?: string } };
}

interface Part {
  type: string;
  text?: string;
  synthetic?: boolean;
  ignored?: boolean;
  tool?: string;
  state?: {
    status: string;
    input?: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { exit?: number | null };
    time?: { end?: number };
  };
}

interface Row {
  id: string;
  created: number;
  updated: number;
  message: string;
  /** Null in the row for a message's error. */
  part: string | null;
}

/** Of a longer conversation only the end is read, since a query holds up other terminals. */
const MAX_ROWS = 2000;
const NEVER_RAN =
  /^The user (?:rejected permission|has specified a rule)|^The \S+ tool was called with invalid arguments/;

/** Newest first. The data is fetched after the sorting, so that no more of it is read than is used. */
const CHANGES = `
  SELECT changed.id, created, updated, message.data AS message, part.data AS part FROM (
    SELECT part.id, message_id, part.time_created AS created, part.time_updated AS updated, message.time_created AS turn, 0 AS last
      FROM part JOIN message ON message.id = message_id
      WHERE part.session_id = :session AND part.time_updated >= :since
    UNION ALL
    SELECT id, id, time_updated, time_updated, time_created, 1
      FROM message WHERE session_id = :session AND time_updated >= :since AND data ->> '$.error' IS NOT NULL
    ORDER BY turn DESC, message_id DESC, last DESC, 1 DESC LIMIT ${MAX_ROWS}
  ) AS changed JOIN message ON message.id = changed.message_id LEFT JOIN part ON part.id = changed.id
  ORDER BY turn DESC, changed.message_id DESC, last DESC, changed.id DESC`;

const timeOf = (ms: number | undefined): string | null => (ms ? new Date(ms).toISOString() : null);

function toolOf({ tool: name = '', state }: Part, { path }: Message): TranscriptEntry['tool'] {
  const { status, input = {}, output = '', error, metadata, time } = state ?? {};
  const command = name === 'bash' && typeof input.command === 'string' ? input.command : null;
  const exitCode = metadata?.exit ?? null;
  // A command that was ended has null for its code.
  const result = metadata?.exit === null || exitCode ? 'failed' : 'finished';
  const failure = NEVER_RAN.test(error ?? '') ? 'refused' : 'failed';
  return {
    name,
    state: status === 'completed' ? result : status === 'error' ? failure : 'pending',
    command,
    cwd: command !== null && path?.cwd ? resolve(path.cwd, `${input.workdir ?? ''}`) : null,
    exitCode,
    output: error ?? (output === '(no output)' ? '' : output),
    endedAt: timeOf(time?.end),
  };
}

function entriesOf(row: Row): TranscriptEntry[] {
  const [message, part]: [Message, Part | null] = [JSON.parse(row.message), JSON.parse(row.part ?? 'null')];
  const [id, time, { role, summary, error }] = [row.id, timeOf(row.created), message];
  if (!part) return [{ id, kind: 'error', time, text: error?.data?.message ?? error?.name ?? '' }];
  if (part.type === 'tool')
    return [{ id, kind: 'tool', time, text: JSON.stringify(part.state?.input ?? {}), tool: toolOf(part, message) }];
  const { type, text = '', synthetic, ignored } = part;
  if (type !== 'text' || synthetic || ignored || summary === true || !text.trim()) return [];
  return [{ id, kind: role === 'user' ? 'prompt' : 'answer', time, text }];
}

async function readChanges(path: string, session: string, since: number): Promise<Row[]> {
  // SQLite's own error would not say that the file is missing.
  await access(path);
  // The command line loads this file too, and must not pay for native code.
  const { DatabaseSync } = await import('@photostructure/sqlite');
  const database = new DatabaseSync(path, { readOnly: true });
  try {
    const rows: Row[] = [];
    let size = 0;
    for (const row of database.prepare(CHANGES).iterate({ session, since }) as Iterable<Row>) {
      size += row.message.length + (row.part?.length ?? 0);
      if (size > MAX_TRANSCRIPT_BYTES) break;
      rows.push(row);
    }
    return rows.reverse();
  } finally {
    database.close();
  }
}

export function openOpencodeTranscript({ id, transcript }: Required<Conversation>): TranscriptReader {
  let since = 0;
  /** The rows of that millisecond are read again, as more may have been written in it. */
  let known = new Set<string>();
  const contentOf = ({ id, part }: Row): string => id + part;
  return {
    async read() {
      const rows = await readChanges(transcript, id, since);
      const changed = rows.filter((row) => !known.has(contentOf(row)));
      since = Math.max(since, ...rows.map(({ updated }) => updated));
      known = new Set(rows.filter(({ updated }) => updated === since).map(contentOf));
      return changed.flatMap(entriesOf);
    },
  };
}
