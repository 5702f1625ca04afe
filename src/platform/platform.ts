// All that berth needs of an operating system. Each folder beside this file implements it for one OS.
// Where an OS cannot tell something, its answer is undefined, empty or `unknown`, and callers make do without it.

import type { ChildProcess, ChildProcessWithoutNullStreams, SpawnOptions, StdioOptions } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import type { Server, Socket } from 'node:net';
import type { Capabilities } from '../protocol/capabilities.ts';
import type { Size } from '../protocol/images.ts';
import type { EntryPoint, LaunchSpec, ProgramExit, TtyFacts } from '../protocol/keeper.ts';
import type { Paths } from '../protocol/paths.ts';
import type { Resources } from '../protocol/resources.ts';
import type { SocketPair } from './socket-pairs.ts';

export type Variables = Record<string, string>;
export type AccountVariables = Variables & { HOME: string; SHELL: string };

/** It emits `exit`, or `error` if it could not start. */
export type DetachedProcess = EventEmitter & { pid?: number };

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** With the pid, this names a process even after pids have been reused. */
  startTime: string;
  name: string;
  commandLine: string;
  ignoresHangup: boolean;
  /** The markers of the launches that it claims to come from. */
  markers: number[];
  /** It descends from a keeper, whoever its parent is now. Not every system tells. */
  isFromKeeper?: boolean;
}

export interface PtyListener {
  /** What output is read into. By default all PTYs use the same. */
  readonly buffer?: Uint8Array;
  /** The bytes are the start of that buffer, and are only valid during the call. */
  output(bytes: Uint8Array): void;
  /** Follows the last output. */
  exit(exit: ProgramExit): void;
}

/** Whether a process is blocked reading its tty. `perhaps` means that it waits on several descriptors at once. */
export type TtyReading = 'yes' | 'no' | 'perhaps' | 'unknown';

export interface ProcessTree {
  /** Undefined if it has gone. It throws if that cannot be told, as when no descriptor is left. */
  find(pid: number): ProcessEntry | undefined;
  childrenOf(pid: number): ProcessEntry[];
}

export interface SocketTable {
  /** The ids of the sockets that a process has open. */
  of(pid: number): string[];
  pairs(): SocketPair[];
}

export interface TcpSocket {
  id: string;
  /** Those of its own end. `0.0.0.0` and `::` mean every address. */
  address: string;
  port: number;
}

export interface TtyMode extends Required<Omit<TtyFacts, 'foregroundGroup'>> {
  /** The byte that hands a canonical reader the line so far. */
  endOfFile: number;
}

/** A program on a pseudo-terminal. */
export interface Pty {
  readonly pid: number;
  readonly path: string;
  /** With duplicates of these, another process can adopt it. There are none once it has closed. */
  readonly descriptors: number[];
  /** Until this resolves, the child is still a copy of this process, with its name, session and directory. */
  readonly started: Promise<void>;
  readonly isRunning: boolean;
  /** While it is paused, the program blocks once the PTY's buffer is full. */
  setPaused(paused: boolean): void;
  /** Returns how many of the bytes the PTY took. Once it has closed, nothing is written and all counts as taken. */
  write(bytes: Uint8Array): number;
  /** Its size in pixels follows from the size of a cell. */
  resize(cols: number, rows: number): void;
  setCellSize(cell: Size): void;
  /** Sends it to this process group, or else to the program. */
  signal(name: string, group: number | undefined): void;
  /** Both are undefined once the program has exited. */
  mode(): TtyMode | undefined;
  facts(): (TtyFacts & Partial<TtyMode>) | undefined;
  flushInput(): void;
  /** Reads the output that is there, paused or not. Returns true if nobody has the terminal open any more. */
  drain(maxBytes?: number): boolean;
  /** Hangs up. */
  close(): void;
}

/** What is needed to adopt a PTY. */
export type InheritedPty = Pick<Pty, 'pid' | 'path' | 'descriptors'>;

/** Memory that has a descriptor. It lasts while any process holds that, and is never written to a file. */
export interface SharedMemory {
  create(): number;
  /** Maps its start, and makes it at least that long. */
  map(fd: number, length: number): Uint8Array;
  /** Returns whole pages of a mapping to the OS. Their content is then undefined. */
  discard(pages: Uint8Array): void;
}

export const MAX_PASSED_DESCRIPTORS = 4;

/** Sends short messages with descriptors over a local socket. Neither call waits. */
export interface DescriptorPassing {
  /** Returns false if it could not be sent now. */
  send(socket: number, message: Uint8Array, descriptors: number[]): boolean;
  /** The descriptors close on exec. If there is no room for them, it throws and leaves the message in the socket. */
  receive(socket: number, length: number): { message: Uint8Array; descriptors: number[] } | undefined;
}

/** A lock that the OS releases when its holder dies, however it dies. */
export interface Lock {
  /** Takes the lock for the rest of this process's life, unless another process has it. */
  take(): boolean;
  /** Takes it anew if its file has been removed or replaced. */
  renew(): void;
  /** A child that inherits this holds the lock too. */
  readonly descriptor: number | undefined;
  /** Gives it up, except to such a child. */
  close(): void;
}

