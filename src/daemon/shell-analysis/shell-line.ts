// Reads a line into the actions that it would take, and the doubts about what it hides. It runs and judges nothing.

import { type Command, forEachChild, type ParsedScript, parse, type SyntaxNode } from 'unbash';
import type { Action, Findings, LineAnalysis, StdinSource } from './actions.ts';
import { isReadDifferently, isSplitDifferently, recallsHistory } from './dialects.ts';
import { interactiveKindOf } from './interactive-programs.ts';
import { guessCommands } from './powershell-commands.ts';
import { HIDDEN_CHARACTER } from './quotes.ts';
import { actionsOf, codeInputActions, inputAfter } from './redirections.ts';
import { doubtAboutBuiltin, doubtAboutFunction, doubtAboutHookNames } from './shell-state.ts';
import { type Dialect, dialectOf, OPAQUE_LINE } from './shells.ts';
import { Variables, wordOfAssignment } from './variables.ts';
import { concatenate, isLiteral, literal, programName, readWords, type Word } from './words.ts';
import { unwrap, type Wrapped } from './wrappers/index.ts';

export const MAX_LINE_LENGTH = 128 * 1024;
/** Substitutions, expansions and wrappers within each other. */
export const MAX_NESTING = 16;
export const MAX_ACTIONS = 4096;
/** Levels of the syntax tree, each of which takes stack. A subshell or a loop is three. */
const MAX_TREE_DEPTH = 200;
/** Nested text is parsed again at each level, so only a bound on the sum bounds the time. */
const MAX_CHARACTERS_READ = 4 * MAX_LINE_LENGTH;
/** The parser scans text again for each bracket that is open around it, before any other bound can apply. */
const MAX_RESCANS = 16 * MAX_LINE_LENGTH;

const TOO_COMPLEX = 'it is too long or too deeply nested to read';
const UNPARSED = 'it cannot be parsed';
const FOREIGN = 'its shell may read it differently from bash';
const UNFINISHED = 'it is unfinished, so the next line would become part of it';
const NESTS = /^(Script|ParameterExpansion|ArithmeticExpansion|BraceExpansion|ExtendedGlob)$/;
const FORKS = /^(Subshell|CommandExpansion|ProcessSubstitution|Coproc)$/;
/** The wrappers that leave a command to the same shell. */
const IN_SHELL = /^(builtin|command|eval|source|\.|trap|noglob|nocorrect|-|and|or|not|begin|repeat|time)$/;
const NUMERIC_TEST = /^-(eq|ne|lt|le|gt|ge)$/;

interface ReadContext {
  dialect: Dialect;
  /** The text that the positions of nodes refer to. */
  source: string;
  input: StdinSource;
  /** Whether a line editor sees this text, unlike that of `sh -c` or a heredoc. */
  isTyped: boolean;
  isInShell: boolean;
  isGuess?: boolean;
  nesting: number;
  depth: number;
}

function endsInContinuation(line: string): boolean {
  const end = line.length - (line.endsWith('\n') ? 1 : 0);
  let start = end;
  while (line[start - 1] === '\\') start--;
  return (end - start) % 2 === 1;
}

/** An estimate, since it takes no notice of quotes. */
function rescansOf(source: string): number {
  let [round, curly, total] = [0, 0, 0];
  for (const character of source) {
    round = Math.max(0, round + Number(character === '(') - Number(character === ')'));
    curly = Math.max(0, curly + Number(character === '{') - Number(character === '}'));
    total += round + curly;
  }
  return total;
}

class LineReader implements Findings {
  readonly #actions: Action[] = [];
  readonly #doubts = new Set<string>();
  readonly #variables = new Variables(this);
  #charactersLeft = MAX_CHARACTERS_READ;
  #rescansLeft = MAX_RESCANS;
  #actionsLeft = MAX_ACTIONS;

