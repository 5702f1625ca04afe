// Copies files to a terminal's host, a part at a time.

import { BerthError, messageOf } from '../protocol/errors.ts';
import { UPLOAD_PART_BYTES } from '../protocol/limits.ts';
import type { Upload, UploadedPart } from '../protocol/uploads.ts';
import { toBase64 } from './base64.ts';
import type { CallOptions, RequestOptions } from './requester.ts';
import { randomId } from './transport.ts';

/** A `File` is one, in a browser and in Node. */
export interface UploadSource {
  readonly name: string;
  readonly size: number;
  slice(start: number, end: number): { arrayBuffer(): Promise<ArrayBuffer> };
}

export interface UploadProgress {
  /** The file that is on its way. */
  name: string;
  /** Both count the bytes of all the files. */
  sent: number;
  total: number;
}

export interface UploadOptions extends CallOptions {
  onProgress?(progress: UploadProgress): void;
}

/** Sends a request about the terminal. */
type Send = <Answer>(action: string, options: RequestOptions) => Promise<Answer>;

async function readPart(file: UploadSource, offset: number): Promise<Uint8Array> {
  const end = Math.min(offset + UPLOAD_PART_BYTES, file.size);
  try {
    const part = new Uint8Array(await file.slice(offset, end).arrayBuffer());
    if (part.length !== end - offset) throw new Error('its size has changed');
    return part;
  } catch (error) {
    throw new BerthError('invalid_request', `${file.name} cannot be read: ${messageOf(error)}`);
  }
}

/** If one file fails, none is kept. */
export async function uploadFiles(
  send: Send,
  files: readonly UploadSource[],
  { signal, onProgress }: UploadOptions,
): Promise<Upload[]> {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const ids: string[] = [];
  let sent = 0;

  async function uploadOne(file: UploadSource): Promise<Upload> {
    const { name, size } = file;
    const id = randomId();
    ids.push(id);
    onProgress?.({ name, sent, total });
    for (let offset = 0; ; offset += UPLOAD_PART_BYTES) {
      const part = await readPart(file, offset);
      const body = { id, name, size, offset, data: toBase64(part) };
      const { upload } = await send<UploadedPart>('/upload', { body, signal });
      sent += part.length;
      onProgress?.({ name, sent, total });
      if (upload) return upload;
    }
  }

  try {
    const uploads: Upload[] = [];
    for (const file of files) uploads.push(await uploadOne(file));
    return uploads;
  } catch (error) {
    // What cannot be removed now expires.
    await Promise.allSettled(ids.map((id) => send('/cancel-upload', { body: { id }, once: true })));
    throw error;
  }
}
