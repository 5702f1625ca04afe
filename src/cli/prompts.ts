// Questions to the person at the keyboard.

import { on } from 'node:events';
import { firstKey } from './attach/key-presses.ts';
import { LineEditor } from './line-editor.ts';

/** Returns undefined if the user cancels. */
export async function askLine(question: string): Promise<string | undefined> {
  const { createInterface } = await import('node:readline/promises');
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const cancelled = new Promise<undefined>((resolve) => prompt.once('close', () => resolve(undefined)));
  const answer = await Promise.race([prompt.question(question), cancelled]).catch(() => undefined);
  prompt.close();
  return answer;
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await askLine(`${question} [y/N] `))?.trim() ?? '');
}

/** Echo is off before the question shows, so nothing that is typed in answer can be seen. */
export async function askHidden(question: string): Promise<string | undefined> {
  const { stdin, stdout } = process;
  const editor = new LineEditor();
  stdin.setRawMode(true).resume();
  stdout.write(question);
  try {
    for await (const [bytes] of on(stdin, 'data', { close: ['end'] })) {
      for (let [press, rest] = firstKey(bytes.toString('latin1')); press || rest; [press, rest] = firstKey(rest)) {
        const ending = press && editor.press(press.key);
        if (ending) return ending === 'entered' ? editor.text : undefined;
      }
    }
    return undefined;
  } finally {
    stdin.setRawMode(false).pause();
    stdout.write('\n');
  }
}
