// The daemon's one way to run git.
// A repository's config and attributes can name programs, and berth looks into every directory that a terminal enters.
// So git runs none of them here, leaves the index alone, and uses no network. What needs hooks or filters runs in a terminal.

import { devNull } from 'node:os';
import { delimiter, normalize } from 'node:path';
import { system } from '../../platform/system.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Environment } from '../base/environment.ts';
import { type GitOptions, GitProcesses, type GitResult } from './processes.ts';

/** To see whether a submodule is dirty, git would run in it, under its own config. */
const NO_SUBMODULES = '--ignore-submodules=dirty';
const DIFF_FLAGS = ['--no-ext-diff', '--no-textconv', '--submodule=short', NO_SUBMODULES];

/** The commands that may be asked. Those with a list read files through filters, and are given its flags. */
const QUESTIONS = {
  status: [NO_SUBMODULES],
  diff: DIFF_FLAGS,
  'diff-index': DIFF_FLAGS,
  'ls-files': [],
  'cat-file': null,
  'check-ignore': null,
  'check-ref-format': null,
  config: null,
  'for-each-ref': null,
  'hash-object': [],
  'ls-tree': null,
  'merge-base': null,
  'rev-list': null,
  'rev-parse': null,
  'symbolic-ref': null,
  'update-index': [],
  worktree: null,
} satisfies Record<string, string[] | null>;

export type Question = [command: keyof typeof QUESTIONS, ...args: string[]];

export interface QuestionOptions extends GitOptions {
  /** A file to use in place of the checkout's index. */
  index?: string;
  /** As for `git -c`. */
  settings?: string[];
}

const QUESTION_SETTINGS = [
  'core.fsmonitor=',
  `core.hooksPath=${devNull}`,
  // `diff` would write the index despite GIT_OPTIONAL_LOCKS. Without this, its `--raw` also names files that were only touched.
  'diff.autoRefreshIndex=false',
];

const QUESTION_VARIABLES = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_NO_LAZY_FETCH: '1',
  // Stops the fetch in a git that is too old for the variable above.
  GIT_ALLOW_PROTOCOL: '',
};

/** Returns the settings that turn off the filters which these config keys define. */
function withoutFilters(keys: string[], directory: string): string[] {
  const filters = new Set(keys.map((key) => key.slice(0, key.lastIndexOf('.'))));
  return [...filters].flatMap((filter) => {
    // `-c` could not name it.
    if (/[=\uFFFD]/.test(filter))
      throw new BerthError('git_failed', `berth cannot turn off ${filter} in ${directory}. Give it a plainer name.`);
    return ['clean=', 'smudge=', 'process=', 'required=false'].map((setting) => `${filter}.${setting}`);
  });
}

/** Returns the result of a git that has succeeded, and otherwise throws what it said. */
export function succeeded(result: GitResult, directory: string): GitResult {
  if (result.code === 0 || result.isTruncated) return result;
  const reason = result.stderr.trim().replace(/^(fatal|error): /gm, '') || `It exited with ${result.code}.`;
  throw new BerthError('git_failed', `git failed in ${directory}: ${reason}`);
}

export class Git {
  private readonly processes = new GitProcesses();
  private readonly environment: Environment;

  /** Of `env`, only what finds git and the user's own config is used. */
  constructor(env: NodeJS.ProcessEnv = process.env) {
    const account = system.accountVariables();
    const { HOME = account.HOME, PATH, XDG_CONFIG_HOME } = env;
    // git looks for its helpers from within the repository, where a relative entry would lead.
    const folders = [PATH, account.PATH].flatMap((list) => list?.split(delimiter) ?? []).filter(system.isAbsolute);
    this.environment = { HOME, PATH: folders.join(delimiter), ...(XDG_CONFIG_HOME && { XDG_CONFIG_HOME }) };
  }

  /** Any exit code is a result. It throws if git is missing or takes too long. */
  async ask(directory: string, [command, ...args]: Question, options: QuestionOptions = {}): Promise<GitResult> {
    const { index, settings: given = [] } = options;
    if (command === 'update-index' && !index) throw new Error("A question must not write the checkout's index");
    const flags = QUESTIONS[command];
    const settings = [...given, ...QUESTION_SETTINGS, ...(flags ? await this.filterSettings(directory, options) : [])];
    const line = ['--no-pager', ...settings.flatMap((setting) => ['-c', setting]), command, ...(flags ?? []), ...args];
    const env = { ...this.environment, ...QUESTION_VARIABLES, ...(index && { GIT_INDEX_FILE: index }) };
    return this.processes.run(directory, line, env, options);
  }

  /** Returns a short answer without its last newline, or undefined if git exits with an error. */
  async answer(directory: string, question: Question, options?: GitOptions): Promise<string | undefined> {
    const { code, stdout, isTruncated } = await this.ask(directory, question, options);
    return code === 0 && !isTruncated ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  /** Like `answer`, but throws what git said if it fails. */
  async run(directory: string, question: Question, options?: GitOptions): Promise<string> {
    const { stdout } = succeeded(await this.ask(directory, question, options), directory);
    return stdout.toString().replace(/\n$/, '');
  }

  /** Like `answer`, for a path. It is spelled as the system does, where git would print `C:/x`. */
  async path(directory: string, question: Question): Promise<string | undefined> {
    const path = await this.answer(directory, question);
    return path && normalize(path);
  }

  private async filterSettings(directory: string, { timeoutMs }: GitOptions): Promise<string[]> {
    const question: Question = ['config', '--null', '--name-only', '--get-regexp', '^filter\\.'];
    const result = await this.ask(directory, question, { timeoutMs });
    if (result.isTruncated) throw new BerthError('git_failed', `The git config of ${directory} is too large.`);
    // It exits with 1 if there is none.
    if (result.code === 1) return [];
    return withoutFilters(succeeded(result, directory).stdout.toString().split('\0').filter(Boolean), directory);
  }
}
