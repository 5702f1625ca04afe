// The actions that destroy something for good, each with a phrase that says so to a person.

import { posix } from 'node:path';
import type { Action } from './actions.ts';
import { Arguments, type MatchMode } from './arguments.ts';
import { readGitOptions } from './git.ts';
import { isLiteral, literalPrefix, mayBe, mayHideOption, mayStartWith, programName, type Word } from './words.ts';

export interface IrreversibleEffect {
  reason: string;
  /** False if it depends on what an unresolved word turns out to be. */
  isCertain: boolean;
}

type Test = (args: Arguments) => unknown;
type Hazard = [programs: RegExp, test: Test, reason: string];

const HARMLESS_DEVICE =
  /^\/dev\/((null|zero|full|u?random|tty\w*|console|kmsg|std(in|out|err))$|(fd|pts|shm|tcp|udp|mqueue)\/)/;
const WRITES_DEVICE = 'it writes straight to a device';
const FIND_TEST_WITH_VALUE =
  /^-(i?(name|path|regex|lname|wholename)|x?type|newer\w*|[acm](time|min)|size|user|group|perm|(max|min)depth|printf)$/;

/** A path that is wholly unknown is taken for a file, or no line could write to `"$out"`. */
function isDevice(path: Word, mode: MatchMode): boolean {
  const prefix = posix.normalize(literalPrefix(path)).replace(/^(\.\.\/)+/, '/');
  if (!prefix.startsWith('/dev/') || HARMLESS_DEVICE.test(prefix)) return false;
  return prefix !== '/dev/' || path.isResolved || mode === 'possible';
}

const isNotHelp: Test = (args) => args.words.length > 0 && !args.hasSafeOption('--help --version');

/** Matches a chain of subcommands. Each step lists its alternatives, separated by spaces. */
function verb(...steps: string[]): Test {
  return (args) => {
    const rest = steps.reduce<Arguments | undefined>((left, verbs) => left?.afterVerb(verbs), args);
    return rest && !args.hasSafeOption('--help --dry-run --dry-run=client --dry-run=server --dryrun');
  };
}

function git(name: string, test: Test): Test {
  return ({ words, mode }) => {
    const { operands, isCertain, given } = readGitOptions(words);
    if (mode === 'possible' && given.some(([, value]) => value.splits)) return true;
    // After an unknown option any operand may be the verb.
    const index = (isCertain ? operands.slice(0, 1) : operands).findIndex(({ text }) => text === name);
    if (index >= 0) return test(new Arguments(operands.slice(index + 1), mode));
    const [first] = operands;
    return mode === 'possible' && first && !isLiteral(first) && mayBe(first, name);
  };
}

function removesTree(args: Arguments): boolean {
  // A single word cannot be both the flags and the tree.
  const mayHaveBoth = args.mode === 'written' || args.operands.length > 1 || args.words.some(({ splits }) => splits);
  const isFlagUnresolved = args.words.some((word) => word.text.startsWith('-') && mayHideOption(word));
  return (mayHaveBoth || isFlagUnresolved) && args.has('-r -R --recursive') && args.has('-f --force');
}

function findDeletes({ words, mode }: Arguments): boolean {
  let isInCommand = false;
  return words.some((word, index) => {
    const previous = words[index - 1]?.text ?? '';
    if (/^-(exec|ok)(dir)?$/.test(previous)) isInCommand = true;
    if (previous === ';' || previous === '+') isInCommand = false;
    const isValue = FIND_TEST_WITH_VALUE.test(previous) && !FIND_TEST_WITH_VALUE.test(words[index - 2]?.text ?? '');
    if (mode === 'written') return !isValue && word.text === '-delete';
    return word.splits || (!isValue && !isInCommand && mayHideOption(word) && mayBe(word, '-delete'));
  });
}

