// `exec`: runs a line at a terminal's prompt or in a fresh terminal, once it has been cleared.

import type { ExecRequest, Executed } from '../../protocol/activity.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { Errand } from '../access/principal.ts';
import { mayType } from '../control/rules.ts';
import { controllerOf } from '../terminals/describing.ts';
import { openTerminal } from '../terminals/opening.ts';
import type { Registry } from '../terminals/registry.ts';
import type { Terminal } from '../terminals/terminal.ts';
import { report } from './outcome.ts';
import { clear, findExec, submit } from './submitting.ts';

async function start(
  registry: Registry,
  request: ExecRequest,
  target: Terminal | undefined,
  errand: Errand,
): Promise<Terminal> {
  const { command: line, visible = false, tty = true, cwd, env, callerEnv, cleanEnv, umask } = request;
  if (!target) {
    const { journal } = registry.services;
    if (journal.isBlocked()) throw journal.unavailable();
    return openTerminal(registry, { cwd, callerEnv, cleanEnv, umask, env }, errand, { line, visible, tty });
  }
  if (!tty || cwd || env) {
    throw new BerthError(
      'invalid_request',
      "At a prompt a line runs on that terminal, with the shell's directory and variables. Use a fresh terminal.",
    );
  }
  await submit(target, line, await clear(target, line, errand), errand);
  return target;
}

function notRun({ code, message, approval }: BerthError, target: Terminal | undefined): Executed {
  return {
    outcome: code === 'pending_approval' ? code : 'denied',
    ...{
      exitCode: null,
      output: '',
      stderr: null,
      truncated: false,
      page: { since: 0, until: 0 },
      url: target?.services.site.urlOf(target.record.id) ?? null,
      durationMs: 0,
    },
    ...{ terminal: target?.record.id ?? null, controller: target ? controllerOf(target) : null },
    ...{ approval: approval ?? null, reason: message, inputRequest: null },
  };
}

export async function exec(registry: Registry, request: ExecRequest, errand: Errand): Promise<Executed> {
  const target = request.terminal === undefined ? undefined : registry.find(request.terminal, errand.scope);
  let terminal: Terminal;
  try {
    terminal = await start(registry, request, target, errand);
  } catch (error) {
    const isVerdict =
      error instanceof BerthError && (error.code === 'pending_approval' || error.code === 'approval_denied');
    if (isVerdict) return notRun(error, target);
    throw error;
  }
  const { control } = terminal;
  const watch = (): Promise<Executed> => report(terminal, () => findExec(terminal, errand.id), request, errand);
  // One that rejoins its command after someone has stepped in only watches.
  const result = await (terminal.isRunning && mayType(control.holder, errand.actor)
    ? control.during(errand.actor, watch)
    : watch());
  return { ...result, controller: controllerOf(terminal) };
}
