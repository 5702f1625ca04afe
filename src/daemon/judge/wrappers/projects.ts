// Git and the package managers, which run a command within a project under some of their verbs.

import { readGitOptions } from '../git.ts';
import { isGiven, readOptions, valuesOf } from '../options.ts';
import { after, concatenate, isLiteral, leadOf, type Word } from '../words.ts';
import {
  afterDashes,
  command,
  type Inner,
  joined,
  precommand,
  prefix,
  reading,
  SHELL_ON_INPUT,
  SOME_SHELL,
  scripts,
  type Unwrap,
  verbs,
  type Wrappers,
} from './inner.ts';

/** Settings that name a command, or change what a harmless verb does. */
const GIT_SETTING_THAT_ACTS =
  /^(alias\.|include|core\.(sshcommand|fsmonitor|hookspath|askpass|gitproxy)|clean\.|remote\..*\.(push|mirror)$|filter\.|diff\.external)/i;
const GIT_SETTING_WITH_COMMAND = /^(core\.(pager|editor)|sequence\.editor)=(?!(cat|true|:|less|)$)/i;

const CHANGES_GIT: Inner = { kind: 'doubt', reason: 'it gives git a setting that changes what runs' };

/** A stored setting acts on later lines as one given with -c does on this one. */
function storedSettings(args: Word[]): Word[] {
  const options = readOptions(args, { short: 'f:t:', long: 'file= blob= type= default= comment=', permutes: true });
  if (options.given.some(([name]) => /^(get|unset)/.test(name))) return [];
  const [name, value] = options.operands.slice(/^(set|get|unset)$/.test(options.operands[0]?.text ?? '') ? 1 : 0);
  return name && value ? [concatenate([name, value], '=')] : [];
}

function git(args: Word[]): Inner[] {
  const options = readGitOptions(args);
  const [verb, ...rest] = options.operands;
  const stored = verb?.text === 'config' ? storedSettings(rest) : [];
  const settings = [...valuesOf(options, 'c', 'config-env'), ...stored].flatMap((setting): Inner[] => {
    const name = GIT_SETTING_WITH_COMMAND.exec(setting.text);
    if (name && isLiteral(setting)) return scripts([after(setting, name[0].length)]);
    const isNamed = isLiteral(setting) || leadOf(setting).includes('=');
    const acts = name || !isNamed || GIT_SETTING_THAT_ACTS.test(setting.text.split('=', 1)[0] ?? '');
    return acts ? [CHANGES_GIT] : [];
  });
  const following = (text: string): Word[] => {
    const index = rest.findIndex((word) => word.text === text);
    return index < 0 ? [] : rest.slice(index + 1);
  };
  if (verb?.text === 'bisect') return [...settings, ...command(following('run'))];
  if (verb?.text === 'submodule')
    return [...settings, ...joined(readOptions(following('foreach'), {}).operands, SOME_SHELL)];
  if (verb?.text !== 'rebase') return settings;
  const rebase = readOptions(rest, { short: 'x:s:X:', long: 'exec=', permutes: true });
  return [...settings, ...scripts(valuesOf(rebase, 'x', 'exec'))];
}

/** It runs a package's program, or failing that the one of that name on the PATH. */
const npx: Unwrap = reading(
  {
    short: 'yqc:p:w:',
    long: 'yes no quiet silent offline prefer-offline prefer-online no-install bun call= package= workspace=',
  },
  (options) => {
    const [program, ...rest] = options.operands;
    const unversioned =
      program && isLiteral(program) ? { ...program, text: program.text.replace(/(?<=.)@.*/, '') } : program;
    return [...scripts(valuesOf(options, 'c', 'call')), ...(unversioned ? command([unversioned, ...rest]) : [])];
  },
);

const packageExec = reading({ short: 'cr', long: 'shell-mode recursive parallel' }, (options) =>
  isGiven(options, 'c', 'shell-mode') ? joined(options.operands, SOME_SHELL) : command(options.operands),
);

export const PROJECT_TOOLS: Wrappers = {
  git,
  'npx pnpx bunx': npx,
  npm: (args) => (/^(exec|x)$/.test(args[0]?.text ?? '') ? npx(args.slice(1)) : []),
  'pnpm yarn': verbs({ short: 'rwC:F:', long: 'recursive dir= cwd= filter=' }, { exec: packageExec, dlx: npx }),
  uv: verbs(
    { short: 'nqv', long: 'quiet verbose offline no-cache directory= project=' },
    {
      run: prefix(
        'mnqsvp:w:',
        `module script quiet verbose offline frozen locked isolated active no-sync no-project no-cache no-dev dev
        all-extras all-groups all-packages python= with= with-requirements= extra= group= package= env-file= directory=
        project=`,
      ),
    },
  ),
  'poetry pipenv pdm': verbs({ short: 'nqvC:' }, { run: precommand, shell: () => [SHELL_ON_INPUT] }),
  'conda mamba micromamba': verbs({}, { run: prefix('vn:p:', 'name= prefix= cwd= no-capture-output live-stream') }),
  'bundle rbenv pyenv asdf': verbs({}, { exec: precommand }),
  direnv: verbs({}, { exec: prefix('', '', 1) }),
  mise: verbs({}, { exec: afterDashes, x: afterDashes }),
};
