// The uploaded files that wait in a composer, to go with its message.

import { create } from 'zustand';
import type { Upload } from '../../client/browser/index.ts';

/** By terminal. */
export const useAttachedFiles = create<Record<string, Upload[] | undefined>>(() => ({}));

export function addAttached(id: string, uploads: Upload[]): void {
  useAttachedFiles.setState(({ [id]: before = [] }) => ({ [id]: [...before, ...uploads] }));
}

export function removeAttached(id: string, uploads: Upload[]): void {
  useAttachedFiles.setState(({ [id]: before = [] }) => ({ [id]: before.filter((one) => !uploads.includes(one)) }));
}