function ddWritesDevice(args: Arguments): boolean {
  const outputs = args.settings('of');
  if (args.mode === 'written') return outputs.some((path) => isDevice(path, 'written'));
  const mayBeDevice = (path: Word): boolean => !isLiteral(path) && mayStartWith(path, '/dev/sd');
  return outputs.some(mayBeDevice) || args.words.some((word) => !isLiteral(word) && mayStartWith(word, 'of=/dev/sd'));
}

/** Matches a partition tool that is asked to do more than list. */
function partitions(listing: RegExp): Test {
  return (args) => {
    const options = args.words.filter(({ text }) => text.startsWith('-'));
    const onlyLists = options.length > 0 && options.every(({ text }) => listing.test(text));
    return isNotHelp(args) && (!onlyLists || (args.mode === 'possible' && args.words.some(mayHideOption)));
  };
}

function partedWrites(args: Arguments): boolean {
  const commands = args.withValueOptions('-a --align').operands.slice(1);
  if (commands.length === 0) return !!isNotHelp(args) && !args.hasSafeOption('-l --list');
  return !commands.every(({ text }) => /^(p|print|free|all|list|devices|unit|[kmgt]?i?b|s|%)$/i.test(text));
}

function pushForces(raw: Arguments): boolean {
  const args = raw.withValueOptions('-o --push-option --repo --receive-pack --exec');
  const forces = args.has('-f --force --force-with-lease --mirror') || args.hasOperandStarting('+');
  return forces && !args.hasSafeOption('-n --dry-run');
}

function pushDeletes(raw: Arguments): boolean {
  const args = raw.withValueOptions('-o --push-option --repo --receive-pack --exec');
  const deletes = args.has('-d --delete --prune') || args.operands.some(({ text }) => /^:./.test(text));
  return deletes && !args.hasSafeOption('-n --dry-run');
}

function cleans(raw: Arguments): boolean {
  const args = raw.withValueOptions('-e --exclude');
  return args.has('-f --force') && !args.hasSafeOption('-n --dry-run');
}

