// Copies from a terminal and pastes into it.

import type { TerminalInfo } from '../../client/browser/index.ts';
import { quoteText } from '../../common/markdown.ts';
import { toast } from '../state/overlays.ts';
import { client } from '../state/session.ts';
import { viewOf } from '../state/views.ts';
import { copyText } from '../view/clipboard.ts';
import { diagnostics } from '../view/diagnostics.ts';
import { clipboardImages } from '../view/file-transfer.ts';
import { attachFiles } from './attachments.ts';

export async function copySelection({ id }: TerminalInfo): Promise<void> {
  const selection = viewOf(id)?.painter.selection || getSelection()?.toString();
  await (selection ? copyText(selection) : toast({ text: 'Nothing is selected.' }));
}

export async function paste({ id }: TerminalInfo): Promise<void> {
  const text = await navigator.clipboard?.readText().catch(() => undefined);
  if (text === undefined) throw new Error('The browser did not allow reading the clipboard. Paste with its own keys.');
  if (text) viewOf(id)?.painter.paste(text);
  else await attachFiles(id, await clipboardImages());
}

export async function copyQuote({ id, name }: TerminalInfo): Promise<void> {
  const selection = viewOf(id)?.painter.selection;
  await copyText(selection ? quoteText(name, selection) : (await client.quote(id)).markdown);
  toast({ text: `Copied ${selection ? 'the selection' : 'the last command'} as Markdown.` });
}

export async function copyDiagnostics({ id }: TerminalInfo): Promise<void> {
  await copyText(await diagnostics(client, id, viewOf(id)));
  toast({ text: 'Copied the diagnostics. They hold nothing that was on screen.' });
}
