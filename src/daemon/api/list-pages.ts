// Cuts the list of terminals into pages. Pure. A cursor is a place in an order in which no terminal ever moves, so a
// terminal that exists throughout is on exactly one page, whatever others come and go.

import * as z from 'zod';
import { BerthError } from '../../protocol/errors.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import type { ListPageRequest, TerminalInfo } from '../../protocol/schemas.ts';

/** A terminal that is described only if it is on the page. */
export interface ListEntry {
  id: string;
  createdAt: string;
  describe(): TerminalInfo | Promise<TerminalInfo>;
}

/** One host's part of the list. It is read only if the page reaches that host. */
export interface HostList {
  host: string;
  entries(): ListEntry[];
}

const placeSchema = z.tuple([z.string(), z.string(), z.string()]);
/** The host, the time of creation and the id. */
type Place = z.output<typeof placeSchema>;

/** This host comes first. */
const rankOf = (host: string): string => (host === LOCAL_HOST ? '' : host);
const compareText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
const comparePlaces = (a: Place, b: Place): number =>
  compareText(a[0], b[0]) || compareText(a[1], b[1]) || compareText(a[2], b[2]);

function encode(place: Place): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url');
}

function decode(cursor: string): Place {
  try {
    return placeSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new BerthError('invalid_request', 'Invalid cursor: give the `cursor` of a terminal on an earlier page.');
  }
}

/** `lists` has this host first, and then the others by name. */
export function pageOf(lists: HostList[], { limit = Infinity, cursor }: ListPageRequest): Promise<TerminalInfo[]> {
  const after: Place = cursor === undefined ? ['', '', ''] : decode(cursor);
  const page: { entry: ListEntry; place: Place }[] = [];
  for (const { host, entries } of lists) {
    if (page.length === limit) break;
    if (rankOf(host) < after[0]) continue;
    const later = entries()
      .map((entry) => ({ entry, place: [rankOf(host), entry.createdAt, entry.id] as Place }))
      .filter(({ place }) => comparePlaces(place, after) > 0)
      .sort((a, b) => comparePlaces(a.place, b.place));
    page.push(...later.slice(0, limit - page.length));
  }
  return Promise.all(page.map(async ({ entry, place }) => ({ ...(await entry.describe()), cursor: encode(place) })));
}
