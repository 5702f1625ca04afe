// The ways to attach files, and the progress of their upload.

import { Paperclip, X } from 'lucide-react';
import { type ChangeEvent, type ReactNode, type RefObject, useEffect, useRef } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { printable } from '../../common/text.ts';
import { Button } from '../components/button.tsx';
import { toast } from '../state/overlays.ts';
import { useUploads } from '../state/uploads.ts';
import { acceptFiles } from '../view/file-transfer.ts';

type OnFiles = (files: File[]) => unknown;

/** Calls `onFiles` with what is dropped on the element, or pasted in it. */
export function useFileTransfer(ref: RefObject<HTMLElement | null>, onFiles: OnFiles): void {
  const latest = useRef(onFiles);
  latest.current = onFiles;
  useEffect(() => {
    const unmount = new AbortController();
    const files = (given: File[]): void => void latest.current(given);
    const notice = (text: string): void => toast({ text, isError: true });
    if (ref.current) acceptFiles(ref.current, { files, notice }, unmount.signal);
    return () => unmount.abort();
  }, [ref]);
}

/** Opens the browser's picker, which on a phone also offers the camera and the photos. */
export function AttachButton({ onFiles, disabled }: { onFiles: OnFiles; disabled?: boolean }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  function pick({ target }: ChangeEvent<HTMLInputElement>): void {
    const files = [...(target.files ?? [])];
    // Otherwise the same file could not be picked twice.
    target.value = '';
    if (files.length > 0) onFiles(files);
  }
  return (
    <>
      <Button icon={Paperclip} label="Attach files" disabled={disabled} onPress={() => picker.current?.click()} />
      <input ref={picker} type="file" multiple hidden onChange={pick} />
    </>
  );
}

export function UploadList({ id }: { id: string }): ReactNode {
  const uploads = useUploads(useShallow(({ active }) => active.filter(({ terminal }) => terminal === id)));
  if (uploads.length === 0) return null;
  return (
    <div className="uploads">
      {uploads.map(({ key, name, sent, total, cancel }) => (
        <div key={key}>
          <span className="truncate">{printable(name)}</span>
          <progress aria-label="Uploading" value={sent} max={total || 1} />
          <Button tone="quiet" icon={X} label="Cancel the upload" onPress={cancel} />
        </div>
      ))}
    </div>
  );
}