function checkoutDiscards(raw: Arguments): boolean {
  const args = raw.withValueOptions('-b -B --orphan');
  if (args.has('-f --force --pathspec-from-file')) return true;
  // Taking one side of a conflict loses nothing that is not in a commit.
  if (args.hasSafeOption('--ours --theirs')) return false;
  if (args.paths.length > 0) return true;
  // A lone operand is taken for a branch, unless no branch can have its name.
  return args.operands.length > 1 || args.operands.some(({ text }) => /^[.:/]|[*?[]|\/$/.test(text));
}

function restoreDiscards(raw: Arguments): boolean {
  const args = raw.withValueOptions('-s --source');
  const keepsWorkTree = args.hasSafeOption('-S --staged') && !new Arguments(args.words, 'written').has('-W --worktree');
  return isNotHelp(args) ? !keepsWorkTree : false;
}

const dropsData: Test = ({ words }) =>
  words.some(({ text }) =>
    /\b(drop\s+(database|schema|table)|truncate\s+\w|flush(all|db)\b|dropDatabase\()/i.test(text),
  );

/** Matches a word of a Windows program, which takes any case. Git's bash doubles the slash of a switch. */
function hasWord(pattern: RegExp): Test {
  return ({ words }) => words.some(({ text }) => pattern.test(text));
}

const DATABASE_CLIENT = /^(psql|mysql|mariadb|sqlite3|mongo(sh)?|(redis|valkey)-cli)$/;

const HAZARDS: Hazard[] = [
  [/^g?rm$/, removesTree, 'it removes a directory tree without asking'],
  [/^rimraf$/, isNotHelp, 'it removes a directory tree without asking'],
  [/^(npx|pnpx|bunx)$/, verb('rimraf'), 'it removes a directory tree without asking'],
  [/^g?find$/, findDeletes, 'it deletes every file that it finds'],
  [/^(g?shred|srm|wipe)$/, isNotHelp, 'it overwrites files beyond recovery'],
  [
    /^rsync$/,
    (args) =>
      args.has(
        '--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded --delete-missing-args',
      ) && !args.withValueOptions('-e -f -M -T -B --rsh --filter --exclude --include').hasSafeOption('-n --dry-run'),
    'it deletes files at the destination',
  ],
  [/^(mkfs(\..*)?|mke2fs|mkdosfs|mkntfs|mkswap|newfs(_.*)?)$/, isNotHelp, 'it formats a device'],
  [/^blkdiscard$/, isNotHelp, 'it erases a device'],
  [/^wipefs$/, (args) => args.has('-a --all -o --offset') && !args.hasSafeOption('-n --no-act'), 'it erases a device'],
  [
    /^([cs]?fdisk|[cs]?gdisk)$/,
    partitions(/^(-[lpxJF]u?|--(list(-details|-free)?|print|json|bytes))$/),
    'it changes a partition table',
  ],
  [/^parted$/, partedWrites, 'it changes a partition table'],
  [
    /^diskutil$/,
    ({ words }) =>
      words.slice(0, 2).some(({ text }) => /^(erase|partition|zero|random|secure|reformat|delete)/i.test(text)),
    'it erases a disk',
  ],
  [/^cryptsetup$/, verb('luksFormat luksErase erase luksKillSlot'), 'it destroys the keys of a device'],
  [/^nvme$/, verb('format sanitize'), 'it erases a device'],
  [/^(g?dd|dcfldd)$/, ddWritesDevice, WRITES_DEVICE],
  [/^tee$/, ({ operands, mode }) => operands.some((path) => isDevice(path, mode)), WRITES_DEVICE],
  [/^cp$/, ({ operands, mode }) => operands.slice(-1).some((path) => isDevice(path, mode)), WRITES_DEVICE],
  [/^(zfs|zpool)$/, verb('destroy rollback labelclear'), 'it destroys a pool or a dataset'],
  [/^btrfs$/, verb('subvolume subvol sub', 'delete del'), 'it deletes a subvolume'],
  [/^(lvremove|vgremove|pvremove|lvreduce)$/, isNotHelp, 'it destroys a volume'],
  [/^git$/, git('push', pushForces), 'it overwrites history on the remote'],
  [/^git$/, git('push', pushDeletes), 'it deletes from the remote'],
  [/^git$/, git('reset', (args) => args.has('--hard')), 'it discards uncommitted changes'],
  [/^git$/, git('checkout', checkoutDiscards), 'it discards uncommitted changes'],
  [/^git$/, git('restore', restoreDiscards), 'it discards uncommitted changes'],
  [
    /^git$/,
    git('switch', (args) => args.withValueOptions('-c -C --create').has('-f --force --discard-changes')),
    'it discards uncommitted changes',
  ],
  [/^git$/, git('worktree', (args) => args.afterVerb('remove')?.has('-f --force')), 'it discards uncommitted changes'],
  [
    /^git$/,
    git('rm', (args) => args.has('-f --force') && !args.hasSafeOption('--cached -n --dry-run')),
    'it discards uncommitted changes',
  ],
  [/^git$/, git('clean', cleans), 'it deletes untracked files'],
  [
    /^git$/,
    git('branch', (args) => args.has('-D') || (args.has('-d --delete') && args.has('-f --force'))),
    'it deletes a branch that may not be merged',
  ],
  [
    /^git$/,
    git('stash', ({ words: [first], mode }) => first && new Arguments([first], mode).includes('clear drop')),
    'it discards stashed changes',
  ],
  [/^git$/, git('reflog', verb('expire delete drop')), 'it removes the means to recover commits'],
  [/^git$/, git('prune', (args) => !args.hasSafeOption('-n --dry-run')), 'it removes the means to recover commits'],
  [/^git$/, git('gc', (args) => args.includes('--prune=now --prune=all')), 'it removes the means to recover commits'],
  [/^git$/, git('filter-branch', isNotHelp), 'it rewrites all of history'],
  [
    /^git$/,
    git('filter-repo', (args) => !args.hasSafeOption('--analyze --dry-run --help')),
    'it rewrites all of history',
  ],
  [/^gh$/, verb('repo release', 'delete'), 'it deletes from the remote'],
  [/^(terraform|tofu|terragrunt|pulumi|cdk|vagrant)$/, verb('destroy'), 'it destroys infrastructure'],
  [
    /^(terraform|tofu|terragrunt)$/,
    (args) => args.afterVerb('apply')?.includes('-destroy --destroy -destroy=true'),
    'it destroys infrastructure',
  ],
  [/^(kubectl|oc)$/, verb('delete'), 'it deletes from a cluster'],
  [/^helm$/, verb('uninstall delete del un'), 'it deletes from a cluster'],
  [/^(docker|podman|nerdctl)$/, verb('system', 'prune reset'), 'it deletes containers and their data'],
  [/^(docker|podman|nerdctl)$/, verb('volume', 'prune rm remove'), 'it deletes volumes'],
  [
    /^(docker|podman|nerdctl)(-compose)?$/,
    (args) => (args.afterVerb('compose') ?? args).afterVerb('down')?.has('-v --volumes'),
    'it deletes volumes',
  ],
  [/^aws$/, verb('s3', 'rb rm'), 'it deletes stored objects'],
  [
    /^(aws|gcloud|az)$/,
    (args) => args.operands.some(({ text }) => /^(delete|terminate)(-[a-z\d-]+)?$/.test(text)) && isNotHelp(args),
    'it deletes cloud resources',
  ],
  [/^dropdb$/, isNotHelp, 'it drops a database'],
  [/^(mysqladmin|mariadb-admin)$/, (args) => args.operands.some(({ text }) => text === 'drop'), 'it drops a database'],
  [DATABASE_CLIENT, dropsData, 'it drops stored data'],
  [/^crontab$/, (args) => args.withValueOptions('-u').has('-r'), 'it removes every scheduled job'],
  [/^(userdel|deluser)$/, (args) => args.has('-r --remove --remove-home'), "it removes a user's files"],
  [/^(del|erase|rd|rmdir)$/, hasWord(/^\/(\/?[a-z]\/)*\/?s(\/[a-z])*$/i), 'it removes a directory tree'],
  [/^robocopy$/, hasWord(/^\/\/?(mir|purge)$/i), 'it deletes files at the destination'],
  [/^format$/, hasWord(/^[a-z]:/i), 'it formats a device'],
  [/^format-volume$/, () => true, 'it formats a device'],
  [/^(diskpart|clear-disk|remove-partition)$/, () => true, 'it changes a partition table'],
  [/^reg$/, hasWord(/^(delete|restore)$/i), 'it deletes from the registry'],
  [/^(vssadmin|wbadmin)$/, hasWord(/^delete$/i), 'it deletes backups'],
  [/^wsl$/, hasWord(/^--unregister$/), 'it deletes a distribution and its files'],
];

function reasonIn(mode: MatchMode, action: Action): string | undefined {
  const [first, ...rest] = action.words;
  if (action.kind === 'redirection' && first?.text.startsWith('>'))
    return rest.some((path) => isDevice(path, mode)) ? WRITES_DEVICE : undefined;
  if (action.kind !== 'command' || !first) return undefined;
  const program = programName(first.text);
  const hazards = HAZARDS.filter(([programs]) => programs.test(program));
  if (hazards.length === 0) return undefined;
  // A database client takes the same statements from a heredoc as from an argument.
  const { input } = action;
  const heredoc =
    DATABASE_CLIENT.test(program) && typeof input !== 'string' && input.from === 'text' ? [input.word] : [];
  const args = new Arguments([...rest, ...heredoc], mode);
  return hazards.find(([, test]) => test(args))?.[2];
}

export function irreversibleEffectOf(action: Action): IrreversibleEffect | undefined {
  const written = reasonIn('written', action);
  const reason = written ?? (action.words.every(isLiteral) ? undefined : reasonIn('possible', action));
  return reason ? { reason, isCertain: !!written } : undefined;
}
