// Which programs take commands from what is typed into them, so that typing there would get round approval.

import { type InteractiveKind, interactiveKindOf } from './interactive-programs.ts';
import { quoteWords } from './quotes.ts';
import { readLine } from './shell-line.ts';
import { dialectOf } from './shells.ts';
import { literal, programName } from './words.ts';

/** Like `takesCommands`, for every command in a line, including wrapped ones. Also returns the program's name. */
export function findInteractiveProgram(
  line: string,
  shell = 'bash',
): { kind: InteractiveKind; program: string } | undefined {
  for (const action of readLine(line, shell).actions) {
    // A pipe may carry what is typed, as in `cat | sh`. A file or a heredoc does not.
    if (action.kind !== 'command' || (action.input !== 'terminal' && action.input !== 'pipe')) continue;
    const kind = interactiveKindOf(action.words);
    if (kind) return { kind, program: action.words[0]?.text.split('/').at(-1) ?? '' };
  }
  return undefined;
}

/** Whether a process with these arguments takes commands from what is typed into it. */
export function takesCommands(argv: string[]): InteractiveKind | undefined {
  const kind = interactiveKindOf(argv.map(literal));
  // What `sh -c` starts is a process of its own, but `sudo` and the like may hide theirs behind another terminal.
  return kind || dialectOf(programName(argv[0] ?? '')) ? kind : findInteractiveProgram(quoteWords(argv))?.kind;
}
