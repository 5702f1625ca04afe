// Kitty's desktop notifications (OSC 99). They go to every viewer, so none of those may report back: berth answers
// the questions itself, and passes on the rest without its requests for reports.

import type { HandlerContext } from './context.ts';

export const KITTY_NOTIFICATION = 99;
/** A reply has to name the id, so no id is taken that could do anything as typed input. */
const ID = /^[\w+.-]{1,128}$/;
/** What holds whichever terminal shows the notification, and if none does. */
const SUPPORT = 'o=always:p=title,body,close,?,alive';

export interface Chunk {
  id: string | undefined;
  /** What the payload is, such as `title`, `body` or `close`. */
  type: string;
  isLast: boolean;
  isEncoded: boolean;
  /** Each is a `key=value`. */
  metadata: string[];
  payload: string;
}

export function parseChunk(text: string): Chunk {
  const [head = ''] = text.split(';', 1);
  const metadata = head.split(':').filter(Boolean);
  const field = (key: string): string | undefined => metadata.findLast((one) => one.startsWith(`${key}=`))?.slice(2);
  return {
    id: ID.exec(field('i') ?? '')?.[0],
    type: field('p') ?? 'title',
    isLast: field('d') !== '0',
    isEncoded: field('e') === '1',
    metadata,
    payload: text.slice(head.length + 1),
  };
}

function withoutReports(field: string): string[] {
  if (/^\s*c\s*=/.test(field)) return [];
  if (!/^\s*a\s*=/.test(field)) return [field];
  const actions = field.match(/-?focus/g);
  return actions ? [`a=${actions.join()}`] : [];
}

export function handleKittyNotification(context: HandlerContext, text: string, terminator: string): void {
  const { id = '0', type, metadata, payload } = parseChunk(text);
  const command = (body: string): string => `\x1b]${KITTY_NOTIFICATION};${body}${terminator}`;
  if (type === '?') context.reply(command(`i=${id}:p=?;${SUPPORT}`));
  else if (type === 'alive') context.reply(command(`i=${id}:p=alive;`));
  else if (!metadata.some((field) => /^\s*p\s*=\s*(\?|alive)/.test(field))) {
    if (metadata.includes('c=1')) context.reply(command(`i=${id}:p=close;untracked`));
    context.announce(command(`${metadata.flatMap(withoutReports).join(':')};${payload}`));
    context.signal({ id: KITTY_NOTIFICATION, text });
  }
}
