/** Every error that berth reports has one of these codes. They are public: add to them, never rename. */
export const ERROR_STATUS = {
  invalid_request: 400,
  invalid_frame: 400,
  invalid_config: 400,
  invalid_pattern: 400,
  invalid_recording: 400,
  pattern_too_slow: 400,
  program_not_found: 400,
  program_not_executable: 400,
  bad_directory: 400,
  not_a_repository: 400,
  unknown_push_service: 400,
  unauthorized: 401,
  bad_ticket: 401,
  forbidden: 403,
  approval_denied: 403,
  not_found: 404,
  approval_not_found: 404,
  grant_not_found: 404,
  host_not_found: 404,
  input_request_not_found: 404,
  profile_not_found: 404,
  project_not_found: 404,
  token_not_found: 404,
  terminal_not_found: 404,
  recording_not_found: 404,
  worktree_not_found: 404,
  no_command: 404,
  timeout: 408,
  terminal_busy: 409,
  not_recording: 409,
  name_taken: 409,
  ambiguous_name: 409,
  /** A restart needs values that were kept off the disk. */
  values_missing: 409,
  terminal_exited: 409,
  terminal_lost: 409,
  terminal_running: 409,
  attach_loop: 409,
  not_controller: 409,
  confirmation_required: 409,
  /** A berth.toml is new or has changed. The error has it as `file`. */
  project_unconfirmed: 409,
  pending_approval: 409,
  already_answered: 409,
  screen_changed: 409,
  no_prompt: 409,
  dialog_open: 409,
  no_agent: 409,
  no_transcript: 409,
  prompt_not_taken: 409,
  web_off: 409,
  host_pinned: 409,
  listen_failed: 409,
  profile_archived: 409,
  output_lost: 409,
  input_lost: 409,
  /** A new worktree's checkout or setup still runs. The same request goes on waiting. */
  worktree_preparing: 409,
  setup_failed: 409,
  uncommitted_work: 409,
  worktree_unremovable: 409,
  worktree_unfinished: 409,
  request_too_large: 413,
  limit_reached: 429,
  too_many_attempts: 429,
  cancelled: 499,
  internal_error: 500,
  launch_failed: 500,
  kill_failed: 500,
  git_failed: 500,
  storage_failed: 500,
  unsafe_directory: 500,
  /** The host's operating system cannot do it. `status` lists its capabilities. */
  unsupported: 501,
  no_pty: 503,
  out_of_descriptors: 503,
  journal_unavailable: 503,
  keeper_unreachable: 503,
  daemon_unreachable: 503,
  host_unreachable: 503,
  /** The link to the host broke while the request was out. It may have been carried out. */
  host_interrupted: 503,
  broker_unreachable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A berth.toml, as a person is shown it. */
export interface ProjectFile {
  host: string;
  path: string;
  text: string;
  digest: string;
}

export interface ErrorReport {
  code: ErrorCode;
  message: string;
  /** The id of the approval that the error is about. */
  approval?: string;
  file?: ProjectFile;
  /** The id of the terminal that a worktree's checkout or setup runs in. */
  terminal?: string;
}

/** An error meant for the user. Its message states the cause and the next step. */
export class BerthError extends Error {
  override readonly name = 'BerthError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly approval?: string,
    readonly file?: ProjectFile,
    readonly terminal?: string,
  ) {
    super(message);
  }

  static about(terminal: string, code: ErrorCode, message: string): BerthError {
    return new BerthError(code, message, undefined, undefined, terminal);
  }

  static from(error: unknown): BerthError {
    if (error instanceof BerthError) return error;
    if (!isOutOfDescriptors(error)) return new BerthError('internal_error', messageOf(error));
    const limit =
      codeOf(error) === 'ENFILE'
        ? "the system's limit on open files"
        : 'the limit on open files (ulimit -n) and run: berth daemon restart';
    return new BerthError(
      'out_of_descriptors',
      `berth has no file descriptor left (${codeOf(error)}). End terminals or viewers that you no longer need, or raise ${limit}`,
    );
  }

  toJSON(): ErrorReport {
    const { code, message, approval, file, terminal } = this;
    return { code, message, ...(approval && { approval }), ...(file && { file }), ...(terminal && { terminal }) };
  }
}

export function isOutOfDescriptors(error: unknown): boolean {
  return ['EMFILE', 'ENFILE', 'out_of_descriptors'].includes(codeOf(error) ?? '');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`, or of a BerthError. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}
