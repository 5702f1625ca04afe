// Finds a coding agent in a command or a shell line, and rewrites that to resume one conversation. Pure.

import { basename, isAbsolute } from 'node:path';
import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import type { AgentDefinition } from '../../agents/definition.ts';
import { agentOfProcess, type Process, splitInvocation } from '../../agents/recognition.ts';
import { maskArguments } from '../../common/credentials.ts';
import { quoteWord, quoteWords } from '../shell-analysis/quotes.ts';
import type { TypedInvocation } from '../terminals/restore-state.ts';

/** The parser's time grows faster than a line does. */
const MAX_LINE_LENGTH = 16_384;
const LAUNCHER = /^(env|exec|command|nice|time|caffeinate|npx|bunx|pnpx|pnpm|npm|yarn|bun|node|uvx|mise|direnv|sudo)$/;
const SHELL = /^((a|ba|da|k|z)?sh|fish)$/;
/** These words start another command in fish. */
const CONJUNCTION = /^(and|or|not)$/;
const CONTINUES_LATEST = /^(-c|--continue|--last)$/;

/** A simple command of a shell line. Its words keep their quotes and expansions. */
interface SimpleCommand {
  assignments: string[];
  words: { text: string; value: string }[];
  /** Offsets in the line. */
  start: number;
  end: number;
  redirections: string[];
  isInSubshell: boolean;
}

function simpleCommand(
  { name, prefix, args, redirects, pos, end }: Command,
  line: string,
  isInSubshell: boolean,
): SimpleCommand {
  const sourceOf = (node: { pos: number; end: number }): string => line.slice(node.pos, node.end);
  const words = [...(name ? [name] : []), ...args].map((word) => {
    const value = word.type === 'Word' ? word.value : sourceOf(word);
    // An option is known by its name, also if it was quoted.
    return { value, text: /^-[\w-]+$/.test(value) ? value : sourceOf(word) };
  });
  const assignments = prefix.filter(({ type }) => type === 'Assignment').map(sourceOf);
  return { assignments, words, start: pos, end, redirections: redirects.map(sourceOf), isInSubshell };
}

/** Empty if the line cannot be parsed. Commands within substitutions are left out. */
function commandsIn(line: string): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  const visit = (node: SyntaxNode, isInSubshell: boolean): void => {
    if (node.type === 'Command') found.push(simpleCommand(node, line, isInSubshell));
    else forEachChild(node, (child) => visit(child, isInSubshell || node.type === 'Subshell'));
  };
  try {
    const script = parse(line.length > MAX_LINE_LENGTH ? '' : line);
    visit(script, false);
    return script.errors?.length ? [] : found;
  } catch {
    // Its nesting is deeper than the stack.
    return [];
  }
}

/** The index of the word that names the agent: its program, or after a launcher its package, as in `@openai/codex@1`. */
function programIndex({ programs }: AgentDefinition, words: string[]): number {
  const isProgram = (word: string): boolean => programs.includes(basename(word).replace(/\.([cm]?js|exe|cmd)$/, ''));
  const isPackage = (word: string): boolean =>
    !word.includes('=') && programs.some((program) => basename(word).split(/[-@]/)[0] === program);
  const start = CONJUNCTION.test(words[0] ?? '') ? 1 : 0;
  if (isProgram(words[start] ?? '')) return start;
  if (!LAUNCHER.test(basename(words[start] ?? ''))) return -1;
  const index = words.findIndex(isProgram);
  return index >= 0 ? index : words.findIndex(isPackage);
}

function findAgent(agent: AgentDefinition, commands: SimpleCommand[]): (SimpleCommand & { index: number }) | undefined {
  const indexIn = ({ words }: SimpleCommand): number =>
    programIndex(
      agent,
      words.map(({ value }) => value),
    );
  return commands.map((command) => ({ ...command, index: indexIn(command) })).find(({ index }) => index >= 0);
}

/** The arguments that resume a conversation or, without one, start a new one. Either way a first prompt is left out. */
function argumentsFor(agent: AgentDefinition, args: string[], conversation: string | undefined): string[] {
  const resume = (given: string[], id: string): string[] => agent.resume?.(given, id) ?? given;
  if (conversation !== undefined) return resume(args, conversation);
  // No argument holds a NUL, so the words that were added for this id can be found.
  const [all, added] = [resume(args, '\0'), resume([], '\0')];
  const hasId = (word: string): boolean => word.includes('\0');
  return all.toSpliced(all.findIndex(hasId) - added.findIndex(hasId), added.length);
}

