// Decides from a line and a policy whether to allow, deny or ask. The checks run in order, strictest first. Pure.

import { maskArguments, maskCredentials } from '../../common/credentials.ts';
import { isWindowsPath } from '../../common/host-paths.ts';
import type { Action } from './actions.ts';
import { irreversibleEffectOf } from './irreversible.ts';
import { endsShell } from './own-shell.ts';
import { HIDDEN_CHARACTER, quoteWord, quoteWords, splitWords } from './quotes.ts';
import type { GrantRule } from './rules.ts';
import { isAllowed, isDenied, isGranted } from './rules.ts';
import { readLine } from './shell-line.ts';
import { doubtAboutEnvironment } from './shell-state.ts';
import { dialectOf } from './shells.ts';
import { type IsOthersProcess, signalsOthers } from './signals.ts';
import { programName } from './words.ts';
import type { ShellLocation } from './workspace-bounds.ts';
import { runsOutside, wordsLeadingOutside } from './workspace-bounds.ts';

export interface ApprovalPolicy {
  tier: 'ask' | 'allowlist' | 'auto';
  allow: string[];
  deny: string[];
  grants: GrantRule[];
}

export interface LineToJudge {
  line: string;
  /** The basename of the shell that will read the line. */
  shell: string;
  /** The names of extra variables. */
  env: string[];
  location?: ShellLocation;
  /** The pid of that shell, if the agent did not open its terminal. */
  othersShell?: number;
  /** Absent if the agent opened every running terminal. */
  isOthers?: IsOthersProcess;
}

export type ApprovalVerdict =
  | { decision: 'allow'; by: 'grant' | 'allowlist' | 'auto' }
  | { decision: 'deny'; reason: string }
  | { decision: 'ask'; reason: string; isIrreversible: boolean; endsShell?: boolean; always: GrantRule[] | undefined };

/** A reason names an action only in brief: the request shows the whole line. */
const MAX_NAME_LENGTH = 60;

/** These do the same on Windows as on Unix. */
const PORTABLE_PROGRAM = /^(git|cd)$/;

function isPortable({ kind, words }: Action): boolean {
  return kind === 'command' && PORTABLE_PROGRAM.test(programName(words[0]?.text ?? ''));
}

function ask(reason: string, always?: GrantRule[]): ApprovalVerdict {
  return { decision: 'ask', reason, isIrreversible: false, always };
}

function ruleOf(words: string[], isPrefix: boolean, patterns: (string | undefined)[]): GrantRule {
  const entries = patterns.flatMap((pattern, index) => (pattern ? [[index, pattern] as const] : []));
  return entries.length > 0 ? { words, isPrefix, patterns: Object.fromEntries(entries) } : { words, isPrefix };
}

function exactRule({ words }: Action): GrantRule {
  const texts = words.map(({ text }) => text);
  const patterns = words.map(({ pattern }) => pattern);
  return ruleOf(texts, false, patterns);
}

function exactRules(actions: Action[]): GrantRule[] | undefined {
  if (!actions.every(({ words }) => words.every(({ isResolved }) => isResolved))) return undefined;
  return [...new Map(actions.map(exactRule).map((rule) => [JSON.stringify(rule), rule])).values()];
}

/** `outside` has the words that point out of the workspace. A rule covers those only if it spells them out. */
function checkRules(
  actions: Action[],
  { tier, allow, grants }: ApprovalPolicy,
  outside?: Map<Action, number[]>,
): ApprovalVerdict {
  const entries = tier === 'ask' ? [] : allow.map(splitWords);
  const spellsOut = (action: Action, rule: string[]): boolean =>
    (outside?.get(action) ?? []).every(
      (index) => rule[index] === action.words[index]?.text || rule[index]?.includes('/'),
    );
  const ungranted = actions.filter(
    (action) => !grants.some((rule) => isGranted(action, rule) && spellsOut(action, rule.words)),
  );
  const uncovered = ungranted.filter(
    (action) => !entries.some((entry) => isAllowed(action, entry) && spellsOut(action, entry)),
  );
  const [first] = uncovered;
  if (!first) return { decision: 'allow', by: ungranted.length > 0 ? 'allowlist' : 'grant' };
  const rule = exactRule(first);
  // Mask before cutting, since no pattern matches part of a credential.
  const name = maskCredentials(describeRule({ ...rule, words: maskArguments(rule.words) }));
  const brief = name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}…` : name;
  const others = uncovered.length > 1 ? ` and ${uncovered.length - 1} more` : '';
  const where = outside?.has(first) ? ', which may act outside the workspace' : '';
  return ask(`nothing allows \`${brief}\`${others}${where}`, exactRules(uncovered));
}

