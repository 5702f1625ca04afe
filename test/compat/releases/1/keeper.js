// src/keeper/main.ts
import { once } from "node:events";
import { existsSync as existsSync2, rmSync as rmSync2 } from "node:fs";
import { createServer } from "node:net";
import { dirname as dirname2 } from "node:path";

// src/platform/compiling.ts
import { setFlagsFromString } from "node:v8";
function compileEagerly() {
  setFlagsFromString("--always-sparkplug");
}

// src/platform/lock.ts
import { closeSync, openSync } from "node:fs";

// src/protocol/errors.ts
var BerthError = class _BerthError extends Error {
  constructor(code, message, approval) {
    super(message);
    this.code = code;
    this.approval = approval;
  }
  code;
  approval;
  name = "BerthError";
  static from(error) {
    return error instanceof _BerthError ? error : new _BerthError("internal_error", messageOf(error));
  }
  toJSON() {
    const { code, message, approval } = this;
    return { code, message, ...approval && { approval } };
  }
};
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
function codeOf(error) {
  return error?.code;
}

// src/platform/libc.ts
import koffi from "koffi";
var IS_LINUX = process.platform === "linux";
var library = koffi.load(null);
function systemCall(signature) {
  let bound;
  return (...args) => {
    bound ??= library.func(signature);
    return bound(...args);
  };
}
var fcntl = systemCall("int fcntl(int fd, int command, ...)");
var F_SETFD = 2;
var FD_CLOEXEC = 1;
function closeOnExec(fd) {
  fcntl(fd, F_SETFD, "int", FD_CLOEXEC);
}

// src/platform/lock.ts
var flock = systemCall("int flock(int fd, int operation)");
var EXCLUSIVE_WITHOUT_WAITING = 2 | 4;
function tryLock(path) {
  const fd = openSync(path, "a", 384);
  if (flock(fd, EXCLUSIVE_WITHOUT_WAITING) === 0) return true;
  closeSync(fd);
  return false;
}

// src/platform/memory.ts
import { setFlagsFromString as setFlagsFromString2 } from "node:v8";
import { runInNewContext } from "node:vm";
var QUIET_TICKS = 5;
var mallocTrim = systemCall("int malloc_trim(size_t keep)");
var collect;
var Memory = class {
  quietTicks = Number.POSITIVE_INFINITY;
  /** Something large is no longer needed. */
  freed() {
    this.quietTicks = 0;
  }
  /** Run once a second. Buffers are freed on another thread, a moment after their collection. */
  tick() {
    this.quietTicks++;
    if (this.quietTicks === QUIET_TICKS) {
      setFlagsFromString2("--expose-gc");
      collect ??= runInNewContext("gc");
      collect?.();
    } else if (this.quietTicks === QUIET_TICKS + 1 && IS_LINUX) {
      try {
        mallocTrim(0);
      } catch {
      }
    }
  }
};

// src/platform/reaper.ts
var prctl = systemCall("int prctl(int option, ...)");
var waitid = systemCall("int waitid(int kind, int id, void *info, int options)");
var waitpid = systemCall("int waitpid(int pid, void *status, int options)");
var PR_SET_CHILD_SUBREAPER = 36;
var WNOHANG = 1;
var PEEK_AT_EXITED = WNOHANG | 4 | 16777216;
var SI_PID_WORD = 4;
var RETRY_MS = 20;
function adoptOrphans(isOwn) {
  if (!IS_LINUX || prctl(PR_SET_CHILD_SUBREAPER, "unsigned long", 1) !== 0) return;
  let retry;
  const reap = () => {
    clearTimeout(retry);
    for (; ; ) {
      const info = new Int32Array(32);
      waitid(0, 0, info, PEEK_AT_EXITED);
      const pid = info[SI_PID_WORD];
      if (!pid) return;
      if (isOwn(pid)) break;
      waitpid(pid, null, WNOHANG);
    }
    retry = setTimeout(reap, RETRY_MS);
  };
  process.on("SIGCHLD", reap);
}

