// `berth upload`.

import { openAsBlob } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { UploadProgress, UploadSource } from '../../client/uploads.ts';
import { printable } from '../../common/text.ts';
import { BerthError, codeOf, messageOf } from '../../protocol/errors.ts';
import { expanded, type Invocation } from '../invocation.ts';

const ERASE_LINE = '\r\x1b[K';
const EXIT_INTERRUPTED = 130;

async function sourceAt(path: string): Promise<UploadSource> {
  const refusal = (problem: string): BerthError => new BerthError('invalid_request', `${path} ${problem}.`);
  await access(path, constants.R_OK).catch((error) => {
    throw refusal(codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read: ${messageOf(error)}`);
  });
  const stats = await stat(path);
  if (stats.isDirectory()) throw refusal('is a folder. Give its files, or an archive of it');
  if (!stats.isFile()) throw refusal('is not a regular file');
  const blob = await openAsBlob(path);
  // A blob's own size wraps at 4 GiB.
  return { name: basename(path), size: stats.size, slice: (start, end) => blob.slice(start, end) };
}

function showProgress({ sent, total }: UploadProgress): void {
  if (total > 0) process.stderr.write(`${ERASE_LINE}Uploading: ${Math.floor((100 * sent) / total)}%`);
}

export async function upload(
  invocation: Invocation,
  terminal: string,
  paths: string[],
  options: { type: boolean },
): Promise<void> {
  const { client } = invocation;
  const { isTTY } = process.stderr;
  const files = await Promise.all(paths.map(expanded).map(sourceAt));
  // All parts go by id, so that they reach the same terminal even if it is renamed.
  const { id } = await client.get(terminal);
  const interrupt = new AbortController();
  const cancel = (): void => interrupt.abort();
  process.once('SIGINT', cancel);
  const uploads = await client
    .upload(id, files, { signal: interrupt.signal, onProgress: isTTY ? showProgress : undefined })
    .catch((error) => (interrupt.signal.aborted ? undefined : Promise.reject(error)))
    .finally(() => {
      process.off('SIGINT', cancel);
      if (isTTY) process.stderr.write(ERASE_LINE);
    });
  if (!uploads) {
    invocation.exitCode = EXIT_INTERRUPTED;
    return;
  }
  if (options.type) await client.pasteUploads(id, uploads);
  invocation.report(uploads, uploads.map(({ path }) => printable(path)).join('\n'));
}
