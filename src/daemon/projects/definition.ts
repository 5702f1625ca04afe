// What a berth.toml may say, and the checks that span its terminals. Pure.

import * as z from 'zod';
import { parseDuration } from '../../common/units.ts';
import { startAgentSchema } from '../../protocol/agents.ts';
import { BerthError } from '../../protocol/errors.ts';
import { nameSchema, withoutNul } from '../../protocol/schemas.ts';
import { type ConfigProblem, decode, formatProblems, parseToml } from '../base/config/parse.ts';

export const MAX_ENTRIES = 64;

function quoted(example: string): z.ZodString {
  return z
    .string(`must be text in quotes, such as "${example}"`)
    .regex(/^[^\0]*$/, 'must not contain a NUL character')
    .regex(/\S/, 'must not be blank');
}

const entrySchema = z.strictObject(
  {
    command: quoted('npm run dev').optional(),
    agent: quoted('claude').optional(),
    args: z.array(withoutNul, 'must be a list such as ["--model", "opus"]').max(256).optional(),
    prompt: startAgentSchema.shape.prompt,
    cwd: quoted('web').optional(),
    env: z
      .record(
        z.string(),
        z.union([withoutNul, z.int(), z.boolean()], 'must be text in quotes').transform(String),
        'must be a table such as { PORT = "5173" }',
      )
      .default({}),
    after: z.array(z.string(), 'must be a list such as ["db"]').default([]),
    ready: quoted('listening on')
      .max(1024)
      .regex(/^\P{Cc}*$/u, 'must be one line of plain text')
      .optional(),
    oneshot: z.boolean('must be true or false').default(false),
    timeout: quoted('2m')
      .refine((text) => Boolean(parseDuration(text)), 'must be a duration such as "30s" or "5m"')
      .optional(),
  },
  'must be a table, such as [terminals.web] with a command below it',
);

const definitionSchema = z.strictObject({
  setup: quoted('npm ci').optional(),
  terminals: z.record(z.string(), entrySchema, 'must be tables such as [terminals.web]').default({}),
});

/** One terminal of the file. It has a `command` or an `agent`. */
export type Entry = z.output<typeof entrySchema>;

export interface ProjectDefinition {
  /** The shell line that prepares a new worktree. */
  setup: string | undefined;
  /** By name, in the file's order. */
  entries: Map<string, Entry>;
}

type Entries = ProjectDefinition['entries'];

/** All that an entry comes after, directly or not. */
export function dependenciesOf(entries: Entries, name: string): string[] {
  const found = new Set(entries.get(name)?.after);
  for (const one of found) for (const next of entries.get(one)?.after ?? []) found.add(next);
  return [...found];
}

/** A shortest way from an entry back to itself. */
function cycleThrough(entries: Entries, name: string): string[] | undefined {
  const paths = new Map([[name, [name]]]);
  for (const [last, path] of paths) {
    for (const next of entries.get(last)?.after ?? []) {
      if (next === name) return [...path, name];
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}

function* problemsOfEntry(name: string, entry: Entry, entries: Entries, kinds: string[]): Generator<ConfigProblem> {
  const at = (key: string[], what: string): ConfigProblem => [['terminals', name, ...key], `terminals.${name}${what}`];
  const { command, agent, env, after } = entry;
  const [nameIssue] = nameSchema.safeParse(name).error?.issues ?? [];
  if (nameIssue) yield at([], `: the name ${nameIssue.message}`);
  if (!command && !agent) yield at([], ' needs a command or an agent');
  if (command && agent) yield at(['agent'], ' has both a command and an agent. Keep one');
  if (agent && !kinds.includes(agent)) yield at(['agent'], `.agent = "${agent}": must be one of ${kinds.join(', ')}`);
  for (const key of ['prompt', 'args'] as const)
    if (entry[key] && !agent) yield at([key], `.${key} is only for an agent`);
  for (const key of ['ready', 'oneshot'] as const)
    if (entry[key] && agent) yield at([key], `.${key} is only for a command. berth knows when an agent is ready`);
  if (entry.ready && entry.oneshot) yield at(['ready'], ' has both ready and oneshot. Keep one');
  for (const variable of Object.keys(env))
    if (!/^[^=\0]+$/.test(variable)) yield at(['env', variable], `.env: "${variable}" cannot name a variable`);
  for (const other of after)
    if (!entries.has(other))
      yield at(['after'], `.after: there is no terminal "${other}" (known here: ${[...entries.keys()].join(', ')})`);
}

function* problemsOf(entries: Entries, kinds: string[]): Generator<ConfigProblem> {
  const excess = [...entries.keys()][MAX_ENTRIES];
  if (excess !== undefined) return yield [['terminals', excess], `a project may have ${MAX_ENTRIES} terminals at most`];
  const inCycles = new Set<string>();
  for (const [name, entry] of entries) {
    yield* problemsOfEntry(name, entry, entries, kinds);
    const cycle = inCycles.has(name) ? undefined : cycleThrough(entries, name);
    for (const member of cycle ?? []) inCycles.add(member);
    if (cycle) yield [['terminals', name, 'after'], `terminals.${name} waits for itself: ${cycle.join(' after ')}`];
  }
}

/** `kinds` are the agents that can be started. It throws `invalid_config`, with the line of each problem. */
export function parseDefinition(bytes: Uint8Array, path: string, kinds: string[]): ProjectDefinition {
  // A byte of another encoding would silently change a command or a path.
  const undecoded = decode(bytes)
    .split('\n')
    .findIndex((line) => /^(?!\s*#).*\uFFFD/.test(line));
  if (undecoded >= 0)
    throw new BerthError('invalid_config', `${path}, line ${undecoded + 1}: this is not UTF-8. Save the file as that.`);
  const { setup, terminals } = parseToml(definitionSchema, bytes, path);
  const entries = new Map(Object.entries(terminals));
  const problems = [...problemsOf(entries, kinds)];
  if (problems.length > 0) throw new BerthError('invalid_config', formatProblems(problems, bytes, path));
  return { setup, entries };
}
