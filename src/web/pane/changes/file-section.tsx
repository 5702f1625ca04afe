// One changed file: its name and counts, and its lines unless it is folded.

import { ChevronDown, ChevronRight } from 'lucide-react';
import { memo, type ReactNode, useCallback, useMemo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { ChangedFile } from '../../../client/browser/index.ts';
import { printable } from '../../../common/text.ts';
import { OMISSIONS } from '../../../protocol/diff-limits.ts';
import { remarksOn } from '../../../protocol/diff-text.ts';
import { addComment, useComments } from '../../state/review-comments.ts';
import { FileDiff } from './file-diff.tsx';
import { hunksOf, type LinePlace } from './hunks.ts';

interface FileSectionProps {
  terminal: string;
  root: string;
  path: string;
  /** Undefined if it is no longer changed, and is shown only for its comments. */
  file: ChangedFile | undefined;
  isOpen: boolean;
  onToggle(path: string, isOpen: boolean): void;
}

export function Counts({ additions, deletions }: Pick<ChangedFile, 'additions' | 'deletions'>): ReactNode {
  return (
    <span className="line-counts">
      {additions > 0 && <span className="done">+{additions}</span>}
      {deletions > 0 && <span className="error">−{deletions}</span>}
    </span>
  );
}

function whyNoLines(file: ChangedFile | undefined): string {
  if (!file) return 'This file is no longer among the changes.';
  if (file.omitted) return `It is left out, since ${OMISSIONS[file.omitted]}.`;
  if (file.patch === null) return 'Its changes are too long to draw here. See them with berth diff.';
  if (file.binary) return 'A binary file has no lines to show.';
  return file.status === 'added' || file.status === 'deleted' ? 'The file is empty.' : 'Its content is the same.';
}

export const FileSection = memo(({ terminal, root, path, file, isOpen, onToggle }: FileSectionProps): ReactNode => {
  const comments = useComments(
    useShallow((state) => state.comments.filter((one) => one.terminal === terminal && one.path === path)),
  );
  const hunks = useMemo(() => (file && isOpen ? hunksOf(file) : []), [file, isOpen]);
  const comment = useCallback(
    (place: LinePlace) => addComment({ terminal, root, path, ...place }),
    [terminal, root, path],
  );
  const name = printable(file?.oldPath ? `${file.oldPath} → ${path}` : path);
  return (
    <section className="changed-file" aria-label={name} data-path={path}>
      <h3>
        <button type="button" aria-expanded={isOpen} onClick={() => onToggle(path, !isOpen)}>
          {isOpen ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />}
          <code className="grow">{name}</code>
          {file &&
            remarksOn(file).map((remark) => (
              <span key={remark} className="tag">
                {remark}
              </span>
            ))}
          {file && <Counts {...file} />}
        </button>
      </h3>
      {isOpen && hunks.length === 0 && <p className="muted">{whyNoLines(file)}</p>}
      {isOpen && <FileDiff hunks={hunks} comments={comments} onComment={comment} />}
    </section>
  );
});
