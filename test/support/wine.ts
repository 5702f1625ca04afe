// How Wine differs from Windows, for tests that run on both.

export const isWine = process.env.BERTH_TEST_WINE === '1';

const quoted = (word) => (/[\s&|<>^()]/.test(word) ? `"${word}"` : word);

/**
 * Under Wine a program on a ConPTY gets no standard handles, unless cmd opens the console for it. So there its parent is cmd.
 * Name the program without a space, and put no `"` or `%` in an argument.
 */
export const onConsole = (...command) =>
  isWine ? ['cmd.exe', '/c', `${command.map(quoted).join(' ')} <CONIN$ >CONOUT$ 2>&1`] : command;

/** Code for a Node program: its console. Under Wine its standard output is opened only to write, and so is no TTY. */
export const CONSOLE = isWine
  ? String.raw`new (require('tty').WriteStream)(require('fs').openSync('\\\\.\\CONOUT$', 'r+'))`
  : 'process.stdout';
