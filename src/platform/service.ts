// What the system's service manager needs in order to start the daemon.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { BerthError, codeOf, messageOf } from '../protocol/errors.ts';

const CALL_MS = 30_000;

export interface ServiceDefinition {
  /** Tells one user's installations apart. */
  name: string;
  command: string[];
  env: Record<string, string>;
  log: string;
}

export interface Service {
  readonly file: string;
  readonly text: string;
  /** Tells the user where the daemon's messages are. */
  readonly logAdvice: string;
  /** Throws if there is no service manager to talk to. */
  assertAvailable(): Promise<void>;
  /** Once the file is written, starts the service now and from now on. Returns a sentence that says when it starts. */
  enable(): Promise<string>;
  /** Stops the service, and calls `removeFile`. */
  disable(removeFile: () => void): Promise<void>;
}

/** Runs a service manager's command, and fails with what that says. */
export async function control(program: string, args: string[], env = process.env): Promise<void> {
  try {
    await promisify(execFile)(program, args, { env, timeout: CALL_MS });
  } catch (error) {
    const cause =
      codeOf(error) === 'ENOENT'
        ? `there is no ${program} on the PATH`
        : (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    throw new BerthError('launch_failed', `${[program, ...args].join(' ')} failed: ${cause}`);
  }
}
