// Reads pi's session files.

import * as z from 'zod';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import { type ToolCall, ToolCalls, textSchema } from '../tool-calls.ts';

const blockSchema = z.lazy(() =>
  z
    .discriminatedUnion('type', [
      z.object({ type: z.literal('text'), text: z.string() }),
      z.object({ type: z.literal('toolCall'), id: z.string(), name: z.string(), arguments: z.looseObject({}) }),
    ])
    .optional()
    .catch(undefined),
);

const messageSchema = z.lazy(() =>
  z.discriminatedUnion('role', [
    z.object({ role: z.literal('user'), content: textSchema }),
    z.object({
      role: z.literal('assistant'),
      content: z.array(blockSchema),
      stopReason: z.string().nullish(),
      errorMessage: z.string().nullish(),
    }),
    z.object({
      role: z.literal('toolResult'),
      toolCallId: z.string(),
      content: textSchema,
      isError: z.boolean().nullish(),
      durationMs: z.number().nullish(),
    }),
  ]),
);

const lineSchema = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('session'), cwd: z.string() }),
    z.object({ type: z.literal('message'), id: z.string(), timestamp: z.iso.datetime(), message: messageSchema }),
  ]),
);

type Message<Role> = Extract<z.output<typeof messageSchema>, { role: Role }>;

/** pi puts a skill's text in the place of the command that calls it. */
const SKILL = /^<skill name="([^"]+)" location="[^"]+">\n[\s\S]*?\n<\/skill>\s*/;

function resultOf(
  { content: output, isError, durationMs }: Message<'toolResult'>,
  isShell: boolean,
): Partial<ToolCall> {
  if (!isError) return { state: 'finished', output, exitCode: isShell ? 0 : null };
  const status = isShell ? /Command exited with code (\d+)$/.exec(output) : null;
  if (status) return { state: 'failed', output: output.slice(0, status.index).trimEnd(), exitCode: Number(status[1]) };
  // A call that an extension has blocked has no duration. Nor has any call in older versions.
  const hasRun = typeof durationMs === 'number' || /Command (?:aborted|timed out)/.test(output);
  return { state: hasRun ? 'failed' : 'refused', output };
}

/** Returns a function that gives the entries of each line of one session, in order. */
export function piEntries(): (value: unknown) => TranscriptEntry[] {
  const calls = new ToolCalls();
  let cwd: string | null = null;

  function replyOf(
    id: string,
    time: string,
    { content, stopReason, errorMessage }: Message<'assistant'>,
  ): TranscriptEntry[] {
    const text = content.flatMap((block) => (block?.type === 'text' ? block.text : [])).join('\n\n');
    const answer: TranscriptEntry[] = text.trim() ? [{ id, kind: 'answer', time, text }] : [];
    // The calls of a reply that broke off are never run.
    if (stopReason === 'error' || stopReason === 'aborted')
      return [...answer, { id: `${id}-error`, kind: 'error', time, text: errorMessage ?? stopReason }];
    const started = content.flatMap((block) => {
      if (block?.type !== 'toolCall') return [];
      const { name, arguments: input } = block;
      const command = name === 'bash' && typeof input.command === 'string' ? input.command : null;
      return calls.start(block.id, time, JSON.stringify(input), { name, command, cwd });
    });
    return [...answer, ...started];
  }

  return (value) => {
    const line = lineSchema.safeParse(value).data;
    if (line?.type === 'session') cwd = line.cwd;
    if (line?.type !== 'message') return [];
    const { id, timestamp: time, message } = line;
    if (message.role === 'assistant') return replyOf(id, time, message);
    if (message.role === 'user')
      return [{ id, kind: 'prompt', time, text: message.content.replace(SKILL, '/skill:$1 ').trim() }];
    const isShell = typeof calls.get(message.toolCallId)?.command === 'string';
    return calls.end(message.toolCallId, time, resultOf(message, isShell));
  };
}
