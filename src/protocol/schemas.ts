// The HTTP API's requests and answers. One schema provides validation, types and OpenAPI.

import * as z from 'zod';
import { MAX_GRID, MIN_GRID } from './grid.ts';

export const count = z.int().nonnegative();
export const time = z.iso.datetime();
export const withoutNul = z.string().regex(/^[^\0]*$/, 'must not contain a NUL character');
/** On any host: from the root, a drive or a share. */
const ABSOLUTE_PATH = /^(\/|[A-Za-z]:[\\/]|\\\\)/;
export const absolutePath = withoutNul.regex(ABSOLUTE_PATH, 'must be an absolute path').max(4096);
export const variables = z.record(z.string().regex(/^[^=\0]+$/), withoutNul);
const pattern = z.string().min(1).max(4096);
/** A value may exceed what `setTimeout` takes, so time it with `startTimer` or against a deadline. */
export const milliseconds = count;

export function between(min: number, max: number): z.ZodInt {
  const range = `must be a whole number from ${min} to ${max}`;
  return z.int(range).min(min, range).max(max, range);
}

export const lineRange = z.object({ from: z.int(), to: z.int() }).describe('Counted from 1, or from -1 at the end');
export const colorSchema = z.string().regex(/^#[0-9a-f]{6}$/i, 'must be a colour such as "#1e1e2e"');
export const sizePolicySchema = z.enum(['latest', 'largest', 'fixed']);

export const gridSchema = z.object({
  cols: between(MIN_GRID.cols, MAX_GRID.cols),
  rows: between(MIN_GRID.rows, MAX_GRID.rows),
});

export const nameSchema = z
  .string()
  .regex(
    /^(?![-\s])(?!\.\.?$)[^/\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]{1,64}(?<!\s)$/u,
    'must be 1 to 64 characters, without "/" or control characters, a leading "-" or space at either end, and not "." or ".."',
  );

export const hostNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,62}$/, 'must be 1 to 63 letters, digits, "-" and "_", starting with a letter or digit');
export const hostStateSchema = z.enum(['online', 'reconnecting', 'offline']);

export const actorSchema = z.object({ kind: z.enum(['person', 'agent']), name: z.string() });

export const exitSchema = z.object({
  cause: z.enum(['exited', 'signaled', 'unknown']),
  code: z.int().nullable(),
  signal: z.string().nullable(),
});

export const processSchema = z.object({ pid: z.int(), name: z.string() });
export const statusStateSchema = z.enum(['idle', 'working', 'blocked', 'maybe_blocked', 'done', 'error']);

const gitSummarySchema = z.object({
  repository: z.string().describe('Its main checkout, or the repository itself if that is bare'),
  branch: z.string().nullable().describe('Null if HEAD is detached'),
  changed: count.nullable().describe('Files that are uncommitted or untracked. Null until git has counted them'),
});

