// Has a terminal's record follow all that a restore needs.

import type { Logger } from 'pino';
import { batched } from '../../platform/batched.ts';
import type { Paths } from '../../protocol/paths.ts';
import { AgentSession } from '../agents/agent-session.ts';
import { TranscriptFollower } from '../agents/transcript-follower.ts';
import { StatusMonitor } from '../status/monitor.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { trackAgent, trackTranscript } from './agent-tracker.ts';
import { runsShell } from './interruption-rules.ts';
import { typePendingLine } from './pending-line.ts';
import { trackShell } from './shell-tracker.ts';

export function trackForRestore(terminal: Terminal, paths: Paths, log: Logger): void {
  const { features } = terminal;
  const track = (): void => {
    const { launch, record } = terminal;
    // What a kill does to the programs must not change what `berth shutdown` keeps.
    if (!launch || launch.isReplaying || record.kill) return;
    if (runsShell(record)) trackShell(terminal, launch);
    trackAgent(terminal, launch);
  };
  const typeLine = batched(() =>
    typePendingLine(terminal, paths).catch((error) => log.warn({ err: error }, 'a restored line could not be typed')),
  );
  const settled = (): void => {
    if (!terminal.isRunning) return;
    track();
    const { line, isLineTyped } = terminal.record.restoration ?? {};
    if (line && !isLineTyped) void typeLine();
  };
  terminal.on('launch', (launch) => {
    launch.on('mark', track);
    void launch.replayed().then(settled);
  });
  terminal.on('ended', track);
  features
    .get(StatusMonitor)
    .on('summarized', () => terminal.isRunning && track())
    .on('settled', settled);
  features.get(AgentSession).on('change', track);
  features.get(TranscriptFollower).on('entry', (entry, agent) => trackTranscript(terminal, entry, agent));
}