export function judge(
  { line, shell, env, location, othersShell, isOthers }: LineToJudge,
  policy: ApprovalPolicy,
): ApprovalVerdict {
  const { actions, doubts } = readLine(line, shell);
  const isOnWindows = isWindowsPath(location?.workspace ?? '');
  const denials = policy.deny.map((entry) => {
    const words = splitWords(entry);
    return { entry, answers: actions.map((action) => isDenied(action, words)) };
  });
  const denied = denials.find(({ answers }) => answers.includes('yes'));
  if (denied) return { decision: 'deny', reason: `the deny list has \`${denied.entry}\`` };

  const effects = actions.flatMap((action) => irreversibleEffectOf(action) ?? []);
  const effect = effects.find(({ isCertain }) => isCertain);
  if (effect) return { decision: 'ask', reason: effect.reason, isIrreversible: true, always: undefined };

  const ends = othersShell !== undefined && actions.some((action) => endsShell(action, othersShell));
  // A shell from Unix numbers Windows' processes in a way of its own, so any pid may be another's.
  const mayBeOthers = isOthers && (isOnWindows ? (): boolean => true : isOthers);
  if (ends || (mayBeOthers && signalsOthers(actions, mayBeOthers, othersShell !== undefined))) {
    const reason = `it can ${ends ? 'end' : 'signal what runs in'} a terminal that the agent did not open`;
    return { decision: 'ask', reason, isIrreversible: false, endsShell: true, always: undefined };
  }

  const doubt = doubts[0] ?? env.map(doubtAboutEnvironment).find(Boolean);
  if (doubt) return ask(doubt);
  if (isOnWindows && !dialectOf(programName(shell))) return ask(`berth does not know the syntax of ${shell}`);
  if (effects[0]) return ask(`a word that is not known yet may mean that ${effects[0].reason}`);
  const suspected = denials.find(({ answers }) => answers.includes('maybe'));
  if (suspected) return ask(`a word that is not known yet may match \`${suspected.entry}\` on the deny list`);

  // The checks above know too few of Windows' programs, so there the rest need an entry or a grant.
  if (policy.tier === 'auto' && (!isOnWindows || actions.every(isPortable))) return { decision: 'allow', by: 'auto' };
  if (env.length > 0) return ask('it comes with extra environment');
  if (location && runsOutside(actions, location))
    return ask(`it would run outside the workspace, ${location.workspace}`);
  const certain = actions.filter(({ isGuess }) => !isGuess);
  if (certain.length === 0) return ask('it has no command that could be allowed');
  return checkRules(certain, policy, location && wordsLeadingOutside(actions, location));
}

/**
 * Returns the rules that "always, for this prefix" would store: those of `always`, with the prefix rule in place of the
 * ones that it covers. Returns undefined if none of them starts with the prefix.
 */
export function widen(always: GrantRule[], prefix: string): GrantRule[] | undefined {
  const words = splitWords(prefix);
  const starting = always.filter((rule) => words.every((word, index) => rule.words[index] === word));
  const [model] = starting;
  if (words.length === 0 || !model) return undefined;
  const patterns = words.map((_, index) => model.patterns?.[index]);
  const covered = new Set(starting.filter((rule) => patterns.every((one, index) => rule.patterns?.[index] === one)));
  return [ruleOf(words, true, patterns), ...always.filter((rule) => !covered.has(rule))];
}

function formatFirstWord(first: string, isAlone: boolean): string {
  if (/^(<|<<<|>>?|function)$/.test(first)) return first;
  const [target] = (isAlone && /^\w+\+?=/.exec(first)) || [];
  return target ? target + quoteWord(first.slice(target.length)) : quoteWords([first]);
}

function formatRule({ words, patterns }: GrantRule): string {
  return words
    .map(
      (word, index) => patterns?.[index] ?? (index > 0 ? quoteWord(word) : formatFirstWord(word, words.length === 1)),
    )
    .join(' ');
}

/** A rule as a person reads it, shell-quoted; a prefix ends in ` *`. */
export function describeRule(rule: GrantRule): string {
  // Such characters are always within single quotes, which the escape steps out of.
  const visible = formatRule(rule).replace(
    new RegExp(`${HIDDEN_CHARACTER.source}|[\n\t]`, 'g'),
    (character) => `'$'\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}''`,
  );
  if (rule.isPrefix) return `${visible} *`;
  // A last word that is the glob `*` must not look like a prefix.
  return visible.endsWith(' *') ? `${visible} # exactly` : visible;
}
