// Typing on a touch screen: the keys that its keyboard lacks, and a real text field, so that dictation and paste work.

import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft, Delete, type LucideIcon } from 'lucide-react';
import { type FormEvent, type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import type { TerminalInfo } from '../../client/browser/index.ts';
import { BerthError } from '../../protocol/errors.ts';
import { Button } from '../components/button.tsx';
import { NO_AUTOCORRECT } from '../components/form.tsx';
import { uploadFiles } from '../operations/attachments.ts';
import { viewListenerFor } from '../operations/view-listener.ts';
import { useDraft } from '../state/drafts.ts';
import { client } from '../state/session.ts';
import { useUploads } from '../state/uploads.ts';
import { viewOf } from '../state/views.ts';
import { AttachButton, useFileTransfer } from './attachments.tsx';

const KEYS: [name: string, label: string | LucideIcon][] = [
  ['Esc', 'Esc'],
  ['Tab', 'Tab'],
  ['Ctrl', 'Ctrl'],
  ['C-c', '^C'],
  ['Left', ArrowLeft],
  ['Down', ArrowDown],
  ['Up', ArrowUp],
  ['Right', ArrowRight],
  ['Backspace', Delete],
];

const asksSecret = ({ status }: TerminalInfo): boolean => status.source === 'termios';

/** Whether a secret prompt has ended with its answer half typed. That stays so until the returned function is called. */
function usePromptGone(isSecret: boolean, hasText: boolean): [boolean, () => void] {
  const [wasSecret, setWasSecret] = useState(isSecret);
  const [isGone, setGone] = useState(false);
  if (isSecret !== wasSecret) {
    setWasSecret(isSecret);
    if (wasSecret && hasText) setGone(true);
  }
  return [isGone, () => setGone(false)];
}

export function KeyBar({ terminal }: { terminal: TerminalInfo }): ReactNode {
  const { id } = terminal;
  const isSecret = asksSecret(terminal);
  const [text, setText] = useDraft(`line ${id}`);
  const [isPromptGone, dismiss] = usePromptGone(isSecret, text !== '');
  const isMasked = isSecret || isPromptGone;
  // Clears the field before it is unmasked. Otherwise the secret would be shown and run at the next prompt.
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a change of prompt clears it
  useLayoutEffect(() => (isMasked ? () => setText('') : undefined), [isMasked, isPromptGone]);
  const [hasCtrl, setCtrl] = useState(false);
  const last = useRef<Promise<unknown>>(Promise.resolve());
  // A line that was entered now would go without its files.
  const isUploading = useUploads(({ active }) => active.some((upload) => upload.terminal === id));
  const form = useRef<HTMLFormElement>(null);
  const latest = useRef({ text, isMasked });
  latest.current = { text, isMasked };

  function enqueue(send: () => Promise<void>): void {
    viewOf(id)?.showPrompt();
    last.current = last.current.then(send).catch((error) => viewListenerFor(id).refused(BerthError.from(error)));
  }

  /** Text that is refused goes back into the field. */
  async function type(typed: string, enter: boolean): Promise<void> {
    await client.write(id, { text: typed, enter, paste: 'auto', hold: true }).catch((error) => {
      if (!isSecret) setText((since) => typed + since);
      throw error;
    });
  }

  /**
   * Sends the field's text before the key, so that Tab completes it. The daemon encodes keys for the program's modes.
   */
  function press(key: string, typed = text): void {
    if (isPromptGone) return;
    const keys = [hasCtrl && !key.startsWith('C-') ? `C-${key}` : key];
    setText('');
    setCtrl(false);
    enqueue(async () => {
      const isLine = keys[0] === 'Enter';
      if (isSecret && typed && !asksSecret(await client.get(id)))
        throw new Error('That prompt has gone, so nothing was sent.');
      if (typed || isLine) await type(typed, isLine);
      if (!isLine) await client.keys(id, keys, { hold: true });
    });
  }

  /** The paths go after the field's text, as they would at a keyboard. */
  async function attach(files: File[]): Promise<void> {
    const uploads = await uploadFiles(id, files);
    if (uploads.length === 0) return;
    if (latest.current.isMasked) return viewListenerFor(id).notice('A secret is asked for, so no path was typed.');
    const typed = latest.current.text;
    setText('');
    enqueue(async () => {
      if (typed) await type(typed.replace(/ ?$/, ' '), false);
      await client.pasteUploads(id, uploads, { hold: true });
    });
  }
  useFileTransfer(form, attach);

  function change(value: string): void {
    const added = value.startsWith(text) ? value.slice(text.length) : '';
    if (hasCtrl && added.length === 1) press(added);
    else setText(value);
  }

  function edit({ key }: KeyboardEvent): void {
    if (key === 'Backspace' && text === '') press(key);
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    press('Enter');
  }

  function tap(name: string): void {
    if (name === 'Ctrl') setCtrl(!hasCtrl);
    else if (name === 'Backspace' && text) setText([...text].slice(0, -1).join(''));
    else press(name, name === 'C-c' ? '' : text);
  }

  // The field keeps the focus, or the virtual keyboard would close at each key.
  const keepsFocus = { onMouseDown: (event: FormEvent): void => event.preventDefault() };
  return (
    <form ref={form} className="key-bar" onSubmit={submit}>
      {isPromptGone && (
        <div className="warning" role="alert">
          <span className="grow">That prompt is gone. What you type here is not sent.</span>
          <Button onPress={dismiss} {...keepsFocus}>
            Dismiss
          </Button>
        </div>
      )}
      <div role="toolbar" aria-label="Keys">
        {KEYS.map(([name, Label]) => (
          <button
            key={name}
            type="button"
            aria-label={name === 'C-c' ? '^C' : name}
            aria-pressed={name === 'Ctrl' ? hasCtrl : undefined}
            onClick={() => tap(name)}
            {...keepsFocus}
          >
            {typeof Label === 'string' ? Label : <Label aria-hidden />}
          </button>
        ))}
      </div>
      <div className="row">
        <AttachButton onFiles={attach} disabled={isMasked} />
        <input
          type={isMasked ? 'password' : 'text'}
          aria-label="Type in the terminal"
          placeholder={hasCtrl ? 'Ctrl and…' : 'Type here'}
          enterKeyHint="send"
          value={text}
          onChange={({ target }) => change(target.value)}
          onKeyDown={edit}
          {...NO_AUTOCORRECT}
        />
        <Button
          type="submit"
          tone="primary"
          icon={CornerDownLeft}
          label="Enter"
          disabled={isUploading}
          {...keepsFocus}
        />
      </div>
    </form>
  );
}
