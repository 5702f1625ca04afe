// The values that are never stored: credentials in a launch's lines and context, and the values of its variables. Pure.
// The keeper's label has them unmasked. Once that is gone, the caller has to supply them again.

import { isDeepStrictEqual } from 'node:util';
import { maskArguments, maskCredentials, maskValues } from '../../common/credentials.ts';
import { shellWord } from '../../common/text.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { TerminalInfo } from '../../protocol/schemas.ts';
import type { Environment } from '../base/environment.ts';
import type { HeldLabel, Label, TerminalDefinition } from '../keepers/label.ts';
import type { RestoreState } from './restore-state.ts';

const MASK = '***';

/** `id` is set if the error should advise a restart as the way to supply values. */
type StoredDefinition = Pick<TerminalDefinition, 'name' | 'command' | 'harness' | 'isMasked' | 'variables'> & {
  id?: string;
};

/** What it takes to start a terminal as it was started before. */
export interface RelaunchSpec {
  /** The first command. It is masked only where a resume line runs in its place. */
  command: string[];
  resume: string | undefined;
  /** The variables that were given with `--env`. */
  env: Environment;
}

/** What the caller supplies for a new launch. `harness` and `wholeCommand` only replace what is no longer known. */
export type SuppliedValues = Pick<TerminalDefinition, 'harness'> & { env?: Environment; wholeCommand?: string[] };

export function hasMask(words: string[]): boolean {
  return words.some((word) => word.includes(MASK));
}

/** A resumed agent's `original` is what resumed it, and a released keeper's `command` is masked for an exec. */
function firstCommand({ command, harness, original, isResumed }: HeldLabel & RestoreState): string[] {
  return harness?.resume || isResumed ? command : original.command;
}

function maskLines(command: string[], resume: string | undefined): Omit<RelaunchSpec, 'env'> & { isMasked: boolean } {
  const masked = { command: maskArguments(command), resume: resume && maskCredentials(resume) };
  return { ...masked, isMasked: !isDeepStrictEqual(masked, { command, resume }) };
}

/** The first release masked only an exec's line, and did not say when it had. */
export function isMasked({ isMasked, exec, command }: TerminalDefinition): boolean {
  return isMasked ?? (exec !== undefined && hasMask(command));
}

/** The first release also restarted a lost exec with its masked line, so then even the keeper has only that. */
function holdsMasked(held: HeldLabel): boolean {
  return held.epoch > 1 && isMasked({ ...held, command: firstCommand(held) });
}

/** Masks a label. Everything that is stored or shown of a terminal passes through here. */
export function storableLabel(held: HeldLabel): Label {
  const { nonce, isHooked, original, exec, harness, ...label } = held;
  const { command, resume, isMasked } = maskLines(firstCommand(held), harness?.resume);
  const context = maskValues(held.context);
  return {
    ...label,
    command,
    context,
    isContextMasked: !isDeepStrictEqual(context, held.context),
    exec: exec && { ...exec, line: maskCredentials(exec.line) },
    harness: harness && { resume },
    isMasked: isMasked || holdsMasked(held),
  };
}

/** Masks a host's terminal before a gateway stores it. An older host masks nothing that a person has opened. */
export function maskedInfo(terminal: TerminalInfo): TerminalInfo {
  const { harness, withheld = { isMasked: false, variables: [] } } = terminal;
  const { command, resume = null, isMasked } = maskLines(terminal.command, harness?.resume ?? undefined);
  if (!isMasked) return terminal;
  return { ...terminal, command, harness: harness && { ...harness, resume }, withheld: { ...withheld, isMasked } };
}

/** The names in `given`, added to those of earlier launches. */
export function variableNames(given: Environment = {}, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...Object.keys(given)])];
}

export function runsSameCommand(command: string[], stored: StoredDefinition, held: HeldLabel | undefined): boolean {
  const known = held ? firstCommand(held) : stored.command;
  // A harness that has been lost runs its resume line from then on, so the mask hides nothing that would run.
  const isReplacedByResume = stored.isMasked && stored.harness?.resume && isDeepStrictEqual(known, stored.command);
  return isDeepStrictEqual(isReplacedByResume ? maskArguments(command) : command, known);
}

function missingValuesError(
  { id, name, harness }: StoredDefinition,
  lacksLine: boolean,
  variables: string[],
): BerthError {
  const line = harness?.resume ? 'resume line' : 'command';
  const flags = variables.map((variable) => `--env ${shellWord(`${variable}=VALUE`)}`).join(' ');
  const lacks = [
    ...(lacksLine ? [`the credentials that are masked as ${MASK} in its ${line}`] : []),
    ...(variables.length > 0 ? [`the ${variables.length > 1 ? 'values' : 'value'} of ${variables.join(', ')}`] : []),
  ];
  const needs = [lacksLine && `its whole ${line}`, flags && `its variables (${flags})`].filter(Boolean).join(' and ');
  const advice = lacksLine || !id ? `Open it again with ${needs}.` : `Start it with: berth restart ${id} ${flags}`;
  return new BerthError(
    'values_missing',
    `${name} cannot start as it did without ${lacks.join(' and ')}, which berth does not store. ${advice}`,
  );
}

/** The context of the last launch. Throws `values_missing` if only a masked one is left. */
export function contextOf(
  { name, context, isContextMasked }: TerminalDefinition,
  held: HeldLabel | undefined,
): Environment {
  if (held || !isContextMasked) return held?.context ?? context;
  const keys = Object.entries(context).flatMap(([key, value]) => (value.includes(MASK) ? key : []));
  throw new BerthError(
    'values_missing',
    `${name} cannot start as it did without the credentials in its context (${keys.join(', ')}), which berth does not store. Open it again with its whole context.`,
  );
}

/** Throws `values_missing` rather than return a masked line to run. */
export function relaunchSpecOf(
  stored: StoredDefinition,
  held: HeldLabel | undefined,
  supplied: SuppliedValues,
): RelaunchSpec {
  const { variables = [] } = stored;
  const command = held ? firstCommand(held) : (supplied.wholeCommand ?? stored.command);
  const known = (held ?? stored).harness?.resume;
  const isMaskedHere = held ? !known && holdsMasked(held) : stored.isMasked === true;
  const isUnusable = isMaskedHere && hasMask(known ? [known] : command);
  const replacement = isUnusable && known ? supplied.harness?.resume : undefined;

  // The caller's environment cannot stand in, since nothing tells whether it has the values that ran before.
  const available = Object.entries(held?.original.env ?? {});
  const env = { ...Object.fromEntries(available.filter(([name]) => variables.includes(name))), ...supplied.env };
  const missing = variables.filter((name) => !Object.hasOwn(env, name));
  const lacksLine = isUnusable && !replacement;
  if (lacksLine || missing.length > 0) throw missingValuesError(stored, lacksLine, missing);
  return { command, resume: replacement ?? known, env };
}
