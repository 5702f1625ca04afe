// Puts a person's files on a terminal's host, to paste their paths or to send them with a message.

import type { Upload } from '../../client/browser/index.ts';
import { BerthError } from '../../protocol/errors.ts';
import { addAttached } from '../state/attached-files.ts';
import { client } from '../state/session.ts';
import { trackUpload } from '../state/uploads.ts';
import { viewOf } from '../state/views.ts';
import { viewListenerFor } from './view-listener.ts';

function report(id: string, thrown: unknown): void {
  const error = BerthError.from(thrown);
  if (error.code !== 'cancelled') viewListenerFor(id).refused(error);
}

/** Types nothing. The terminal's screen shows the progress. A failure is shown as a toast, and gives no uploads. */
export async function uploadFiles(id: string, files: File[]): Promise<Upload[]> {
  try {
    return await trackUpload(id, files);
  } catch (error) {
    report(id, error);
    return [];
  }
}

/** Uploads the files, and pastes their paths into the terminal. */
export async function attachFiles(id: string, files: File[]): Promise<void> {
  const uploads = await uploadFiles(id, files);
  if (uploads.length > 0) viewOf(id)?.showPrompt();
  await client.pasteUploads(id, uploads, { hold: true }).catch((error) => report(id, error));
}

/** Uploads the files, which then go with the composer's next message. */
export async function attachToMessage(id: string, files: File[]): Promise<void> {
  addAttached(id, await uploadFiles(id, files));
}

/** A message or prompt that has the agent attach these files. The daemon pastes each path on its own. */
export function withUploads(message: string, uploads: Upload[]): string {
  return [message.trim(), ...uploads.map(({ text }) => text)].join(' ').trim();
}
