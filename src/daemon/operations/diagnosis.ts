// `diagnose`: reports the state of each layer of a terminal, including its viewers.

import type { Diagnosis } from '../../protocol/diagnosis.ts';
import { fingerprint } from '../../protocol/findings.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import { VERSION } from '../../protocol/version.ts';
import { alignedText } from '../../screen/alignment.ts';
import type { Screen } from '../../screen/screen.ts';
import { readLines, trimBlanks } from '../../screen/text.ts';
import { publicActor } from '../base/principal.ts';
import { summaryOf } from '../status/status-observer.ts';
import type { Terminal } from '../terminals/terminal.ts';
import type { Viewer } from '../viewers/viewer.ts';
import { ViewerSet } from '../viewers/viewer-set.ts';

type ViewerReports = Diagnosis['viewers'];

/** The fingerprints of the rows that a painter should have, by the kind of output that it is sent. */
type Expected = Record<'exact' | 'aligned', string[]>;

function* expectedRows({ emulator }: Screen): Generator<void, Expected> {
  const { active, cols, rows } = emulator;
  const cursor = { x: Math.min(emulator.x, cols - 1), y: emulator.y };
  const exact = yield* readLines(emulator, active, 0, rows, {});
  const aligned: string[] = [];
  for (let y = 0; y < rows; y++) {
    aligned.push(alignedText(emulator.row(active, y).runs, cols));
    yield;
  }
  const hashes = (lines: string[]): string[] => fingerprint({ rows: lines.map(trimBlanks), cursor });
  return { exact: hashes(exact), aligned: hashes(aligned) };
}

async function examine(viewer: Viewer, sizes: boolean, expected: Expected | undefined): Promise<ViewerReports[0]> {
  const {
    actor,
    hello,
    painter: { isCurrent },
  } = viewer;
  const { rows, ...facts } = (await viewer.probe()) ?? {};
  const own = expected?.[hello.align ? 'aligned' : 'exact'];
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
  const all = (expected?: Expected): Promise<ViewerReports[0]>[] =>
    viewers.all.map((viewer) => examine(viewer, viewer === viewers.sizer, expected));
  function* compare(screen: Screen): Generator<void, Promise<ViewerReports[0]>[]> {
    return all(yield* expectedRows(screen));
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
