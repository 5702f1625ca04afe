// Whether a line may signal what runs in a terminal that the agent did not open.

import type { Action } from './actions.ts';
import { Arguments } from './arguments.ts';
import { isLiteral, programName, type Word } from './words.ts';

/** Whether a pid, or a negative process group id, belongs to a terminal that the agent did not open. */
export type IsOthersProcess = (target: number) => boolean;

/** These pick their targets only as they run. */
const BY_SEARCH = /^(pkill|killall5?|skill|fkill|kill-port|taskkill|tskill)$/;
const SIGNAL_OPTION = /^(-[sn]|--signal)$/;
/** Signal 0 only asks whether a process is there, and the rest list the signals. */
const SENDS_NOTHING = /^(-(s |n |-signal[ =])?0|-[lL]|--(list|table|help|version))( |$)/;
const LAST_JOB = /^\$(!|\{!\}|last_pid)$/;
const OWN_SHELL = /^(0|\$(\$|\{\$\}|BASHPID|fish_pid))$/;
/** The most targets that are looked up for one line. A line with more counts as signalling others. */
const MAX_TARGETS = 256;

/** Returns the arguments of `kill` that follow the signal. */
export function targetsOf(args: Word[]): Word[] {
  const [first] = args;
  if (!first || !isLiteral(first) || !first.text.startsWith('-')) return args;
  const rest = args.slice(SIGNAL_OPTION.test(first.text) ? 2 : 1);
  // The program, unlike the builtin, lets a later option name another signal.
  const isHarmless = SENDS_NOTHING.test(
    args
      .slice(0, 2)
      .map(({ text }) => text)
      .join(' '),
  );
  if (isHarmless && !rest.some(({ text }) => /^-./.test(text))) return [];
  return rest.filter(({ text }) => text !== '--');
}

function searches({ words: [program, ...args] }: Action): boolean {
  const name = programName(program?.text ?? '');
  if (name === 'fuser') return new Arguments(args, 'possible').has('-k --kill');
  return BY_SEARCH.test(name) && args[0]?.text !== '-0';
}

/** Whether the word is a variable, such as `$pid`, that the line sets only to `$!`. */
function holdsLastJob({ text }: Word, actions: Action[]): boolean {
  const name = /^\$\{?(\w+)\}?$/.exec(text)?.[1];
  const values = actions.flatMap(({ kind, words: [word] }) =>
    kind === 'assignment' && word?.text.startsWith(`${name}=`) ? word.text.slice(`${name}=`.length) : [],
  );
  return name !== undefined && values.length > 0 && values.every((value) => LAST_JOB.test(value));
}

/** In a shell that the agent did not open, the jobs may belong to others too. An unresolved target may be anyone's. */
export function signalsOthers(actions: Action[], isOthers: IsOthersProcess, isOthersShell: boolean): boolean {
  const commands = actions.filter(({ kind }) => kind === 'command');
  const targets = commands.flatMap(({ words: [program, ...args] }) =>
    programName(program?.text ?? '') === 'kill' ? targetsOf(args) : [],
  );
  if (commands.some(searches) || targets.length > MAX_TARGETS) return true;
  return targets.some((target) => {
    const { text } = target;
    const isJob = (isLiteral(target) && text.startsWith('%')) || LAST_JOB.test(text) || holdsLastJob(target, actions);
    if (isJob || OWN_SHELL.test(text)) return isOthersShell;
    // util-linux's `kill` takes names too.
    return !/^-?\d{1,9}$/.test(text) || Number(text) === -1 || isOthers(Number(text));
  });
}