/** For a system where a logout may end even detached processes. */
export interface Logout {
  /** Changes the account so that its processes can outlive a logout, if that is needed and allowed. */
  allowOutliving(): Promise<void>;
  /** Moves this process out of the login that started it, if it would last longer elsewhere. */
  leaveLogin(): Promise<void>;
  /** If a logout would end this keeper, says so, with the command that mends it. */
  problemOf(pid: number): Promise<string | undefined>;
}

/** The command line and the SDK load only this part. On Linux and macOS it needs no native code, which keeps their start quick. */
export interface System {
  readonly name: string;
  /** Whether the tests are run on it. */
  readonly isTested: boolean;
  readonly capabilities: Capabilities;
  /** The shell that is always there. */
  readonly fallbackShell: string;
  /** A PATH for a program whose caller has given none. */
  readonly standardPath: string;
  /** The PATH of a new login, where it is not a login shell that sets it. */
  loginPath?(): string | undefined;
  /** Whether a socket can have a path, which a link can point to. */
  readonly hasUnixSockets: boolean;
  /** A UTF-8 locale that is always there. */
  readonly utf8Locale: string;
  /** The user's own, from the system's records and not from this process. */
  accountVariables(): AccountVariables;
  /** A later layer's variable replaces an earlier one's. */
  mergeVariables(...layers: Variables[]): Variables;
  /** The paths to try for a program, in order. */
  pathsOfProgram(program: string, cwd: string, env: Variables): string[];
  /** The words by which another program, with no shell of its own, starts one that npm has put on the PATH. */
  commandFor(program: string): string[];
  /** It is there where npm gives each command a PowerShell script, which never sees the first `--`. */
  isRunByPowerShell?(): boolean;
  /** The language of the lines that coding agents run as hooks. */
  readonly hookShell: 'sh' | 'powershell';
  /** The paths where shells may be installed. */
  listShells(): Promise<string[]>;
  /** Both are left out where terminals need no such thing. */
  readonly ptyDevice?: string;
  hasTerminfo?(terminal: string): boolean;
  /** The name by which berth chooses a shell's hooks, such as `bash`. It is empty if they could not work there. */
  shellNameOf(program: string, env: Variables): string;
  /** Whether this bash reads $ENV when it is a login shell in POSIX mode. */
  bashReadsEnv(shell: string): boolean;
  /** The command that opens a link on the user's desktop, if they have one. The link is its last argument. */
  browserOpener(env: NodeJS.ProcessEnv): string[] | undefined;
  /** The command that shows a notification on the desktop of a login with these variables, if it has one. */
  notifier(env: NodeJS.ProcessEnv, title: string, body: string): [file: string, ...args: string[]] | undefined;
  limitsOf(pid: number): Resources['limits'];
  descriptorsOf(pid: number): number[];
  isOnNetwork(path: string): boolean;
  /** Whether it means the same from any directory and any drive. */
  isAbsolute(path: string): boolean;
  /** Those of the installation that these variables lead to. */
  pathsOf(env: NodeJS.ProcessEnv): Paths;
  /** Connects to what `listenPrivately` serves at this path. */
  connect(path: string): Socket;
  /** Whether sockets in this directory could be another user's. */
  isForeign(directory: string): boolean;
  /** How Node starts a process that outlives its starter. `title` is the one that the process will take. */
  detachedOptions(title: string): SpawnOptions;
}

export interface Processes {
  listProcesses(): Promise<readonly ProcessEntry[]>;
  processTree(): Promise<ProcessTree>;
  /** Reads one process, if the OS can do that synchronously. */
  readProcess(pid: number): ProcessEntry | undefined;
  /** The clock that start times are read from, and as coarse as they are. */
  processClock(): number;
  /** By `processClock`. */
  startOf(entry: ProcessEntry): number;
  processName(pid: number): string | undefined;
  /** The path of the file that it runs, whatever it calls itself. */
  executableOf(pid: number): string | undefined;
  argumentsOf(pid: number): string[] | undefined;
  workingDirectoryOf(pid: number): string | undefined;
  /** -1 if it has gone. */
  sessionOf(pid: number): number;
  /** The leader of the foreground job on this process's tty. */
  foregroundOf(pid: number): { pid: number; name: string } | undefined;
  /** The paths that the processes with this title have open, removed ones too. */
  filesOpenIn(title: string): string[];
  /** The paths of the files that these processes have open. */
  filesOpenBy(pids: number[]): Promise<string[]>;
  /** Whether a process has work to do: it runs, or waits only for a core or the disk. */
  isRunnable(pid: number): boolean;
  isReading(pid: number, isCanonical: boolean | undefined): TtyReading;
  /** The same for any process of the foreground group under `root`. */
  readsTerminal(root: number, tty: TtyFacts): TtyReading;
  /** Describes the group that `leader` leads. Where the OS does not tell, `catchesContinue` is true. */
  jobControlOf(leader: number): { isStopped: boolean; catchesContinue: boolean };
  /** Whether a stopped process sent the signal itself. */
  hasStoppedItself(pid: number): boolean | undefined;
  /** A process in the group that `leader` leads which has stopped itself, other than a script's background job. */
  findSelfStopped(leader: number): number | undefined;
  socketTable(): Promise<SocketTable>;
  /** The TCP sockets whose processes this user may see. This one is cheap enough for every list. */
  listeningSockets(): Promise<TcpSocket[]>;
  connectedSockets(): Promise<TcpSocket[]>;
  /** For each of these TCP sockets, the pid of one process that has it open. */
  holdersOf(sockets: string[]): Promise<Map<string, number>>;
}

