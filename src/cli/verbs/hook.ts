// The verb that an agent's hook runs. It reads the hook's JSON, and tells the daemon which conversation that names.

import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { LocalTransport } from '../../client/local.ts';
import type { ConversationReport } from '../../protocol/agents.ts';
import { API_PREFIX } from '../../protocol/version.ts';
import type { Invocation } from '../invocation.ts';

interface HookInput {
  session_id: string;
  transcript_path?: string | null;
  /** Only a subagent has one. */
  agent_id?: string;
}

/** Long enough for a daemon to restart. No agent waits for this. */
const MAX_MS = 20_000;
const RETRY_MS = 250;

/** The SDK is of no use here, since it would start a daemon. */
async function deliver(report: ConversationReport): Promise<void> {
  const transport = new LocalTransport();
  const request = { method: 'POST', path: `${API_PREFIX}/conversation`, body: JSON.stringify(report) } as const;
  for (; ; await sleep(RETRY_MS)) {
    const response = await transport.request(request).catch(() => undefined);
    if (response && response.status < 500) return;
  }
}

/** It prints nothing and always succeeds: an agent may show a hook's output, or give it to its model. */
export async function hook(_: Invocation, kind: string, { parent }: { parent?: number }): Promise<void> {
  async function report(): Promise<void> {
    const { session_id, transcript_path, agent_id } = (await json(process.stdin)) as HookInput;
    if (!agent_id) await deliver({ kind, conversation: session_id, transcript: transcript_path || undefined, parent });
  }
  if (process.env.BERTH_TERMINAL) await Promise.race([report().catch(() => {}), sleep(MAX_MS)]);
  process.exit(0);
}
