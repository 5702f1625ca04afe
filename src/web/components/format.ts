// Formats words, paths and durations for display.

import type { JournalRow } from '../../client/browser/index.ts';
import { abbreviate, lastPartOf } from '../../common/host-paths.ts';
import { printable } from '../../common/text.ts';
import { LOCAL_HOST } from '../../protocol/names.ts';
import { useDaemonState } from '../state/daemon-state.ts';

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function baseName(path: string): string {
  return printable(lastPartOf(path) || '/');
}

export function shortPath(path: string, host = LOCAL_HOST): string {
  return printable(host === LOCAL_HOST ? abbreviate(path, useDaemonState.getState().launcher?.home ?? '~') : path);
}

export function durationOf({ startedAt, endedAt }: JournalRow): string {
  const seconds = (Date.parse(endedAt ?? '') - Date.parse(startedAt)) / 1000;
  if (Number.isNaN(seconds)) return '';
  return seconds < 1
    ? `${Math.round(seconds * 1000)} ms`
    : seconds < 120
      ? `${seconds.toFixed(1)} s`
      : `${Math.round(seconds / 60)} min`;
}