export interface Platform extends System, Processes {
  /** In canonical mode, the tty drops what a line has beyond about this many bytes. */
  readonly maxCanonicalLine: number;
  /** Whether a process can go on as another program, as after `exec zsh`. */
  readonly canReplaceProgram: boolean;
  /** Starts a program, or adopts one. */
  openPty(source: LaunchSpec | InheritedPty, listener: PtyListener): Pty;
  /** Runs `fork` so that all that the child ever starts can be found by the marker, or in the cgroup. On Windows that is a job. */
  forkMarked<Child>(marker: number, fork: () => Child): { child: Child; cgroup: string | null };
  cgroupMembers(cgroup: string): number[];
  /** Succeeds only once nothing is left in it. */
  removeCgroup(cgroup: string): void;
  /** Asks or forces a process to end. */
  signalProcess(pid: number, signal: 'SIGHUP' | 'SIGTERM' | 'SIGKILL'): void;
  /** Reaps what the programs of terminals leave behind. The exit of a child that `isOwn` is left to whoever started it. */
  adoptOrphans(isOwn: (pid: number) => boolean): void;
  /** The children that have stopped or been continued since the last call. */
  takeStopReports(): Iterable<{ pid: number; isStopped: boolean }>;

  /** Starts a command with no terminal and no window. It emits `error` with ENOENT if there is no such program. */
  spawnChild(command: string[], env: NodeJS.ProcessEnv): ChildProcessWithoutNullStreams;
  spawnChild(command: string[], env: NodeJS.ProcessEnv, stdio: StdioOptions): ChildProcess;
  /** Ends it and its descendants, unless it has exited. Where there are no signals, both end it by force. */
  endChild(child: ChildProcess, signal: 'SIGTERM' | 'SIGKILL'): void;

  /** It outlives this process, and gets each of the `inherited` descriptors under the same number. */
  startDetached(entry: EntryPoint, inherited?: number[]): DetachedProcess;
  /** Returns the commands that start a process so that it outlives its starter, best first. */
  detachedEntryPoints(entry: EntryPoint, name: string): EntryPoint[];
  /** Keeps the system's services within reach of this process and its later children after a logout. */
  leaveLoginNamespace(): void;
  readonly logout?: Logout;
  /** berth's own processes serve everyone, so the soft limits of whoever started them must not end them. */
  liftSoftLimits(): void;
  /** Asks for a core soon after this process wakes, so that an echo does not wait behind a flood. Children are not affected. */
  shortenTimeSlice(): void;
  /** Whoever started this process may have had a pipe or a lock open. */
  closeInheritedDescriptors(): void;
  /** Returns memory that has been freed to the OS. */
  trimHeap(): void;

  /** Why the native libraries cannot run in this process, if they cannot. */
  cLibraryProblem?(): string | undefined;
  /** Loads a package's native library in such a way that the installation can be replaced while this process runs. */
  preloadAddon?(id: string): void;
  /** Tells machines that mount this home later that the state is in use. */
  noteMachine?(state: string): void;

  /** Deletes in another process, since Node's own `rm` would keep all of libuv's threads busy with a large tree. */
  deleteTree(path: string): Promise<void>;
  /** Whether a directory can be renamed while a process works in it, or has a file in it open. */
  readonly movesUsedDirectories: boolean;
  /** The time that git stores as a file's ctime. */
  readonly gitCtime: 'ctimeNs' | 'birthtimeNs';

  closeOnExec(fd: number): void;
  /** Both are there if `capabilities.handOver` is. */
  readonly sharedMemory?: SharedMemory;
  readonly descriptorPassing?: DescriptorPassing;

  /** `inherited` is the descriptor of the lock as the parent took it. */
  lockAt(path: string, inherited?: number): Lock;
  isLocked(path: string): boolean;
  /** A real pipe, if `capabilities.pipes`. Node's own are sockets, which a program cannot open as its standard output by name. */
  openPipe(): { readEnd: number; writeEnd: number };

  /** Serves only this user. Only the holder of the socket's lock may call it: the file that it replaces could be a busy server's. */
  listenPrivately(server: Server, path: string): Promise<void>;
  /** The pid at the other end, if it belongs to this user. 0 if it is in a pid namespace that we cannot see. */
  trustedPeer(socket: Socket): number | undefined;
  ensurePrivateDirectory(path: string): void;
  /** Makes it if need be. No other user can read the files that this process then makes in it. */
  ensureStateDirectory(path: string): void;
  /** If other users can reach the installation, says so, with the command that mends it. */
  accessProblemOf(paths: Paths): string | undefined;
}
