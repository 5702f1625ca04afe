// The command palette: terminals, actions and profiles, by a few letters.

import { Command } from 'cmdk';
import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import { byAttention } from '../../protocol/attention.ts';
import { fullName, LOCAL_HOST } from '../../protocol/naming.ts';
import { ACTIONS, type Action, actionNames, isAvailable, obstacleTo, perform, subject } from '../actions/catalogue.tsx';
import { goTo, newShell, switchProfile } from '../actions/navigating.ts';
import { bindingOf } from '../actions/shortcuts.ts';
import { baseName, Dot, doingOf, shortPath } from '../parts/facts.tsx';
import { useDesk } from '../state/desk.ts';
import { useFleet } from '../state/fleet.ts';
import { attempt, closeDialog } from '../state/overlays.ts';
import { describeChord } from '../view/chords.ts';
import { Dialog } from './forms.tsx';

interface Entry {
  group: string;
  key: string;
  title: string;
  detail?: string;
  hint?: string;
  mark?: ReactNode;
  run(): unknown;
}

/** As things stand when it opens: a list that moved under the cursor would run the wrong thing. */
function gather(): Entry[] {
  const { terminals, profiles, launcher } = useFleet.getState();
  const { profile } = useDesk.getState();
  const current = subject();
  const names = actionNames().filter((name) => name !== 'palette' && isAvailable(name, current));
  return [
    ...byAttention(terminals.filter((one) => one.profile === profile)).map((terminal) => ({
      ...{ group: 'Terminals', key: terminal.id, title: fullName(terminal), mark: <Dot terminal={terminal} /> },
      ...{ detail: `${shortPath(terminal.cwd)} · ${doingOf(terminal).split(' · ')[0]}`, run: () => goTo(terminal) },
    })),
    ...names.map((name) => ({
      group: 'Actions',
      key: name,
      title: ACTIONS[name].title,
      detail: obstacleTo(name, current) ?? (ACTIONS[name] as Action).detail,
      hint: describeChord(bindingOf(name)),
      run: () => perform(name, current),
    })),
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
function rank({ title, detail = '' }: Entry, query: string): number | undefined {
  const [name, words] = [title.toLowerCase(), query.toLowerCase().split(/\s+/).filter(Boolean)];
  const holdsAll = (text: string): boolean => words.every((word) => text.includes(word));
  const places = [
    name === words.join(' '),
    name.startsWith(words.join(' ')),
    holdsAll(name),
    holdsAll(`${name} ${detail.toLowerCase()}`),
  ];
  return places.includes(true) ? places.indexOf(true) : undefined;
}

export function Palette(): ReactNode {
  const [entries] = useState(gather);
  const [query, setQuery] = useState('');
  const found = entries
    .filter((entry) => rank(entry, query) !== undefined)
    .sort((a, b) => Number(rank(a, query)) - Number(rank(b, query)));
  function choose({ run }: Entry): void {
    // The focus has to be back in the page before an action moves it.
    flushSync(closeDialog);
    void attempt(run);
  }
  return (
    <Dialog title="Command palette" kind="palette">
      <Command label="Command palette" shouldFilter={false} loop>
        <Command.Input value={query} onValueChange={setQuery} placeholder="Go to a terminal, or do something…" />
        <Command.List>
          {[...new Set(found.map(({ group }) => group))].map((group) => (
            <Command.Group key={group} heading={group}>
              {found
                .filter((entry) => entry.group === group)
                .map((entry) => (
                  <Command.Item key={entry.key} value={entry.key} onSelect={() => choose(entry)}>
                    {entry.mark}
                    <span>{entry.title}</span>
                    <span className="muted clip">{entry.detail}</span>
                    {entry.hint && <kbd>{entry.hint}</kbd>}
                  </Command.Item>
                ))}
            </Command.Group>
          ))}
        </Command.List>
        {found.length === 0 && (
          <p className="body muted" role="status">
            Nothing matches.
          </p>
        )}
      </Command>
    </Dialog>
  );
}
