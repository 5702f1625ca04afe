// The user's own agent definitions, from status-rules.toml. docs/reference/status.md describes its keys.

import * as z from 'zod';
import type { AgentDefinition } from '../../agents/definition.ts';
import { parseKey } from '../../screen/keys.ts';

const ID_PLACEHOLDER = '{conversation}';

const regexp = z.string().transform((source, context) => {
  try {
    return new RegExp(source, 'm');
  } catch {
    context.addIssue('must be a regular expression');
    return z.NEVER;
  }
});

const keyName = z.string().refine((text) => {
  try {
    return parseKey(text);
  } catch {
    return false;
  }
}, 'must be a key such as "C-o" or "Esc"');

const ruleSchema = z.strictObject({
  state: z.enum(['idle', 'working', 'blocked', 'done', 'error']),
  title: regexp.optional(),
  screen: regexp.optional(),
  input_box: z.boolean().optional(),
  message: z.string().optional(),
});

const entrySchema = z.strictObject({
  name: z.string(),
  programs: z.array(z.string()).default([]),
  title: regexp.optional(),
  screen: regexp.optional(),
  input_box: regexp.optional(),
  views: z.array(z.strictObject({ screen: regexp, keys: z.array(keyName).min(1).max(8) })).default([]),
  rules: z.array(ruleSchema).default([]),
  conversation: regexp.refine(({ source }) => source.includes('(?<id>'), 'must have a group named id').optional(),
  resume: z
    .array(z.string())
    .refine(
      (args) => args.some((arg) => arg.includes(ID_PLACEHOLDER)),
      `must say where the id goes, with ${ID_PLACEHOLDER}`,
    )
    .optional(),
});

export const userAgentsSchema = z.strictObject({ harness: z.array(entrySchema).default([]) });

export type UserAgent = z.output<typeof entrySchema>;

const listOf = <T>(...items: (T | undefined)[]): T[] => items.filter((item) => item !== undefined);

/** Puts `entry` before what `base` already says. */
function extend(base: AgentDefinition, entry: UserAgent): AgentDefinition {
  const { programs, title, screen, input_box, views, rules, conversation, resume } = entry;
  const withId = (id: string): string[] => resume?.map((arg) => arg.replaceAll(ID_PLACEHOLDER, id)) ?? [];
  return {
    ...base,
    programs: [...programs, ...base.programs],
    titles: listOf(title, ...(base.titles ?? [])),
    screens: listOf(screen, ...(base.screens ?? [])),
    inputBoxes: listOf(input_box, ...(base.inputBoxes ?? [])),
    views: [...views, ...(base.views ?? [])],
    rules: [
      ...rules.map(({ input_box: inputBox, ...rule }) => ({ ...rule, inputBox, isFromUser: true })),
      ...base.rules,
    ],
    conversation: conversation ?? base.conversation,
    resume: resume ? (args, id) => [...args, ...withId(id)] : base.resume,
  };
}

/** Entries of one name add up, also to a built-in agent of that name or kind. The user's agents come first. */
export function withUserAgents(builtIn: AgentDefinition[], entries: UserAgent[]): AgentDefinition[] {
  return entries.reduceRight((agents, entry) => {
    const { name } = entry;
    const base = agents.find((agent) => agent.name === name || agent.kind === name);
    const others = agents.filter((agent) => agent !== base);
    return [extend(base ?? { kind: name, name, programs: [], rules: [] }, entry), ...others];
  }, builtIn);
}