// src/platform/sockets.ts
import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
var getsockopt = systemCall("int getsockopt(int fd, int level, int name, void *value, void *length)");
function readOption(fd, level, name, words) {
  const value = new Int32Array(words);
  return getsockopt(fd, level, name, value, Uint32Array.of(value.byteLength)) === 0 ? value : void 0;
}
function peerOf(fd) {
  if (IS_LINUX) {
    const [pid, uid] = readOption(fd, 1, 17, 3) ?? [];
    return { pid, uid };
  }
  return { pid: readOption(fd, 0, 2, 1)?.[0], uid: readOption(fd, 0, 1, 19)?.[1] };
}
function trustedPeer(socket) {
  const fd = socket._handle?.fd ?? -1;
  const { pid, uid } = peerOf(fd);
  return uid === process.getuid?.() ? pid : void 0;
}
function ensurePrivateDirectory(path) {
  mkdirSync(path, { recursive: true, mode: 448 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) {
    throw new BerthError("unsafe_directory", `${path} is not a directory of your own. Remove it, or set BERTH_HOME.`);
  }
  if (stats.mode & 63) chmodSync(path, 448);
}
async function listenPrivately(path, listen2) {
  rmSync(path, { force: true });
  await listen2();
  chmodSync(path, 384);
}

// src/protocol/bytes.ts
var encoder = new TextEncoder();
var decoder = new TextDecoder();
var NO_BYTES = new Uint8Array(0);
var KiB = 1024;
var MiB = 1024 * KiB;
function toBytes(text) {
  return encoder.encode(text);
}
function toText(bytes) {
  return decoder.decode(bytes);
}
function byteLength(parts) {
  return parts.reduce((sum, part) => sum + part.length, 0);
}
function concat(parts) {
  if (parts.length <= 1) return parts[0] ?? NO_BYTES;
  const joined = new Uint8Array(byteLength(parts));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

// src/protocol/frames.ts
var LENGTH_BYTES = 4;
var PREFIX_BYTES = LENGTH_BYTES + 1 + 4;
var SHORT_HEADER = 256;
var NOT_ASCII = /[^\0-\x7f]/;
function readLength(bytes, at) {
  let length = 0;
  for (let index = at; index < at + LENGTH_BYTES; index++) length = length * 256 + bytes[index];
  return length;
}
function writeLength(bytes, at, length) {
  for (let index = 0; index < LENGTH_BYTES; index++) bytes[at + index] = length >>> 24 - 8 * index;
}
function malformed(reason) {
  return new BerthError("invalid_frame", `Malformed frame: ${reason}. The format is in docs/api.md.`);
}
function parseHeader(bytes) {
  try {
    const header = JSON.parse(toText(bytes));
    if (typeof header === "object" && header !== null) return header;
  } catch {
  }
  throw malformed("its header is not a JSON object");
}
var Codec = class {
  constructor(tags) {
    this.tags = tags;
    this.kinds = new Map(Object.entries(tags).map(([kind, tag]) => [tag, kind]));
  }
  tags;
  kinds;
  encode(kind, header, body = NO_BYTES) {
    const json = JSON.stringify(header);
    const encoded = json.length > SHORT_HEADER || NOT_ASCII.test(json) ? toBytes(json) : void 0;
    const { length } = encoded ?? json;
    const frame = new Uint8Array(PREFIX_BYTES + length + body.length);
    writeLength(frame, 0, frame.length - LENGTH_BYTES);
    frame[LENGTH_BYTES] = this.tags[kind];
    writeLength(frame, LENGTH_BYTES + 1, length);
    if (encoded) frame.set(encoded, PREFIX_BYTES);
    else for (let index = 0; index < length; index++) frame[PREFIX_BYTES + index] = json.charCodeAt(index);
    frame.set(body, PREFIX_BYTES + length);
    return frame;
  }
  /** Gives undefined for an unknown tag. The header's keys are not checked. */
  decode(frame) {
    if (frame.length < PREFIX_BYTES) throw malformed(`it is only ${frame.length} bytes long`);
    if (readLength(frame, 0) !== frame.length - LENGTH_BYTES) throw malformed("its length field is wrong");
    const bodyStart = PREFIX_BYTES + readLength(frame, LENGTH_BYTES + 1);
    if (bodyStart > frame.length) throw malformed("its header runs past its end");
    const kind = this.kinds.get(frame[LENGTH_BYTES]);
    if (kind === void 0) return void 0;
    const header = parseHeader(frame.subarray(PREFIX_BYTES, bodyStart));
    return { kind, header, body: frame.subarray(bodyStart) };
  }
};
var FrameSplitter = class {
  constructor(maxFrameBytes) {
    this.maxFrameBytes = maxFrameBytes;
  }
  maxFrameBytes;
  held = [];
  heldBytes = 0;
  needed = LENGTH_BYTES;
  *push(chunk) {
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.needed) return;
    let rest = concat(this.held);
    for (; ; ) {
      this.needed = LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : readLength(rest, 0));
      if (this.needed > this.maxFrameBytes) throw malformed(`it is larger than ${this.maxFrameBytes} bytes`);
      if (rest.length < this.needed) break;
      yield rest.subarray(0, this.needed);
      rest = rest.subarray(this.needed);
    }
    this.held = rest.length > 0 ? [rest] : [];
    this.heldBytes = rest.length;
  }
};

// src/protocol/keeper.ts
var KEEPER_VERSION = 1;
var MAX_KEEPER_FRAME_BYTES = 128 * MiB;
var HEARTBEAT_MS = 1e3;
var HEARTBEATS_MISSED_LIMIT = 10;
var toKeeper = new Codec({
  hello: 1,
  heartbeat: 2,
  goodbye: 3,
  spawn: 4,
  follow: 5,
  consumed: 6,
  putCheckpoint: 7,
  getCheckpoint: 8,
  input: 9,
  reply: 10,
  guardedWrite: 11,
  sync: 12,
  flushInput: 13,
  note: 14,
  resize: 15,
  signal: 16,
  probe: 17,
  release: 18
});
var fromKeeper = new Codec({ result: 1, failure: 2, entry: 3 });

