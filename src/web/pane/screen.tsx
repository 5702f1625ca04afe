// Mounts a terminal's view in the page, reattaches it after a restart, and takes the files that are dropped on it.

import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { attachFiles } from '../operations/attachments.ts';
import { viewListenerFor } from '../operations/view-listener.ts';
import { changeFind } from '../state/find-bars.ts';
import { showView, useViews, viewOf } from '../state/views.ts';
import { activeActorOf } from '../view/active-actor.ts';
import type { SizingMode } from '../view/scroll-box.ts';
import { UploadList, useFileTransfer } from './attachments.tsx';

export function TerminalScreen({
  terminal,
  sizing,
  isCovered,
}: {
  terminal: TerminalInfo;
  sizing: SizingMode;
  isCovered?: boolean;
}): ReactNode {
  const { id, epoch, state } = terminal;
  const isAgentActive = activeActorOf(terminal)?.kind === 'agent';
  const ref = useRef<HTMLDivElement>(null);
  const isClosed = useViews((views) => views[id]?.connection === 'closed');
  const reattachedEpoch = useRef(0);
  useLayoutEffect(
    () => (ref.current ? showView(id, ref.current, sizing, viewListenerFor(id)) : undefined),
    [id, sizing],
  );
  useEffect(() => viewOf(id)?.markAgentControl(isAgentActive), [id, isAgentActive]);
  useEffect(() => {
    const view = viewOf(id);
    if (!isClosed || state !== 'running' || epoch <= Math.max(reattachedEpoch.current, view?.state.epoch ?? 0)) return;
    reattachedEpoch.current = epoch;
    view?.reattach();
  }, [id, epoch, state, isClosed]);
  useFileTransfer(ref, (files) => {
    viewOf(id)?.painter.focus();
    void attachFiles(id, files);
  });
  return (
    <>
      <div ref={ref} className="screen" inert={isCovered} onFocusCapture={() => changeFind(id, { isActive: false })} />
      <UploadList id={id} />
    </>
  );
}
