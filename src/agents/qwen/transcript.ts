// Finds and reads Qwen Code's record of a conversation.

import { access, readFile } from 'node:fs/promises';
import { homedir, uptime } from 'node:os';
import { join, resolve } from 'node:path';
import type { TranscriptEntry } from '../../protocol/agents.ts';
import type { AgentProcess, Conversation, TranscriptReader } from '../definition.ts';
import { type Part, resultOf, textOf } from '../gemini/transcript.ts';
import { followJsonLines } from '../json-lines.ts';

/** Each running Qwen Code keeps one of these under its process id, and changes it with the conversation. */
interface Registration {
  sessionId: string;
  cwd: string;
  kind?: string;
  startedAt: number;
}

interface ChatRecord {
  uuid?: string;
  type?: string;
  subtype?: string;
  provenance?: string;
  isSidechain?: boolean;
  timestamp?: string;
  cwd?: string;
  message?: { parts?: Part[] };
  toolCallResult?: {
    status?: string;
    executionStatus?: string;
    resultDisplay?: { type?: string; directory?: string; exitCode?: number | null; output?: string };
  };
  systemPayload?: {
    displayText?: string;
    uiEvent?: { 'event.name'?: string; prompt_id?: string; subagent_name?: string; error_message?: string };
  };
}

const MAX_OPEN_CALLS = 256;

export async function findQwenConversation({ pids, env }: AgentProcess): Promise<Conversation | undefined> {
  const home = env.QWEN_HOME || join(env.HOME ?? homedir(), '.qwen');
  const read = async (pid: number): Promise<Registration[]> => [
    JSON.parse(await readFile(join(home, 'sessions', `${pid}.json`), 'utf8')),
  ];
  const found = (await Promise.all(pids.map((pid) => read(pid).catch(() => [])))).flat();
  // A crash leaves the file behind, and its process id is used again after a restart.
  const [own, other] = found.filter(
    ({ kind, startedAt }) => kind === 'tui' && startedAt > Date.now() - 1000 * uptime(),
  );
  if (!own || other) return undefined;
  const path = join(
    env.QWEN_RUNTIME_DIR || home,
    'projects',
    own.cwd.replace(/[^a-zA-Z0-9]/g, '-'),
    'chats',
    own.sessionId,
  );
  // A setting can move the transcripts. This file is beside one from the start.
  return access(`${path}.runtime.json`).then(
    () => ({ id: own.sessionId, transcript: `${path}.jsonl` }),
    () => undefined,
  );
}

function callOf(
  { id = '', name, args = {} }: NonNullable<Part['functionCall']>,
  { uuid, timestamp, cwd }: ChatRecord,
): TranscriptEntry {
  const command = name === 'run_shell_command' && typeof args.command === 'string' ? args.command : null;
  const folder = command !== null && cwd ? resolve(cwd, `${args.directory ?? ''}`) : null;
  return {
    // Some providers number their calls anew in each message.
    id: `${uuid}:${id}`,
    kind: 'tool',
    time: timestamp ?? null,
    text: JSON.stringify(args),
    tool: { name, state: 'pending', command, cwd: folder, exitCode: null, output: '', endedAt: null },
  };
}

function finished(call: TranscriptEntry, part: Part, { toolCallResult, timestamp }: ChatRecord): TranscriptEntry {
  const { status, executionStatus, resultDisplay } = toolCallResult ?? {};
  const { exitCode = null, output = resultOf(part) } = resultDisplay?.type === 'shell_result' ? resultDisplay : {};
  const state =
    executionStatus === 'not_started' ? 'refused' : status === 'success' && !exitCode ? 'finished' : 'failed';
  return { ...call, tool: call.tool && { ...call.tool, state, exitCode, output, endedAt: timestamp ?? null } };
}

/** Subagents and its own small requests, such as for a title, log their errors here too, under other prompt ids. */
function errorOf({ systemPayload }: ChatRecord): string | undefined {
  const { 'event.name': name, prompt_id = '', subagent_name, error_message } = systemPayload?.uiEvent ?? {};
  return name === 'qwen-code.api_error' && !subagent_name && /#{8}\d+$/.test(prompt_id) ? error_message : undefined;
}

export function openQwenTranscript({ transcript }: Required<Conversation>): TranscriptReader {
  const open = new Map<string | undefined, TranscriptEntry>();
  return followJsonLines(transcript, (value) => {
    const record = value as ChatRecord;
    const { uuid: id, type, subtype, provenance = 'real_user', timestamp: time = null, systemPayload } = record;
    if (!id || record.isSidechain) return [];
    const parts = record.message?.parts ?? [];
    const said = (kind: TranscriptEntry['kind'], text = ''): TranscriptEntry[] =>
      text.trim() ? [{ id, kind, time, text }] : [];
    if (type === 'system') return said('error', errorOf(record));
    if (type === 'user') {
      const isTyped = provenance === 'real_user' && (!subtype || subtype === 'mid_turn_user_message');
      return isTyped ? said('prompt', systemPayload?.displayText ?? textOf(parts)) : [];
    }
    const calls = parts.flatMap((part) => {
      const { functionCall, functionResponse } = part;
      if (functionCall) {
        const call = callOf(functionCall, record);
        open.set(functionCall.id, call);
        if (open.size > MAX_OPEN_CALLS) open.delete(open.keys().next().value);
        return call;
      }
      const call = functionResponse && open.get(functionResponse.id);
      if (!call) return [];
      open.delete(functionResponse.id);
      return finished(call, part, record);
    });
    if (type === 'assistant') return [...said('answer', textOf(parts)), ...calls];
    return record.toolCallResult?.status === 'cancelled' ? [...calls, ...said('error', 'Request cancelled.')] : calls;
  });
}
