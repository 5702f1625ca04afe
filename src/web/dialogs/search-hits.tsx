// The palette's hits in what terminals have printed, and a hit's lines for when its terminal cannot show them.

import { Command } from 'cmdk';
import { type ReactNode, useEffect, useState } from 'react';
import type { SearchHit } from '../../client/browser/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import { fullName } from '../../protocol/names.ts';
import { Dialog } from '../components/dialog.tsx';
import { goToHit } from '../operations/search-hit.ts';
import { terminalOf } from '../state/daemon-state.ts';
import { closeFind } from '../state/find-bars.ts';
import { openDialog, toast } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { useWindowState } from '../state/window-state.ts';

const MIN_QUERY_LENGTH = 3;
const DEBOUNCE_MS = 200;
const MAX_HITS = 40;
/** Little of a line fits in a row, and the match must. */
const SHOWN_BEFORE_MATCH = 16;
const CONTEXT_LINES = 10;

export interface SearchState {
  hits: SearchHit[];
  isSearching?: boolean;
  problem?: string;
}

export function useSearch(query: string): SearchState {
  const text = query.trim();
  const [answer, setAnswer] = useState<SearchState & { text: string }>();
  useEffect(() => {
    if (text.length < MIN_QUERY_LENGTH) return;
    const outdated = new AbortController();
    const { signal } = outdated;
    async function search(): Promise<SearchState> {
      const { profile } = useWindowState.getState();
      return {
        hits: await (profile ? client.inProfile(profile) : client).search({ text, limit: MAX_HITS }, { signal }),
      };
    }
    const timer = setTimeout(async () => {
      const found = await search().catch((error) => ({ hits: [], problem: messageOf(error) }));
      if (!signal.aborted) setAnswer({ ...found, text });
    }, DEBOUNCE_MS);
    return () => {
      clearTimeout(timer);
      outdated.abort();
    };
  }, [text]);
  return answer?.text === text ? answer : { hits: [], isSearching: text.length >= MIN_QUERY_LENGTH };
}

const nameOf = ({ terminal: id, name }: SearchHit): string => fullName({ id, name });

function Context({ hit, lines, at }: { hit: SearchHit; lines: string[]; at: number }): ReactNode {
  return (
    <Dialog title={`In the history of ${nameOf(hit)}`} isWide>
      <div className="body output">
        <p className="muted">A full-screen program covers these lines.</p>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it has to scroll by keyboard */}
        <section className="printed" aria-label="Output" tabIndex={0}>
          <pre>
            {lines.slice(0, at).map((line) => `${line}\n`)}
            <mark>{lines[at]}</mark>
            {lines.slice(at + 1).map((line) => `\n${line}`)}
          </pre>
        </section>
      </div>
    </Dialog>
  );
}

async function openHit(hit: SearchHit): Promise<void> {
  const terminal = terminalOf(hit.terminal) ?? (await client.get(hit.terminal));
  const { row, line, alternate } = await goToHit(terminal, hit);
  if (line !== null && (row === null || !alternate)) return;
  closeFind(terminal.id);
  if (line === null) return toast({ text: `That line has left the history of ${nameOf(hit)}.` });
  const from = Math.max(1, line - CONTEXT_LINES);
  const { text } = await client.read(terminal.id, { scrollback: true, lines: { from, to: line + CONTEXT_LINES } });
  openDialog(<Context hit={hit} lines={text.split('\n')} at={line - from} />);
}

function Excerpt({ hit: { text, match } }: { hit: SearchHit }): ReactNode {
  const before = Array.from(text.slice(0, match.start).trimStart());
  return (
    <code className="truncate">
      {before.length > SHOWN_BEFORE_MATCH && '…'}
      {before.slice(-SHOWN_BEFORE_MATCH).join('')}
      <mark>{text.slice(match.start, match.end)}</mark>
      {text.slice(match.end)}
    </code>
  );
}

/** Each terminal's newest hit comes first. */
export function SearchHits({ hits, choose }: { hits: SearchHit[]; choose(run: () => unknown): void }): ReactNode {
  const terminals = [...new Set(hits.map(({ terminal }) => terminal))];
  const ordered = terminals.flatMap((id) => hits.filter(({ terminal }) => terminal === id).reverse());
  return (
    hits.length > 0 && (
      <Command.Group heading="Printed in terminals">
        {ordered.map((hit) => {
          const key = `${hit.terminal} ${hit.line}`;
          return (
            <Command.Item key={key} value={key} className="hit" onSelect={() => choose(() => openHit(hit))}>
              <Excerpt hit={hit} />
              <span className="muted truncate">{[nameOf(hit), hit.command].filter(Boolean).join(' · ')}</span>
            </Command.Item>
          );
        })}
      </Command.Group>
    )
  );
}
