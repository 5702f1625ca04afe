import { CaseSensitive, ChevronDown, ChevronUp, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react';
import { Button } from '../parts/controls.tsx';
import { useDesk } from '../state/desk.ts';
import { useViews, viewOf } from '../state/views.ts';

export function Find({ id }: { id: string }): ReactNode {
  const [text, setText] = useState(() => viewOf(id)?.painter.selection.split('\n', 1)[0] ?? '');
  const [matchCase, setMatchCase] = useState(false);
  const { index = -1, count = 0 } = useViews((views) => views[id]?.matches) ?? {};
  const step = (backwards: boolean): void => viewOf(id)?.painter.find(text, { backwards, matchCase });
  const close = (): void => useDesk.setState(({ focusTurn }) => ({ finding: undefined, focusTurn: focusTurn + 1 }));
  // What is looked for in a terminal is mostly above.
  useEffect(
    () => viewOf(id)?.painter.find(text, { backwards: true, matchCase, isRefinement: true }),
    [id, text, matchCase],
  );
  useEffect(() => () => viewOf(id)?.painter.find('', {}), [id]);
  function press({ key, shiftKey, nativeEvent }: KeyboardEvent): void {
    if (key === 'Enter' && !nativeEvent.isComposing) step(!shiftKey);
    else if (key === 'Escape') close();
  }
  return (
    <search className="find">
      <input
        aria-label="Find"
        placeholder="Find"
        value={text}
        spellCheck={false}
        onChange={({ target }) => setText(target.value)}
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
        onPress={() => setMatchCase(!matchCase)}
      />
      <Button tone="quiet" icon={ChevronUp} label="Earlier match" onPress={() => step(true)} />
      <Button tone="quiet" icon={ChevronDown} label="Later match" onPress={() => step(false)} />
      <Button tone="quiet" icon={X} label="Close find" onPress={close} />
    </search>
  );
}