export const terminalSchema = z.object({
  id: z.string().describe('On another host, `host/` comes before this and every other id'),
  name: z.string(),
  host: z.string(),
  hostState: hostStateSchema.describe('Unless it is online, all the rest is as it was last known'),
  movedTo: z.string().nullable().describe('The terminal that took its place when its workspace switched host'),
  workspace: z.string(),
  worktreeOf: z.string().optional().describe('The repository, if the workspace is one of its linked worktrees'),
  profile: z.string(),
  cwd: z.string().describe("The program's current directory where the OS tells it, else the last that is known"),
  command: z.array(z.string()),
  shell: z.boolean().describe('Whether it was opened as the login shell'),
  state: z.enum(['running', 'exited', 'lost']),
  pid: z.int(),
  epoch: count.describe('The launch generation: 1, and one more for each restart'),
  sequence: count.describe("The position in this launch's log, for `since`"),
  cols: z.int(),
  rows: z.int(),
  sizePolicy: sizePolicySchema,
  title: z.string(),
  status: z.object({
    state: statusStateSchema,
    source: z.string(),
    message: z.string().nullable(),
    since: time.optional().describe('When it came into this state'),
    unread: z.boolean().optional().describe('It is `done` or `error`, and nobody has looked at it since'),
  }),
  agent: z
    .object({ kind: z.string(), conversation: z.string().nullable().describe('Its id, if that is known') })
    .nullable()
    .optional()
    .describe('The coding agent that runs in it'),
  git: gitSummarySchema.nullable().optional().describe('The checkout that `cwd` is in'),
  startedBy: actorSchema
    .extend({ terminal: z.string().nullable().describe('The terminal that they did it from') })
    .optional(),
  ports: z.array(z.int()).optional().describe('The TCP ports that its processes listen on, in ascending order'),
  listeners: z
    .array(z.object({ address: z.string(), port: z.int() }))
    .optional()
    .describe('Those ports, with each address that they are bound to. `0.0.0.0` and `::` mean every address'),
  controller: actorSchema.nullable(),
  openedBy: actorSchema,
  key: z.string().optional().describe('The one that it was opened with'),
  project: z
    .object({ root: z.string().describe('The directory of the file'), name: z.string() })
    .optional()
    .describe('The entry of a berth.toml that `up` has started it for'),
  context: z.record(z.string(), z.string()).optional().describe('The public facts that this launch was given'),
  viewers: count,
  watchers: z.array(actorSchema).describe('Whose viewers those are'),
  inView: z.boolean().optional().describe('A person is looking at it'),
  viewedBy: z.array(z.string()).optional().describe('The names of those people'),
  hidden: z.boolean().optional().describe("It is an exec's own terminal, which leaves the lists when it ends"),
  lastLine: z.string(),
  lastLines: z.array(z.string()).describe('The last few on screen that say anything'),
  runningCommand: z.object({ command: z.string(), startedAt: time, actor: actorSchema.optional() }).nullable(),
  dialog: z.string().nullable().describe('What it is showing, if a message must not be typed into that'),
  url: z.string().nullable().describe('Leads to it in the web app, if that is on'),
  harness: z
    .object({
      state: z.enum(['starting', 'running', 'restarting', 'stopped']),
      resume: z.string().nullable(),
      needsResume: z.boolean().describe('Recovery has failed, so only a restart starts it'),
    })
    .nullable(),
  withheld: z
    .object({
      isMasked: z.boolean().describe('Credentials are masked in `command` or `harness.resume`'),
      variables: z.array(z.string()).describe('The names of those given in `env`'),
    })
    .optional()
    .describe('What is not stored, and so has to be given again once the terminal is lost'),
  recording: z.string().nullable().describe('The id of the recording that is on'),
  auditBlocked: z.boolean().describe('It takes no input, since its journal rows cannot be written'),
  exit: exitSchema.nullable(),
  keeperAlive: z.boolean(),
  keeperReachable: z.boolean(),
  handOvers: z
    .object({
      count: count.describe('How often a new keeper has taken over from one that died'),
      interruptedWrites: count.describe('How many of those died while they wrote input, which may then be missing'),
    })
    .optional(),
  childAlive: z.boolean(),
  foreground: processSchema.nullable(),
  survivors: z.array(processSchema).optional().describe('What outlived the program. Not in lists'),
  parked: z.boolean().describe('Its screen is put away until it is needed'),
  screenReset: z.boolean().describe('Its output could not be replayed, so its screen was reset'),
  createdAt: time,
  activeAt: time,
  restorable: z.boolean().optional().describe('It was interrupted, and `restore` brings it back'),
  killRequestedAt: time.nullable(),
  endedAt: time.nullable(),
});

export const requestIdSchema = z
  .string()
  .min(1)
  .max(64)
  .optional()
  .describe('An id of your choice. A request that is repeated with the same id is carried out only once');

export const approvalTimeout = milliseconds
  .optional()
  .describe("How long an agent's request waits for an approval. Default: 30,000; 0 for no limit");

/** What a launch takes from whoever asks for it. */
export const callerSchema = z.strictObject({
  callerEnv: variables
    .optional()
    .describe("The caller's environment, which the program inherits. Default: a minimal environment"),
  cleanEnv: z.boolean().optional().describe('Keep only the basic variables of `callerEnv`, such as HOME and LANG'),
  umask: count.max(0o777).optional().describe("The program's file mode creation mask, as a number"),
});