/** Like `argumentsFor`, for words that are shell text. */
export function shellArgumentsFor(agent: AgentDefinition, args: string[], conversation: string | undefined): string[] {
  return argumentsFor(agent, args, conversation).map((word) => (args.includes(word) ? word : quoteWord(word)));
}

/** The rest of the line stays as it is. Undefined if the line does not name the agent. */
export function resumedLine(
  agent: AgentDefinition,
  line: string,
  conversation: string | undefined,
): string | undefined {
  const found = findAgent(agent, commandsIn(line));
  if (!found) return undefined;
  const { assignments, index, start, end, redirections } = found;
  const words = found.words.map(({ text }) => text);
  const args = shellArgumentsFor(agent, words.splice(index + 1), conversation);
  return line.slice(0, start) + [...assignments, ...words, ...args, ...redirections].join(' ') + line.slice(end);
}

/** Undefined if the command does not name the agent, as when a script starts it. */
export function resumedCommand(
  agent: AgentDefinition,
  command: string[],
  conversation: string | undefined,
): string[] | undefined {
  const option = SHELL.test(basename(command[0] ?? '')) ? command.findIndex((word) => /^-[a-z]*c$/.test(word)) : -1;
  if (option > 0) {
    const line = resumedLine(agent, command[option + 1] ?? '', conversation);
    return line === undefined ? undefined : command.with(option + 1, line);
  }
  const end = programIndex(agent, command) + 1;
  return end === 0 ? undefined : [...command.slice(0, end), ...argumentsFor(agent, command.slice(end), conversation)];
}

/** Whether the command would have this agent take up whichever conversation is the latest. */
export function continuesLatest(agent: AgentDefinition, command: string[]): boolean {
  const count = (words: string[]): number =>
    words
      .join(' ')
      .split(/\s/)
      .filter((word) => CONTINUES_LATEST.test(word)).length;
  return count(resumedCommand(agent, command, undefined) ?? command) < count(command);
}

/** The foreground job's leader, and the agent's own process. They are often the same. */
export interface SeenJob {
  leader: Process;
  own: Process;
}

/**
 * Works out how to start an agent again that `line` has started. The line comes first, since it has the variables and
 * the alias, and some agents overwrite their arguments. None of its other commands is ever run again.
 */
export function typedInvocation(
  agent: AgentDefinition,
  line: string,
  { leader, own }: SeenJob,
): Pick<TypedInvocation, 'program' | 'args'> & { isInShellsDirectory: boolean } {
  const commands = commandsIn(line);
  const split = (
    { assignments, words, isInSubshell }: SimpleCommand,
    index: number,
  ): ReturnType<typeof typedInvocation> => {
    const texts = words.map(({ text }) => text);
    const program = texts.slice(CONJUNCTION.test(texts[0] ?? '') ? 1 : 0, index + 1);
    return {
      program: [...assignments, ...program].join(' '),
      args: texts.slice(index + 1),
      isInShellsDirectory: !isInSubshell,
    };
  };
  const named = findAgent(agent, commands);
  if (named) return split(named, named.index);

  const { program, args } = splitInvocation(
    own.argv.filter((word, index) => word || own.argv.slice(index).some(Boolean)),
  );
  const [only] = commands.filter(({ words }) => words[0]?.value !== 'cd').length === 1 ? commands.slice(-1) : [];
  const typed = only?.words.map(({ value }) => value) ?? [];
  // An alias may have words of its own. It is of no use if one of them is a prompt, or chooses a conversation.
  const ownWords = args.slice(0, Math.max(0, args.length - typed.length + 1));
  const isAlias =
    /^(?!fg$|cd$)[\w.+-]+$/.test(typed[0] ?? '') &&
    agentOfProcess([agent], leader) !== undefined &&
    argumentsFor(agent, ownWords, undefined).length === ownWords.length;
  if (only && isAlias) return split(only, 0);

  // Without arguments, it may have overwritten them. A line that was typed after a space is to be stored nowhere.
  const isKnown = args.length > 0 && line !== '';
  const path = isAbsolute(program) && programIndex(agent, [program]) === 0 ? program : undefined;
  return {
    program: quoteWords([path ?? agent.programs[0] ?? program]),
    args: isKnown ? maskArguments(args).map(quoteWord) : undefined,
    isInShellsDirectory: false,
  };
}
