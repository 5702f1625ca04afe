// Which of a terminal's status reports counts. Pure.

import type { ReportedStatus, Signals } from './signals.ts';

type Report = Signals['reports'][number];

const URGENCY = ['blocked', 'error', 'working', 'done', 'idle'];

const isBusy = ([, { state }]: Report): boolean => state === 'working' || state === 'blocked';

/**
 * A child is a report under another's id, or one from a program that the main one has started. It counts only while
 * it is blocked, since its end or failure is not its parent's. `mainApp` is that of the agent in the terminal, if any.
 */
export function leadingReport(reports: Report[], mainApp: string | undefined): ReportedStatus | undefined {
  const app = mainApp ?? reports.find(isBusy)?.[1].app;
  function isChild([id, status]: Report): boolean {
    if (app !== undefined && !(status.app ?? app).startsWith(app)) return true;
    return reports.some(([other]) => other !== id && (other === '' || id.startsWith(`${other}/`)));
  }
  const [leading] = reports
    .filter((report) => report[1].state === 'blocked' || !isChild(report))
    .map(([, { state, message }]) => ({ state, message }))
    .reverse()
    .sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
  return leading;
}
