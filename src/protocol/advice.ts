// An error's advice is written for the command line. A page has controls of its own, and no flags.
// So a message must name a flag in one of the forms here, which `test/web/advice.test.ts` checks for every message.

const REWORDINGS: [RegExp, string][] = [
  // "See which there are with: berth list". The page shows these lists itself.
  [
    / See[\w ]*: berth (list|get|read|journal|host|profile|grants|approvals|input-requests|record|token|worktree)\b[^.\n]*$/,
    '',
  ],
  // "End it first with: berth kill ID". The page has buttons for these.
  [/ with: berth (kill|restart|take|approve) \S+$/, '.'],
  // "Name it with: berth web --url URL". The page cannot do these.
  [/ with: (berth [a-z]+) (\S+ )?--.*$/, ' with $1, on the command line.'],
  // "Choose another directory with --cwd."
  [/ with --[a-z-]+(?=\.( |$))/g, ''],
  // "Choose another address (--host or --port)."
  [/ \(--[a-z].*?\)(?=[.,]( |$))/g, ''],
];

export function forPage(message: string): string {
  return REWORDINGS.reduce((text, [advice, replacement]) => text.replace(advice, replacement), message);
}
