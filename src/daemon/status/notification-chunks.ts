// Puts a notification of kitty's (OSC 99) together from its chunks.

import type { Chunk } from '../../screen/kitty-notifications.ts';

/** Far more than a status shows, also in base64. */
const MAX_FIELD_LENGTH = 4096;
const MAX_PARTS = 64;
const MAX_UNFINISHED = 8;

type Part = Pick<Chunk, 'payload' | 'isEncoded'>;

export interface UnfinishedNotification {
  id?: string;
  title: Part[];
  body: Part[];
}

function addPart(parts: Part[], { payload: given, isEncoded }: Part): void {
  const room = MAX_FIELD_LENGTH - parts.reduce((length, { payload }) => length + payload.length, 0);
  const payload = given.slice(0, room);
  const last = parts.at(-1);
  // Base64 may be cut anywhere, unless each chunk was encoded by itself, with its own padding.
  if (last?.isEncoded === isEncoded && !(isEncoded && last.payload.endsWith('='))) last.payload += payload;
  else if (payload && parts.length < MAX_PARTS) parts.push({ payload, isEncoded });
}

function textOf(parts: Part[]): string {
  return Buffer.concat(
    parts.map(({ payload, isEncoded }) => Buffer.from(payload, isEncoded ? 'base64' : 'utf8')),
  ).toString();
}

/** Returns the title and the body once the last chunk has come. */
export function addChunk(unfinished: UnfinishedNotification[], chunk: Chunk): string[] | undefined {
  const { id, type } = chunk;
  const index = unfinished.findIndex((other) => other.id === id);
  const [notification = { id, title: [], body: [] }] = index < 0 ? [] : unfinished.splice(index, 1);
  if (type === 'title' || type === 'body') addPart(notification[type], chunk);
  if (chunk.isLast) return [notification.title, notification.body].map(textOf);
  if (unfinished.push(notification) > MAX_UNFINISHED) unfinished.shift();
  return undefined;
}
