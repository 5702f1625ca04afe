// Which live screens are parked: those that have been idle for long enough, and more if there are too many.

/** Past the limit, a screen is parked after this long. So is that of an exited terminal, which will not change again. */
const EARLY_MS = 1000;
/** A screen that was needed again this soon after being parked is left alone for as long. */
const SOON_MS = 10_000;

export interface LiveScreen {
  idleMs: number;
  /** How long it was parked the last time. */
  parkedForMs: number;
  isRunning: boolean;
  /** It cannot be parked just now. */
  isBusy: boolean;
  hasViewers: boolean;
}

export function screensToPark<Screen extends LiveScreen>(live: Screen[], parkAfterMs: number, limit: number): Screen[] {
  const isDue = ({ idleMs, isRunning }: Screen): boolean =>
    idleMs >= Math.min(parkAfterMs, isRunning ? parkAfterMs : EARLY_MS);
  const mayGoEarly = (screen: Screen): boolean =>
    !isDue(screen) && !screen.hasViewers && screen.idleMs >= (screen.parkedForMs < SOON_MS ? SOON_MS : EARLY_MS);
  const idle = live.filter(({ isBusy }) => !isBusy).sort((a, b) => b.idleMs - a.idleMs);
  const due = idle.filter(isDue);
  // A watched screen is checkpointed when it is due, and stays live.
  const excess = live.length - due.filter(({ hasViewers }) => !hasViewers).length - limit;
  return [...due, ...idle.filter(mayGoEarly).slice(0, Math.max(0, excess))];
}
