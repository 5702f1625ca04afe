// The read-only tools.

import * as z from 'zod';
import { DEFAULT_OUTPUT_BYTES, headAndTail } from '../../common/truncation.ts';
import { journalQuerySchema, journalRowSchema } from '../../protocol/activity.ts';
import { count, type ListPage, lineRange, type Reading, readingSchema } from '../../protocol/schemas.ts';
import { searchHitSchema } from '../../protocol/search.ts';
import { shorten, summarize, type ToolResult, takeFitting } from '../results.ts';
import { summarySchema, terminal } from '../schemas.ts';
import { defineTool, READ_ONLY } from '../tool.ts';

export const readingShape = readingSchema.shape;

/** `paging` names the arguments that return this same text again. */
export function readResult(reading: Reading, paging = ''): ToolResult {
  const { text, truncated } = headAndTail(reading.text, DEFAULT_OUTPUT_BYTES, () => '');
  const { epoch, ...data } = reading;
  return {
    data: { ...data, text, truncated: truncated || reading.truncated },
    untrusted: ['text'],
    next: truncated ? `For the omitted lines: terminal_read with ${paging}lines, or grep.` : undefined,
  };
}

const read = defineTool(
  {
    name: 'terminal_read',
    title: 'Read a terminal',
    description:
      'Gives the screen as a person sees it. With `new`, only the output since you last read this terminal: the cheap way to follow a server or a build.',
    annotations: READ_ONLY,
    input: {
      terminal,
      new: z.boolean().optional(),
      scrollback: z.boolean().optional().describe('With the history'),
      since: count.optional().describe('Only what came after this `sequence`'),
      until: count.optional(),
      lines: lineRange.optional(),
      grep: z.string().optional().describe('Only lines that match this regular expression'),
    },
    output: { terminal: z.string(), ...readingShape },
  },
  async ({ terminal: reference, new: isNew, ...given }, { run }) => {
    const { id, epoch } = await run.client.get(reference);
    const last = run.readTo.get(id);
    const fresh = last?.epoch === epoch ? { since: last.sequence } : { scrollback: true };
    const request = { ...(isNew && fresh), ...given };
    const reading = await run.client.read(id, request);
    const { since, until = reading.sequence, scrollback } = request;
    // A search or a page leaves the rest unread.
    if (isNew || !(given.grep || given.lines || given.until))
      run.readTo.set(id, { epoch: reading.epoch, sequence: reading.sequence });
    const answer = readResult(
      reading,
      since === undefined ? (scrollback ? 'scrollback and ' : '') : `since ${since}, until ${until} and `,
    );
    return { ...answer, data: { terminal: id, ...answer.data } };
  },
);

/** A page may be cut further, to fit in one result. */
function pageResult(page: ListPage, offset: number): ToolResult {
  const terminals = takeFitting(page.terminals.slice(offset).map(summarize));
  const end = offset + terminals.length;
  const cursor = end < page.terminals.length ? page.terminals[end - 1]?.cursor : page.next;
  return {
    data: { terminals, truncated: cursor !== undefined },
    untrusted: ['terminals'],
    next: cursor && `For more, give cursor ${cursor}.`,
  };
}

const list = defineTool(
  {
    name: 'terminal_list',
    title: 'List terminals',
    description:
      "Lists this workspace's terminals, yours and others', running ones first, with their status and who controls them.",
    annotations: READ_ONLY,
    input: {
      offset: count.default(0),
      limit: count.min(1).optional().describe('List pages of this many, oldest first, that skip and repeat none'),
      cursor: z.string().optional(),
    },
    output: { terminals: z.array(summarySchema.loose()), truncated: z.boolean() },
  },
  async ({ offset, limit, cursor }, { run }) => {
    if (limit !== undefined || cursor !== undefined)
      return pageResult(await run.client.listPage({ limit, cursor }), offset);
    const all = (await run.client.list()).toSorted(
      (a, b) => Number(b.state === 'running') - Number(a.state === 'running'),
    );
    const terminals = takeFitting(all.slice(offset).map(summarize));
    const end = offset + terminals.length;
    const truncated = end < all.length;
    return {
      data: { terminals, truncated },
      untrusted: ['terminals'],
      next: truncated ? `For more, give offset ${end}.` : undefined,
    };
  },
);

/** The API's descriptions are left out or shortened, since clients send a tool's schema with every request. */
const filters = journalQuerySchema.shape;

const journal = defineTool(
  {
    name: 'terminal_journal',
    title: 'Search what ran',
    description:
      'Lists the commands that people and agents ran in this workspace, newest first, with their exit codes.',
    annotations: READ_ONLY,
    input: {
      terminal: filters.terminal.unwrap().optional(),
      actor: filters.actor.describe('person, agent or a name'),
      failed: filters.failed.unwrap().optional(),
      text: filters.text.describe('A part of the command'),
      before: filters.before.describe("The previous page's last id"),
      since: z.string().optional().describe('A time in ISO 8601, in UTC'),
      limit: count.min(1).max(200).default(20),
    },
    output: { rows: z.array(journalRowSchema.loose()), truncated: z.boolean() },
  },
  async (query, { run }) => {
    const found = await run.client.journal(query);
    const rows = takeFitting(found.map((row) => ({ ...row, command: shorten(row.command) })));
    const truncated = rows.length < found.length || rows.length === query.limit;
    return {
      data: { rows, truncated },
      untrusted: ['rows'],
      next: truncated ? `For older ones, give before ${rows.at(-1)?.id}.` : undefined,
    };
  },
);

const hitSchema = searchHitSchema.omit({ match: true, anchor: true });

const search = defineTool(
  {
    name: 'terminal_search',
    title: 'Search all output',
    description: 'Finds text in the screens and histories of all terminals, with the command that printed it.',
    annotations: READ_ONLY,
    input: { text: z.string(), regex: z.boolean().optional(), limit: count.min(1).max(200).default(30) },
    output: { hits: z.array(z.looseObject({})), truncated: z.boolean() },
  },
  async (query, { run, signal }) => {
    const found = await run.client.search(query, { signal });
    const hits = takeFitting(found.map((hit) => hitSchema.parse(hit)));
    const truncated = hits.length < found.length || hits.length === query.limit;
    return {
      data: { hits, truncated },
      untrusted: ['hits'],
      next: truncated
        ? 'There may be more. Give a longer text, or use terminal_read with scrollback and grep.'
        : undefined,
    };
  },
);

export const READ_TOOLS = [read, list, journal, search];
