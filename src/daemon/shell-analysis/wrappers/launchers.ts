// Programs that start one command under other conditions: environment, priority, limits, namespaces, a lock.

import { isGiven, readOptions, valuesOf } from '../options.ts';
import { splitWords } from '../quotes.ts';
import { isLiteral, literal, type Word } from '../words.ts';
import {
  command,
  commandOrShell,
  precommand,
  prefix,
  SHELL_ON_INPUT,
  scripts,
  UNCERTAIN,
  type Wrapped,
  type Wrappers,
  withOptions,
  withVariables,
} from './wrapped.ts';

function env(args: Word[]): Wrapped[] {
  const options = readOptions(args, {
    short: '0iva:u:C:P:S:',
    long: `ignore-environment null debug argv0= unset= chdir= split-string= block-signal default-signal ignore-signal
      list-signal-handling`,
  });
  const doubts = options.isCertain ? [] : [UNCERTAIN];
  const { operands, given } = options;
  const [text, ...others] = valuesOf(options, 'S', 'split-string');
  if (!text) return [...withVariables(operands.slice(operands[0]?.text === '-' ? 1 : 0)), ...doubts];
  // The split words may start with options, and take as arguments what looked like options after them.
  const isPlain = isLiteral(text) && !/[\\$#]/.test(text.text) && others.length === 0 && given.at(-1)?.[1] === text;
  const words = [literal('env'), ...splitWords(text.text).map(literal), ...operands];
  return [...command(words), ...(isPlain ? doubts : [UNCERTAIN])];
}

const flock = prefix(
  'eFnosuxE:w:',
  'shared exclusive unlock nonblock nb close no-fork verbose timeout= wait= conflict-exit-code=',
  1,
  (words) => (/^(-c|--command)$/.test(words[0]?.text ?? '') ? scripts(words.slice(1, 2)) : command(words)),
);

const script = withOptions(
  {
    short: 'adeFfkqrB:c:E:I:m:O:o:T:t::',
    long: `append return flush force quiet timing command= echo= log-in= log-out= log-io= log-timing= logging-format=
      output-limit=`,
    permutes: true,
  },
  (options) => {
    const texts = valuesOf(options, 'c', 'command');
    // On BSD the command follows the file, and its options are its own.
    return texts.length > 0 ? scripts(texts) : commandOrShell(options.operands.slice(1));
  },
);

export const LAUNCHERS: Wrappers = {
  'nohup unbuffer chronic': precommand,
  'busybox toybox': (args) => (args[0]?.text.startsWith('-') ? [] : command(args)),
  'env genv': env,
  nice: prefix('0123456789n:', 'adjustment='),
  ionice: prefix('tc:n:p:P:u:', 'ignore class= classdata= pid= pgid= uid='),
  chrt: prefix('abdfimoprRv', 'batch deadline fifo idle other rr pid max', 1),
  taskset: prefix('acp', 'all-tasks cpu-list pid', 1),
  prlimit: prefix('c::d::f::m::n::s::t::u::v::p:', 'pid='),
  setsid: prefix('cfw', 'ctty fork wait'),
  'time gtime': prefix('ahlpqvf:o:', 'append portability quiet verbose format= output='),
  'timeout gtimeout': prefix('fpvk:s:', 'foreground preserve-status verbose kill-after= signal=', 1),
  stdbuf: prefix('e:i:o:', 'error= input= output='),
  caffeinate: prefix('dimsut:w:'),
  'strace ltrace': prefix('cCdDfFiknqrStTvwxyzZa:b:e:E:I:o:O:p:P:s:u:', 'follow-forks summary-only trace= output='),
  'valgrind firejail': prefix('qv', 'quiet verbose noprofile private'),
  'xvfb-run': prefix('ade:f:n:p:s:w:', 'auto-servernum'),
  'proxychains proxychains4 torsocks': prefix('iqf:'),
  sshpass: prefix('evd:f:p:P:'),
  rlwrap: prefix('AcinNrRa::C:f:H:s:S:'),
  flock,
  script,
  'wine wine64': prefix(),
  'at batch': withOptions({ short: 'bcdlmMrvf:q:t:', permutes: true }, (options) =>
    isGiven(options, 'c', 'd', 'f', 'l', 'r') ? [] : [SHELL_ON_INPUT],
  ),
  chroot: prefix('', 'skip-chdir userspec= groups=', 1, commandOrShell),
  fakeroot: prefix('ui:l:s:', 'unknown-is-real', 0, commandOrShell),
  unshare: prefix(
    'cCfimnprTuUG:R:S:w:',
    'mount uts ipc net pid user cgroup time fork map-root-user map-current-user mount-proc kill-child root= wd=',
    0,
    commandOrShell,
  ),
  nsenter: prefix('aFC::i::m::n::p::r::u::U::w::G:S:t:', 'all mount uts ipc net pid user target=', 0, commandOrShell),
  'systemd-run': prefix(
    'dGPqrtE:p:u:',
    'user system scope pty pipe wait collect quiet same-dir unit= property= setenv=',
  ),
};
