// What a line is read into: the actions that it would take, and the doubts about what it hides.

import type { Word } from './words.ts';

/** Where standard input comes from. `text` is a heredoc or a here-string, and `spent` one that a shell is running. */
export type Input = 'terminal' | 'pipe' | 'spent' | { from: 'file' | 'text'; word: Word };

export type Action =
  { kind: 'command'; words: Word[]; input: Input } | { kind: 'redirection' | 'assignment'; words: Word[] };

export interface Reading {
  actions: Action[];
  /** Phrases for a person, each saying why the actions may not be all that happens. */
  doubts: string[];
}

/** Where a reader takes down what it finds. */
export interface Findings {
  act(action: Action): void;
  doubt(reason: string | undefined): void;
}
