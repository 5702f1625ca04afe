// `agent transcript`: a page of an agent's conversation, read from the agent's own files.

import { DEFAULT_OUTPUT_BYTES, headAndTail } from '../../../common/truncation.ts';
import type { Transcript, TranscriptEntry, TranscriptRequest } from '../../../protocol/agents.ts';
import { BerthError, codeOf, messageOf } from '../../../protocol/errors.ts';
import { AgentSession } from '../../agents/agent-session.ts';
import { merged } from '../../agents/transcript-follower.ts';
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
  { limit = DEFAULT_ENTRIES, before }: TranscriptRequest,
): Promise<Transcript> {
  const session = terminal.features.get(AgentSession);
  await terminal.features.get(StatusMonitor).summarizeInTime();
  await session.findConversation();
  const { id, name, agent } = terminal.record;
  if (!agent) throw new BerthError('no_agent', `No coding agent runs in ${name}.`);
  const reader = session.openTranscript();
  if (!agent.conversation || !reader) {
    const cause = session.definition?.openTranscript
      ? 'It has had no prompt yet, or it was started before: berth setup'
      : `berth cannot read those of ${agent.kind}`;
    throw new BerthError('no_transcript', `The transcript of ${name} is not known. ${cause}`);
  }
  const all = await reader.read().then(merged, (error) => {
    // Most agents make the file with the first prompt.
    if (codeOf(error) === 'ENOENT') return [];
    throw new BerthError('no_transcript', `The transcript of ${name} cannot be read: ${messageOf(error)}`);
  });
  const end = before === undefined ? all.length : all.findIndex((entry) => entry.id === before);
  if (end < 0) throw new BerthError('invalid_request', `The conversation in ${name} has no entry "${before}".`);
  const entries = all.slice(Math.max(0, end - limit), end).map(withShortTool);
  return { terminal: id, kind: agent.kind, conversation: agent.conversation.id, entries, more: end > limit };
}
