// Follows the events of one `up` or `down` while its request is out.

import type { ProjectResult, ProjectStep } from '../protocol/projects.ts';
import type { BerthEvent } from '../protocol/schemas.ts';
import type { CallOptions } from './requester.ts';

const PASSING_STATES: ProjectStep['state'][] = ['waiting', 'starting', 'ending'];

export interface ProjectOptions extends CallOptions {
  /** Is called as the state of a terminal changes. `all` has every terminal as it is then. */
  onProgress?(step: ProjectStep, all: ProjectStep[]): void;
}

interface EventSource {
  status(options: CallOptions): Promise<{ lastEventId: number }>;
  events(options: CallOptions & { after: number }): AsyncIterable<BerthEvent>;
}

/** After a daemon restart the request begins again, and repeats what was known. */
function isNews(known: ProjectStep | undefined, { state }: ProjectStep): boolean {
  if (!known) return true;
  return known.state !== state && state !== 'waiting' && (PASSING_STATES.includes(known.state) || state === 'failed');
}

export async function withProgress(
  source: EventSource,
  requestId: string,
  { onProgress, signal }: ProjectOptions,
  send: () => Promise<ProjectResult>,
): Promise<ProjectResult> {
  if (!onProgress) return send();
  const { lastEventId: after } = await source.status({ signal });
  const steps = new Map<string, ProjectStep>();
  const answered = new AbortController();
  async function follow(): Promise<void> {
    for await (const { type, data } of source.events({ after, signal: answered.signal })) {
      const step = data as ProjectStep;
      const isOurs = type === 'project.progress' && data.requestId === requestId && !answered.signal.aborted;
      if (isOurs && isNews(steps.get(step.name), step)) onProgress?.(step, [...steps.set(step.name, step).values()]);
    }
  }
  // The request reports whatever is wrong with the connection.
  follow().catch(() => {});
  const result = await send().finally(() => answered.abort());
  // The last events may come after the answer.
  for (const step of result.terminals) if (isNews(steps.get(step.name), step)) onProgress(step, result.terminals);
  return result;
}