const contextSchema = z
  .record(z.string().regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/), withoutNul.max(1024))
  .refine((context) => Object.keys(context).length <= 64, 'must have 64 keys at most')
  .optional()
  .describe('Values that are not secret, which the program gets as BERTH_CONTEXT_<KEY> variables');

const extraVariables = variables.optional().describe('Environment variables to set, on top of the inherited ones');

export const launchHostSchema = hostNameSchema
  .optional()
  .describe('The host to open the terminal on. Default: the host of the workspace that `cwd` is in');

export const openSchema = callerSchema.extend({
  host: launchHostSchema,
  name: nameSchema
    .optional()
    .describe("The terminal's name. If the workspace already runs a terminal of this name, that one is returned"),
  key: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe(
      'A key of your choice. If you have opened a terminal with it, that one is returned, even if it has ended',
    ),
  takeKey: z.boolean().optional().describe('Open a new terminal even if `key` is in use, and move the key to it'),
  command: z.array(withoutNul).min(1).optional().describe('The program and its arguments. Default: the login shell'),
  cwd: absolutePath
    .optional()
    .describe("The absolute path to start in. Default: the token's workspace, or else the home directory"),
  worktree: withoutNul
    .min(1)
    .max(255)
    .optional()
    .describe('A branch of the repository that `cwd` is in. Start in its worktree, which is made if there is none'),
  waitForSetup: z
    .boolean()
    .optional()
    .describe('If false, answer `worktree_preparing` as soon as a setup runs, and not only after `timeoutMs`'),
  grid: gridSchema.optional().describe("The terminal's first size, in columns and rows"),
  sizePolicy: sizePolicySchema
    .optional()
    .describe('Whether the size follows the window that was last typed in, the largest window, or none'),
  env: extraVariables,
  context: contextSchema,
  profile: nameSchema.optional().describe("The profile to open the terminal in. Default: the request's profile"),
  harness: z
    .strictObject({
      resume: withoutNul
        .min(1)
        .max(4096)
        .optional()
        .describe('The shell line that resumes the agent after it has stopped'),
    })
    .optional()
    .describe("Marks the program as a coding agent's own interface, such as Claude Code"),
  timeoutMs: approvalTimeout,
  requestId: requestIdSchema,
});

export const openedSchema = terminalSchema.extend({ reused: z.boolean().describe('It was there before this request') });
export const restartSchema = callerSchema.extend({ context: contextSchema, env: extraVariables });
export const renameSchema = z.strictObject({ name: nameSchema.describe("The terminal's new name") });
export const resizeSchema = z.object({
  cols: gridSchema.shape.cols.describe('The new width, in columns'),
  rows: gridSchema.shape.rows.describe('The new height, in rows'),
});
export const signalSchema = z.strictObject({
  signal: z.string().max(16).describe("The signal's name, such as INT or SIGTERM, or its number"),
});
export const killSchema = z.strictObject({
  keepDetached: z
    .boolean()
    .optional()
    .describe('Spare the processes that have detached from the terminal, such as daemons and nohup jobs'),
});
export const takeSchema = z.strictObject({
  from: z
    .string()
    .max(256)
    .optional()
    .describe('The name of the person who has control, to confirm that you mean to interrupt them'),
});
export const shutdownSchema = z.strictObject({
  force: z.boolean().optional().describe('Give programs no time to clean up, and go on even if one does not end'),
});
export const getSchema = z.object({
  fresh: z
    .stringbool()
    .optional()
    .describe('Wait up to half a second for `git` to be counted anew. Otherwise it may be some seconds old'),
});
export const listSchema = getSchema.extend({
  workspaceOf: absolutePath.optional().describe('List only the terminals of the workspace that this directory is in'),
  repositoryOf: absolutePath
    .optional()
    .describe("Like `workspaceOf`, but with all the worktrees of that workspace's repository"),
  limit: z.coerce
    .number<number>()
    .int()
    .min(1)
    .optional()
    .describe('List one page of this many terminals, each with a `cursor`. A shorter page is the last'),
  cursor: z.string().max(1024).optional().describe('List only the terminals after the one that has this `cursor`'),
});

export const killedSchema = terminalSchema.extend({ ended: z.array(processSchema), spared: z.array(processSchema) });

