// `agent transcript`: a page of an agent's conversation, or its latest changes, read from the agent's own files.

import { DEFAULT_OUTPUT_BYTES, headAndTail } from '../../../common/truncation.ts';
import type { Transcript, TranscriptEntry, TranscriptRequest } from '../../../protocol/agents.ts';
import { BerthError, codeOf, messageOf } from '../../../protocol/errors.ts';
import { AgentSession } from '../../agents/agent-session.ts';
import { merged, TranscriptFollower } from '../../agents/transcript-follower.ts';
import { StatusMonitor } from '../../status/monitor.ts';
import type { Terminal } from '../../terminals/terminal.ts';

const DEFAULT_ENTRIES = 200;

const shortened = (text: string): string => headAndTail(text, DEFAULT_OUTPUT_BYTES, () => '').text;

function withShortTool(entry: TranscriptEntry): TranscriptEntry {
  const { text, tool } = entry;
  return tool ? { ...entry, text: shortened(text), tool: { ...tool, output: shortened(tool.output) } } : entry;
}

export async function readTranscript(
  terminal: Terminal,
  { limit = DEFAULT_ENTRIES, before, from, since }: TranscriptRequest,
): Promise<Transcript> {
  const session = terminal.features.get(AgentSession);
  const follower = terminal.features.get(TranscriptFollower);
  if (since === undefined) await terminal.features.get(StatusMonitor).summarizeInTime();
  await follower.catchUp();
  const { id, name, agent } = terminal.record;
  if (!agent) throw new BerthError('no_agent', `No coding agent runs in ${name}.`);
  const reader = session.openTranscript();
  if (!agent.conversation || !reader) {
    const cause = session.definition?.openTranscript
      ? 'It has had no prompt yet, or it was started before: berth setup'
      : `berth cannot read those of ${agent.kind}`;
    throw new BerthError('no_transcript', `The transcript of ${name} is not known. ${cause}`);
  }
  // The cursor is older than the page, so a change in between comes twice and is never missed.
  const about = {
    terminal: id,
    kind: agent.kind,
    conversation: agent.conversation.id,
    cursor: follower.recent?.cursor,
  };
  const changes = since === undefined ? undefined : follower.recent?.changesSince(since);
  if (changes) return { ...about, entries: changes.map(withShortTool), more: false, changesOnly: true };
  const all = await reader.read().then(merged, (error) => {
    // Most agents make the file with the first prompt.
    if (codeOf(error) === 'ENOENT') return [];
    throw new BerthError('no_transcript', `The transcript of ${name} cannot be read: ${messageOf(error)}`);
  });
  function indexOf(wanted: string): number {
    const index = all.findIndex((entry) => entry.id === wanted);
    if (index < 0) throw new BerthError('invalid_request', `The conversation in ${name} has no entry "${wanted}".`);
    return index;
  }
  const last = before === undefined ? all.length : indexOf(before);
  const start = from === undefined ? Math.max(0, last - limit) : indexOf(from);
  const end = Math.min(last, start + limit);
  return { ...about, entries: all.slice(start, end).map(withShortTool), more: start > 0, newer: end < all.length };
}
