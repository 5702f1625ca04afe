// Reads Gemini CLI's record of a conversation. It appends a message again, whole, each time that it changes.

import { readdir } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import type { Conversation, TranscriptReader } from '../definition.ts';
import { followJsonLines } from '../json-lines.ts';

/** A part of a message in the Gemini API, which Qwen Code uses too. */
export interface Part {
  text?: string;
  thought?: boolean;
  functionCall?: { id?: string; name: string; args?: Record<string, unknown> };
  functionResponse?: { id?: string; response?: { output?: unknown; error?: unknown } };
}

interface ToolCall {
  id: string;
  name: string;
  args?: Record<string, unknown>;
  status: string;
  timestamp?: string;
  result?: Part[] | null;
}

interface Message {
  id?: string;
  type?: string;
  timestamp?: string;
  content?: string | Part[];
  /** The prompt as it was typed, if files were added to it. */
  displayContent?: string | Part[];
  model?: string;
  toolCalls?: ToolCall[];
}

const INJECTED =
  /^\s*(?:<(?:session_context|hook_context|state_snapshot)>|System: |I ran the following shell command:\n)/;
const NEVER_RAN = /User denied execution|denied by policy|before it could start|^params[ /]|^Tool ".*" not found/;
const SHELL_RESULT =
  /^Output: (?<output>[\s\S]*?)(?:\nExit Code: (?<code>\d+))?(?<signal>\nSignal: .*)?(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?$/;

/** Returns the text of a message without its thoughts. */
export function textOf(content: string | Part[] = ''): string {
  if (typeof content === 'string') return content;
  return content.flatMap(({ text, thought }) => (thought ? [] : (text ?? []))).join('');
}

export function resultOf({ functionResponse }: Part = {}): string {
  const { output, error } = functionResponse?.response ?? {};
  const result = error ?? output ?? '';
  return typeof result === 'string' ? result : JSON.stringify(result);
}

function toolOf(
  { name, args = {}, status, timestamp, result }: ToolCall,
  root: string | undefined,
): TranscriptEntry['tool'] {
  const text = resultOf(result?.[0]).replace(/^<untrusted_context>\n([\s\S]*)\n<\/untrusted_context>$/, '$1');
  const command = name === 'run_shell_command' && typeof args.command === 'string' ? args.command : null;
  const { output = text, code, signal } = (command !== null && SHELL_RESULT.exec(text)?.groups) || {};
  // It leaves out an exit code of 0.
  const hasExited = output !== text && !signal && !args.is_background;
  const isOver = ['success', 'error', 'cancelled'].includes(status);
  const failure = NEVER_RAN.test(text) ? 'refused' : 'failed';
  const folder = `${args.dir_path ?? ''}`;
  return {
    name,
    state: isOver ? (status === 'success' ? (code ? 'failed' : 'finished') : failure) : 'pending',
    command,
    cwd: command !== null && (root || isAbsolute(folder)) ? resolve(root ?? '/', folder) : null,
    exitCode: code ? Number(code) : hasExited ? 0 : null,
    output: hasExited && output === '(empty)' ? '' : output,
    endedAt: (isOver && timestamp) || null,
  };
}

function follow(transcript: string): TranscriptReader {
  let root: string | undefined;
  return followJsonLines(transcript, (value) => {
    const { id, type, timestamp: time = null, content, displayContent, model, toolCalls = [] } = value as Message;
    if (!id) return [];
    const text = textOf(content);
    if (type === 'error' || (type === 'info' && text === 'Request cancelled.'))
      return [{ id, kind: 'error', time, text }];
    if (type === 'user') {
      root ??= /^<session_context>[\s\S]*?Workspace Directories:\*\*\n {2}- (.*)/.exec(text)?.[1];
      const typed = displayContent ?? content ?? '';
      const prompt = textOf(
        typeof typed === 'string' ? typed : typed.filter((part) => !INJECTED.test(part.text ?? '')),
      );
      return prompt.trim() && !INJECTED.test(prompt) ? [{ id, kind: 'prompt', time, text: prompt }] : [];
    }
    // It makes up messages without a model to keep the turns in order.
    if (type !== 'gemini' || !model) return [];
    const calls = toolCalls.map(
      (call): TranscriptEntry => ({
        id: call.id,
        kind: 'tool',
        time,
        text: JSON.stringify(call.args ?? {}),
        tool: toolOf(call, root),
      }),
    );
    return text.trim() ? [{ id, kind: 'answer', time, text }, ...calls] : calls;
  });
}

/**
 * On resuming, it gives its hook the path of a new file, deletes that, and goes on in the first. A name starts with the
 * minute, and later files of the same minute have a number after that.
 */
async function firstFileOf({ id, transcript }: Required<Conversation>): Promise<string> {
  const folder = dirname(transcript);
  const suffix = `-${id.slice(0, 8)}.jsonl`;
  const names = (await readdir(folder)).filter((name) => name.endsWith(suffix));
  const [first] = names.map((name) => name.slice(0, -suffix.length)).sort();
  return first ? join(folder, first + suffix) : transcript;
}

export function openGeminiTranscript(conversation: Required<Conversation>): TranscriptReader {
  let reader: TranscriptReader | undefined;
  return {
    async read() {
      reader ??= follow(await firstFileOf(conversation));
      return reader.read();
    },
  };
}
