// The state of the overlays: the open dialog, the toasts and the phone's drawer.

import type { ReactNode } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../protocol/errors.ts';

const TOAST_MS = 6000;
const MAX_TOASTS = 3;

export interface Toast {
  text: string;
  isError?: boolean;
  action?: { label: string; run(): unknown };
}

export const useOverlays = create<{ dialog?: ReactNode; toasts: Toast[]; isDrawerOpen: boolean }>(() => ({
  toasts: [],
  isDrawerOpen: false,
}));

export function openDialog(dialog: ReactNode): void {
  useOverlays.setState({ dialog, isDrawerOpen: false });
}

export function closeDialog(): void {
  useOverlays.setState({ dialog: undefined });
}

export function dismiss(gone: Toast): void {
  useOverlays.setState(({ toasts }) => ({ toasts: toasts.filter((one) => one !== gone) }));
}

/** A toast with the same text is replaced, so its time starts again. */
export function toast(given: Toast): void {
  useOverlays.setState(({ toasts }) => {
    const same = toasts.findIndex(({ text }) => text === given.text);
    return { toasts: same < 0 ? [...toasts.slice(1 - MAX_TOASTS), given] : toasts.with(same, given) };
  });
  setTimeout(dismiss, given.action || given.isError ? 2 * TOAST_MS : TOAST_MS, given);
}

/** Runs something that a person asked for, and shows a toast if it fails. */
export async function runOrToast(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    toast({ text: messageOf(error), isError: true });
  }
}
