// The verbs that show a terminal: open, attach and the default verb.

import { BerthError, codeOf } from '../../protocol/errors.ts';
import { fitGrid, type Grid } from '../../protocol/grid.ts';
import { hostOf, LOCAL_HOST, withoutHost } from '../../protocol/names.ts';
import type { OpenRequest, TerminalInfo } from '../../protocol/schemas.ts';
import { windowSize } from '../attach/outer.ts';
import { attachCommand, type Invocation } from '../invocation.ts';
import { restoreNotices } from '../restore-notice.ts';
import { printSignIn } from '../sign-in.ts';
import { startInWorktree, type WorktreeOptions } from '../worktree-start.ts';

interface OpenOptions
  extends Pick<OpenRequest, 'name' | 'host' | 'cwd' | 'sizePolicy' | 'env' | 'cleanEnv' | 'context'>,
    WorktreeOptions {
  size?: Grid;
  agent?: boolean;
  resume?: string;
}

const DEFAULT_PREFIX = 'C-\\';

interface ShowOptions {
  watch?: boolean;
  welcome?: string[];
}

async function show(
  invocation: Invocation,
  terminal: TerminalInfo,
  { watch = false, welcome }: ShowOptions,
): Promise<void> {
  const { AttachSession } = await import('../attach/session.ts');
  // Only the owner may read the settings.
  const prefix = await invocation.client.config().then(
    ({ settings }) => settings.prefix,
    (error) => (codeOf(error) === 'forbidden' ? DEFAULT_PREFIX : Promise.reject(error)),
  );
  invocation.exitCode = await new AttachSession(invocation, prefix, watch).run(terminal, welcome);
}

async function showIfPossible(invocation: Invocation, terminal: TerminalInfo, welcome?: string[]): Promise<void> {
  // A warning is printed at the detach, which is too late for one who closes the window or logs out.
  const lines = [...invocation.warningLines, ...(welcome ?? [])];
  if (invocation.isInteractive && !invocation.isJson)
    return show(invocation, terminal, { welcome: lines.length > 0 ? lines : welcome });
  invocation.report(terminal, terminal.id);
  if (!invocation.isJson)
    process.stderr.write(
      `It runs detached, since this is not a terminal. Attach with: ${attachCommand(await invocation.referenceTo(terminal.id))}\n`,
    );
}

async function launch(invocation: Invocation, command: string[], options: OpenOptions): Promise<TerminalInfo> {
  const {
    size,
    name,
    host = name?.includes('/') ? hostOf(name) : undefined,
    cwd,
    cleanEnv,
    agent,
    resume,
    yes,
    ...given
  } = options;
  if (resume !== undefined && !agent) throw new BerthError('invalid_request', '--resume goes with --agent.');
  const request = {
    ...given,
    ...invocation.caller(cleanEnv),
    command: command.length > 0 ? command : undefined,
    ...(await invocation.place(host, cwd)),
    name: name && host === hostOf(name) ? withoutHost(name) : name,
    harness: agent ? { resume } : undefined,
    grid: size ?? (invocation.isInteractive ? fitGrid(windowSize()) : undefined),
  };
  const terminal = await startInWorktree(invocation, options, (how) => invocation.client.open(request, how));
  if (terminal.harness?.needsResume) {
    throw new BerthError(
      'terminal_exited',
      `${terminal.name} stopped again when it was recovered. See why with berth read ${terminal.id}, and resume it with: berth restart ${terminal.id}`,
    );
  }
  return terminal;
}

export async function open(
  invocation: Invocation,
  command: string[],
  { detach, ...options }: OpenOptions & { detach?: boolean },
): Promise<void> {
  const terminal = await launch(invocation, command, options);
  if (detach) invocation.report(terminal, terminal.id);
  else await showIfPossible(invocation, terminal);
}

export async function attach(invocation: Invocation, reference: string, { watch }: { watch?: boolean }): Promise<void> {
  const terminal = await invocation.client.get(reference);
  if (!invocation.isInteractive) {
    throw new BerthError(
      'invalid_request',
      'attach needs a terminal for its input and output. In a script use read, write and wait; over ssh, give -t.',
    );
  }
  if (terminal.harness?.state === 'stopped' && !watch)
    await invocation.client.recover(terminal.id, invocation.caller());
  await show(invocation, terminal, { watch });
}

export async function home(invocation: Invocation, options: { welcome?: boolean }): Promise<void> {
  const welcome = options.welcome ? await printSignIn(invocation) : undefined;
  const [all, here, placement] = await Promise.all([
    invocation.inEveryProfile.list(),
    invocation.client.list({ workspaceOf: invocation.here }),
    invocation.placement(),
  ]);
  const free = here.findLast(
    ({ id, host, movedTo, state, shell, viewers, killRequestedAt, controller }) =>
      host === (placement?.host ?? LOCAL_HOST) &&
      !movedTo &&
      state === 'running' &&
      shell &&
      viewers === 0 &&
      !killRequestedAt &&
      controller?.kind !== 'agent' &&
      id !== process.env.BERTH_TERMINAL,
  );
  const notices = restoreNotices(all);
  // An attached terminal covers what was printed before it, so there they go into the banner.
  if (!invocation.isInteractive && !invocation.isJson)
    for (const notice of notices) process.stderr.write(`${notice}\n`);
  const banner = notices.length > 0 ? [...notices, ...(welcome ?? [])] : welcome;
  await showIfPossible(invocation, free ?? (await launch(invocation, [], {})), banner);
}
