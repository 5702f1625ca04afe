// The verb that finds text in all terminals.

import { printable } from '../../common/text.ts';
import { fullName } from '../../protocol/names.ts';
import type { SearchHit, SearchRequest } from '../../protocol/search.ts';
import { cut } from '../../screen/widths.ts';
import { absolute, type Invocation } from '../invocation.ts';
import { windowWidth } from '../table.ts';

interface SearchOptions extends Omit<SearchRequest, 'text' | 'workspaceOf' | 'repositoryOf'> {
  here?: boolean;
}

const [BOLD, DIM, MATCH] = ['1', '2', '1;31'];

function styled(style: string, text: string): string {
  return process.env.NO_COLOR ? text : `\x1b[${style}m${text}\x1b[m`;
}

/** Terminals of different projects can have one name, and then only the id tells them apart. */
function namer(hits: SearchHit[]): (hit: SearchHit) => string {
  const nameOf = ({ terminal: id, name }: SearchHit): string => fullName({ id, name });
  const names = [...new Map(hits.map((hit) => [hit.terminal, nameOf(hit)])).values()];
  const shared = new Set(names.filter((name, index) => names.indexOf(name) !== index));
  return (hit) => (shared.has(nameOf(hit)) ? `${nameOf(hit)} (${hit.terminal})` : nameOf(hit));
}

/** A heading for each command, and its hits below that. */
function forPeople(hits: SearchHit[]): string {
  const nameOf = namer(hits);
  const digits = Math.max(...hits.map(({ line }) => `${line}`.length));
  const rows = hits.flatMap((hit, index) => {
    const { terminal, command, line, text, match } = hit;
    const parts = [text.slice(0, match.start), text.slice(match.start, match.end), text.slice(match.end)];
    const [before, matched = '', after] = parts.map(printable);
    const row = `${styled(DIM, `${line}`.padStart(digits + 2))}  ${before}${styled(MATCH, matched)}${after}`;
    if (terminal === hits[index - 1]?.terminal && command === hits[index - 1]?.command) return row;
    const name = printable(nameOf(hit));
    const shown =
      command && cut(printable(`$ ${command.replaceAll('\n', ' ↵ ')}`), Math.max(20, windowWidth() - name.length - 2));
    return [...(index > 0 ? [''] : []), styled(BOLD, name) + (shown ? `  ${styled(DIM, shown)}` : ''), row];
  });
  return rows.join('\n');
}

function forPrograms(hits: SearchHit[]): string {
  const nameOf = namer(hits);
  return hits
    .map((hit) => [nameOf(hit), `${hit.line}`, hit.command ?? '', hit.text].map(printable).join('\t'))
    .join('\n');
}

export async function search(invocation: Invocation, text: string, { here, ...options }: SearchOptions): Promise<void> {
  const hits = await invocation.client.search({ text, ...options, repositoryOf: here ? absolute('.') : undefined });
  invocation.report(hits, (process.stdout.isTTY ? forPeople : forPrograms)(hits));
  if (hits.length > 0) return;
  invocation.exitCode = 1;
  if (process.stderr.isTTY && !invocation.isJson) process.stderr.write('No terminal shows that text.\n');
}
