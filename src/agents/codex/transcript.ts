// Reads Codex's rollouts, the files that hold its conversations.

import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { parseJson } from '../../common/json.ts';
import { shellWord } from '../../common/text.ts';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import { type ToolCall, ToolCalls, textSchema } from '../tool-calls.ts';

const itemSchema = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('UserMessage'), content: textSchema }),
    z.object({
      type: z.literal('CommandExecution'),
      id: z.string(),
      command: z.array(z.string()),
      cwd: z.string(),
      source: z.string().nullish(),
      status: z.string(),
      aggregated_output: textSchema,
      exit_code: z.int().nullish(),
    }),
    z.object({ type: z.enum(['FileChange', 'McpToolCall']), id: z.string(), status: z.string() }),
  ]),
);

const payloadSchema = z.lazy(() =>
  z.discriminatedUnion('type', [
    // What the model is sent as the user's also holds context, so prompts come from events.
    z.object({ type: z.literal('message'), role: z.literal('assistant'), content: textSchema }),
    z.object({ type: z.literal('user_message'), message: z.string() }),
    z.object({
      type: z.literal('item_completed'),
      item: itemSchema,
      started_at_ms: z.int().min(0).max(1e14).nullish(),
    }),
    z.object({
      type: z.enum(['function_call', 'custom_tool_call']),
      call_id: z.string(),
      name: z.string(),
      namespace: z.string().nullish(),
      arguments: z.string().nullish(),
      input: z.string().nullish(),
    }),
    z.object({
      type: z.enum(['function_call_output', 'custom_tool_call_output']),
      call_id: z.string(),
      output: textSchema,
    }),
    z.object({ type: z.literal('task_complete'), error: z.object({ message: z.string() }) }),
    z.object({ type: z.literal('error'), message: z.string() }),
    z.object({ type: z.literal('turn_aborted') }),
  ]),
);

const lineSchema = z.lazy(() =>
  z.object({ timestamp: z.iso.datetime(), ordinal: z.int().nullish(), payload: payloadSchema }),
);

const contextSchema = z.lazy(() =>
  z.object({ type: z.enum(['session_meta', 'turn_context']), payload: z.object({ cwd: z.string() }) }),
);

const shellArgumentsSchema = z.lazy(() =>
  z.object({
    cmd: z.string().nullish(),
    command: z.union([z.string(), z.array(z.string()).transform(lineOf)]).nullish(),
    workdir: z.string().nullish(),
  }),
);

type Payload = z.output<typeof payloadSchema>;
type Item = z.output<typeof itemSchema>;

const SHELL_TOOLS = ['exec_command', 'shell_command', 'shell'];
const REFUSAL =
  /^(?:user (?:cancelled|rejected) MCP tool call|(?:patch|exec command) rejected|\w+ failed.*\bRejected\()/;
const STATES: Record<string, ToolCall['state']> = { completed: 'finished', failed: 'failed', declined: 'refused' };

function lineOf(argv: string[]): string {
  const [, flag = '', script] = argv;
  return argv.length === 3 && /^-l?c$/.test(flag) && script ? script : argv.map(shellWord).join(' ');
}

/** What a tool gives the model begins with a few rows that say how it ended. */
function resultOf({ name, command }: ToolCall, text: string): Partial<ToolCall> {
  const [head = ''] =
    /^(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output)\b.*\n|Output:\n?)*/.exec(text) ?? [];
  const output = text.slice(head.length);
  const code = command === null ? undefined : /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(head)?.[1];
  if (code) return { state: code === '0' ? 'finished' : 'failed', output, exitCode: Number(code) };
  if (/^Process running/m.test(head)) return { state: 'pending', output };
  if (REFUSAL.test(output)) return { state: 'refused', output };
  // A patch takes no time, so it can only have been stopped at its dialog.
  if (/^aborted/.test(output)) return { state: /^apply_patch\b/.test(command ?? name) ? 'refused' : 'failed', output };
  // A command that Codex would not start has only a reason.
  return { state: command !== null && !head ? 'refused' : 'finished', output };
}

/** Returns a function that gives the entries of each line of one rollout, in order. */
export function codexEntries(): (value: unknown) => TranscriptEntry[] {
  const calls = new ToolCalls();
  let directory: string | undefined;

  function start(call: Extract<Payload, { name: string }>, time: string): TranscriptEntry[] {
    const text = call.arguments ?? call.input ?? '';
    const isShell = !call.namespace && SHELL_TOOLS.includes(call.name);
    const { cmd, command, workdir } = (isShell && shellArgumentsSchema.safeParse(parseJson(text)).data) || {};
    const name = call.namespace ? `${call.namespace}.${call.name}` : call.name;
    const cwd = directory ? resolve(directory, workdir ?? '') : null;
    return calls.start(call.call_id, time, text, { name, command: cmd ?? command ?? null, cwd });
  }

  function finish(id: string, time: string, text: string): TranscriptEntry[] {
    const call = calls.get(id);
    if (!call) return [];
    const result = resultOf(call, text);
    if (result.state === 'pending' && call.state === 'pending') return [];
    if (call.state === 'pending' || result.state === 'refused') return calls.end(id, time, result);
    // The item that came first knows better how the call ended.
    return call.output || call.exitCode !== null ? [] : calls.end(id, time, { output: result.output });
  }

  function complete(item: Exclude<Item, { type: 'UserMessage' }>, startedAt: string, time: string): TranscriptEntry[] {
    const state = STATES[item.status] ?? 'failed';
    // The call's own output follows, and may say that it was refused.
    if (item.type !== 'CommandExecution') return calls.end(item.id, time, { state });
    if (item.source === 'user_shell') return [];
    // A script of the model's runs commands that have no call of their own.
    if (!calls.get(item.id)) {
      const cwd = item.cwd.startsWith('file:///') ? fileURLToPath(item.cwd) : item.cwd;
      const command = lineOf(item.command);
      calls.start(item.id, startedAt, JSON.stringify({ cmd: command }), { name: 'exec_command', command, cwd });
    }
    const exitCode = state === 'refused' ? null : (item.exit_code ?? null);
    return calls.end(item.id, time, { state, output: item.aggregated_output, exitCode });
  }

  return (value) => {
    directory = contextSchema.safeParse(value).data?.payload.cwd ?? directory;
    const line = lineSchema.safeParse(value).data;
    if (!line) return [];
    const { timestamp: time, ordinal, payload } = line;
    const said = (kind: TranscriptEntry['kind'], text: string): TranscriptEntry[] =>
      text.trim() ? [{ id: `${time}-${ordinal ?? kind}`, kind, time, text }] : [];
    switch (payload.type) {
      case 'message':
        return said('answer', payload.content.replace(/^<\/?proposed_plan>\n?/gm, ''));
      case 'user_message':
        return said('prompt', payload.message);
      case 'item_completed':
        if (payload.item.type === 'UserMessage') return said('prompt', payload.item.content);
        return complete(payload.item, new Date(payload.started_at_ms || time).toISOString(), time);
      case 'function_call':
      case 'custom_tool_call':
        return start(payload, time);
      case 'function_call_output':
      case 'custom_tool_call_output':
        return finish(payload.call_id, time, payload.output);
      case 'task_complete':
        return said('error', payload.error.message);
      case 'error':
        return said('error', payload.message);
      case 'turn_aborted':
        return said('error', 'Conversation interrupted');
    }
  };
}
