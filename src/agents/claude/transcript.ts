// Finds and reads Claude Code's conversations.

import { access, readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import type { AgentProcess, Conversation } from '../definition.ts';
import { type ToolCall, ToolCalls, textSchema } from '../tool-calls.ts';

const sessionSchema = z.lazy(() => z.object({ sessionId: z.uuid() }));

const blockSchema = z.lazy(() =>
  z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('text'), text: z.string() }),
      z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
      z.object({
        type: z.literal('tool_result'),
        tool_use_id: z.string(),
        content: textSchema,
        is_error: z.boolean().nullish(),
      }),
    ])
    .optional()
    .catch(undefined),
);

const originSchema = z.lazy(() => z.object({ kind: z.string() }).nullish());

const lineSchema = z.lazy(() =>
  z.object({
    type: z.enum(['user', 'assistant', 'attachment']),
    uuid: z.string(),
    timestamp: z.iso.datetime(),
    cwd: z.string().nullish(),
    // These mark a subagent's lines, and text that Claude Code has added.
    isSidechain: z.literal(false).nullish(),
    isMeta: z.literal(false).nullish(),
    isCompactSummary: z.literal(false).nullish(),
    isApiErrorMessage: z.boolean().nullish(),
    origin: originSchema,
    toolDenialKind: z.string().nullish(),
    toolUseResult: z.looseObject({}).catch({}),
    attachment: z
      .object({
        type: z.literal('queued_command'),
        commandMode: z.literal('prompt'),
        prompt: textSchema,
        origin: originSchema,
      })
      .optional(),
    message: z
      .object({
        id: z.string().nullish(),
        model: z.string().nullish(),
        content: z.union([z.string().transform((text) => [{ type: 'text' as const, text }]), z.array(blockSchema)]),
      })
      .optional(),
  }),
);

const startSchema = z.lazy(() => z.object({ type: z.literal('call-started'), toolUseId: z.string() }));

type Line = z.output<typeof lineSchema>;
type Block = NonNullable<z.output<typeof blockSchema>>;

const SHELL_TOOLS = ['Bash', 'PowerShell'];
const NOT_RUN = /^(?:The user doesn't want to|Permission (?:to use|for this)|<tool_use_error>|PreToolUse:)/;
const INTERRUPTION = /^\[(Request interrupted by user.*)\]$/;
const ADDED_TEXT = /^<(?:command-name|local-command-|bash-|task-notification|system-reminder|teammate-message|ide_)/;
const SKILL = /^<command-message>.*\n<command-name>(.*)<\/command-name>(?:\n<command-args>([\s\S]*)<\/command-args>)?/;

/** Claude Code keeps a file for each of its processes, and rewrites it when the conversation is another. */
export async function findClaudeConversation({ pids, env }: AgentProcess): Promise<Conversation | undefined> {
  const home = env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), '.claude');
  for (const pid of pids) {
    const text = await readFile(join(home, 'sessions', `${pid}.json`), 'utf8').catch(() => undefined);
    if (text === undefined) continue;
    const id = sessionSchema.parse(JSON.parse(text)).sessionId;
    // A project's folder is named for a directory that the agent may since have left. The file comes with the first prompt.
    const projects = await readdir(join(home, 'projects')).catch(() => []);
    const paths = projects.map((project) => join(home, 'projects', project, `${id}.jsonl`));
    return {
      id,
      transcript: await Promise.any(paths.map((path) => access(path).then(() => path))).catch(() => undefined),
    };
  }
  return undefined;
}

function promptOf({ uuid: id, timestamp: time, origin, attachment }: Line, texts: string[]): TranscriptEntry[] {
  const interruption = INTERRUPTION.exec(texts[0] ?? '')?.[1];
  if (interruption) return [{ id, kind: 'error', time, text: interruption }];
  if (((attachment?.origin ?? origin)?.kind ?? 'human') !== 'human') return [];
  const text = texts
    .filter((part) => !ADDED_TEXT.test(part))
    .join('\n')
    .replace(SKILL, '$1 $2')
    .replace(/^<\/?pasted_content id="\w+">\n?/gm, '')
    .trim();
  return text ? [{ id, kind: 'prompt', time, text }] : [];
}

/** Returns a function that gives the entries of each line of one transcript, in order. */
export function claudeEntries(): (value: unknown) => TranscriptEntry[] {
  const calls = new ToolCalls();
  const started = new Set<string>();
  let answer: { message: unknown; entry: TranscriptEntry } | undefined;

  function resultOf(line: Line, block: Extract<Block, { type: 'tool_result' }>): Partial<ToolCall> {
    const { tool_use_id: id, content: output } = block;
    // A call that is interrupted while it runs has the same result as one that is refused.
    const hasStarted = started.delete(id);
    const isShell = typeof calls.get(id)?.command === 'string';
    if (!block.is_error) {
      const { backgroundTaskId, returnCodeInterpretation, interrupted } = line.toolUseResult;
      const hasSucceeded = isShell && !backgroundTaskId && !returnCodeInterpretation && !interrupted;
      return { state: 'finished', output, exitCode: hasSucceeded ? 0 : null };
    }
    const [status, code] = (isShell && /^Exit code (\d+)\n?/.exec(output)) || [];
    if (status) return { state: 'failed', output: output.slice(status.length), exitCode: Number(code) };
    return { state: !hasStarted && (line.toolDenialKind || NOT_RUN.test(output)) ? 'refused' : 'failed', output };
  }

  function callsOf(line: Line, block: Block | undefined): TranscriptEntry[] {
    if (block?.type === 'tool_result') return calls.end(block.tool_use_id, line.timestamp, resultOf(line, block));
    if (block?.type !== 'tool_use') return [];
    const { id, name, input } = block;
    const command = SHELL_TOOLS.includes(name) && typeof input.command === 'string' ? input.command : null;
    answer = undefined;
    return calls.start(id, line.timestamp, JSON.stringify(input), { name, command, cwd: line.cwd ?? null });
  }

  function answerOf({ uuid: id, timestamp: time, message, isApiErrorMessage }: Line, text: string): TranscriptEntry[] {
    if (isApiErrorMessage) return [{ id, kind: 'error', time, text }];
    if (!text.trim() || message?.model === '<synthetic>') return [];
    // Each block of a message has a line of its own.
    const before = message?.id && answer?.message === message.id ? answer.entry : undefined;
    const entry: TranscriptEntry = before
      ? { ...before, text: `${before.text}\n\n${text}` }
      : { id, kind: 'answer', time, text };
    answer = { message: message?.id, entry };
    return [entry];
  }

  return (value) => {
    const start = startSchema.safeParse(value).data;
    if (start) started.add(start.toolUseId);
    const line = lineSchema.safeParse(value).data;
    if (!line) return [];
    if (line.attachment) return promptOf(line, [line.attachment.prompt]);
    const blocks = line.message?.content ?? [];
    const texts = blocks.flatMap((block) => (block?.type === 'text' ? block.text : []));
    const said = line.type === 'user' ? promptOf(line, texts) : answerOf(line, texts.join('\n\n'));
    return [...said, ...blocks.flatMap((block) => callsOf(line, block))];
  };
}
