// Whether the text before the cursor is a question that waits for its answer. Pure.

import type { TtyReading } from '../../platform/platform.ts';
import type { CommandState } from '../commands/command-state.ts';
import { ASKS_SECRET, looksLikeShellPrompt } from '../commands/typed-line.ts';

/** `[y/N]`, `(yes/no/[fingerprint])?`, `[y,n,q,a,d,?]?`, `(y or n)`, and the marks that prompt libraries put after them. */
const YES_OR_NO = /[[(]y(es)?\]?( ?[/,|] ?| or )\[?no?\b[^)]{0,40}[\])][\s?:>›»]*$/i;
export const PAUSE = /\b(press|hit) \W?(enter|return|any key)\b/i;
/** It may offer a default: `Ok to proceed? (y)`, `Country [AU]:`. */
const QUESTION = /\p{L}.*\? *([[(][^[(]*[\])])?[ :]*$/u;
const FIELD = /\p{L}.*:( +[[(][^[(]*[\])])? *$/u;

export function asksYesOrNo(prompt: string): boolean {
  return YES_OR_NO.test(prompt);
}

/**
 * The less the text looks like a question, the surer the kernel must be that the program reads its terminal.
 * What someone is typing may look like one too. `reading` costs system calls, so it is asked last.
 */
export function waitsForAnswer(prompt: string, hasTyped: boolean, reading: () => TtyReading): boolean {
  if (asksYesOrNo(prompt)) return reading() !== 'no';
  if (hasTyped) return false;
  if (QUESTION.test(prompt) || PAUSE.test(prompt)) return reading() !== 'no';
  return FIELD.test(prompt) && reading() === 'yes';
}

/** The text before the cursor, without what has been typed there or the stars that stand for it. */
export function withoutTyped(prompt: string, commands?: Pick<CommandState, 'hasTyped' | 'typedFrom'>): string {
  return commands?.hasTyped ? prompt.slice(0, commands.typedFrom ?? 0) : prompt;
}

/** Where no tty mode tells whether an answer is hidden, any prompt for a value may ask for a secret. */
export function asksForSecret(prompt: string): 'yes' | 'perhaps' | 'no' {
  if (asksYesOrNo(prompt) || looksLikeShellPrompt(prompt)) return 'no';
  if (ASKS_SECRET.test(prompt) && /[:?>›»][\s*•]*$/.test(prompt)) return 'yes';
  return FIELD.test(prompt) ? 'perhaps' : 'no';
}
