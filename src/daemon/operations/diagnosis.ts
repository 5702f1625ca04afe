// `diagnose`: reports the state of each layer of a terminal, including its viewers.

import type { Diagnosis } from '../../protocol/diagnosis.ts';
import { fingerprint } from '../../protocol/findings.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { VERSION } from '../../protocol/version.ts';
import type { Screen } from '../../screen/screen.ts';
import { readLines, trimBlanks } from '../../screen/text.ts';
import { publicActor } from '../base/principal.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { Viewer } from '../viewers/viewer.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';

type ViewerReports = Diagnosis['viewers'];

async function examine(viewer: Viewer, sizes: boolean, own: string[] | undefined): Promise<ViewerReports[0]> {
  const {
    actor,
    hello,
    painter: { isCurrent },
  } = viewer;
  const { rows, ...facts } = (await viewer.probe()) ?? {};
  const isComparable = own && rows && isCurrent;
  const differingRows = isComparable
    ? Array.from({ length: Math.max(own.length, rows.length) }, (_, y) => y).filter((y) => own[y] !== rows[y])
    : [];
  return {
    actor: publicActor(actor),
    surface: hello.surface,
    watches: hello.watch,
    sizes,
    behind: !isCurrent,
    differingRows,
    facts: 'transport' in facts ? facts : null,
    screen: isComparable ? (differingRows.length > 0 ? 'different' : 'equal') : 'unknown',
  };
}

/** The screen stands still while the probes go out, so each follows exactly the output that this screen has had. */
async function examineViewers({ features, launch }: Terminal, isReadable: boolean): Promise<ViewerReports> {
  const viewers = features.get(ViewerSet);
  const all = (own?: string[]): Promise<ViewerReports[0]>[] =>
    viewers.all.map((viewer) => examine(viewer, viewer === viewers.sizer, own));
  function* compare({ emulator }: Screen): Generator<void, Promise<ViewerReports[0]>[]> {
    const rows = (yield* readLines(emulator, emulator.active, 0, emulator.rows, {})).map(trimBlanks);
    return all(fingerprint({ rows, cursor: { x: Math.min(emulator.x, emulator.cols - 1), y: emulator.y } }));
  }
  return Promise.all(launch && isReadable && viewers.size > 0 ? await launch.withScreen(compare) : all());
}

export async function diagnoseTerminal(terminal: Terminal, info: TerminalInfo): Promise<Diagnosis> {
  const { echo = null, canonical = null } = (info.keeperReachable && (await terminal.probe())) || {};
  const { agent, ruleNumber = null, hasInputBox = null } = summaryOf(terminal) ?? {};
  // The schema of the answer keeps only the facts that each layer is meant to have.
  return {
    version: VERSION,
    time: new Date().toISOString(),
    terminal: info.id,
    process: info,
    state: info,
    status: {
      ...info.status,
      rule: ruleNumber,
      agent: agent?.kind ?? null,
      recognisedBy: agent?.by ?? null,
      inputBox: hasInputBox,
      transcript: terminal.record.agent?.conversation?.transcript !== undefined,
    },
    input: { ...info, echo, canonical, waitingSenders: terminal.input.senders.jobs },
    viewers: await examineViewers(terminal, info.keeperReachable),
  };
}
