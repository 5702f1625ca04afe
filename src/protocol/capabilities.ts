// What a host's operating system can do. Linux and macOS can do all of it.

export interface Capabilities {
  /**
   * It tells whether a program hides what is typed. Without this, a terminal's `echo` and `canonical` are unknown, unread
   * input cannot be discarded, and input requests are refused.
   */
  ttyModes: boolean;
  /** It has all of Unix's signals, and not only `BASIC_SIGNALS`. */
  signals: boolean;
  /** A new keeper can take over the terminals of one that has died. */
  handOver: boolean;
  /** An exec can run on pipes. Its bytes are reported through its terminal, which must pass them on unchanged. */
  pipes: boolean;
}

/** Each has a counterpart on every system: Ctrl-C, a closed window, or the end of the process. */
export const BASIC_SIGNALS = ['SIGINT', 'SIGHUP', 'SIGTERM', 'SIGKILL'];

/** The code of a Windows program that has not handled Ctrl-C, the closing of its console or a logoff. */
export const CONTROL_C_EXIT = 0xc000013a;
