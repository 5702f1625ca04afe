// `exec`: runs a line at a terminal's prompt or in a fresh terminal, once it is permitted.

import { system } from '../../../platform/system.ts';
import type { ExecRequest, Executed } from '../../../protocol/activity.ts';
import { BerthError } from '../../../protocol/errors.ts';
import type { RetryableCall } from '../../base/principal.ts';
import type { Journal } from '../../commands/journal.ts';
import type { Registry } from '../../terminals/registry.ts';
import type { Terminal } from '../../terminals/terminal.ts';
import type { Site } from '../../web/site.ts';
import { controllerOf } from '../describer.ts';
import type { TerminalOpener } from '../opener.ts';
import type { OutcomeReporter } from './outcome-reporter.ts';
import type { PromptSubmitter } from './prompt-submitter.ts';

export interface ExecDependencies {
  registry: Registry;
  opener: TerminalOpener;
  submitter: PromptSubmitter;
  reporter: OutcomeReporter;
  journal: Journal;
  site: Site;
}

export class ExecRunner {
  constructor(private readonly dependencies: ExecDependencies) {}

  async run(request: ExecRequest, call: RetryableCall): Promise<Executed> {
    const { registry, reporter } = this.dependencies;
    const target = request.terminal === undefined ? undefined : registry.find(request.terminal, call.scope);
    let terminal: Terminal;
    try {
      terminal = await this.start(request, target, call);
    } catch (error) {
      const isVerdict =
        error instanceof BerthError && (error.code === 'pending_approval' || error.code === 'approval_denied');
      if (isVerdict) return this.notRun(error, target);
      throw error;
    }
    return reporter.ofExec(terminal, request, call);
  }

  private async start(request: ExecRequest, target: Terminal | undefined, call: RetryableCall): Promise<Terminal> {
    const { opener, submitter, journal } = this.dependencies;
    const { command: line, visible = false, tty = true, stream, stdin, cwd, env, callerEnv, cleanEnv, umask } = request;
    if (stdin && tty)
      throw new BerthError('invalid_request', 'Only a command without a tty has a standard input apart.');
    if (!tty && !system.capabilities.pipes)
      throw new BerthError(
        'unsupported',
        'On this host a command runs only on a terminal, and not on pipes (--no-tty). Pass data in files.',
      );
    if (!target) {
      journal.assertUnblocked();
      return opener.open({ cwd, callerEnv, cleanEnv, umask, env }, call, {
        line,
        visible,
        tty,
        stream,
        stdin,
      });
    }
    if (!tty || cwd || env) {
      throw new BerthError(
        'invalid_request',
        "At a prompt a line runs on that terminal, with the shell's directory and variables. Use a fresh terminal.",
      );
    }
    await submitter.submit(target, line, await submitter.permit(target, line, call), call, stream);
    return target;
  }

  private notRun({ code, message, approval }: BerthError, target: Terminal | undefined): Executed {
    return {
      outcome: code === 'pending_approval' ? code : 'denied',
      exitCode: null,
      output: '',
      stderr: null,
      truncated: false,
      page: { since: 0, until: 0 },
      url: target ? this.dependencies.site.urlOf(target.record.id) : null,
      durationMs: 0,
      terminal: target?.record.id ?? null,
      controller: target ? controllerOf(target) : null,
      approval: approval ?? null,
      reason: message,
      inputRequest: null,
    };
  }
}
