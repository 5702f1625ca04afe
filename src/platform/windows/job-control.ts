// Windows has no sessions and no process groups. These rules derive both from the processes on a console. Pure.

export interface ConsoleMember {
  pid: number;
  /** 0 if it has gone. */
  parent: number;
  startTime: bigint;
  name: string;
}

export interface JobControl {
  /** The pid of the console's first process. */
  session: number;
  /** The leader of the foreground job. */
  foreground: ConsoleMember;
  groupOf(pid: number): number;
}

/** These come from Cygwin or MSYS, where a program that replaces a forked shell is left without a parent. */
const POSIX_SHELL = /^((ba|da|k|z|t?c)?sh|fish)$/;
const SHELL = new RegExp(`^(pwsh|powershell|cmd|nu|elvish|xonsh)$|${POSIX_SHELL.source}`);
const CONSOLE_HOST = /^(conhost|openconsole)$/;

/**
 * A shell is taken to wait for its newest child. That may be a shell again, such as the `cmd /c` that runs one of npm's
 * shims. Everything else on the console can read its input too, and so counts as a part of the foreground job.
 *
 * `isLauncher` tells whether a process only stands for its child, as Git's `bin\bash.exe` does for the real one.
 */
export function jobControlAmong<Member extends ConsoleMember>(
  members: Member[],
  isLauncher: (parent: Member, child: Member) => boolean,
): JobControl | undefined {
  const clients = members
    .filter(({ name }) => !CONSOLE_HOST.test(name))
    .sort((first, second) => Number(first.startTime - second.startTime));
  // The clock is coarse, so a child may seem as old as its parent.
  const first = clients.find(({ parent }) => !clients.some(({ pid }) => pid === parent));
  if (!first) return undefined;
  const groups = new Map([[first.pid, first.pid]]);
  const awaitedBy = (shell: Member): Member | undefined => {
    const isChild = ({ parent, startTime }: Member): boolean =>
      parent === shell.pid || (parent === 0 && POSIX_SHELL.test(shell.name) && startTime >= shell.startTime);
    return SHELL.test(shell.name) ? clients.findLast((one) => !groups.has(one.pid) && isChild(one)) : undefined;
  };
  let foreground = first;
  for (let parent = first, child = awaitedBy(parent); child; parent = child, child = awaitedBy(parent)) {
    if (!isLauncher(parent, child)) foreground = child;
    groups.set(child.pid, foreground.pid);
  }
  return { session: first.pid, foreground, groupOf: (pid) => groups.get(pid) ?? foreground.pid };
}
