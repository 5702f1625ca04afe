import { CaseSensitive, ChevronDown, ChevronUp, X } from 'lucide-react';
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useEffect } from 'react';
import { Button } from '../components/button.tsx';
import { changeFind, closeFind, type FindQuery } from '../state/find-bars.ts';
import { useDisplay } from '../state/settings.ts';
import { useViews, viewOf } from '../state/views.ts';

export function FindBar({ id, search: { text, matchCase, isActive } }: { id: string; search: FindQuery }): ReactNode {
  const painter = useDisplay((display) => display.view.painter.name);
  const { index = -1, count = 0 } = useViews((views) => views[id]?.matches) ?? {};
  const step = (backwards: boolean): void => viewOf(id)?.painter.find(text, { backwards, matchCase });
  const close = (): void => closeFind(id);
  // biome-ignore lint/correctness/useExhaustiveDependencies: xterm.js keeps its marks for as long as the text is the same
  useEffect(() => () => viewOf(id)?.painter.find('', {}), [id, matchCase]);
  // The search goes backwards, because a match in a terminal is usually above the cursor.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new painter has no marks
  useEffect(
    () => viewOf(id)?.painter.find(text, { backwards: true, matchCase, isRefinement: true }),
    [id, text, matchCase, painter],
  );
  /** With nothing selected in the field, the browser's own keys copy the match. */
  function copy(event: ClipboardEvent<HTMLInputElement>): void {
    const match = viewOf(id)?.painter.selection;
    if (!match || event.currentTarget.selectionStart !== event.currentTarget.selectionEnd) return;
    event.clipboardData.setData('text/plain', match);
    event.preventDefault();
  }
  function press({ key, shiftKey }: KeyboardEvent): void {
    if (key === 'Enter') step(!shiftKey);
    else if (key === 'Escape') close();
  }
  return (
    <search className={`find ${isActive ? 'is-active' : ''}`} onFocus={() => changeFind(id, { isActive: true })}>
      <input
        aria-label="Find"
        placeholder="Find"
        value={text}
        spellCheck={false}
        onChange={({ target }) => changeFind(id, { text: target.value })}
        onCopy={copy}
        onKeyDown={press}
        onFocus={({ target }) => target.select()}
      />
      <output className="muted">
        {text && (count === 0 ? 'No matches' : index < 0 ? `${count}+` : `${index + 1} of ${count}`)}
      </output>
      <Button
        tone="quiet"
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={matchCase}
        onPress={() => changeFind(id, { matchCase: !matchCase })}
      />
      <Button tone="quiet" icon={ChevronUp} label="Earlier match" onPress={() => step(true)} />
      <Button tone="quiet" icon={ChevronDown} label="Later match" onPress={() => step(false)} />
      <Button tone="quiet" icon={X} label="Close find" onPress={close} />
    </search>
  );
}
