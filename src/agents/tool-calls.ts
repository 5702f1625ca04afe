// Joins an agent's tool calls with their results, which its transcript has on later lines.

import * as z from 'zod';
import type { TranscriptEntry } from '../protocol/agents.ts';

export type ToolCall = NonNullable<TranscriptEntry['tool']>;

/** A result for an older call than these is dropped. */
const MAX_CALLS = 256;

/** A message's content as one text. It is a string or a list of blocks, of which only some have text. */
export const textSchema = z.lazy(() =>
  z
    .union([z.string(), z.array(z.object({ text: z.string().optional() }))])
    .transform((value) => (typeof value === 'string' ? value : value.flatMap(({ text }) => text ?? []).join('\n')))
    .catch(''),
);

export class ToolCalls {
  private readonly entries = new Map<string, TranscriptEntry & { tool: ToolCall }>();

  get(id: string): ToolCall | undefined {
    return this.entries.get(id)?.tool;
  }

  start(id: string, time: string, text: string, call: Pick<ToolCall, 'name' | 'command' | 'cwd'>): TranscriptEntry[] {
    const tool: ToolCall = { ...call, state: 'pending', exitCode: null, output: '', endedAt: null };
    const entry = { id, kind: 'tool', time, text, tool } as const;
    const [oldest = ''] = this.entries.set(id, entry).keys();
    if (this.entries.size > MAX_CALLS) this.entries.delete(oldest);
    return [entry];
  }

  /** Returns the entry that replaces the call's, if the call is known. */
  end(id: string, endedAt: string, result: Partial<ToolCall>): TranscriptEntry[] {
    const before = this.entries.get(id);
    if (!before) return [];
    const entry = { ...before, tool: { ...before.tool, ...result, endedAt } };
    this.entries.set(id, entry);
    return [entry];
  }
}
