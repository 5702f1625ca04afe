// Which environment variables belong to the account, and so may be stored or passed on.

import { system } from '../../platform/system.ts';

export type Environment = Record<string, string>;

export function anyOf(names: string): RegExp {
  return new RegExp(`^(${names.trim().split(/\s+/).join('|').replaceAll('*', '.*')})$`);
}

/** Variables that describe the caller's terminal, window or shell. They would mislead programs in a new terminal. */
export const OUTER_TERMINAL_VARIABLES = anyOf(`
  TERM TERM_* TERMCAP TERMINAL_EMULATOR COLORTERM COLORFGBG COLUMNS LINES WINDOW WINDOWID SHLVL PWD OLDPWD _
  TMUX TMUX_PANE STY ZELLIJ ZELLIJ_SESSION_NAME ZELLIJ_PANE_ID SSH_TTY GPG_TTY INSIDE_EMACS NVIM VIM_TERMINAL
  ALACRITTY_* GHOSTTY_* GNOME_TERMINAL_* ITERM_* KITTY_* KONSOLE_* LC_TERMINAL* PTYXIS_* TERMINATOR_* TILIX_*
  VSCODE_INJECTION VSCODE_NONCE VSCODE_SHELL_* VTE_VERSION WARP_* WEZTERM_* WT_* XTERM_* __CFBundleIdentifier
  BERTH_TERMINAL BERTH_WORKSPACE BERTH_LAUNCH BERTH_CONTEXT_* BERTH_TOKEN BERTH_URL BERTH_PROFILE`);

export const ALLOWED_WHEN_CLEAN = anyOf(`
  HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TMPDIR SSH_AUTH_SOCK
  XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR`);

/** Returns only the variables that hold the account's name and preferences. These are safe to store. */
export function storableEnvironment(env: Environment): Environment {
  const isKept = (name: string): boolean =>
    ALLOWED_WHEN_CLEAN.test(name) && !OUTER_TERMINAL_VARIABLES.test(name) && name !== 'SSH_AUTH_SOCK';
  return { LANG: system.utf8Locale, ...Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name))) };
}

/** The storable variables and PATH, for work that runs the user's programs after the user has logged out. */
export function storableEnvironmentWithPath(env: Environment): Environment {
  return { ...storableEnvironment(env), ...(env.PATH && { PATH: env.PATH }) };
}
