// How the app responds to a terminal view's links, notices and refused input.

import { describeActor } from '../../protocol/actors.ts';
import { terminalOf } from '../state/daemon-state.ts';
import { runOrToast, toast } from '../state/overlays.ts';
import { isGuest } from '../state/session.ts';
import { copyForProgram } from '../view/clipboard.ts';
import { openUrl, safeUrl } from '../view/links.ts';
import type { ViewListener } from '../view/terminal-view.ts';
import { takeControl } from './terminal.tsx';

/** A link's text can differ from its URL, so a click without a modifier only shows the URL. */
function followLink(given: string, hasModifier: boolean): void {
  const url = safeUrl(given);
  if (!url) return;
  const run = (): void => openUrl(url);
  if (hasModifier) run();
  else toast({ text: url.length > 200 ? `${url.slice(0, 200)}…` : url, action: { label: 'Open link', run } });
}

function offerCopy(text: string, copy: () => Promise<void>): void {
  toast({ text, action: { label: 'Copy', run: () => runOrToast(copy) } });
}

export function viewListenerFor(id: string): Omit<ViewListener, 'changed'> {
  return {
    link: followLink,
    notice: (text) => toast({ text, isError: true }),
    copy: (text) => isGuest || copyForProgram(text, offerCopy),
    refused({ code, message }) {
      const controller = terminalOf(id)?.controller;
      const text = `That was not typed, since ${controller ? describeActor(controller) : 'someone else'} has control.`;
      toast(
        code === 'not_controller'
          ? { text, action: { label: 'Take control', run: () => takeControl({ id }) } }
          : { text: message, isError: true },
      );
    },
  };
}
