// Detects a half-open socket, as after sleep or a change of network, by the daemon's missing pulses.

const CHECK_INTERVAL_MS = 500;
const MISSED_PULSES = 2;
const SLACK_MS = 2000;
const MAX_TIMEOUT_FACTOR = 16;

export interface PulseWatch {
  received(isPulse: boolean): void;
  /** How long the silence has lasted beyond its limit. */
  overdueMs(): number;
  stop(): void;
}

export class PulseMonitor {
  /** On a slow link a large snapshot looks like silence, so each connection that saw no pulse doubles the timeout. */
  private timeoutFactor = 1;

  watch(pulseMs: number, onSilence: () => void): PulseWatch {
    const limitMs = this.timeoutFactor * MISSED_PULSES * pulseMs + SLACK_MS;
    // The wall clock goes on during sleep. If someone sets it, that only costs a new connection.
    let receivedAt = Date.now();
    let hasPulsed = false;
    let isSuspect = false;
    const timer = setInterval(() => {
      // Two checks in a row must fail, since messages may only be queued behind this timer.
      const wasSuspect = isSuspect;
      isSuspect = Math.abs(Date.now() - receivedAt) > limitMs;
      if (!isSuspect || !wasSuspect) return;
      if (!hasPulsed) this.timeoutFactor = Math.min(2 * this.timeoutFactor, MAX_TIMEOUT_FACTOR);
      onSilence();
    }, CHECK_INTERVAL_MS);
    addEventListener('offline', onSilence);
    return {
      received: (isPulse) => {
        receivedAt = Date.now();
        hasPulsed ||= isPulse;
        if (isPulse) this.timeoutFactor = 1;
      },
      overdueMs: () => Math.max(0, Date.now() - receivedAt - limitMs),
      stop() {
        clearInterval(timer);
        removeEventListener('offline', onSilence);
      },
    };
  }
}
