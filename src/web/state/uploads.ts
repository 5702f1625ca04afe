// The uploads that this page has under way.

import { create } from 'zustand';
import type { Upload, UploadProgress } from '../../client/browser/index.ts';
import { client } from './session.ts';

export interface ActiveUpload extends UploadProgress {
  key: number;
  terminal: string;
  cancel(): void;
}

export const useUploads = create<{ active: ActiveUpload[] }>(() => ({ active: [] }));

let lastKey = 0;

/** Shows in `useUploads` until it ends. If it is cancelled, it rejects with `cancelled`. */
export async function trackUpload(terminal: string, files: File[]): Promise<Upload[]> {
  const key = ++lastKey;
  const cancelling = new AbortController();
  const change = (update: (active: ActiveUpload[]) => ActiveUpload[]): void =>
    useUploads.setState(({ active }) => ({ active: update(active) }));
  const onProgress = (progress: UploadProgress): void =>
    change((active) => active.map((one) => (one.key === key ? { ...one, ...progress } : one)));
  change((active) => [...active, { key, terminal, name: '', sent: 0, total: 0, cancel: () => cancelling.abort() }]);
  try {
    return await client.upload(terminal, files, { signal: cancelling.signal, onProgress });
  } finally {
    change((active) => active.filter((one) => one.key !== key));
  }
}