  read(line: string, dialect: Dialect): LineAnalysis {
    // It is still read, as bash and by a guess, which can only add a denial or a warning.
    if (dialect === 'opaque') this.addDoubt(OPAQUE_LINE);
    if (HIDDEN_CHARACTER.test(line)) this.addDoubt('it holds control or bidirectional characters');
    if (line.length > MAX_LINE_LENGTH) this.addDoubt(TOO_COMPLEX);
    else
      this.#text(line, {
        dialect,
        source: line,
        input: 'terminal',
        isTyped: true,
        isInShell: true,
        nesting: 0,
        depth: 0,
      });
    if (endsInContinuation(line)) this.addDoubt(UNFINISHED);
    this.#variables.finish();
    return { actions: this.#actions, doubts: [...this.#doubts] };
  }

  addDoubt(reason: string | undefined): void {
    if (reason) this.#doubts.add(reason);
  }

  addAction(action: Action): void {
    if (this.#actionsLeft-- > 0) this.#actions.push(action);
    else this.addDoubt(TOO_COMPLEX);
  }

  /** Enters one more level of nesting and charges its length to the budget. Returns undefined past a limit. */
  #nested(context: ReadContext, length: number): ReadContext | undefined {
    const isAffordable = context.nesting <= MAX_NESTING && length <= this.#charactersLeft;
    if (!isAffordable) return void this.addDoubt(TOO_COMPLEX);
    this.#charactersLeft -= length;
    return { ...context, nesting: context.nesting + 1 };
  }

  #text(source: string, context: ReadContext): void {
    this.addDoubt(doubtAboutHookNames(source));
    this.#rescansLeft -= rescansOf(source);
    if (this.#rescansLeft < 0) return this.addDoubt(TOO_COMPLEX);
    try {
      this.#visit(parse(source), { ...context, source });
    } catch {
      // The parser recurses, and some of its nesting has no bound but the stack.
      this.addDoubt(UNPARSED);
    }
    if (context.dialect === 'opaque') this.#guess(source, { ...context, isGuess: true });
  }

  #guess(source: string, context: ReadContext): void {
    const { commands, scripts } = guessCommands(source);
    for (const words of commands.slice(0, MAX_ACTIONS)) this.#command(words, context);
    for (const script of scripts) {
      const inside = this.#nested(context, script.length);
      if (inside) this.#text(script, inside);
    }
  }

  #children(node: SyntaxNode, context: ReadContext): void {
    forEachChild(node, (child) => this.#visit(child, context));
  }

  #visit(node: SyntaxNode, outer: ReadContext): void {
    if (outer.depth > MAX_TREE_DEPTH || this.#actionsLeft < 0) return this.addDoubt(TOO_COMPLEX);
    const deeper = { ...outer, depth: outer.depth + 1, isInShell: outer.isInShell && !FORKS.test(node.type) };
    const context = NESTS.test(node.type) ? this.#nested(deeper, node.end - node.pos) : deeper;
    if (!context) return;
    if (isReadDifferently(node, context.dialect)) this.addDoubt(FOREIGN);
    if (context.isTyped && recallsHistory(node, context.dialect))
      this.addDoubt('a `!` in it may recall a command from history');
    this.#record(node, context);
    this.#descend(node, context);
  }

  /** Visits the children, each with the input that it would have. */
  #descend(node: SyntaxNode, context: ReadContext): void {
    const piped: ReadContext = { ...context, input: 'pipe' };
    switch (node.type) {
      case 'Script':
        return this.#children(node, { ...context, source: node.source ?? context.source });
      case 'Pipeline':
        for (const [index, command] of node.commands.entries()) this.#visit(command, index > 0 ? piped : context);
        return;
      case 'Redirected':
        this.#visit(node.command, { ...context, input: inputAfter(node.redirects, context.input) });
        for (const redirect of node.redirects) this.#visit(redirect, context);
        return;
      case 'ProcessSubstitution':
        return this.#children(node, node.operator === '>' ? piped : context);
      // A function's input is its caller's, which may be a pipe.
      case 'Function':
      case 'Coproc':
        return this.#children(node, piped);
      case 'HereDocBody':
        return this.#children(node, { ...context, isTyped: false });
      default:
        return this.#children(node, context);
    }
  }

  /** Records what a node does by itself. */
  #record(node: SyntaxNode, context: ReadContext): void {
    switch (node.type) {
      case 'Script':
        return this.#script(node, context);
      case 'Command':
        return this.#simpleCommand(node, context);
      case 'Redirect':
        for (const action of actionsOf(node)) this.addAction(action);
        return this.addDoubt(node.target ? undefined : UNPARSED);
      case 'HereDoc':
        return this.addDoubt(node.closing ? undefined : UNFINISHED);
      case 'FileDescriptorVariable':
        return this.#variables.setsImplicitly(node.name, true);
      case 'Function':
        // A function outlasts the line, and can change the meaning of an allowed name.
        this.addAction({ kind: 'assignment', words: [literal('function'), literal(node.name.value)] });
        return this.addDoubt(doubtAboutFunction(node.name.value));
      case 'Coproc':
        return node.name && this.#variables.setsImplicitly(node.name.value, true);
      case 'For':
      case 'Select':
        return this.#variables.loop(node);
      case 'ArrayValue':
        for (const { value } of node.elements) this.#variables.subscript(/^\[(.*)\]\+?=/s.exec(value)?.[1]);
        return;
      case 'ParameterExpansion':
        return this.#variables.parameter(node);
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion':
        return this.addDoubt(node.script ? undefined : UNPARSED);
      case 'ArithmeticExpansion':
        return this.#variables.arithmetic(node.text.slice(2, -1));
      case 'ArithmeticCommand':
        return this.#variables.arithmetic(node.body);
      case 'ArithmeticFor':
        for (const part of [node.initialize, node.test, node.update])
          if (part) this.#variables.arithmetic(context.source.slice(part.pos, part.end));
        return;
      case 'TestBinary':
        if (NUMERIC_TEST.test(node.operator)) this.#variables.arithmetic(`${node.left.text} , ${node.right.text}`);
        return;
      case 'TestUnary':
        if (node.operator === '-v') this.#variables.tested(node.operand.value);
    }
  }

  #script(script: ParsedScript, { source, dialect, isTyped }: ReadContext): void {
    if (script.errors?.length) this.addDoubt(UNPARSED);
    if (isSplitDifferently(script, script.source ?? source, dialect, isTyped)) this.addDoubt(FOREIGN);
  }

  #simpleCommand(node: Command, context: ReadContext): void {
    for (const item of node.prefix) if (item.type === 'Assignment') this.#variables.assign(wordOfAssignment(item));
    if (!node.name) return;
    const words = [node.name, ...node.args].flatMap((arg) =>
      arg.type === 'Word' ? readWords(arg) : [wordOfAssignment(arg)],
    );
    const input = inputAfter(node.redirects, context.input);
    if (words.at(-1)?.text === 'exec' && input !== context.input)
      this.addDoubt('it changes where the shell reads from');
    // Braces may have made it far longer than it was written.
    const isExpanded = words.length > node.args.length + 1;
    if (isExpanded && !this.#nested(context, concatenate(words, ' ').text.length)) return;
    this.#command(words, { ...context, input });
  }

  #command(words: Word[], context: ReadContext): void {
    const [program, ...args] = words;
    if (!program) return;
    this.addAction({
      kind: 'command',
      words,
      input: context.input,
      isInShell: context.isInShell,
      isGuess: context.isGuess,
    });
    // Quoted, `>` and `A=b` would pass for other actions. Shells give `{a`, `^a^b`, `%1` and `=a` meanings of their own.
    if (!isLiteral(program) || /^([<>{^%=]|\w+\+?=)/.test(program.text)) this.addDoubt('a program in it is not named');
    for (const { text } of words) this.addDoubt(doubtAboutHookNames(text));
    this.addDoubt(doubtAboutBuiltin(program.text, args));
    this.#variables.builtin(program.text, args, context.dialect);
    if (context.input !== 'terminal' && interactiveKindOf(words) === 'interpreter') this.#addCodeInput(context.input);
    const allWrapped = unwrap(words);
    const inside =
      allWrapped.length > 0 &&
      this.#nested({ ...context, isInShell: context.isInShell && IN_SHELL.test(program.text) }, words.length);
    if (inside) for (const wrapped of allWrapped) this.#wrapped(wrapped, programName(program.text), inside);
  }

  #wrapped(wrapped: Wrapped, wrapper: string, context: ReadContext): void {
    switch (wrapped.kind) {
      case 'command':
        return this.#command(wrapped.words, { ...context, isGuess: context.isGuess || wrapped.isGuess });
      case 'assignment':
        return this.#variables.assign(wrapped.word);
      case 'doubt':
        return this.addDoubt(wrapped.reason);
      case 'script':
        return this.#shellText(wrapped.text, wrapper, { ...context, dialect: wrapped.dialect ?? context.dialect });
      case 'input':
        return this.#shellInput(wrapper, { ...context, dialect: wrapped.dialect ?? context.dialect });
    }
  }

  #addCodeInput(input: StdinSource): void {
    for (const action of codeInputActions(input)) this.addAction(action);
  }

  #shellInput(wrapper: string, context: ReadContext): void {
    const { input } = context;
    if (input === 'pipe') return this.addDoubt(`${wrapper} would run text from a pipe`);
    if (typeof input === 'string' || input.from === 'file') return this.#addCodeInput(input);
    // What is left of the text is the input of the commands in it.
    this.#shellText(input.word, wrapper, { ...context, input: 'consumed' });
  }

  /** Text that is not literal is read as well, since what it shows may be denied or irreversible. */
  #shellText(text: Word, wrapper: string, context: ReadContext): void {
    if (!isLiteral(text)) this.addDoubt(`${wrapper} would run text that is not known yet`);
    if (this.#nested(context, text.text.length)) this.#text(text.text, { ...context, isTyped: false });
  }
}

/** Reads a line as the named shell would at its prompt. It never throws: what it cannot read is a doubt. */
export function readLine(line: string, shell: string): LineAnalysis {
  return new LineReader().read(line, dialectOf(programName(shell)) ?? 'bash');
}
