// The Changes view: the files that differ from the branch's base, with comments for the terminal's agent.

import { FileCheck, FileX } from 'lucide-react';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useShallow } from 'zustand/react/shallow';
import type { ChangedFile, Diff, TerminalInfo } from '../../../client/browser/index.ts';
import { printable } from '../../../common/text.ts';
import { totalsOf } from '../../../protocol/diff-text.ts';
import { EmptyState, ErrorMessage, Spinner } from '../../components/messages.tsx';
import { useComments } from '../../state/review-comments.ts';
import { Counts, FileSection } from './file-section.tsx';
import { useLiveDiff } from './live-diff.ts';
import { PlaceKeeper } from './place-keeper.tsx';

/** A longer file starts folded, as do all files once this many lines are drawn. */
const MAX_FILE_LINES = 500;
const MAX_LINES = 2500;
/** A file's heading and unchanged lines, roughly. */
const LINES_AROUND = 10;

interface Reading {
  scrollTop: number;
  /** By path. It is decided when a file is first seen, so that none folds while it is read. */
  isOpen: Map<string, boolean>;
}

/** By terminal, so that a look at the screen does not lose the place. */
const readings = new Map<string, Reading>();

function readingOf(id: string, files: ChangedFile[]): Reading {
  const reading = readings.get(id) ?? { scrollTop: 0, isOpen: new Map() };
  readings.set(id, reading);
  let room = MAX_LINES;
  for (const { path, status, additions, deletions } of files) {
    const lines = additions + deletions + LINES_AROUND;
    if (!reading.isOpen.has(path))
      reading.isOpen.set(path, status !== 'deleted' && lines <= Math.min(MAX_FILE_LINES, room));
    if (reading.isOpen.get(path)) room -= lines;
  }
  return reading;
}

function Summary({ diff: { base, files, unlisted } }: { diff: Diff }): ReactNode {
  return (
    <>
      <b>{files.length === 1 ? '1 file' : `${files.length} files`}</b>
      {unlisted > 0 && <span className="tag blocked">{unlisted} more are not shown</span>}
      <Counts {...totalsOf(files)} />
      <span className="muted truncate">{printable(base.name === 'HEAD' ? 'not committed' : `since ${base.name}`)}</span>
    </>
  );
}

function FileList({ diff, onChoose }: { diff: Diff; onChoose(path: string): void }): ReactNode {
  const [isOpen, setOpen] = useState(() => matchMedia('(pointer: fine)').matches);
  return (
    <details className="file-list" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Summary diff={diff} />
      </summary>
      <ul aria-label="Changed files">
        {diff.files.map((file) => (
          <li key={file.path}>
            <button type="button" title={printable(file.path)} onClick={() => onChoose(file.path)}>
              <span className={`file-status ${file.status}`} title={file.status}>
                {file.status.charAt(0).toUpperCase()}
              </span>
              <span className="file-name truncate">
                <bdi>{printable(file.path)}</bdi>
              </span>
              <Counts {...file} />
            </button>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Files({ id, diff }: { id: string; diff: Diff }): ReactNode {
  const layout = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const reading = readingOf(id, diff.files);
  const commented = useComments(
    useShallow(({ comments }) => comments.flatMap(({ terminal, path }) => (terminal === id ? path : []))),
  );
  const files = new Map(diff.files.map((file) => [file.path, file]));
  const paths = [...new Set([...files.keys(), ...commented])].sort();
  const toggle = useCallback(
    (path: string, isOpen: boolean) => {
      reading.isOpen.set(path, isOpen);
      redraw({});
    },
    [reading],
  );
  function goTo(path: string): void {
    flushSync(() => toggle(path, true));
    layout.current?.querySelector(`[data-path="${CSS.escape(path)}"]`)?.scrollIntoView();
  }
  return (
    <div ref={layout} className="changes-layout">
      {files.size > 0 && <FileList diff={diff} onChoose={goTo} />}
      <PlaceKeeper version={diff} memory={reading}>
        {paths.length === 0 && (
          <EmptyState icon={FileCheck} title="No changes">
            <p>Nothing differs from {printable(diff.base.name)}.</p>
          </EmptyState>
        )}
        {paths.map((path) => (
          <FileSection
            key={path}
            {...{ terminal: id, root: diff.root, path, file: files.get(path) }}
            isOpen={reading.isOpen.get(path) ?? true}
            onToggle={toggle}
          />
        ))}
      </PlaceKeeper>
    </div>
  );
}

export function Changes({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { value: diff, problem } = useLiveDiff(terminal);
  if (diff)
    return (
      <>
        <ErrorMessage>{problem && `This may be out of date. ${problem}`}</ErrorMessage>
        <Files id={terminal.id} diff={diff} />
      </>
    );
  if (!problem) return <Spinner>Comparing…</Spinner>;
  return (
    <EmptyState icon={FileX} title="No changes to show">
      <p role="alert">{problem}</p>
    </EmptyState>
  );
}
