// Corrects xterm.js's key handling where it differs from what programs and people expect.

import type { Terminal } from '@xterm/xterm';
import { CSI } from '../../../screen/ansi.ts';
import type { PainterListener } from '../contract.ts';
import { isBrowserKey, isImeKey, pagesOf, toLatin1, WORD_MOTIONS } from '../conventions.ts';

const QUERIES = [
  ...['', '>'].map((prefix) => ({ prefix, final: 'c' })),
  ...['', '?'].flatMap((prefix) => [
    { prefix, final: 'n' },
    { prefix, intermediates: '$', final: 'p' },
  ]),
  { prefix: '?', final: 'u' },
  { prefix: '>', final: 'q' },
];

/** Stops xterm.js from answering queries, since its replies could not be told from typed keys. */
function withholdReplies({ parser }: Terminal): void {
  for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true);
  for (const color of [4, 10, 11, 12]) parser.registerOscHandler(color, (payload) => payload.includes('?'));
}

/**
 * xterm.js leaves text in its field after sending it. An Android keyboard would take that word up again to correct it,
 * and it would be sent twice.
 */
function clearSentText(terminal: Terminal): void {
  const { textarea } = terminal;
  let isComposing = false;
  textarea?.addEventListener('compositionstart', () => (isComposing = true));
  textarea?.addEventListener('compositionend', () => (isComposing = false));
  terminal.onData((data) => {
    if (!isComposing && textarea?.value.endsWith(data)) textarea.value = '';
  });
}

export function bindInput(terminal: Terminal, listener: PainterListener, scroll: (lines: number) => void): void {
  withholdReplies(terminal);
  clearSentText(terminal);
  let modifyOtherKeys = 0;
  terminal.parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level]) => {
    if (resource === 4 || resource === 0) modifyOtherKeys = Number(level ?? 0);
    return true;
  });

  /** Returns the sequence to send for a key, or undefined to let xterm.js encode it. */
  function encodingOf(event: KeyboardEvent): string | undefined {
    const modifiers = Number(event.shiftKey) + 4 * Number(event.ctrlKey);
    const isModifiedEnter = event.key === 'Enter' && modifiers > 0 && !event.altKey && !isImeKey(event);
    return isModifiedEnter && modifyOtherKeys > 0 ? `${CSI}27;${modifiers + 1};13~` : undefined;
  }

  // Under kitty's protocol a release is input too, but only if its press reached the terminal.
  const pressed = new Set<string>();
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.type === 'keyup') return pressed.delete(event.code);
    const [encoded, pages] = [encodingOf(event), terminal.buffer.active.type === 'normal' ? pagesOf(event) : 0];
    if (isBrowserKey(event)) return false;
    if (!encoded && !pages) return Boolean(pressed.add(event.code));
    event.preventDefault();
    if (encoded) terminal.input(encoded);
    else scroll(pages * Math.max(1, terminal.rows - 1));
    return false;
  });
  terminal.textarea?.addEventListener('blur', () => pressed.clear());
  terminal.onData((data) =>
    listener.input((terminal.buffer.active.type === 'normal' && WORD_MOTIONS.get(data)) || data),
  );
  terminal.onBinary((data) => listener.input(toLatin1(data)));
}