export const readSchema = z.strictObject({
  scrollback: z.boolean().optional().describe('Include the history, and join wrapped lines'),
  history: count.optional().describe('Like `scrollback`, but include only this many rows of history'),
  since: count
    .optional()
    .describe('Read only the output after this `sequence`, which a read, a write or the terminal gives'),
  until: count.optional().describe('With `since`: stop at this `sequence`'),
  lines: lineRange.optional().describe('Return only this range of lines. 1 is the first line, and -1 is the last'),
  grep: pattern.optional().describe('Return only the lines that match this regular expression'),
  ansi: z.boolean().optional().describe('Keep colours and links, as escape sequences'),
});

export const readingSchema = z.object({
  text: z.string(),
  epoch: count,
  sequence: count,
  cols: z.int(),
  rows: z.int(),
  cursor: z.object({ x: count, y: count }),
  alternate: z.boolean(),
  truncated: z.boolean().describe('Some of what came after `since` is no longer held'),
  screen: z.string().describe('Changes with the visible rows and the cursor. For `ifScreen`'),
  controller: actorSchema.nullable(),
});

const inputSchema = z.strictObject({
  ifScreen: z
    .string()
    .max(64)
    .optional()
    .describe('The `screen` value of an earlier read. The input is refused if the screen has changed since'),
  hold: z
    .boolean()
    .optional()
    .describe('Keep control of the terminal for a while afterwards, as a person who types does'),
  timeoutMs: approvalTimeout,
  requestId: requestIdSchema,
});

export const writeSchema = inputSchema.extend({
  text: z.string().describe('The text to type'),
  encoding: z.enum(['utf8', 'base64']).optional().describe('How `text` is encoded. Default: utf8'),
  paste: z
    .union([z.boolean(), z.literal('auto')])
    .optional()
    .describe(
      'Send the text as a paste. `auto` pastes or types, whichever suits the program, and sends a final line break as Enter',
    ),
  enter: z.boolean().optional().describe('Press Enter after the text'),
});

export const keysSchema = inputSchema.extend({
  keys: z
    .array(z.string().max(64))
    .min(1)
    .max(4096)
    .describe('The names of the keys to press, in order, such as `C-c`, `Up` or `Enter`'),
});

export const messageSchema = z.strictObject({
  text: z
    .string()
    .max(120 * 1024)
    .regex(/^[\P{Cc}\t\n]*$/u, 'must have no control characters but tabs and line breaks')
    .describe('The message to type'),
  requestId: requestIdSchema,
});

export const landmarksSchema = z.object({
  lines: z.array(z.int()).describe("Where commands were entered, oldest first, numbered as the stream's `top` is"),
});

export const writtenSchema = z.object({
  bytes: count,
  sequence: count.describe('The position before the input'),
  command: z.string().optional().describe("The line that an agent's input at a shell prompt has started"),
  held: z.string().optional().describe('What an agent has typed at a shell prompt and not yet entered'),
});

export const waitSchema = z.strictObject({
  text: pattern
    .optional()
    .describe('Wait until text that matches this regular expression is on the screen, or arrives'),
  since: count.optional().describe('With `text`: match only the output after this `sequence`'),
  from: count
    .optional()
    .describe(
      'With `text`: also match the output after this `sequence` that has left the screen. Use it to resume a wait',
    ),
  idleMs: milliseconds.optional().describe('Wait until there has been no output for this long'),
  exit: z.literal(true).optional().describe('Wait until the program exits'),
  control: z.literal(true).optional().describe('Wait until nobody else controls the terminal'),
  prompt: z.literal(true).optional().describe('Wait until the shell is at its prompt'),
  status: z
    .union([statusStateSchema, z.array(statusStateSchema).min(1).max(6)], {
      error: `give one or more of ${statusStateSchema.options.join(', ')}`,
    })
    .optional()
    .describe('Wait until the terminal has this status, or one of these'),
  timeoutMs: milliseconds
    .optional()
    .describe('How long to wait before failing with `timeout`. Default: 30,000; 0 for no limit'),
});

