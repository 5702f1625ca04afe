// One file's lines, with its comments among them.

import { type KeyboardEvent, type MouseEvent, type ReactElement, type ReactNode, useMemo } from 'react';
import {
  type ChangeData,
  type ChangeEventArgs,
  Decoration,
  Diff,
  type GutterOptions,
  Hunk,
  type HunkData,
  type HunkTokens,
  markEdits,
  tokenize,
} from 'react-diff-view';
import { moveFocus } from '../../focus/elements.ts';
import type { ReviewComment } from '../../state/review-comments.ts';
import { useDisplay } from '../../state/settings.ts';
import { CommentCard } from './comment-card.tsx';
import { anchorOf, type LinePlace, placeOf } from './hunks.ts';

/** Finding the changed words of longer lines can take seconds. */
const MAX_MARKED_LENGTH = 500;

interface FileDiffProps {
  hunks: HunkData[];
  comments: ReviewComment[];
  onComment(place: LinePlace): void;
}

function changedWords(hunks: HunkData[]): HunkTokens | undefined {
  const short = hunks.filter(({ changes }) => changes.every(({ content }) => content.length <= MAX_MARKED_LENGTH));
  return hunks.length > 0 ? tokenize(hunks, { enhancers: [markEdits(short, { type: 'line' })] }) : undefined;
}

/**
 * A hunk is cut after each line that has a comment. So a comment keeps its key, and its field the focus, when its line
 * moves. As one of the library's widgets, it would be made anew.
 */
function rowsOf(hunks: HunkData[], comments: ReviewComment[]): ReactElement[] {
  const anchored = comments.map((comment) => ({ comment, ...anchorOf(comment, hunks) }));
  const cardsAt = (at: ChangeData | undefined): ReactElement[] =>
    anchored
      .filter(({ change }) => change === at)
      .map(({ comment, change, isOutdated }) => (
        <Decoration key={comment.id}>
          <CommentCard comment={comment} line={change && !isOutdated ? placeOf(change).line : undefined} />
        </Decoration>
      ));
  const rows = cardsAt(undefined);
  for (const hunk of hunks) {
    rows.push(
      <Decoration key={`row ${rows.length}`} className="hunk-header">
        <span>{hunk.content}</span>
      </Decoration>,
    );
    let start = 0;
    for (const [index, change] of hunk.changes.entries()) {
      const cards = cardsAt(change);
      if (cards.length === 0 && index < hunk.changes.length - 1) continue;
      rows.push(
        <Hunk key={`row ${rows.length}`} hunk={{ ...hunk, changes: hunk.changes.slice(start, index + 1) }} />,
        ...cards,
      );
      start = index + 1;
    }
  }
  return rows;
}

export function FileDiff({ hunks, comments, onComment }: FileDiffProps): ReactNode {
  const tokens = useMemo(() => changedWords(hunks), [hunks]);
  const handlers = useMemo(() => {
    const comment = ({ change }: ChangeEventArgs): void => void (change && onComment(placeOf(change)));
    const first = hunks[0]?.changes[0];
    return {
      gutterEvents: { onClick: comment },
      // A finger needs the whole line, and a mouse selects text there.
      codeEvents: {
        onClick: (line: ChangeEventArgs, _: MouseEvent) =>
          useDisplay.getState().isTouch && getSelection()?.isCollapsed !== false && comment(line),
      },
      // Tab stops once in each file, and the arrow keys go from line to line.
      renderGutter({ change, side, renderDefault }: GutterOptions): ReactNode {
        if (side === 'old') return renderDefault();
        const { isRemoved, line } = placeOf(change);
        const label = `Comment on ${isRemoved ? 'removed ' : change.type === 'insert' ? 'added ' : ''}line ${line}`;
        return (
          <button type="button" aria-label={label} title={label} tabIndex={change === first ? 0 : -1}>
            {line}
          </button>
        );
      },
    };
  }, [hunks, onComment]);

  function press(event: KeyboardEvent<HTMLElement>): void {
    if ((event.target as Element).matches('.diff-gutter button'))
      moveFocus(event, '.diff-gutter button', ['ArrowUp', 'ArrowDown']);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only moves the focus among its buttons
    <div onKeyDown={press}>
      <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens} {...handlers}>
        {() => rowsOf(hunks, comments)}
      </Diff>
    </div>
  );
}