// src/platform/marks.ts
import { accessSync, constants, mkdirSync as mkdirSync2, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
var MARKER_VARIABLE = "BERTH_LAUNCH";
var getrlimit = systemCall("int getrlimit(int resource, void *limits)");
var setrlimit = systemCall("int setrlimit(int resource, void *limits)");
var RLIMIT_LOCKS = 10;
function readOrEmpty(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
function delegatedCgroup() {
  const own = /^0::(.+)$/m.exec(readOrEmpty("/proc/self/cgroup"))?.[1];
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readOrEmpty("/proc/self/mounts"))?.[1];
  if (!own || !mount || !basename(own).startsWith("berth")) return void 0;
  try {
    accessSync(join(mount, own), constants.W_OK);
    return join(mount, own);
  } catch {
    return void 0;
  }
}
function enterCgroup(path) {
  try {
    mkdirSync2(path, { recursive: true });
    writeFileSync(join(path, "cgroup.procs"), `${process.pid}`);
    return true;
  } catch {
    return false;
  }
}
function removeCgroup(path) {
  try {
    rmdirSync(path);
  } catch {
  }
}
function forkMarked(marker, fork) {
  const limits = new BigUint64Array(2);
  const wearsLimit = IS_LINUX && getrlimit(RLIMIT_LOCKS, limits) === 0 && setrlimit(RLIMIT_LOCKS, BigUint64Array.of(BigInt(marker), limits[1] ?? 0n)) === 0;
  const home = delegatedCgroup();
  const cgroup = home && enterCgroup(join(home, `launch-${marker}`)) ? join(home, `launch-${marker}`) : null;
  try {
    return { child: fork(), cgroup };
  } finally {
    if (wearsLimit) setrlimit(RLIMIT_LOCKS, limits);
    if (home && cgroup && enterCgroup(home)) removeCgroup(cgroup);
  }
}

// src/platform/pty.ts
import { closeSync as closeSync2, constants as constants2, openSync as openSync2, readSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { dirname, join as join2 } from "node:path";
import { ReadStream } from "node:tty";
var require2 = createRequire(import.meta.url);
var native = require2("@lydell/node-pty").native;
var target = `${process.platform}-${process.arch}`;
var platformEntry = createRequire(require2.resolve("@lydell/node-pty")).resolve(`@lydell/node-pty-${target}`);
var spawnHelper = join2(dirname(platformEntry), "../prebuilds", target, "spawn-helper");
var pipe = systemCall("int pipe(void *fds)");
var tcgetattr = systemCall("int tcgetattr(int fd, void *termios)");
var tcgetpgrp = systemCall("int tcgetpgrp(int fd)");
var tcflush = systemCall("int tcflush(int fd, int queue)");
var TERMIOS = IS_LINUX ? { localFlagsAt: 12, canonical: 2, endOfFileAt: 17 + 4, inputQueue: 0 } : { localFlagsAt: 24, canonical: 256, endOfFileAt: 32, inputQueue: 1 };
var ECHO = 8;
var MAX_CANONICAL_LINE = IS_LINUX ? 4e3 : 1e3;
var EXIT_GRACE_MS = 50;
var MAX_DRAIN_BYTES = MiB;
var readBuffer = Buffer.allocUnsafe(64 * KiB);
function untilExec(fork) {
  const ends = new Int32Array(2);
  if (pipe(ends) !== 0) throw new Error("no file descriptor is left");
  const [readEnd = -1, writeEnd = -1] = ends;
  ends.forEach(closeOnExec);
  const watcher = new Socket({ fd: readEnd, readable: true, writable: false }).resume();
  try {
    fork();
  } finally {
    closeSync2(writeEnd);
  }
  return new Promise((resolve) => watcher.on("error", () => {
  }).once("close", () => resolve()));
}
var Pty = class {
  constructor({ file, args, env, cwd, cols, rows }, listener) {
    this.listener = listener;
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const onExit = (code, signal) => this.finish({ code, signal });
    let slavePath = "";
    this.started = untilExec(() => {
      const forked = native.fork(file, args, variables, cwd, cols, rows, -1, -1, true, spawnHelper, onExit);
      ({ fd: this.master, pid: this.pid, pty: slavePath } = forked);
    });
    closeOnExec(this.master);
    try {
      this.slave = openSync2(slavePath, constants2.O_RDWR | constants2.O_NOCTTY | constants2.O_NONBLOCK);
    } catch {
    }
    const callback = (length) => {
      listener.output(readBuffer.subarray(0, length));
      return true;
    };
    this.reader = new ReadStream(this.master, { onread: { buffer: readBuffer, callback } });
    this.reader.on("end", () => this.drain() && this.close()).on("error", () => this.close());
    this.reader.resume();
  }
  listener;
  pid = 0;
  /** Until this resolves the child is still a copy of this process, with its name, session and directory. */
  started;
  master = -1;
  /** Held open so that the master never reads end-of-file while the program lives, whatever it closes. */
  slave = -1;
  reader;
  hasExited = false;
  get isRunning() {
    return !this.hasExited && this.master >= 0;
  }
  /** While it is paused, the program blocks once the PTY's buffer is full. */
  setPaused(paused) {
    if (paused) this.reader?.pause();
    else this.reader?.resume();
  }
  /** How many of the bytes the PTY took. Nothing is written, and all counts as taken, once it has closed. */
  write(bytes) {
    try {
      return this.master < 0 ? bytes.length : writeSync(this.master, bytes);
    } catch (error) {
      return codeOf(error) === "EAGAIN" ? 0 : bytes.length;
    }
  }
  resize(cols, rows) {
    if (this.master >= 0) native.resize(this.master, cols, rows, 0, 0);
  }
  /** `endOfFile` is the byte that hands a canonical reader the line so far. */
  facts() {
    const termios = Buffer.alloc(128);
    if (!this.isRunning || tcgetattr(this.master, termios) !== 0) return void 0;
    const flags = termios.readUInt32LE(TERMIOS.localFlagsAt);
    return {
      foregroundGroup: tcgetpgrp(this.master),
      echo: (flags & ECHO) !== 0,
      canonical: (flags & TERMIOS.canonical) !== 0,
      endOfFile: termios.readUInt8(TERMIOS.endOfFileAt)
    };
  }
  /** On the slave: flushing the master would destroy output. */
  flushInput() {
    if (this.slave >= 0) tcflush(this.slave, TERMIOS.inputQueue);
  }
  /** Hangs up. */
  close() {
    this.closeSlave();
    this.reader?.destroy();
    this.reader = void 0;
    this.master = -1;
  }
  closeSlave() {
    if (this.slave >= 0) closeSync2(this.slave);
    this.slave = -1;
  }
  /** Reads what is there, paused or not. True if nobody has the slave open any more. */
  drain(maxBytes = MAX_DRAIN_BYTES) {
    try {
      for (let total = 0; this.master >= 0; ) {
        const length = readSync(this.master, readBuffer);
        if (length === 0) break;
        this.listener.output(readBuffer.subarray(0, length));
        total += length;
        if (total > maxBytes) return false;
      }
      return true;
    } catch (error) {
      return codeOf(error) !== "EAGAIN";
    }
  }
  finish(exit) {
    this.hasExited = true;
    this.closeSlave();
    const report = () => {
      this.drain();
      this.close();
      this.listener.exit(exit);
    };
    if (this.drain()) report();
    else setTimeout(report, EXIT_GRACE_MS);
  }
};

// src/platform/processes.ts
import { execFile } from "node:child_process";
import { readdirSync as readdirSync2, readlinkSync } from "node:fs";
import { basename as basename2 } from "node:path";
import { setImmediate } from "node:timers/promises";

// src/platform/batched.ts
function batched(work) {
  let current = Promise.resolve();
  let next;
  return (...given) => {
    const begin = () => {
      const run = work(...given);
      [current, next] = [run, void 0];
      return run;
    };
    next ??= current.then(begin, begin);
    return next;
  };
}

// src/platform/processes.ts
var getsid = systemCall("int getsid(int pid)");
var procName = systemCall("int proc_name(int pid, void *buffer, uint32_t size)");
var MARKER_IN_ENVIRONMENT = new RegExp(`(?:^|[\\0 ])${MARKER_VARIABLE}=(\\d+)`);
var CALLS = process.arch === "x64" ? { read: ["0"], select: ["23", "270"], epoll: ["232", "281", "441"] } : { read: ["63"], select: ["72"], epoll: ["22", "441"] };
var PROCESSES_IN_STEP = 50;
function markersIn(...found) {
  return found.flatMap((match) => match ? [Number(match[1])] : []);
}
function readProc(pid) {
  const [, name, rest] = /^\d+ \((.*)\) (.*)/s.exec(readOrEmpty(`/proc/${pid}/stat`)) ?? [];
  const fields = rest?.split(" ") ?? [];
  if (name === void 0 || /[ZX]/.test(fields[0] ?? "") && Number(fields[17]) <= 1) return void 0;
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    startTime: fields[19] ?? "",
    name,
    commandLine: readOrEmpty(`/proc/${pid}/cmdline`).replaceAll("\0", " ").trim(),
    ignoresHangup: (Number(fields[30]) & 1) === 1,
    markers: markersIn(
      /^Max file locks +(\d+)/m.exec(readOrEmpty(`/proc/${pid}/limits`)),
      MARKER_IN_ENVIRONMENT.exec(readOrEmpty(`/proc/${pid}/environ`))
    )
  };
}
function ps(...args) {
  return new Promise((resolve) => {
    execFile("/bin/ps", ["-axww", ...args], { maxBuffer: 2 ** 28, env: { LC_ALL: "C" } }, (_error, output) => {
      const rows = Array.from(output.matchAll(/^ *(\d+) +(.*)$/gm));
      resolve(new Map(rows.map(([, pid, rest]) => [Number(pid), rest ?? ""])));
    });
  });
}
async function readPs() {
  const [rows, environments] = await Promise.all([
    ps("-o", "pid=,ppid=,pgid=,state=,lstart=,command="),
    ps("-E", "-o", "pid=,command=")
  ]);
  return Array.from(rows).flatMap(([pid, row]) => {
    const [, parent, group, startTime, commandLine] = /^(\d+) +(\d+) +[^Z\s]\S* +(.{24}) +(.*)$/.exec(row) ?? [];
    if (startTime === void 0 || commandLine === void 0) return [];
    const name = processName(pid) ?? basename2(commandLine);
    const markers = markersIn(MARKER_IN_ENVIRONMENT.exec(environments.get(pid) ?? ""));
    const place = { pid, parent: Number(parent), group: Number(group), session: getsid(pid) };
    return [{ ...place, startTime, name, commandLine, ignoresHangup: false, markers }];
  });
}
async function readAllProc() {
  const entries = [];
  const pids = readdirSync2("/proc").map(Number).filter(Boolean);
  for (const [index, pid] of pids.entries()) {
    const entry = readProc(pid);
    if (entry) entries.push(entry);
    if (index % PROCESSES_IN_STEP === 0) await setImmediate();
  }
  return entries;
}
var listProcesses = batched(IS_LINUX ? readAllProc : readPs);
function processName(pid) {
  if (IS_LINUX) return readOrEmpty(`/proc/${pid}/comm`).trimEnd() || void 0;
  const name = Buffer.alloc(256);
  return name.toString("utf8", 0, Math.max(0, procName(pid, name, name.length))) || void 0;
}
function family(pid) {
  const children = readOrEmpty(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean);
  return [pid, ...children.flatMap((child) => family(Number(child)))];
}
function readsTerminal(root, { foregroundGroup: group, canonical: isCanonical }) {
  const members = family(root).filter((pid) => readProc(pid)?.group === group);
  const verdicts = members.map((pid) => isReading(pid, isCanonical));
  return ["yes", "unknown", "perhaps", "no"].find((verdict) => verdicts.includes(verdict)) ?? "unknown";
}
function isReading(pid, isCanonical) {
  const [call = "", fd = ""] = readOrEmpty(`/proc/${pid}/syscall`).split(" ");
  const channel = readOrEmpty(`/proc/${pid}/wchan`);
  const isTty = (number) => /^\/dev\/(pts\/|tty$)/.test(linkOrEmpty(`/proc/${pid}/fd/${number}`));
  if (CALLS.read.includes(call)) return isTty(Number(fd)) ? "yes" : "no";
  if (CALLS.select.includes(call) && Number(fd) === 1 && isTty(0)) return "yes";
  if (CALLS.epoll.includes(call)) {
    const watched = readOrEmpty(`/proc/${pid}/fdinfo/${Number(fd)}`).matchAll(/^tfd: +(\d+) events: +\w*[13579bdf] /gm);
    return Array.from(watched).some(([, number]) => isTty(Number(number))) ? isCanonical ? "yes" : "perhaps" : "no";
  }
  if (/nanosleep|do_wait|pipe|sigsuspend/.test(channel) || call.startsWith("running")) return "no";
  return call === "" ? "unknown" : "perhaps";
}
function linkOrEmpty(path) {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}

// src/keeper/line-limit.ts
var PRESUME_READING_MS = 2e3;
var TAB = 9;
var ESC = 27;
var DEL = 127;
function lengthAfter(length, byte) {
  return byte >= 32 && byte !== DEL || byte === TAB || byte === ESC ? length + 1 : 0;
}
var LineLimit = class {
  constructor(pty) {
    this.pty = pty;
  }
  pty;
  length = 0;
  heldSince;
  get isHolding() {
    return this.heldSince !== void 0;
  }
  reset() {
    this.length = 0;
    this.heldSince = void 0;
  }
  /** Writes what can be written now, and says how much that was. */
  write(bytes) {
    const facts = this.pty.facts();
    if (!facts?.canonical || facts.endOfFile === 0 || facts.endOfFile === 255) {
      this.reset();
      return this.pty.write(bytes);
    }
    if (this.heldSince !== void 0) {
      const reading = readsTerminal(this.pty.pid, facts);
      const isReading2 = reading === "yes" || reading !== "no" && performance.now() - this.heldSince > PRESUME_READING_MS;
      if (!isReading2 || this.pty.write(Uint8Array.of(facts.endOfFile)) === 0) return 0;
      this.reset();
    }
    let fitting = 0;
    for (let length = this.length; fitting < bytes.length && (fitting === 0 || length < MAX_CANONICAL_LINE); fitting++) {
      length = lengthAfter(length, bytes[fitting]);
    }
    const written = this.pty.write(bytes.subarray(0, fitting));
    this.length = bytes.subarray(0, written).reduce(lengthAfter, this.length);
    if (written > 0 && this.length >= MAX_CANONICAL_LINE) this.heldSince = performance.now();
    return written;
  }
};

// src/keeper/input.ts
var MAX_REPLY_BYTES = 256 * KiB;
var MAX_WRITERS = 4096;
var UNFINISHED_MS = 1e3;
var MAX_RETRY_MS = 32;
var Input = class {
  constructor(pty, limitBytes) {
    this.pty = pty;
    this.limitBytes = limitBytes;
    this.line = new LineLimit(pty);
  }
  pty;
  limitBytes;
  generation = 0;
  queue = [];
  queuedBytes = 0;
  replies = [];
  replyBytes = 0;
  /** What is left of the input or reply being written. Nothing may come between. */
  current;
  unfinishedUntil = 0;
  line;
  /** The last number that each writer used, the most recent writer last. */
  numbers = /* @__PURE__ */ new Map();
  lastReplyPosition = -1;
  waitingSenders = [];
  retry;
  retryMs = 1;
  get isIdle() {
    return !this.current && this.queue.length === 0;
  }
  /** `answer` is held back while the queue is over its limit. `onStart` runs just before the first byte is written. */
  add(header, bytes, onStart, answer) {
    const outcome = this.admit(header);
    if (outcome === "accepted") {
      if (this.line.isHolding && bytes.length === 1 && bytes[0] === 3) this.discard();
      this.queue.push({ bytes, generation: header.generation, continues: header.continues, onStart });
      this.queuedBytes += bytes.length;
    }
    this.waitingSenders.push(() => answer(outcome));
    this.pump();
  }
  /** Replay after a crash brings the same queries up again, at the same positions. */
  addReply(position, bytes) {
    if (position <= this.lastReplyPosition) return;
    this.lastReplyPosition = position;
    if (this.replyBytes + bytes.length > MAX_REPLY_BYTES) return;
    this.replies.push(bytes);
    this.replyBytes += bytes.length;
    if (!this.retry) this.pump();
  }
  discard() {
    this.keepOnly(() => false);
    this.current = void 0;
    this.line.reset();
    this.unfinishedUntil = 0;
    this.pump();
  }
  admit({ writer, number, generation }) {
    if (!this.pty.isRunning) return "closed";
    if (number <= (this.numbers.get(writer) ?? -1)) return "duplicate";
    if (generation < this.generation) return "superseded";
    if (generation > this.generation) this.keepOnly((queued) => queued.generation >= generation);
    this.generation = generation;
    this.numbers.delete(writer);
    this.numbers.set(writer, number);
    if (this.numbers.size > MAX_WRITERS) this.numbers.delete(this.numbers.keys().next().value ?? "");
    return "accepted";
  }
  keepOnly(isKept) {
    this.queue = this.queue.filter(isKept);
    this.queuedBytes = this.queue.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }
  next() {
    if (this.replies.length > 0 && performance.now() >= this.unfinishedUntil) {
      const reply = Buffer.concat(this.replies);
      this.replies = [];
      this.replyBytes = 0;
      return reply;
    }
    const queued = this.queue.shift();
    if (!queued) return void 0;
    this.queuedBytes -= queued.bytes.length;
    this.unfinishedUntil = queued.continues ? Number.POSITIVE_INFINITY : 0;
    queued.onStart?.();
    return queued.bytes;
  }
  pump() {
    clearTimeout(this.retry);
    this.retry = void 0;
    for (this.current ??= this.next(); this.current; this.current ??= this.next()) {
      const written = this.line.write(this.current);
      if (written > 0) this.retryMs = 1;
      this.current = written < this.current.length ? this.current.subarray(written) : void 0;
      if (this.current && written === 0) break;
    }
    if (this.isIdle && this.unfinishedUntil === Number.POSITIVE_INFINITY) {
      this.unfinishedUntil = performance.now() + UNFINISHED_MS;
    }
    if (this.current || this.replies.length > 0) {
      this.retry = setTimeout(() => this.pump(), this.retryMs);
      this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
    }
    if (this.queuedBytes <= this.limitBytes) for (const release of this.waitingSenders.splice(0)) release();
  }
};

// src/keeper/log.ts
var WINDOW_BYTES = 512 * KiB;
var ENTRY_OVERHEAD = 200;
var FLOOD_BYTES = 4 * KiB;
var FLOOD_GAP_MS = 5;
var BATCH_BYTES = 124 * KiB;
var BATCH_MS = 5;
var UNFOLLOWED_BATCH_MS = 100;
var Log = class {
  constructor(key, holdBytes, onChange) {
    this.key = key;
    this.holdBytes = holdBytes;
    this.onChange = onChange;
  }
  key;
  holdBytes;
  onChange;
  /** The position after the last entry. */
  end = 0;
  entries = [];
  // Indexes into `entries`, and the cost of those from each index on.
  unsent = 0;
  unparsed = 0;
  totalCost = 0;
  unparsedCost = 0;
  parsedPosition = 0;
  follower;
  batch = [];
  batchBytes = 0;
  batchTimer;
  floodBytes = 0;
  lastOutputAt = 0;
  /** Whether the program should wait: for a daemon that is parsing, or, with none there, for room. */
  get isFull() {
    if (this.follower && this.end - this.parsedPosition >= WINDOW_BYTES) return true;
    return this.unparsedCost >= this.holdBytes || this.totalCost >= 2 * this.holdBytes + 8 * WINDOW_BYTES;
  }
  addOutput(bytes) {
    const now = performance.now();
    this.floodBytes = now - this.lastOutputAt > FLOOD_GAP_MS ? 0 : this.floodBytes;
    this.lastOutputAt = now;
    this.batch.push(Buffer.from(bytes));
    this.batchBytes += bytes.length;
    if (this.follower && this.floodBytes < FLOOD_BYTES || this.batchBytes >= BATCH_BYTES) this.flush();
    else this.batchTimer ??= setTimeout(() => this.flush(), this.follower ? BATCH_MS : UNFOLLOWED_BATCH_MS);
    this.floodBytes += bytes.length;
  }
  /** Someone typed, and waits for the echo. */
  expectEcho() {
    this.floodBytes = 0;
  }
  /** Gives the event's position. */
  add(event) {
    this.flush();
    this.append(event, NO_BYTES, 1);
    return this.end - 1;
  }
  follow(follower, from) {
    this.flush();
    const first = this.entries.findIndex(({ end }) => end > from);
    this.unsent = this.unparsed = first < 0 ? this.entries.length : first;
    this.unparsedCost = this.entries.slice(this.unparsed).reduce((sum, { cost }) => sum + cost, 0);
    this.parsedPosition = from;
    this.follower = follower;
    this.send();
  }
  unfollow() {
    this.follower = void 0;
    this.onChange();
  }
  markParsed(position) {
    this.parsedPosition = Math.max(this.parsedPosition, position);
    for (let entry = this.entries[this.unparsed]; entry && entry.end <= position; entry = this.entries[++this.unparsed]) {
      this.unparsedCost -= entry.cost;
    }
    this.unsent = Math.max(this.unsent, this.unparsed);
    this.send();
  }
  freeBefore(position) {
    this.markParsed(position);
    const freed = this.entries.splice(0, this.entries.findLastIndex(({ end }) => end <= position) + 1);
    for (const { cost } of freed) this.totalCost -= cost;
    this.unsent -= freed.length;
    this.unparsed -= freed.length;
    this.onChange();
  }
  flush() {
    clearTimeout(this.batchTimer);
    this.batchTimer = void 0;
    if (this.batchBytes === 0) return;
    const bytes = concat(this.batch);
    this.batch = [];
    this.batchBytes = 0;
    this.append({ type: "output" }, bytes, bytes.length);
  }
  append(event, body, length) {
    const frame = fromKeeper.encode("entry", { ...event, key: this.key, position: this.end, time: Date.now() }, body);
    const cost = frame.length + ENTRY_OVERHEAD;
    this.end += length;
    this.entries.push({ end: this.end, cost, frame });
    this.totalCost += cost;
    this.unparsedCost += cost;
    this.send();
  }
  send() {
    for (let entry = this.entries[this.unsent]; entry && this.follower; entry = this.entries[++this.unsent]) {
      if (this.unsent > this.unparsed && entry.end - this.parsedPosition > WINDOW_BYTES) break;
      this.follower(entry.frame);
    }
    this.onChange();
  }
};

// src/keeper/terminal.ts
var MAX_SECRETS = 64;
var SYNC_BYTES = 128 * KiB;
var Terminal = class {
  constructor(request, onExit) {
    this.request = request;
    this.onExit = onExit;
    const { key, launch, limits } = request;
    this.log = new Log(key, limits.outputBytes, () => this.regulate());
    const listener = {
      output: (bytes) => this.log.addOutput(bytes),
      exit: (exit) => this.finish(exit)
    };
    const ownUmask = process.umask(launch.umask);
    try {
      ({ child: this.pty, cgroup: this.cgroup } = forkMarked(launch.marker, () => new Pty(launch, listener)));
    } catch (error) {
      const advice = "End terminals you no longer need, or raise the limits on PTYs, open files and processes.";
      throw new BerthError("no_pty", `The system has no pseudo-terminal to give (${messageOf(error)}). ${advice}`);
    } finally {
      process.umask(ownUmask);
    }
    this.input = new Input(this.pty, limits.inputBytes);
  }
  request;
  onExit;
  log;
  pty;
  input;
  checkpoint;
  exit = null;
  secrets = [];
  cgroup;
  isPaused = false;
  describe() {
    this.log.flush();
    const { key, launch, label } = this.request;
    const { cgroup, exit, secrets } = this;
    const { generation } = this.input;
    const checkpoint = this.checkpoint ? { position: this.checkpoint.position, summary: this.checkpoint.summary } : null;
    return { key, pid: this.pty.pid, launch, cgroup, label, end: this.log.end, checkpoint, exit, generation, secrets };
  }
  sync() {
    if (this.pty.isRunning) this.pty.drain(SYNC_BYTES);
    this.log.flush();
    return this.log.end;
  }
  facts() {
    const facts = this.pty.facts();
    return facts ? { foregroundGroup: facts.foregroundGroup, echo: facts.echo, canonical: facts.canonical } : null;
  }
  note(note) {
    if (note !== void 0 && !this.exit) this.log.add({ type: "note", note });
  }
  resize(cols, rows) {
    if (!this.pty.isRunning) return;
    this.log.add({ type: "resize", cols, rows });
    this.pty.resize(cols, rows);
  }
  putCheckpoint({ position, summary }, bytes) {
    if (position > this.log.end || position < (this.checkpoint?.position ?? 0)) return;
    this.checkpoint = { position, summary, bytes: new Uint8Array(bytes) };
    this.log.freeBefore(position);
  }
  /** The check and the write are one step here, so a prompt that has timed out cannot pass a password to the shell. */
  guardedWrite({ expect, secret, note }, bytes) {
    const facts = this.facts();
    const isAsExpected = Object.entries(expect).every(([name, value]) => facts?.[name] === value);
    if (!facts || !isAsExpected || !this.input.isIdle) return "refused";
    if (this.pty.write(bytes) < bytes.length) {
      this.pty.flushInput();
      return "refused";
    }
    this.note(note);
    if (secret !== void 0) {
      const position = this.log.add({ type: "secret", value: secret });
      this.secrets = [...this.secrets.slice(1 - MAX_SECRETS), { position, time: Date.now(), value: secret }];
    }
    return "written";
  }
  /** The keeper is the parent, so only here is it certain that the pid is still the program's. */
  signal(signal, target2) {
    if (!this.pty.isRunning) return;
    const group = target2 === "foreground" ? this.facts()?.foregroundGroup ?? 0 : 0;
    process.kill(group > 1 ? -group : this.pty.pid, signal);
  }
  release() {
    this.pty.close();
    this.input.discard();
    this.log.unfollow();
    if (this.cgroup) removeCgroup(this.cgroup);
  }
  regulate() {
    if (this.log.isFull === this.isPaused) return;
    this.isPaused = !this.isPaused;
    this.pty.setPaused(this.isPaused);
  }
  finish(exit) {
    this.exit = exit;
    this.onExit();
    this.log.add({ type: "exit", ...exit });
    this.input.discard();
    if (this.cgroup) removeCgroup(this.cgroup);
  }
};

// src/keeper/calls.ts
var UNHURRIED_MS = 3;
var Terminals = class {
  byKey = /* @__PURE__ */ new Map();
  /** Programs that node-pty has yet to reap, released or not. */
  unreaped = /* @__PURE__ */ new Set();
  isProgram(pid) {
    return this.unreaped.has(pid);
  }
  handle(call, answer, follower) {
    if (call.kind === "probe") return answer(call.header.keys.map((key2) => this.byKey.get(key2)?.facts() ?? null));
    const { key } = call.header;
    if (call.kind === "spawn") {
      const terminal2 = this.byKey.get(key) ?? this.spawn(call.header);
      void terminal2.pty.started.then(() => answer(terminal2.describe()));
      return;
    }
    const terminal = this.byKey.get(key);
    if (!terminal) throw new BerthError("terminal_not_found", "The keeper no longer holds this terminal.");
    switch (call.kind) {
      case "input": {
        const later = (outcome) => void setTimeout(answer, UNHURRIED_MS, outcome);
        terminal.log.expectEcho();
        return terminal.input.add(
          call.header,
          call.body,
          () => terminal.note(call.header.note),
          call.header.isUnhurried ? later : answer
        );
      }
      case "getCheckpoint":
        return answer(
          terminal.checkpoint ? { position: terminal.checkpoint.position } : null,
          terminal.checkpoint?.bytes
        );
      case "guardedWrite":
        return answer(terminal.guardedWrite(call.header, call.body));
      case "sync":
        return answer(terminal.sync());
      case "follow":
        terminal.log.follow(follower, call.header.from);
        break;
      case "consumed":
        terminal.log.markParsed(call.header.position);
        break;
      case "putCheckpoint":
        terminal.putCheckpoint(call.header, call.body);
        break;
      case "reply":
        terminal.input.addReply(call.header.position, call.body);
        break;
      case "flushInput":
        terminal.input.discard();
        terminal.pty.flushInput();
        break;
      case "note":
        terminal.note(call.header.note);
        break;
      case "resize":
        terminal.resize(call.header.cols, call.header.rows);
        break;
      case "signal":
        terminal.signal(call.header.signal, call.header.target);
        break;
      case "release":
        terminal.release();
        this.byKey.delete(key);
        break;
    }
    answer(null);
  }
  spawn(request) {
    const terminal = new Terminal(request, () => this.unreaped.delete(terminal.pty.pid));
    this.byKey.set(request.key, terminal);
    this.unreaped.add(terminal.pty.pid);
    return terminal;
  }
};

// src/platform/detach.ts
import { spawn } from "node:child_process";
import { closeSync as closeSync3, existsSync, openSync as openSync3 } from "node:fs";
function startDetached({ file, args, env, log }) {
  let errors = "ignore";
  try {
    errors = openSync3(log, "a", 384);
  } catch {
  }
  const child = spawn(file, args, { env, cwd: "/", detached: true, stdio: ["ignore", "ignore", errors] });
  if (errors !== "ignore") closeSync3(errors);
  child.unref();
  return child;
}

// src/keeper/watchdog.ts
var MAX_WAIT = 30;
var Watchdog = class {
  constructor(isWanted) {
    this.isWanted = isWanted;
  }
  isWanted;
  entry;
  daemonPid;
  children = /* @__PURE__ */ new Set();
  missed = 0;
  attempts = 0;
  wait = 0;
  isChild(pid) {
    return [...this.children].some((child) => child.pid === pid);
  }
  connected(pid, entry) {
    this.daemonPid = pid;
    this.entry = entry;
    this.missed = this.attempts = this.wait = 0;
  }
  heard() {
    this.missed = 0;
  }
  goodbye() {
    this.entry = void 0;
  }
  disconnected() {
    this.daemonPid = void 0;
    this.revive();
  }
  /** Time is counted in ticks, not read from a clock, so a machine that slept has missed no heartbeat. */
  tick() {
    if (this.daemonPid === void 0) {
      if (--this.wait <= 0) this.revive();
    } else if (++this.missed > HEARTBEATS_MISSED_LIMIT && this.daemonPid > 0) {
      process.kill(this.daemonPid, "SIGKILL");
    }
  }
  /** A daemon takes the lock itself, so no harm is done if a client or another keeper starts one too. */
  revive() {
    if (!this.entry || !this.isWanted()) return;
    this.wait = Math.min(2 ** ++this.attempts, MAX_WAIT);
    const child = startDetached(this.entry);
    const forget = () => this.children.delete(child);
    this.children.add(child.once("error", forget).once("exit", forget));
  }
};

// src/keeper/main.ts
var EMPTY_TICKS = 10;
var [socketPath = "", lockPath = ""] = process.argv.slice(2);
var terminals = new Terminals();
var isInstalled = () => existsSync2(lockPath);
var watchdog = new Watchdog(isInstalled);
var memory = new Memory();
var daemon;
var server;
var emptyTicks = 0;
function exitIfEmpty() {
  if (terminals.byKey.size > 0) return;
  for (const path of [socketPath, lockPath]) rmSync2(path, { force: true });
  process.exit(0);
}
function dropDaemon() {
  daemon?.destroy();
  daemon = void 0;
  for (const terminal of terminals.byKey.values()) terminal.log.unfollow();
}
function dispatch(socket, pid, call, answer) {
  if (call.kind === "hello" && typeof call.header.entry?.file === "string") {
    if (socket !== daemon) dropDaemon();
    daemon = socket;
    watchdog.connected(pid, call.header.entry);
    const held = Array.from(terminals.byKey.values(), (terminal) => terminal.describe());
    answer({ pid: process.pid, version: KEEPER_VERSION, terminals: held });
  } else if (call.kind === "hello" || socket !== daemon) {
    throw new BerthError("invalid_frame", "A connection starts with a hello that gives an entry point.");
  } else if (call.kind === "heartbeat" || call.kind === "goodbye") {
    if (call.kind === "goodbye") watchdog.goodbye();
    answer(null);
  } else terminals.handle(call, answer, (frame) => socket.write(frame));
}
function receive(socket, pid, call) {
  const { id } = call.header;
  if (call.kind === "putCheckpoint" || call.kind === "release") memory.freed();
  try {
    dispatch(socket, pid, call, (value, body) => {
      if (id !== void 0 && socket.writable) socket.write(fromKeeper.encode("result", { id, value }, body));
    });
  } catch (error) {
    if (id !== void 0) socket.write(fromKeeper.encode("failure", { id, ...BerthError.from(error).toJSON() }));
  }
}
function accept(socket) {
  const pid = trustedPeer(socket);
  if (pid === void 0) return void socket.destroy();
  const splitter = new FrameSplitter(MAX_KEEPER_FRAME_BYTES);
  socket.on("error", () => {
  });
  socket.on("data", (chunk) => {
    if (socket === daemon) watchdog.heard();
    try {
      for (const frame of splitter.push(chunk)) {
        const call = toKeeper.decode(frame);
        if (call) receive(socket, pid, call);
      }
    } catch (error) {
      socket.end(fromKeeper.encode("failure", { id: 0, ...BerthError.from(error).toJSON() }), () => socket.destroy());
    }
  });
  socket.on("close", () => {
    if (socket !== daemon) return;
    dropDaemon();
    watchdog.disconnected();
    exitIfEmpty();
  });
}
async function listen() {
  server?.close();
  const next = createServer(accept).on("error", () => {
  });
  server = next;
  ensurePrivateDirectory(dirname2(socketPath));
  await listenPrivately(socketPath, () => once(next.listen(socketPath), "listening"));
}
function tick() {
  watchdog.tick();
  memory.tick();
  if (daemon) return;
  if (++emptyTicks > EMPTY_TICKS) exitIfEmpty();
  if (!existsSync2(socketPath) && isInstalled()) void listen();
}
if (!tryLock(lockPath)) process.exit(1);
compileEagerly();
process.title = `berth-keeper ${dirname2(lockPath)}`;
process.on("uncaughtException", (error) => console.error("keeper:", error));
process.on("SIGHUP", () => {
});
adoptOrphans((pid) => terminals.isProgram(pid) || watchdog.isChild(pid));
setInterval(tick, HEARTBEAT_MS);
await listen();