export const waitedSchema = z.object({
  match: z.string().nullable(),
  sequence: count,
  state: terminalSchema.shape.state,
  exit: exitSchema.nullable(),
  status: statusStateSchema.optional().describe('For `status`: the one that it has'),
});

export const statusSchema = z.object({
  version: z.string(),
  url: z.string().nullable(),
  socket: z.string(),
  listening: z.string().nullable().describe('Where `api.listen` takes callers with a token, as BERTH_URL gives it'),
  lastEventId: count,
  damage: z.string().optional().describe('For the owner: what damage to the database has cost'),
  daemon: z.object({ pid: z.int(), startedAt: time }),
  build: z
    .object({ file: z.string(), node: z.string(), intact: z.boolean(), foreground: z.boolean() })
    .optional()
    .describe('For the owner: what the daemon was started from, whether that is unchanged, and if by `daemon run`'),
  capabilities: z
    .object({ ttyModes: z.boolean(), signals: z.boolean(), handOver: z.boolean(), pipes: z.boolean() })
    .optional()
    .describe(
      'Whether the system tells if a program hides input, has all signals, lets terminals outlive a keeper, and runs an exec on pipes',
    ),
  keepers: z.array(z.object({ pid: z.int(), version: z.int(), terminals: count, reachable: z.boolean() })),
});

export const shutDownSchema = statusSchema.extend({
  missingRows: z
    .array(z.object({ terminal: z.string(), command: z.string(), startedAt: time }))
    .describe('Journal rows that could not be written'),
});

export const checkSchema = z.object({ name: z.string(), result: z.enum(['ok', 'warn', 'fail']), detail: z.string() });

export const eventSchema = z.object({
  id: count,
  type: z.string(),
  time,
  host: z.string(),
  terminal: z.string().nullable(),
  workspace: z.string().nullable(),
  profile: z.string().nullable(),
  data: z.record(z.string(), z.unknown()),
});

export const projectFileSchema = z.object({ host: z.string(), path: z.string(), text: z.string(), digest: z.string() });

export const failureSchema = z.object({ code: z.string(), message: z.string(), approval: z.string().optional() });

export const errorSchema = z.object({
  error: failureSchema.extend({
    file: projectFileSchema.optional().describe('For `project_unconfirmed`: the berth.toml to show to a person'),
    terminal: z.string().optional().describe("The terminal of a worktree's checkout or setup"),
  }),
});

export type Actor = z.output<typeof actorSchema>;
export type SizePolicy = z.output<typeof sizePolicySchema>;
export type Exit = z.output<typeof exitSchema>;
export type ProcessInfo = z.output<typeof processSchema>;
export type TerminalInfo = z.output<typeof terminalSchema>;
export type GitSummary = z.output<typeof gitSummarySchema>;
export type Caller = z.output<typeof callerSchema>;
export type OpenRequest = z.output<typeof openSchema>;
export type Opened = z.output<typeof openedSchema>;
export type RestartRequest = z.output<typeof restartSchema>;
export type ListPageRequest = z.output<typeof listSchema>;
export type ListRequest = Pick<ListPageRequest, 'workspaceOf' | 'repositoryOf' | 'fresh'>;
export type GetRequest = z.output<typeof getSchema>;

export interface ListPage {
  terminals: (TerminalInfo & { cursor?: string })[];
  /** The `cursor` of the next page, which may turn out empty. Undefined on the last page. */
  next: string | undefined;
}

export type KillRequest = z.output<typeof killSchema>;
export type Killed = z.output<typeof killedSchema>;
export type ReadRequest = z.output<typeof readSchema>;
export type Reading = z.output<typeof readingSchema>;
export type WriteRequest = z.output<typeof writeSchema>;
export type KeysRequest = z.output<typeof keysSchema>;
export type Message = z.output<typeof messageSchema>;
export type Written = z.output<typeof writtenSchema>;
export type WaitRequest = z.output<typeof waitSchema>;
export type Waited = z.output<typeof waitedSchema>;
export type DaemonStatus = z.output<typeof statusSchema>;
export type Check = z.output<typeof checkSchema>;
export type BerthEvent = z.output<typeof eventSchema>;
export type ShutDown = z.output<typeof shutDownSchema>;
