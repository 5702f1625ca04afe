// The command palette: terminals, actions and profiles by a few letters, and then text that terminals have printed.

import { Command } from 'cmdk';
import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import { byAttention } from '../../protocol/attention.ts';
import { fullName, LOCAL_HOST } from '../../protocol/names.ts';
import { Dialog } from '../components/dialog.tsx';
import { baseName, shortPath } from '../components/format.ts';
import { StatusDot, summaryOf } from '../components/terminal-status.tsx';
import { goTo, targetTerminal } from '../operations/navigation.ts';
import { newShell } from '../operations/new-terminal.ts';
import { switchProfile } from '../operations/router.ts';
import { useDaemonState } from '../state/daemon-state.ts';
import { closeDialog, runOrToast } from '../state/overlays.ts';
import { useWindowState } from '../state/window-state.ts';
import { SearchHits, useSearch } from './search-hits.tsx';

export interface PaletteItem {
  group: string;
  key: string;
  title: string;
  detail?: string;
  hint?: string;
  icon?: ReactNode;
  run(): unknown;
}

/** The list is built once, when the palette opens. If it moved under the cursor, Enter would run the wrong item. */
function listItems(actions: PaletteItem[]): PaletteItem[] {
  const { terminals, profiles, launcher } = useDaemonState.getState();
  const { profile } = useWindowState.getState();
  const current = targetTerminal();
  return [
    ...byAttention(terminals.filter((one) => one.profile === profile)).map((terminal) => ({
      ...{ group: 'Terminals', key: terminal.id, title: fullName(terminal), icon: <StatusDot terminal={terminal} /> },
      ...{ detail: `${shortPath(terminal.cwd)} · ${summaryOf(terminal).split(' · ')[0]}`, run: () => goTo(terminal) },
    })),
    ...actions,
    ...(((current?.host ?? LOCAL_HOST) === LOCAL_HOST && launcher?.shells) || []).map((shell) => ({
      group: 'Actions',
      key: shell,
      title: `New ${baseName(shell)} shell`,
      run: () => newShell(shell),
    })),
    ...profiles
      .filter(({ name, archivedAt }) => name !== profile && !archivedAt)
      .map(({ name }) => ({
        group: 'Profiles',
        key: `profile ${name}`,
        title: `Switch to profile ${name}`,
        run: () => switchProfile(name),
      })),
  ];
}

/** Lower is better; undefined is no match. Every word must be there, and a title counts for more than a detail. */
function rank({ title, detail = '' }: PaletteItem, query: string): number | undefined {
  const [name, words] = [title.toLowerCase(), query.toLowerCase().split(/\s+/).filter(Boolean)];
  const hasAllWords = (text: string): boolean => words.every((word) => text.includes(word));
  const ranks = [
    name === words.join(' '),
    name.startsWith(words.join(' ')),
    hasAllWords(name),
    hasAllWords(`${name} ${detail.toLowerCase()}`),
  ];
  return ranks.includes(true) ? ranks.indexOf(true) : undefined;
}

export function Palette({ actions }: { actions: PaletteItem[] }): ReactNode {
  const [items] = useState(() => listItems(actions));
  const [query, setQuery] = useState('');
  const found = items
    .filter((item) => rank(item, query) !== undefined)
    .sort((a, b) => Number(rank(a, query)) - Number(rank(b, query)));
  const { hits, isSearching, problem } = useSearch(query);
  function choose(run: () => unknown): void {
    // The focus has to be back in the page before an action moves it.
    flushSync(closeDialog);
    void runOrToast(run);
  }
  return (
    <Dialog title="Command palette" kind="palette">
      <Command label="Command palette" shouldFilter={false} loop>
        <Command.Input
          value={query}
          onValueChange={setQuery}
          placeholder="Go to a terminal, do something, or find text…"
        />
        <Command.List>
          {[...new Set(found.map(({ group }) => group))].map((group) => (
            <Command.Group key={group} heading={group}>
              {found
                .filter((item) => item.group === group)
                .map((item) => (
                  <Command.Item key={item.key} value={item.key} onSelect={() => choose(item.run)}>
                    {item.icon}
                    <span>{item.title}</span>
                    <span className="muted truncate">{item.detail}</span>
                    {item.hint && <kbd>{item.hint}</kbd>}
                  </Command.Item>
                ))}
            </Command.Group>
          ))}
          <SearchHits hits={hits} choose={choose} />
        </Command.List>
        {(problem || found.length + hits.length === 0) && (
          <p className="body muted" role="status">
            {problem ?? (isSearching ? 'Searching…' : 'Nothing matches.')}
          </p>
        )}
      </Command>
    </Dialog>
  );
}
