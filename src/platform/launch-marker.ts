// A launch's marker is a number that all its processes inherit, so that they can be found later.

export const MARKER_VARIABLE = 'BERTH_LAUNCH';

/** Above every marker. On Linux it is the hard limit that goes with one, which only root can raise again. */
export const MARKER_CEILING = 2 ** 48;

const MARKER_IN_ENVIRONMENT = new RegExp(`(?:^|\\0)${MARKER_VARIABLE}=(\\d+)`);

export function markerIn(environment: string): number[] {
  const [, marker] = MARKER_IN_ENVIRONMENT.exec(environment) ?? [];
  return marker ? [Number(marker)] : [];
}
