// What a list and the status rules need of a screen. It is saved in checkpoints, so that a parked terminal stays parked.

import type { Dialog, StyleAt } from '../../agents/definition.ts';
import type { Screen } from '../../screen/screen.ts';
import { readLines, stylesOf, trimBlanks } from '../../screen/text.ts';
import type { Steps } from '../base/scheduler.ts';
import { textBeforeCursor } from '../commands/typed-line.ts';
import type { AgentSummary, SeenAgent } from './agent-summary.ts';
import type { ReportedStatus } from './signals.ts';
import { normalizeMessage } from './signals.ts';

const SUMMARY_LINES = 6;
const SUMMARY_LINE_LENGTH = 120;

/** What was on the screen when it last changed. */
export interface ScreenSummary {
  /** For a coding agent, these are the end of its last message. */
  lastLine: string;
  lastLines?: string[];
  isAlternate?: boolean;
  /** The cursor's row up to the cursor. */
  prompt: string;
  agent?: SeenAgent;
  conversation?: string;
  rule?: ReportedStatus;
  ruleNumber?: number;
  dialog?: Dialog;
  /** Since when an agent has shown no input box. */
  boxMissingSince?: number;
  hasInputBox?: boolean;
  wayBack?: string[];
}

/** Returns the visible rows, without blanks at their ends or blank rows at the end. */
export function* screenText({ emulator }: Screen): Steps<string> {
  return (yield* readLines(emulator, emulator.active, 0, emulator.rows, {})).map(trimBlanks).join('\n').trimEnd();
}

export function* summarize(
  screen: Screen,
  findAgent: (text: string, styleAt: StyleAt) => AgentSummary | undefined,
  previous: ScreenSummary | undefined,
): Steps<ScreenSummary> {
  const { emulator } = screen;
  const text = yield* screenText(screen);
  const styleAt: StyleAt = (row, index) => stylesOf(emulator.row(emulator.active, row).runs)[index]?.sgr;
  const { agent, conversation, claim, rule, dialog, hasInputBox, wayBack, isLoading, lastMessage } =
    findAgent(text, styleAt) ?? {};
  const rows = (lastMessage ?? text).split('\n');
  const lastLines = rows.filter((row) => /[\p{L}\p{N}]/u.test(row)).slice(-SUMMARY_LINES);
  // An agent that has drawn nothing is still starting.
  const isBoxMissing = hasInputBox === false && !wayBack && !isLoading && text !== '';
  return {
    lastLine: normalizeMessage(dialog?.question ?? lastLines.at(-1) ?? '') ?? '',
    lastLines: lastLines.map((row) => [...row].slice(0, SUMMARY_LINE_LENGTH).join('')),
    isAlternate: emulator.active === 'alternate',
    prompt: textBeforeCursor(emulator),
    agent,
    conversation,
    hasInputBox,
    wayBack,
    rule: claim && { state: claim.state, message: normalizeMessage(claim.message ?? '') },
    ruleNumber: rule,
    dialog,
    boxMissingSince: isBoxMissing ? (previous?.boxMissingSince ?? Date.now()) : undefined,
  };
}
