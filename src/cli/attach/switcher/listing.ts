// Which terminals the switcher lists for a query, and in what order.

import { single } from 'fuzzysort';
import { lastPartOf } from '../../../common/host-paths.ts';
import { printable, shellLineOf } from '../../../common/text.ts';
import { byAttention, needsAttention } from '../../../protocol/attention.ts';
import { fullName, LOCAL_HOST, onHost } from '../../../protocol/names.ts';
import { repositoryOf } from '../../../protocol/repositories.ts';
import type { TerminalInfo } from '../../../protocol/schemas.ts';
import { fromHome } from '../../summaries.ts';

/** What is searched and shown of a terminal. All of it is printable. */
export type Fields = Record<keyof typeof WEIGHTS, string>;

export interface Entry {
  terminal: TerminalInfo;
  fields: Fields;
  /** The indexes of the characters that match the query. */
  matches: Partial<Record<keyof Fields, number[]>>;
}

export interface Group {
  /** Matches are in one group with no title, the best first. */
  title?: string;
  /** Set if the group is a project. */
  path?: string;
  entries: Entry[];
}

/** People mostly type a name, so a match there counts for most. */
const WEIGHTS = { name: 1, branch: 0.8, project: 0.7, title: 0.6, command: 0.6, host: 0.5 };
/** A longer text has the letters of nearly any query. */
const MAX_FIELD_LENGTH = 200;

function commandOf({ runningCommand, agent, foreground, command }: TerminalInfo): string {
  const [program = '', ...rest] = command;
  const opened = [lastPartOf(program), ...rest].join(' ');
  const inside = agent?.kind ?? foreground?.name ?? '';
  return (
    runningCommand?.command ??
    (agent ? undefined : shellLineOf(command)) ??
    (opened.includes(inside) ? opened : `${inside} (${opened})`)
  );
}

function entryOf(terminal: TerminalInfo): Entry {
  const clean = (text: string): string => printable(text.slice(0, MAX_FIELD_LENGTH).replace(/\s+/g, ' '));
  const fields = {
    name: clean(fullName(terminal)),
    branch: clean(terminal.git?.branch ?? ''),
    project: clean(lastPartOf(repositoryOf(terminal))),
    title: clean(terminal.title),
    command: clean(commandOf(terminal)),
    host: clean(terminal.host),
  };
  return { terminal, fields, matches: {} };
}

/** Each word must match some field. Returns undefined if one does not. */
function match(entry: Entry, words: string[]): (Entry & { score: number }) | undefined {
  const matches: Entry['matches'] = {};
  let score = 0;
  for (const word of words) {
    const [best] = (Object.keys(WEIGHTS) as (keyof Fields)[])
      .flatMap((field) => {
        const found = single(word, entry.fields[field]);
        return found ? { field, score: found.score * WEIGHTS[field], indexes: found.indexes } : [];
      })
      .sort((a, b) => b.score - a.score);
    if (!best) return undefined;
    score += best.score;
    matches[best.field] = [...(matches[best.field] ?? []), ...best.indexes];
  }
  return { ...entry, matches, score };
}

/** This machine's projects come first. Within a project, the terminals of one checkout stay together, oldest first. */
function byProject(entries: Entry[]): Group[] {
  const groups = new Map<string, Required<Group> & { host: string }>();
  for (const entry of entries.toSorted((a, b) => a.terminal.workspace.localeCompare(b.terminal.workspace))) {
    const { host } = entry.terminal;
    const project = repositoryOf(entry.terminal);
    const key = `${host}:${project}`;
    const group = groups.get(key) ?? {
      host: host === LOCAL_HOST ? '' : host,
      title: onHost(entry.fields.host, entry.fields.project),
      path: printable(host === LOCAL_HOST ? fromHome(project) : project),
      entries: [],
    };
    groups.set(key, group);
    group.entries.push(entry);
  }
  return [...groups.values()].sort((a, b) => a.host.localeCompare(b.host) || a.title.localeCompare(b.title));
}

export function grouped(terminals: TerminalInfo[]): Group[] {
  const urgent = byAttention(terminals.filter(needsAttention)).map(entryOf);
  const projects = byProject(terminals.filter((terminal) => !needsAttention(terminal)).map(entryOf));
  return urgent.length > 0 ? [{ title: 'Needs you', entries: urgent }, ...projects] : projects;
}

/** Equally good matches keep their order. The terminal `keptId` is listed even if it has ceased to match. */
export function filtered(groups: Group[], query: string, keptId?: string): Group[] {
  const words = query.split(/\s+/).filter(Boolean);
  if (words.length === 0) return groups;
  const found = groups
    .flatMap(({ entries }) => entries)
    .flatMap((entry) => match(entry, words) ?? (entry.terminal.id === keptId ? { ...entry, score: 0 } : []));
  return [{ entries: found.sort((a, b) => b.score - a.score) }];
}
