// A diagnosis in words, and the fingerprint by which two screens are compared without either being sent.

import { describeActor } from './actors.ts';
import type { Diagnosis, ViewerFacts } from './diagnosis.ts';
import { shortHash } from './paths.ts';
import type { Check } from './schemas.ts';

export interface ScreenText {
  rows: string[];
  cursor: { x: number; y: number };
}

/** Returns one hash for each row. The cursor's column is hashed with its row. */
export function fingerprint({ rows, cursor }: ScreenText): string[] {
  return rows.map((row, y) => shortHash(y === cursor.y ? `${row}\0${cursor.x}` : row));
}

function check(name: string, severity: Check['result'] | false, ...parts: (string | false | null)[]): Check {
  return { name, result: severity || 'ok', detail: parts.filter(Boolean).join(', ') };
}

export function viewerFindings(who: string, facts: ViewerFacts | null, seen?: Diagnosis['viewers'][0]): Check[] {
  if (!facts) return [check('transport', 'warn', `${who}: did not answer`)];
  const { transport, input, painter } = facts;
  const { screen = 'unknown', differingRows = [], behind = false } = seen ?? {};
  const verdict = {
    equal: "screen equals the daemon's",
    different: `screen differs from the daemon's in rows ${differingRows.map((y) => y + 1).join(' ')}`,
    unknown: 'screen not compared',
  };
  return [
    check(
      'transport',
      behind && 'warn',
      `${who}: epoch ${transport.epoch}`,
      `sequence ${transport.sequence}`,
      transport.route !== 'local' && (transport.route ?? null),
      `reconnects ${transport.reconnects}`,
      `resyncs ${transport.resyncs}`,
      `resizes ${transport.resizes}`,
      behind && 'behind',
    ),
    check(
      'input',
      input.droppedBytes > 0 && 'warn',
      `${who}: bytes sent ${input.sentBytes}`,
      `unacknowledged ${input.unacknowledgedBytes}`,
      `dropped ${input.droppedBytes}`,
      `refusals ${input.refusals}`,
    ),
    painter
      ? check(
          'painter',
          screen === 'different' && 'fail',
          `${who}: ${painter.name} on ${painter.renderer}`,
          `context losses ${painter.contextLosses}`,
          `failures ${painter.failures}`,
          verdict[screen],
        )
      : check('painter', false, `${who}: not one that berth can look into`),
  ];
}

const EVIDENCE: Record<string, string> = {
  request: 'a request of its agent that waits for a person',
  dialog: "the agent's dialog on the screen",
  report: "the program's own report (OSC 7501)",
  shell: "the shell's marks",
  termios: 'a prompt with echo off',
  progress: "the program's progress report (OSC 9;4)",
  notification: "the program's notification or bell",
  rule: 'a rule for its title and screen',
  question: 'a question before the cursor',
  process: 'its process alone',
};

function statusFinding({
  state,
  source,
  rule,
  agent,
  recognisedBy,
  inputBox,
  transcript,
}: NonNullable<Diagnosis['status']>): Check {
  return check(
    'status',
    false,
    `${state} by ${EVIDENCE[source] ?? source}`,
    agent ? `${agent} recognised by its ${recognisedBy}` : 'no coding agent',
    rule !== null && `its rule ${rule} matches`,
    inputBox !== null && `input box ${inputBox ? 'shown' : 'missing'}`,
    agent && `transcript ${transcript ? 'known' : 'not known'}`,
  );
}

export function findings({ process, state, status, input, viewers }: Diagnosis): Check[] {
  const { exit, keeperAlive, keeperReachable } = process;
  const keeper = keeperReachable ? 'answers' : keeperAlive ? 'does not answer' : 'is gone';
  const ofViewers = viewers.flatMap((viewer, index) =>
    viewerFindings(
      `viewer ${index + 1} (${describeActor(viewer.actor)}${viewer.watches ? ', watches' : viewer.sizes ? ', sizes' : ''})`,
      viewer.facts,
      viewer,
    ),
  );
  const ofLayer = (layer: string): Check[] => ofViewers.filter(({ name }) => name === layer);
  const orNone = (layer: string): Check[] =>
    ofLayer(layer).length > 0 ? ofLayer(layer) : [check(layer, false, viewers.length > 0 ? 'not known' : 'no viewer')];
  return [
    check(
      'process',
      !keeperReachable && 'fail',
      process.state,
      exit && (exit.cause === 'unknown' ? 'exit code unknown' : `${exit.cause} ${exit.signal ?? exit.code}`),
      `pid ${process.pid}`,
      `its keeper ${keeper}`,
    ),
    check(
      'state',
      state.screenReset && 'warn',
      `epoch ${state.epoch}`,
      `sequence ${state.sequence}`,
      `${state.cols}x${state.rows} (${state.sizePolicy})`,
      state.parked && 'parked',
      state.screenReset && 'the screen was reset',
    ),
    ...(status ? [statusFinding(status)] : []),
    ...orNone('transport'),
    check(
      'input',
      input.auditBlocked && 'fail',
      input.controller ? `controlled by ${describeActor(input.controller)}` : 'free',
      input.auditBlocked && 'audit-blocked',
      `waiting senders ${input.waitingSenders}`,
      input.echo !== null && `echo ${input.echo ? 'on' : 'off'}, ${input.canonical ? 'canonical' : 'raw'} mode`,
    ),
    ...ofLayer('input'),
    ...orNone('painter'),
  ];
}
