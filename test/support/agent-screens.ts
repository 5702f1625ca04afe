// Gives the status that berth would give a terminal that has shown some output, without starting a process.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BUILT_IN_AGENTS } from '../../src/agents/index.ts';
import { summarizeAgent } from '../../src/daemon/status/agent-summary.ts';
import { summarize } from '../../src/daemon/status/screen-summary.ts';
import { applySignal } from '../../src/daemon/status/signals.ts';
import { statusOf } from '../../src/daemon/status/verdict.ts';
import { transcriptEntrySchema } from '../../src/protocol/agents.ts';
import { finish, Model } from './model.ts';

/** `program` is the foreground process's name. Without `withReports`, only the title and the screen count. */
export function readAgentScreen(output, { cols = 100, rows = 30, program = 'node', withReports = true } = {}) {
  const { screen } = new Model({ cols, rows }).write(output);
  const signals = { reports: [] };
  const reports = withReports ? output.toString().matchAll(/\x1b\]7501;([^\x07\x1b]*)/g) : [];
  for (const [, text] of reports) applySignal(signals, { id: 7501, text }, 0);
  const clues = {
    job: [{ pid: 1, name: program, argv: [program] }],
    app: signals.reports[0]?.[1].app,
    title: screen.settings.title.text,
  };
  let found = undefined as ReturnType<typeof summarizeAgent>;
  function findAgent(text, styleAt) {
    found = summarizeAgent(BUILT_IN_AGENTS, { ...clues, screen: text, styleAt }, undefined);
    return found;
  }
  const summary = finish(summarize(screen, findAgent, undefined));
  const agent = BUILT_IN_AGENTS.find(({ kind }) => kind === summary.agent?.kind);
  const app = agent && (agent.app ?? agent.kind);
  const status = statusOf({ record: { state: 'running' }, signals, summary, app, typedAt: 0 });
  return { ...summary, ...status, kind: agent?.kind, lastMessage: found?.lastMessage, screen };
}

/** Reads a file of recorded screens, each under a row such as `=== working`. */
export function recordedScreens(kind) {
  const text = readFileSync(join(import.meta.dirname, `../coding-agents/screens/${kind}.txt`), 'utf8');
  const parts = text.split(/^=== /m).slice(1);
  return Object.fromEntries(parts.map((part) => /^([^\n]*)\n(.*)\n$/s.exec(part).slice(1)));
}

/** Gives each choice as its keys, its effect and whether it takes text. */
export const choicesOf = ({ choices }) =>
  choices.map(({ keys, effect, takesText }) => [...keys, effect, takesText && 'text'].filter(Boolean).join(' '));

/** Gives the entries of a transcript's lines, with each replaced by the last of its id. */
export function entriesOf(read, lines) {
  const entries = lines.flatMap((line) => read(line));
  return [...new Map(entries.map((entry) => [entry.id, transcriptEntrySchema.parse(entry)])).values()];
}

/** Gives the first word of the draft, or undefined if there is no input box. */
export const draftOf = ({ inputBoxes }, screen) =>
  inputBoxes
    .map((box) => box.exec(screen))
    .find(Boolean)
    ?.groups.draft.trim()
    .split(/\s/)[0];

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-agent-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives the entries that an agent's definition reads from a file with these lines. */
export async function readTranscript({ openTranscript }, lines) {
  const transcript = join(temporaryFolder(), 'transcript.jsonl');
  writeFileSync(transcript, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return entriesOf((entry) => entry, await openTranscript({ id: 'id', transcript }).read());
}
