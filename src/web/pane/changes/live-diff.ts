// Keeps a terminal's diff current while it is shown. Only the patches that have changed are fetched again.

import { useRef } from 'react';
import type { Diff, TerminalInfo } from '../../../client/browser/index.ts';
import { KiB } from '../../../common/bytes.ts';
import { type LoadResult, useLoaded, useTick } from '../../components/hooks.ts';
import { client } from '../../state/session.ts';

/** No event says that a file has changed again. */
const POLL_MS = 4000;
const MAX_PATCH_BYTES = 256 * KiB;

/** What has not changed keeps its object, so React does not draw it again. */
async function fetchDiff(id: string, before: Diff | undefined): Promise<Diff> {
  const held = new Map(before?.files.flatMap((file) => (file.digest ? [[file.digest, file]] : [])));
  const diff = await client.diff(id, { known: [...held.keys()], maxPatchBytes: MAX_PATCH_BYTES });
  const files = diff.files.map((file) => {
    const same = held.get(file.digest ?? '');
    if (!same) return file;
    return same.untracked === file.untracked ? same : { ...file, patch: same.patch };
  });
  return { ...diff, files };
}

export function useLiveDiff({ id, cwd, status, git }: TerminalInfo): LoadResult<Diff> {
  const last = useRef<Diff>(undefined);
  return useLoaded(async () => {
    last.current = await fetchDiff(id, last.current);
    return last.current;
  }, [id, cwd, status.state, git?.changed, useTick(POLL_MS)]);
}
